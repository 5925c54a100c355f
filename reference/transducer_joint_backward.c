#include "lattice.h"
#include "optional.h"

static Batch batch_of(const ft_args *args) {
    return (Batch){ft_attr_i64(args, "max_f_len"), ft_attr_i64(args, "max_g_len"), "g_len", 0};
}

void validate(const ft_args *args) { validate_lattices(args); }

static void sum_lattice(const ft_args *args, int64_t b) {
    const Batch batch = batch_of(args);
    const Lattice lattice = lattice_of(args, b);
    const int64_t H = ft_dim(args, "H");
    const double *dy = ft_in(args, "dy"), *gate = ft_in(args, "gate"), p = ft_attr(args, "p");
    const double scale = p < 1.0 ? 1.0 / (1.0 - p) : 0.0;
    double *df = ft_out(args, "df") + b * batch.L * H, *dg = ft_out(args, "dg") + b * batch.U * H;

    for (int64_t t = 0; t < lattice.frames; t++) {
        for (int64_t u = 0; u < lattice.labels; u++) {
            const int64_t at = row_of(lattice, t, u) * H;
            for (int64_t h = 0; h < H; h++) {
                const double e = value_or(gate, at + h, 1.0) != 0.0 ? dy[at + h] * scale : 0.0;
                df[t * H + h] += e;
                dg[u * H + h] += e;
            }
        }
    }
}

void reference(const ft_args *args) {
    for (int64_t b = 0; b < ft_dim(args, "B"); b++) sum_lattice(args, b);
}
