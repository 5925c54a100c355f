#include "bias_activation.h"

void reference(const ft_args *args) {
    const Channels in = channels_of(args);
    double *y = ft_out(args, "y");
    for (int64_t i = 0; i < in.count; i++) y[i] = activate(in.kind, biased(&in, i), alpha(&in, i));
}
