#include "lattice.h"
#include "optional.h"

static Batch batch_of(const ft_args *args) { return (Batch){ft_dim(args, "L"), ft_dim(args, "U"), "y_len", 1}; }

/* l, alpha and beta are indexed by t * (Y + 1) + u. */
typedef struct {
    int64_t F, Y, V, blank;
    const double *label;
    double *l, *alpha, *beta;
} Utterance;

static int64_t cell(const Utterance *s, int64_t t, int64_t u) { return t * (s->Y + 1) + u; }

static double nb(const Utterance *s, int64_t t, int64_t u) { return s->l[cell(s, t, u) * s->V + s->blank]; }

static double ny(const Utterance *s, int64_t t, int64_t u) {
    return u < s->Y ? s->l[cell(s, t, u) * s->V + (int64_t)s->label[u]] : -INFINITY;
}

static double beta(const Utterance *s, int64_t t, int64_t u) {
    if (t < s->F && u <= s->Y) return s->beta[cell(s, t, u)];
    return t == s->F && u == s->Y ? 0.0 : -INFINITY;
}

static double log_add(double a, double b) {
    if (a == -INFINITY && b == -INFINITY) return -INFINITY;
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void log_softmax(const double *x, double *l, int64_t V) {
    double top = -INFINITY, total = 0.0;
    for (int64_t v = 0; v < V; v++) top = fmax(top, x[v]);
    for (int64_t v = 0; v < V; v++) total += exp(x[v] - top);
    const double log_total = log(total);
    for (int64_t v = 0; v < V; v++) l[v] = x[v] - top - log_total;
}

static void sum_paths(const Utterance *s) {
    for (int64_t t = 0; t < s->F; t++) {
        for (int64_t u = 0; u <= s->Y; u++) {
            const double by_blank = t > 0 ? s->alpha[cell(s, t - 1, u)] + nb(s, t - 1, u) : -INFINITY;
            const double by_label = u > 0 ? s->alpha[cell(s, t, u - 1)] + ny(s, t, u - 1) : -INFINITY;
            s->alpha[cell(s, t, u)] = t == 0 && u == 0 ? 0.0 : log_add(by_blank, by_label);
        }
    }
    for (int64_t t = s->F - 1; t >= 0; t--) {
        for (int64_t u = s->Y; u >= 0; u--)
            s->beta[cell(s, t, u)] = log_add(beta(s, t + 1, u) + nb(s, t, u), beta(s, t, u + 1) + ny(s, t, u));
    }
}

static void differentiate(const Utterance *s, int64_t t, int64_t u, double dloss, double *dx) {
    const double *l = s->l + cell(s, t, u) * s->V, arrival = s->alpha[cell(s, t, u)] - beta(s, 0, 0);
    for (int64_t v = 0; v < s->V; v++) dx[v] = dloss * exp(arrival + beta(s, t, u) + l[v]);
    dx[s->blank] -= dloss * exp(arrival + beta(s, t + 1, u) + nb(s, t, u));
    if (u < s->Y) dx[(int64_t)s->label[u]] -= dloss * exp(arrival + beta(s, t, u + 1) + ny(s, t, u));
}

void reference(const ft_args *args) {
    if (ft_dim(args, "M") < ft_whole_dim(args, "M")) ft_refuse(args, "packed lattices cannot be cut along M");
    const int64_t U = ft_dim(args, "U"), V = ft_dim(args, "V"), most = ft_dim(args, "L") * U;
    const double *x = ft_in(args, "x");
    double *dx = ft_out(args, "dx");
    Utterance s = {.V = V, .blank = ft_attr_i64(args, "blank")};
    s.l = ft_scratch(args, most * V);
    s.alpha = ft_scratch(args, most);
    s.beta = ft_scratch(args, most);

    for (int64_t b = 0; b < ft_dim(args, "B"); b++) {
        const Lattice lattice = lattice_of(args, b);
        s.F = lattice.frames;
        s.Y = lattice.labels - 1;
        s.label = ft_in(args, "label") + b * (U - 1);
        for (int64_t t = 0; t < s.F; t++)
            for (int64_t u = 0; u <= s.Y; u++) log_softmax(x + row_of(lattice, t, u) * V, s.l + cell(&s, t, u) * V, V);
        sum_paths(&s);
        ft_out(args, "loss")[b] = -beta(&s, 0, 0);

        const double dloss = value_or(ft_in(args, "dloss"), b, 1.0);
        for (int64_t t = 0; dx && t < s.F; t++)
            for (int64_t u = 0; u <= s.Y; u++) differentiate(&s, t, u, dloss, dx + row_of(lattice, t, u) * V);
    }
}

void validate(const ft_args *args) {
    validate_lattices(args);
    const int64_t most = ft_dim(args, "U") - 1;
    const double *label = ft_in(args, "label"), V = (double)ft_dim(args, "V"), blank = ft_attr(args, "blank");
    for (int64_t b = 0; b < ft_dim(args, "B"); b++) {
        for (int64_t u = 0; u < lattice_of(args, b).labels - 1; u++) {
            const double value = label[b * most + u];
            if (value < 0 || value >= V || value == blank)
                ft_refuse(args, "label[%lld, %lld] is %.0f; it must be 0 to %.0f, and not the blank, %.0f",
                          (long long)b, (long long)u, value, V - 1, blank);
        }
    }
}

/* Entries past y_len are far outside the vocabulary, so that a kernel that uses one faults. */
void make_label(const ft_args *args, double *label) {
    const int64_t most = ft_dim(args, "U") - 1, first = ft_start(args, "B") * most;
    const double *y_len = ft_in(args, "y_len"), V = (double)ft_dim(args, "V"), blank = ft_attr(args, "blank");
    for (int64_t i = 0; i < ft_dim(args, "B") * most; i++) {
        const int64_t b = i / most;
        const bool used = (double)(i % most) < y_len[b];
        if (used && V < 2) ft_refuse(args, "a transcript needs a class besides the blank");
        label[i] = used ? fmod(blank + 1 + floor(ft_random(args, first + i) * (V - 1)), V) : INT32_MAX;
    }
}

/* Of either sign. dx is linear in it, and its terms cancel at this size, which the manifest's "scale" must know. */
void make_dloss(const ft_args *args, double *dloss) {
    for (int64_t b = 0; b < ft_dim(args, "B"); b++) dloss[b] = 2 * ft_random(args, ft_start(args, "B") + b) - 1;
}
