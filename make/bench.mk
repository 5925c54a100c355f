# make bench runs every benchmark in turn, or those named in BENCH. Each prints its own figures.
#
# bench/NAME.c is built as build/bench_NAME, and run with $(BENCH_ARGUMENTS_NAME). bench/NAME.sh is run in its place if
# it exists.

BENCH_PROGRAMS := $(patsubst bench/%.c,build/bench_%,$(wildcard bench/*.c))
BENCH ?= $(sort $(basename $(notdir $(wildcard bench/*.c bench/*.sh))))

build/bench_%: build/bench/%.o build/libfusetune.a | build/share
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

bench_command = $(or $(wildcard bench/$(1).sh),build/bench_$(1)) $(BENCH_ARGUMENTS_$(1))

.PHONY: bench
bench: all $(BENCH_PROGRAMS)
	@failed=; \
	$(foreach name,$(BENCH),printf '\n== %s\n' $(name); $(call bench_command,$(name)) || failed="$$failed $(name)";) \
	[ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

# make peers times the winners in fusetune.db beside other libraries; PEERS holds its options (docs/peers.md).
.PHONY: peers
peers: all build/bench_peers
	@bench/peers.sh $(PEERS)
