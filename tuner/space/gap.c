#include "tuner/space/gap.h"

/* Shapes further apart than WIDEST_GAP times are not a series. Probes lie an eighth of the way in from each end, and
 * are as round as the ends are, up to a multiple of ROUNDEST. */
enum { WIDEST_GAP = 4, GAP_PARTS = 8, ROUNDEST = 16 };

static bool attrs_differ(const Attr *attr, AttrValue a, AttrValue b) {
    return attr->selects && (attr->type == ATTR_F64 ? a.f64 != b.f64 : a.u64 != b.u64);
}

static bool differ_apart_from(const Call *a, const Call *b, int dim) {
    const Op *op = a->op;
    for (int i = 0; i < op->tensor_count; i++)
        if (a->present[i] != b->present[i]) return true;
    for (int i = 0; i < op->dim_count; i++)
        if (i != dim && a->dims[i] != b->dims[i] && call_uses_dim(a, i)) return true;
    for (int i = 0; i < op->attr_count; i++)
        if (attrs_differ(&op->attrs[i], a->attrs[i], b->attrs[i])) return true;
    return false;
}

bool calls_differ(const Call *a, const Call *b) { return differ_apart_from(a, b, -1); }

/* 0 if there is none. */
static int64_t next_size_below(const Call *call, const GPtrArray *others, int dim) {
    int64_t size = 0;
    for (guint i = 0; i < others->len; i++) {
        const Call *other = others->pdata[i];
        if (other->dims[dim] > size && other->dims[dim] < call->dims[dim] && !differ_apart_from(call, other, dim))
            size = other->dims[dim];
    }
    return size;
}

static void add_probe(GArray *probes, Call call, int dim, int64_t size) {
    call.dims[dim] = size;
    if (call_validate(&call, NULL)) g_array_append_val(probes, call);
}

GArray *gap_probes(const Call *call, const GPtrArray *others) {
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Call));
    for (int dim = 0; dim < call->op->dim_count; dim++) {
        const int64_t high = call->dims[dim], low = call_uses_dim(call, dim) ? next_size_below(call, others, dim) : 0;
        if (low == 0 || high / WIDEST_GAP > low) continue;
        const int64_t grain = INT64_C(1) << __builtin_ctzll((uint64_t)(low | high | ROUNDEST));
        const int64_t step = MAX((high - low) / GAP_PARTS / grain, 1) * grain;
        if (step < high - low) add_probe(probes, *call, dim, low + step);
        if (step < high - low - step) add_probe(probes, *call, dim, high - step);
    }
    return probes;
}
