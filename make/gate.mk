# The repository's own performance gate (docs/regress.md). It needs no GPU and no history.
#
#     make gate                         fails if a kernel's counts are worse than those committed
#     make gate-update [REASON="..."]   commits to today's counts; a reason is needed for any that are worse
#
# OPS="softmax layer_norm" limits either to some ops.

GATE := build/fusetune regress $(OPS) --device sim --counts kernels/counts.jsonl

.PHONY: gate gate-update
gate: all
	@$(GATE) --markdown build/gate.md --junit build/gate.xml

gate-update: export GATE_REASON = $(value REASON)
gate-update: all
	@$(GATE) --update $${GATE_REASON:+--reason "$$GATE_REASON"}

# make bench BENCH=regress CACHES=FOLDER adds recorded noise to the made-up kinds.
BENCH_ARGUMENTS_regress = $(CACHES)
