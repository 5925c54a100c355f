# The sweep's tests that are too long for make test, or need root.

.PHONY: test-kills test-slurm
test-kills: all build/asan/test_resume
	FUSETUNE_TEST_KILLS=100 build/asan/test_resume

test-slurm: all
	scripts/slurm-test.sh
