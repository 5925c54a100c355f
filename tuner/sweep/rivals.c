#include "tuner/sweep/rivals.h"

#include "harness/op/plan.h"

static bool uses_cublaslt(const Job *job, const Config *config) {
    return plan_judge(&job->tuned->call, &job->tuned->gpu, config).products > 0;
}

GArray *rivals_propose(const Job *job) {
    const Call *call = &job->tuned->call;
    GArray *configs = g_array_new(false, false, sizeof(Config));
    bool has_rivals = false;
    for (int i = 1; i < call->op->design_count; i++) {
        g_autoptr(json_t) design = json_pack("{ss}", "design", call->op->designs[i].name);
        Config first;
        if (!config_parse(call, &job->tuned->gpu, design, &first, NULL) ||
            plan_judge(call, &job->tuned->gpu, &first).refusal)
            continue;
        has_rivals |= uses_cublaslt(job, &first);
        g_array_append_val(configs, first);
    }
    return has_rivals ? configs : g_array_set_size(configs, 0);
}

GArray *rivals_choose(const Job *job) {
    const Result *own = NULL, *library = NULL;
    for (guint i = 0; i < job->results->len; i++) {
        const Result *result = job->results->pdata[i];
        if (result->status != STATUS_OK) continue;
        const Result **best = uses_cublaslt(job, &result->config) ? &library : &own;
        if (!*best || result->time_us < (*best)->time_us) *best = result;
    }
    GArray *configs = g_array_new(false, false, sizeof(Config));
    if (own && library) g_array_append_vals(g_array_append_vals(configs, &own->config, 1), &library->config, 1);
    return configs;
}
