# Fuzzes the readers of expressions and manifests with libFuzzer. The corpus stays in build/fuzz/expr.corpus.

FUZZ_SECONDS ?= 60
EXPR_FUZZ_SOURCES := tests/fuzz/expr.c $(wildcard harness/op/*.c)

build/fuzz/expr: $(EXPR_FUZZ_SOURCES) $(wildcard harness/op/*.h include/fusetune/*.h) build/libfusetune.a
	@mkdir -p $@.corpus
	@echo 'e == a && has(y) ? ceil_div(N << 2, sizeof(T)) % 3 : (int64_t)pow(x, -u) | min(~N, 0x10)' >$@.corpus/seed
	@for manifest in examples/*/op.json; do tr -d ' \n' <$$manifest >$@.corpus/$$(basename $${manifest%/*}); done
	@clang $(LANGUAGE) $(LIBRARY_CFLAGS) -g $(SANITIZE) -fsanitize=fuzzer $(EXPR_FUZZ_SOURCES) build/libfusetune.a $(LDLIBS) -o $@

.PHONY: fuzz fuzz-expr
fuzz: fuzz-expr
fuzz-expr: build/fuzz/expr
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -artifact_prefix=$<- $<.corpus
