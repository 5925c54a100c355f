"""The peers of every op in the catalogue. Throughout, `a` is the call's arguments under their names in the manifest."""

from peers.ops import activation, attention, batch_norm, linear, movement, norm, optimizer, pooling, softmax, transducer

FAMILIES = (activation, attention, batch_norm, linear, movement, norm, optimizer, pooling, softmax, transducer)
ENTRIES = {op: entry for family in FAMILIES for op, entry in family.ENTRIES.items()}
