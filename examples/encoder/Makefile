# Tunes an encoder layer and the padding around it, writes the header, and builds a two-layer encoder with it.
#
#     make run               on a GPU
#     make run MODELLED=1    without one, on the simulator

ROOT ?= ../..
BUILD ?= $(ROOT)/build
FUSETUNE ?= $(BUILD)/fusetune
CUDA ?= $(BUILD)/cuda
STORE ?= fusetune.db
BUDGET ?= 8
LIBCUDA ?= $(if $(MODELLED),$(BUILD)/sim/libcuda.so,-lcuda)
SWEEP = '$(FUSETUNE)' sweep --dtype f32 --budget $(BUDGET) --db $@ $(if $(MODELLED),--device sim)

encoder: encoder.c expected.c model.h tuned.h
	$(CC) -std=c11 -O2 -Wall -Wextra -isystem '$(CUDA)/include' -I'$(ROOT)/include' encoder.c expected.c \
	    '$(ROOT)/reference/bert_encoder_layer.c' -o $@ '$(LIBCUDA)' -lm

tuned.h: $(STORE)
	'$(FUSETUNE)' dispatch pad bert_encoder_layer unpad --db $< -o $@ $(if $(MODELLED),--modelled)

$(STORE):
	$(SWEEP) pad --shape B=3,D=64 --attr seq_len=64
	$(SWEEP) bert_encoder_layer --shape B=3,L=64,E=64,I=128 --attr heads=2 --with layout
	$(SWEEP) unpad --shape B=3,L=64,D=64

.DELETE_ON_ERROR:
.PHONY: run
run: encoder
	$(if $(MODELLED),LD_LIBRARY_PATH='$(BUILD)/sim') ./encoder
