# The benchmark of headers makes its launchers as the tests do. That object comes last, so the library is named again.
build/bench_dispatch: build/tests/support/untuned.o
build/bench_dispatch: private LDLIBS := build/libfusetune.a $(LDLIBS)
