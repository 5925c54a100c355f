# Each tests/test_NAME.c is one Check suite, built with the sanitizers as build/asan/test_NAME.

TESTS := $(patsubst tests/%.c,build/asan/%,$(wildcard tests/test_*.c))
TEST_SUPPORT := $(patsubst %.c,build/asan/%.o,$(filter-out %/main.c,$(wildcard tests/support/*.c)))

build/asan/libsupport.a: $(TEST_SUPPORT)
	@rm -f $@ && $(AR) rcs $@ $^

build/asan/test_%: build/asan/tests/test_%.o build/asan/tests/support/main.o build/asan/libsupport.a \
		build/asan/libfusetune.a | build/asan/share
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(shell pkg-config --libs check) $(LDLIBS) -o $@

# The longest suites start first, so that no core is left waiting for one at the end.
LONGEST_TESTS := $(patsubst %,build/asan/test_%,catalogue known_answers faults check sweep compile dispatch launchers \
	encoder examples attention regress)
TESTS_IN_ORDER := $(filter $(TESTS),$(LONGEST_TESTS)) $(filter-out $(LONGEST_TESTS),$(sort $(TESTS)))

# Other files add what their tests need built to TEST_NEEDS.
.PHONY: test
.SECONDEXPANSION:
test: all build/asan/fusetune $(TESTS) $$(TEST_NEEDS)
	@scripts/run-tests.sh $(TESTS_IN_ORDER)
