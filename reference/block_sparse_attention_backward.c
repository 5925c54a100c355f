#include "attention.h"
#include "attention_inputs.h"

void reference(const ft_args *args) {
    const int64_t L = ft_dim(args, "L"), D = ft_dim(args, "D");
    const double *dy = ft_in(args, "dy");
    double *dq = ft_out(args, "dq"), *dk = ft_out(args, "dk"), *dv = ft_out(args, "dv");
    double *P = ft_scratch(args, L), *y = ft_scratch(args, D);

    for (int64_t row = 0, rows = query_count(args); row < rows; row++, dy += D, dq += D) {
        const Query query = query_at(args, row);
        find_probabilities(&query, P);
        find_output(&query, P, y);
        for (int64_t d = 0; d < D; d++) y[d] = ft_rounded(args, y[d]);
        add_gradients(&query, P, y, dy, dq, dk, dv);
    }
}

void make_y(const ft_args *args, double *y);
void make_y(const ft_args *args, double *y) { attend(args, y, NULL); }

void make_lse(const ft_args *args, double *lse);
void make_lse(const ft_args *args, double *lse) { attend(args, NULL, lse); }
