#include "lattice.h"

static Batch batch_of(const ft_args *args) { return (Batch){ft_dim(args, "L"), ft_dim(args, "U"), "g_len", 0}; }

void validate(const ft_args *args) { validate_lattices(args); }

static void join(const ft_args *args, int64_t b) {
    const int64_t L = ft_dim(args, "L"), U = ft_dim(args, "U"), H = ft_dim(args, "H");
    const int64_t whole_width = ft_whole_dim(args, "H"), first_column = ft_start(args, "H");
    const double *f = ft_in(args, "f") + b * L * H, *g = ft_in(args, "g") + b * U * H, p = ft_attr(args, "p");
    const bool relu = ft_attr_i64(args, "relu");
    const Random random = random_of(args);
    const Lattice lattice = lattice_of(args, b);
    double *y = ft_out(args, "y"), *gate = ft_out(args, "gate");

    for (int64_t t = 0; t < lattice.frames; t++) {
        for (int64_t u = 0; u < lattice.labels; u++) {
            const int64_t at = row_of(lattice, t, u) * H, position = ((b * L + t) * U + u) * whole_width + first_column;
            for (int64_t h = 0; h < H; h++) {
                const double s = f[t * H + h] + g[u * H + h];
                y[at + h] = drop(random, p, relu && s < 0.0 ? 0.0 : s, position + h);
                if (gate) gate[at + h] = (!relu || s > 0.0) && keep(random, p, position + h);
            }
        }
    }
}

void reference(const ft_args *args) {
    const int64_t B = ft_dim(args, "B"), padded = B * ft_dim(args, "L") * ft_dim(args, "U") * ft_dim(args, "H");
    double *y = ft_out(args, "y");
    if (!ft_has(args, "offsets"))
        for (int64_t i = 0; i < padded; i++) y[i] = -1.0;
    for (int64_t b = 0; b < B; b++) join(args, b);
}
