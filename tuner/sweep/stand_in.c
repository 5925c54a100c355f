#include "tuner/sweep/stand_in.h"

#include "tuner/space/gap.h"
#include "tuner/space/space.h"

enum { TRIALS_PER_GAP = 3, SAMPLE_SIZE = 256 };

static GArray *job_probes(const Job *job) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < job->family->jobs->len; i++)
        g_ptr_array_add(calls, (void *)&((Job *)job->family->jobs->pdata[i])->tuned->call);
    return gap_probes(&job->tuned->call, calls);
}

static bool serves(const Job *job, const Call *probe, const Config *config) {
    return space_contains(probe, &job->tuned->gpu, config);
}

static bool is_listed(const GArray *configs, const Config *config) {
    for (guint i = 0; i < configs->len; i++)
        if (config_equal(&g_array_index(configs, Config, i), config)) return true;
    return false;
}

static void propose_for(const Job *job, const Call *probe, GArray *untried) {
    const Case *tuned = job->tuned;
    g_autoptr(GArray) configs = space_neighbours(&tuned->call, &tuned->gpu, &job->best->config);
    g_autoptr(GArray) sample = space_sample(&tuned->call, &tuned->gpu, SAMPLE_SIZE, job->workshop->settings.seed);
    g_array_append_vals(configs, sample->data, sample->len);
    int wanted = TRIALS_PER_GAP;
    for (guint i = 0; i < configs->len && wanted > 0 && (int)(job->results->len + untried->len) < job->allowance; i++) {
        const Config *config = &g_array_index(configs, Config, i);
        if (config_equal(config, &job->fallback) || !serves(job, probe, config)) continue;
        if (!job_result(job, config) && !is_listed(untried, config)) g_array_append_vals(untried, config, 1);
        wanted--;
    }
}

void stand_ins_propose(const Job *job, GArray *untried) {
    g_autoptr(GArray) probes = job_probes(job);
    for (guint i = 0; i < probes->len && job->best; i++) {
        const Call *probe = &g_array_index(probes, Call, i);
        if (!serves(job, probe, &job->best->config)) propose_for(job, probe, untried);
    }
}

GArray *stand_ins_choose(const Job *job) {
    g_autoptr(GArray) probes = job_probes(job);
    GArray *chosen = g_array_new(false, false, sizeof(Config));
    for (guint i = 0; i < probes->len; i++) {
        const Result *fastest = NULL;
        for (guint j = 0; j < job->results->len; j++) {
            const Result *result = job->results->pdata[j];
            if (result->status != STATUS_OK || (fastest && fastest->time_us <= result->time_us)) continue;
            if (serves(job, &g_array_index(probes, Call, i), &result->config)) fastest = result;
        }
        if (fastest) g_array_append_val(chosen, fastest->config);
    }
    return chosen;
}
