#include "layer.h"

#include "device.h"

#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"

/* What the ranks exchange: a pair of floats for each row, twice. */
typedef struct {
    int ranks;
    void *counts; /* i64 [ranks] */
    void *mine;   /* f32 [rows, 2] */
    void *all;    /* f32 [ranks, rows, 2] */
} Exchange;

static Exchange exchange_open(const Layer *layer) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const size_t bytes = (size_t)ranks * sizeof(int64_t);
    const Exchange exchange = {ranks, device_new(bytes), device_floats(2 * layer->rows),
                               device_floats(2 * layer->rows * ranks)};
    int64_t counts[ranks];
    MPI_Allgather(&layer->width, 1, MPI_INT64_T, counts, 1, MPI_INT64_T, MPI_COMM_WORLD);
    device_write(exchange.counts, counts, bytes);
    return exchange;
}

static void exchange_close(const Exchange *exchange) {
    device_free(exchange->counts);
    device_free(exchange->mine);
    device_free(exchange->all);
}

/* Through the host, so that any MPI will do; a CUDA-aware one can be given the device pointers. A rank without columns
 * has nothing to say, and what it sends is never read. */
static void all_gather(const Exchange *exchange, const Layer *layer) {
    const int count = 2 * (int)layer->rows;
    float *mine = layer->width > 0 ? device_read(exchange->mine, count) : host_floats(count);
    float *all = host_floats((int64_t)count * exchange->ranks);
    MPI_Allgather(mine, count, MPI_FLOAT, all, count, MPI_FLOAT, MPI_COMM_WORLD);
    device_write(exchange->all, all, (size_t)count * (size_t)exchange->ranks * sizeof *all);
    free(mine);
    free(all);
}

static void forward(const Layer *l, const Exchange *exchange) {
    if (l->width == 0) {
        all_gather(exchange, l);
        return;
    }
    const size_t bytes = ft_sharded_layer_norm_stats_f32_scratch_bytes(l->rows, l->width);
    void *scratch = device_new(bytes);
    TRY(ft_sharded_layer_norm_stats_f32(NULL, l->x, exchange->mine, l->rows, l->width, scratch, bytes));
    all_gather(exchange, l);
    TRY(ft_sharded_layer_norm_apply_f32(NULL, l->x, exchange->all, exchange->counts, l->gamma, l->beta, l->y, l->mean,
                                        l->rstd, l->rows, l->width, exchange->ranks, EPS));
    device_free(scratch);
}

static void backward(const Layer *l, const Exchange *exchange) {
    if (l->width == 0) {
        all_gather(exchange, l);
        return;
    }
    const size_t bytes = ft_sharded_layer_norm_backward_stats_f32_scratch_bytes(l->rows, l->width);
    void *scratch = device_new(bytes);
    TRY(ft_sharded_layer_norm_backward_stats_f32(NULL, l->dy, l->x, l->gamma, l->mean, l->rstd, exchange->mine,
                                                 l->dgamma, l->dbeta, l->rows, l->width, scratch, bytes));
    all_gather(exchange, l);
    TRY(ft_sharded_layer_norm_backward_apply_f32(NULL, l->dy, l->x, l->gamma, l->mean, l->rstd, exchange->all,
                                                 exchange->counts, l->dx, l->rows, l->width, exchange->ranks));
    device_free(scratch);
}

void layer_run_sharded(const Layer *layer) {
    const Exchange exchange = exchange_open(layer);
    forward(layer, &exchange);
    backward(layer, &exchange);
    TRY(cuCtxSynchronize());
    exchange_close(&exchange);
}

void layer_run_whole(const Layer *l) {
    const size_t bytes = ft_layer_norm_backward_f32_scratch_bytes(l->rows, l->width);
    void *scratch = device_new(bytes);
    TRY(ft_layer_norm_f32(NULL, l->x, l->gamma, l->beta, l->y, l->mean, l->rstd, l->rows, l->width, EPS));
    TRY(ft_layer_norm_backward_f32(NULL, l->dy, l->x, l->gamma, l->mean, l->rstd, l->dx, l->dgamma, l->dbeta, l->rows,
                                   l->width, scratch, bytes));
    TRY(cuCtxSynchronize());
    device_free(scratch);
}
