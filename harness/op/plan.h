/* The op's plan: its launches translated into C, compiled once with the system's compiler and cached. A generated
 * header contains the same text. It is loaded when a config is first made, which is why that can fail. Lone
 * expressions, as in a call's shapes and a param's values, need no compiler: they are evaluated with the plan's own
 * arithmetic. */
#ifndef HARNESS_OP_PLAN_H
#define HARNESS_OP_PLAN_H

#include "fusetune/runtime.h"
#include "harness/op/config.h"

/* Compiles and loads the plan if that is still to do. Safe on any thread. */
bool plan_load(const Op *op, GError **error);

/* The value of an expression that uses neither params nor `sms`, or `fallback` for none or on an overflow. */
double plan_number(const Call *call, Expr expr, double fallback);

/* The distinct values that a param may take in this call, given those before it in `config`: an array of int64_t. */
GArray *plan_param_values(const Call *call, const Gpu *gpu, const Config *config, int param);

/* Whether the "require" rules that use only the first `count` params hold. It lets a huge space be walked, not listed.
 */
bool plan_admits(const Call *call, const Gpu *gpu, const Config *config, int count);

/* The call's steps, or why the variant is not legal for it. With NULL for `tensors`, aligned addresses are made up. */
const char *plan_make(const Call *call, const Gpu *gpu, const Config *config, const uint64_t *tensors, uint64_t scratch,
                      ft_plan *plan);

typedef struct {
    const char *refusal; /* why the variant is not legal for this call, such as the rule's text; NULL if it is */
    int64_t scratch_bytes;
    int64_t align[MAX_TENSORS];
    int launches, products;
    int64_t threads; /* summed over the launches */
    Id steps;        /* of the kernels, grids, blocks, shared memory and arguments */
} Judgement;

/* Plans the call without a binary: the params' values, the rules, and the GPU's limits on grids, blocks and shared
 * memory. Pointers count as aligned. */
Judgement plan_judge(const Call *call, const Gpu *gpu, const Config *config);

#endif
