# Checks that take too long for make test. OPS narrows them, and DEVICE chooses where they run.

OPS ?= $(basename $(notdir $(wildcard kernels/*/*.json)))

.PHONY: test-battery test-large
test-battery: all
	@scripts/test-battery.sh $(or $(DEVICE),sim) $(OPS)

test-large: all
	@scripts/test-large.sh $(or $(DEVICE),sim) $(OPS)
