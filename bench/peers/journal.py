"""What earlier pieces of the run have found, as JSON Lines."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from peers.programs import Json

# The time limit may cut a case short once. One that never ends, or ends the process, is then given up.
MOST_ATTEMPTS = 2


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.attempts: Counter[str] = Counter()
        self.results: dict[str, Json] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            with suppress(json.JSONDecodeError):  # A piece was killed while it wrote this line.
                self.take(json.loads(line))

    def take(self, line: Json) -> None:
        if "result" in line:
            self.results[line["key"]] = line["result"]
        else:
            self.attempts[line["key"]] += 1

    def append(self, line: Json) -> None:
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(line))
        self.take(line)

    def begin(self, key: str) -> bool:
        """False if the case is to be given up."""
        self.append({"key": key})
        return self.attempts[key] <= MOST_ATTEMPTS

    def finish(self, key: str, result: Json) -> None:
        self.append({"key": key, "result": result})
