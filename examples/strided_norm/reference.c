#include <fusetune/reference.h>
#include <math.h>

/* A reference sees every tensor dense, whatever its strides. */
void reference(const ft_args *args) {
    const int64_t tokens = ft_dim(args, "tokens"), hidden = ft_dim(args, "hidden");
    const double *input = ft_in(args, "input"), *weight = ft_in(args, "weight");
    double *out = ft_out(args, "out");

    for (int64_t token = 0; token < tokens; token++, input += hidden, out += hidden) {
        double mean_square = 0.0;
        for (int64_t i = 0; i < hidden; i++) mean_square += input[i] * input[i] / (double)hidden;
        const double rms = sqrt(mean_square + ft_attr(args, "epsilon"));
        for (int64_t i = 0; i < hidden; i++) out[i] = input[i] / rms * weight[i];
    }
}
