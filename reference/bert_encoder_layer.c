#include "encoder_layer.h"

void reference(const ft_args *args) {
    const Layer layer = run_layer(args);
    const double *y = layer.pre_ln ? layer.last_sum : layer_norm(&layer, layer.last_sum, 2);
    memcpy(ft_out(args, "y"), y, (size_t)(layer.tokens * layer.E) * sizeof *y);
}
