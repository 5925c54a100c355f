# Fuzzes the .npy reader with libFuzzer. The corpus stays in build/fuzz/npy.corpus between runs.

FUZZ_SECONDS ?= 60
NPY_FUZZ_SOURCES := tests/fuzz/npy.c $(wildcard tuner/npy/*.c) harness/base/error.c harness/base/file.c harness/op/dtype.c

build/fuzz/npy: $(NPY_FUZZ_SOURCES) $(wildcard tuner/npy/*.h)
	@mkdir -p $@.corpus
	@printf '\223NUMPY\1\0\64\0{"descr":">i2","fortran_order":True,"shape":(2,2,)}\n12345678' >$@.corpus/seed
	@clang $(LANGUAGE) $(LIBRARY_CFLAGS) -g $(SANITIZE) -fsanitize=fuzzer $(NPY_FUZZ_SOURCES) $(LDLIBS) -o $@

.PHONY: fuzz fuzz-npy
fuzz: fuzz-npy
fuzz-npy: build/fuzz/npy
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=512 -artifact_prefix=$<- $<.corpus
