# The store's schema is assembled into the program.
build/tuner/store/store.o build/asan/tuner/store/store.o: tuner/store/schema.sql
