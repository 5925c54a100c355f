# make sweep: the whole job. It tunes, writes the header and draws the report, all under $(RESULTS).

RESULTS ?= results

.PHONY: sweep
sweep: all
	@scripts/sweep.sh '$(RESULTS)' $(DEVICE)
