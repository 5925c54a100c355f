# These benchmarks make their launchers as the tests do. That object comes last, so the library is named again.
build/bench_dispatch build/bench_peers: build/tests/support/untuned.o
build/bench_dispatch build/bench_peers: private LDLIBS := build/libfusetune.a $(LDLIBS)
