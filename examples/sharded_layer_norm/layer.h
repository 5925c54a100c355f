/* Layer norm over rows whose columns are spread over the ranks of MPI_COMM_WORLD. */
#ifndef LAYER_H
#define LAYER_H

#include <stdint.h>

#define EPS 1e-5

/* One rank's columns, of which there may be none. The tensors are f32, on the device. */
typedef struct {
    int64_t rows, width;
    void *x, *gamma, *beta, *dy;
    void *y, *mean, *rstd, *dx, *dgamma, *dbeta;
} Layer;

/* Every rank must call it. Writes all the outputs, forward and backward. */
void layer_run_sharded(const Layer *layer);

/* The same on one device, for a layer that holds whole rows. */
void layer_run_whole(const Layer *layer);

#endif
