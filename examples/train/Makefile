# Tunes seven ops at the shapes of task.h, writes the header, and trains with it.
#
#     make run               on a GPU
#     make run MODELLED=1    without one, on the simulator

BUILD := ../../build
FUSETUNE ?= $(BUILD)/fusetune
CUDA ?= $(BUILD)/cuda
STORE ?= fusetune.db
BUDGET ?= 8
LIBCUDA ?= $(if $(MODELLED),$(BUILD)/sim/libcuda.so,-lcuda)

SWEEP = '$(FUSETUNE)' sweep --dtype f16 --budget $(BUDGET) --db $@ $(if $(MODELLED),--device sim)

train: train.c task.h tuned.h
	$(CC) -std=c99 -O2 -Wall -Wextra -isystem '$(CUDA)/include' $< -o $@ '$(LIBCUDA)' -lm

tuned.h: $(STORE)
	'$(FUSETUNE)' dispatch --db $< -o $@ $(if $(MODELLED),--modelled)

$(STORE):
	$(SWEEP) transducer_joint --shape B=4,L=12,U=6,H=29,M=168 --without gate --attr relu=0 --attr p=0
	$(SWEEP) transducer_loss --shape B=4,L=12,U=6,V=29,M=168 --with offsets --with dloss
	$(SWEEP) transducer_joint_backward --shape B=4,H=29,M=168 --without gate --attr p=0 --attr max_f_len=12 --attr max_g_len=6
	$(SWEEP) l2_norm --shape N=2088,K=2
	$(SWEEP) adam lamb larc --shape N=2088,K=2 --with grad_norm --with skip --with p_copy

.DELETE_ON_ERROR:
.PHONY: run
run: train
	$(if $(MODELLED),LD_LIBRARY_PATH=$(BUILD)/sim) ./train
