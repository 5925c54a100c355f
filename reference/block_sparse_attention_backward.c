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

        /* The sum of P * dP is dy.y, which a kernel may take from the y that was stored. */
        find_output(&query, P, y);
        for (int64_t d = 0; d < D; d++) y[d] = ft_rounded(args, y[d]);
        const double delta = dot(&query, dy, y);

        for (int64_t j = 0; j < L; j++) {
            if (P[j] == 0.0) continue;
            const double dP = dropped(&query, j, dot(&query, dy, query.v + j * D));
            const double dS = ft_rounded(args, query.scale * P[j] * (dP - delta));
            add_scaled(&query, dq, dS, query.k + j * D);
            add_scaled(&query, dk + query.head_start + j * D, dS, query.q);
            add_scaled(&query, dv + query.head_start + j * D, ft_rounded(args, dropped(&query, j, P[j])), dy);
        }
    }
}

void make_y(const ft_args *args, double *y);
void make_y(const ft_args *args, double *y) { attend(args, y, NULL); }

void make_lse(const ft_args *args, double *lse);
void make_lse(const ft_args *args, double *lse) { attend(args, NULL, lse); }
