# make bench BENCH=search SPACES=FOLDER replays the search on recorded spaces (docs/search.md).
BENCH_ARGUMENTS_search = $(SPACES)
