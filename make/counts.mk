# make counts tunes the catalogue on the simulator, and holds each winner to the goals in docs/counts.md.
#
#     make counts [OPS="softmax pooling"] [DTYPE=f32] [BUDGET=16] [AWKWARD=1]

.PHONY: counts
counts: all
	@python3 scripts/counts.py $(OPS) --db build/counts.db $(if $(DTYPE),--dtype $(DTYPE)) \
		$(if $(BUDGET),--budget $(BUDGET)) $(if $(filter-out 0,$(AWKWARD)),--awkward)
