#include <float.h>

#include "segments.h"

static void add_squares(const ft_args *args, double *squares) {
    const double *x = ft_in(args, "x");
    for (int64_t k = 0; k < ft_dim(args, "K"); k++) {
        const Segment segment = segment_in_slice(args, k);
        for (int64_t i = segment.begin; i < segment.end; i++) squares[k] += x[i] * x[i];
    }
}

static double root(double squares) { return squares > FLT_MAX ? INFINITY : sqrt(squares); }

void reference(const ft_args *args) {
    if (ft_start(args, "N") > 0) return; /* the slices' outputs are added up, so only the first gives any */
    const int64_t segments = ft_dim(args, "K");
    const double *squares = ft_totals(args, segments, add_squares);
    double *norms = ft_out(args, "norms"), all = 0.0;
    for (int64_t k = 0; k < segments; k++) {
        norms[k] = root(squares[k]);
        all += squares[k];
    }
    *ft_out(args, "total") = root(all);
    *ft_out(args, "nonfinite") = !isfinite(root(all));
}
