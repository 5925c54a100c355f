"""fusetune beside Kernel Tuner, on the same kernels and spaces.

compile   Variants compiled per second. Needs no GPU.
tune      Wall time until each has found a config within 2% of the best. Needs a GPU.

Run it from the repository's root, with CUDA_HOME set.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import kernel_tuner
import numpy as np
from kernel_tuner.backends import nvcuda
from kernel_tuner.core import KernelSource

Config = dict[str, int]
# The seconds since a tuner started, and the config that it would have chosen then.
Progress = list[tuple[float, Config]]

MANIFEST_PATH = Path("examples/convolution/op.json")
MANIFEST = json.loads(MANIFEST_PATH.read_text())
SOURCE = (MANIFEST_PATH.parent / MANIFEST["source"]).read_text()
KERNEL = MANIFEST["launches"][0]["kernel"]
HEIGHT, WIDTH = MANIFEST["shapes"][0]["height"], MANIFEST["shapes"][0]["width"]
FILTER = MANIFEST["tensors"]["taps"]["shape"][0]
BLOCK_NAMES = ["block_size_x", "block_size_y", "block_size_z"]

SAMPLE = 100
CLOSE_ENOUGH = 1.02
BUDGETS = (16, 32, 64, 128, 256)
# Kernel Tuner's back end does not opt in to more shared memory, so neither tuner may.
RULES = [*MANIFEST["require"], f"{MANIFEST['launches'][0]['shared']} <= {48 * 1024}"]
# In a small kernel the time goes to starting the compiler, and in a large one to its optimiser.
COMPILED_MANIFESTS = (Path("examples/unit_rows/op.json"), MANIFEST_PATH)


def run_cold(*command: str) -> str:
    """Runs one of fusetune's programs with an empty compile cache."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "FUSETUNE_CACHE": cache}
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def prepared_source(kernel: str, text: str, config: Config) -> str:
    source = KernelSource(kernel, f"typedef float T;\n{text}", "CUDA")
    threads = tuple(config.get(name, 1) for name in BLOCK_NAMES)
    return str(source.prepare_list_of_files(kernel, config, (1, 1, 1), threads, BLOCK_NAMES)[1])


def compile_with_nvrtc(kernel: str, source: str, arch: int) -> None:
    """Kernel Tuner's default back end, less the driver. NVRTC assembles the PTX, as the driver would have."""
    options = ["--std=c++17", f"--gpu-architecture=sm_{arch}", "--no-cache"]
    driver = mock.Mock(CUresult=nvcuda.driver.CUresult)
    loaded = (nvcuda.driver.CUresult.CUDA_SUCCESS, 0)
    for function in (driver.cuModuleLoadData, driver.cuModuleGetFunction, driver.cuFuncGetAttribute):
        function.return_value = loaded
    with mock.patch.object(nvcuda, "driver", driver):
        instance = SimpleNamespace(kernel_string=source, name=kernel)
        nvcuda.CudaFunctions.compile(SimpleNamespace(compiler_options=options), instance)


def compile_with_nvcc(kernel: str, source: str, arch: int) -> None:
    """The command of its PyCUDA back end, which cannot be loaded without a driver."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cu").write_text(source)
        nvcc = f"{os.environ['CUDA_HOME']}/bin/nvcc"
        options = ["--cubin", "-Xcompiler=-Wall", "-e", kernel, "-arch", f"compute_{arch}", "-code", f"sm_{arch}"]
        subprocess.run([nvcc, *options, "kernel.cu"], cwd=folder, check=True, capture_output=True)


def compare_compiling(path: Path) -> None:
    manifest = json.loads(path.read_text())
    kernel, text = manifest["launches"][0]["kernel"], (path.parent / manifest["source"]).read_text()
    ours = json.loads(run_cold("build/bench_compile", str(path), str(SAMPLE)))
    configs = ours["configs"]
    print(f"{len(configs)} variants of {kernel} for sm_{ours['arch']}, on {len(os.sched_getaffinity(0))} cores")
    print(f"{'fusetune':32}{len(configs) / ours['seconds']:6.1f} a second")

    back_ends: dict[str, Callable[[str, str, int], None]] = {"NVRTC": compile_with_nvrtc, "nvcc": compile_with_nvcc}
    for name, compile_source in back_ends.items():
        start = time.perf_counter()
        for config in configs:
            compile_source(kernel, prepared_source(kernel, text, config), ours["arch"])
        seconds = time.perf_counter() - start
        label = f"Kernel Tuner {kernel_tuner.__version__} with {name}"
        lead = seconds / ours["seconds"]
        print(f"{label:32}{len(configs) / seconds:6.1f} a second; fusetune is {lead:.1f}x (target 5x)")


def shared_bytes(config: Config) -> int:
    rows = config["block_size_y"] * config["tile_size_y"] + FILTER - 1
    columns = config["block_size_x"] * config["tile_size_x"] + FILTER - 1 + config["row_padding"]
    return int(config["use_shared"] * 4 * rows * columns)


def run_kernel_tuner(params: dict[str, list[int]], **options: object) -> list[dict[str, Any]]:
    random = np.random.default_rng(1)
    image = random.standard_normal((HEIGHT + FILTER - 1, WIDTH + FILTER - 1), dtype=np.float32)
    results, _ = kernel_tuner.tune_kernel(
        KERNEL,
        SOURCE,
        (WIDTH, HEIGHT),
        [np.zeros((HEIGHT, WIDTH), np.float32), image, np.int32(HEIGHT), np.int32(WIDTH)],
        params,
        grid_div_x=["block_size_x", "tile_size_x"],
        grid_div_y=["block_size_y", "tile_size_y"],
        restrictions=RULES,
        smem_args={"size": shared_bytes},
        cmem_args={"filter": random.standard_normal((FILTER, FILTER), dtype=np.float32)},
        compiler_options=["--std=c++17"],
        lang="NVCUDA",
        quiet=True,
        **options,
    )
    return [result for result in results if isinstance(result.get("time"), float)]


def kernel_tuner_progress(seconds: int) -> Progress:
    start = datetime.now(timezone.utc)
    results = run_kernel_tuner(
        MANIFEST["params"], strategy="simulated_annealing", strategy_options={"time_limit": seconds}, seed=1
    )
    progress: Progress = []
    best = float("inf")
    for result in sorted(results, key=lambda result: result["timestamp"]):
        if result["time"] < best:
            best = result["time"]
            elapsed = (datetime.fromisoformat(result["timestamp"]) - start).total_seconds()
            progress.append((elapsed, {name: result[name] for name in MANIFEST["params"]}))
    return progress


def fusetune_progress() -> Progress:
    """Each point is a whole sweep from nothing, with its checks. L2 is warm, as it is in Kernel Tuner's timing."""
    progress: Progress = []
    for budget in BUDGETS:
        with tempfile.TemporaryDirectory() as folder:
            manifest = Path(shutil.copytree(MANIFEST_PATH.parent, Path(folder, "op")), MANIFEST_PATH.name)
            manifest.write_text(json.dumps({**MANIFEST, "require": RULES}))
            options = ["--budget", str(budget), "--cache", "warm", "--db", f"{folder}/fusetune.db", "--json"]
            start = time.perf_counter()
            winner = json.loads(run_cold("build/fusetune", "sweep", str(manifest), *options))
            progress.append((time.perf_counter() - start, winner["config"]))
    return progress


def time_again(config: Config) -> float:
    """Both tuners' choices are judged by one timer, Kernel Tuner's."""
    results = run_kernel_tuner({name: [value] for name, value in config.items()}, iterations=200)
    return float(results[0]["time"]) if results else float("inf")


def compare_tuning(seconds: int) -> None:
    tuners = {"fusetune": fusetune_progress(), "Kernel Tuner": kernel_tuner_progress(seconds)}
    timed = {name: [(at, time_again(config)) for at, config in progress] for name, progress in tuners.items()}
    best = min(milliseconds for points in timed.values() for _, milliseconds in points)
    print(f"the best config that either found takes {best:.4f} ms; the target is to come within 2% ten times sooner")
    for name, points in timed.items():
        arrivals = [at for at, milliseconds in points if milliseconds <= best * CLOSE_ENOUGH]
        closest = min(milliseconds for _, milliseconds in points) / best
        print(f"{name:16}" + (f"after {min(arrivals):.1f} s" if arrivals else f"never; it came to {closest:.3f} of it"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("comparison", choices=["compile", "tune"])
    parser.add_argument("--seconds", type=int, default=180, help="how long Kernel Tuner may search")
    arguments = parser.parse_args()
    if arguments.comparison == "compile":
        for path in COMPILED_MANIFESTS:
            compare_compiling(path)
    else:
        compare_tuning(arguments.seconds)


if __name__ == "__main__":
    main()
