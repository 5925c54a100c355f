#include "tuner/sweep/portable.h"

#include "tuner/cli/print.h"
#include "tuner/sweep/tryout.h"

void portable_request(Job *job) { builds_request(job->family->builds, &job->fallback, PORTABLE_ARCH); }

/* Without its cubin, and under another id, so that even a GPU that could run the cubin is given the PTX. */
static Binary *strip_to_ptx(const Binary *binary) { /* NOLINT(misc-no-recursion): a piece has no pieces */
    g_autoptr(json_t) description = binary_json(binary);
    g_autoptr(GBytes) no_cubin = g_bytes_new(NULL, 0);
    Binary *stripped = binary_from_json(description, no_cubin, binary->ptx);
    stripped->id = id_extend_text(binary->id, "ptx");
    for (int i = 0; i < binary->piece_count; i++) {
        binary_unref(stripped->pieces[i]);
        stripped->pieces[i] = strip_to_ptx(binary->pieces[i]);
    }
    return stripped;
}

static const char *after_target(const Binary *binary) {
    const char *ptx = g_bytes_get_data(binary->ptx, NULL), *target = strstr(ptx, "\n.target ");
    return target ? strchr(target + 1, '\n') : ptx;
}

/* The simulator runs PTX in any case, and most kernels' PTX names its architecture and is otherwise the same. */
static bool is_checked_already(const Job *job, const Variant *portable, const Variant *native) {
    bool same =
        job->tuned->gpu.modelled && g_strcmp0(after_target(portable->binary), after_target(native->binary)) == 0;
    for (int i = 0; i < native->binary->piece_count && same; i++)
        same = g_strcmp0(after_target(portable->binary->pieces[i]), after_target(native->binary->pieces[i])) == 0;
    return same;
}

static bool check_as_ptx(Job *job, Variant variant, Outcome *outcome, GError **error) {
    const Result *result = job_result(job, &job->fallback);
    if (result->status != STATUS_OK) {
        outcome_set(outcome, result->status, "%s", result->detail);
        return true;
    }
    if (variant.binary->failure) {
        outcome_set(outcome, STATUS_COMPILE_ERROR, "%s", variant.binary->failure);
        return true;
    }
    Variant native;
    if (!job_variant(job, &job->fallback, &native, error)) return false;
    if (is_checked_already(job, &variant, &native)) return true;

    g_autoptr(Binary) stripped = strip_to_ptx(variant.binary);
    variant.binary = stripped;
    return tryout_check(job, &variant, outcome, error) &&
           (outcome->status != STATUS_OK || tryout_battery(job, &variant, outcome, error));
}

static bool check_and_store(Job *job, GError **error) {
    Variant variant;
    Outcome outcome = {0};
    if (!builds_wait(job->family->builds, &job->fallback, PORTABLE_ARCH, &variant, error) ||
        !check_as_ptx(job, variant, &outcome, error))
        return false;
    if (outcome.status != STATUS_OK) {
        print_notice("%s: a header will have no fallback, as the default variant gave '%s':\n%s", job->title,
                     status_name(outcome.status), outcome.detail);
        return true;
    }
    Store *store = ledger_borrow(job->workshop->ledger, error);
    if (!store) return false;
    const bool done = store_add_portable(store, job->tuned, &variant, error);
    ledger_return(job->workshop->ledger, *error);
    return done;
}

bool portable_ensure(Job *job, GError **error) {
    return atomic_exchange(&job->family->portable_claimed, true) || check_and_store(job, error);
}
