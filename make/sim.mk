# The simulated GPU. It is compiled apart from the rest: as a shared library, for vectors, and without GLib.

SIM_SOURCES := $(wildcard harness/sim/*/*.c)
SIM_FLAGS := -fPIC -fno-semantic-interposition -fno-math-errno -fno-trapping-math -Wno-pass-failed \
	$(if $(filter x86_64,$(shell uname -m)),-march=x86-64-v3)
SIM_LINK = -shared -Wl,-soname,libcuda.so.1,--version-script=harness/sim/exports.map,-Bsymbolic -pthread -lm

build/harness/sim/%.o: override CFLAGS += $(SIM_FLAGS) -O3 -g1
build/asan/harness/sim/%.o: override CFLAGS += $(SIM_FLAGS) -g1
build/harness/sim/%.o build/asan/harness/sim/%.o: LIBRARY_CFLAGS :=

build/sim/libcuda.so.1: $(SIM_SOURCES:%.c=build/%.o) harness/sim/exports.map
	@mkdir -p $(@D) && ln -sf $(@F) $(@D)/libcuda.so
	@$(CC) $(LDFLAGS) $(filter %.o,$^) $(SIM_LINK) -o $@

# The simulator's own tests load a sanitized build.
SIM_TESTS := $(patsubst tests/%.c,build/asan/%,$(wildcard tests/test_sim_*.c))

build/asan/checked-sim/libcuda.so.1: $(SIM_SOURCES:%.c=build/asan/%.o) harness/sim/exports.map
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $(LDFLAGS) $(filter %.o,$^) $(SIM_LINK) -o $@

build/asan/libsupport.a: $(patsubst %.c,build/asan/%.o,$(wildcard tests/sim/*.c))
$(SIM_TESTS): | build/asan/checked-sim/libcuda.so.1

# Fuzzes the PTX parser and decoders with libFuzzer. The corpus stays in build/fuzz/ptx.corpus between runs.
FUZZ_SECONDS ?= 60
PTX_FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/%.o,tests/fuzz/ptx.c $(filter-out harness/sim/driver/%,$(SIM_SOURCES)))

$(PTX_FUZZ_OBJECTS): build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@clang $(LANGUAGE) $(SIM_FLAGS) -g $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

build/fuzz/ptx: $(PTX_FUZZ_OBJECTS)
	@clang $(SANITIZE) -fsanitize=fuzzer $^ -lm -o $@

.PHONY: fuzz fuzz-ptx
fuzz: fuzz-ptx
fuzz-ptx: build/fuzz/ptx
	@tests/fuzz/ptx_seeds.sh $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4000 -timeout=10 -artifact_prefix=$<- $<.corpus
