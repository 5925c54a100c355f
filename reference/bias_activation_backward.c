#include "bias_activation.h"

void reference(const ft_args *args) {
    const Channels in = channels_of(args);
    const double *dy = ft_in(args, "dy");
    double *dx = ft_out(args, "dx"), *dbias = ft_out(args, "dbias"), *dslope = ft_out(args, "dslope");

    for (int64_t i = 0; i < in.count; i++) {
        const double z = biased(&in, i);
        dx[i] = dy[i] * activation_slope(in.kind, z, alpha(&in, i));
        add_if_present(dbias, channel(&in, i), dx[i]);
        add_if_present(dslope, channel(&in, i) % in.A, dy[i] * (z > 0 ? 0 : z));
    }
}
