# The simulated GPU. It is compiled apart from the rest: as a shared library, for vectors, and without GLib.

SIM_SOURCES := $(wildcard harness/sim/*/*.c)
SIM_FLAGS := -fPIC -fno-semantic-interposition -fno-math-errno -fno-trapping-math \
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
