#include "tuner/run/variant.h"

#include "harness/compile/compile.h"
#include "harness/device/launch.h"
#include "harness/op/plan.h"
#include "tuner/cli/print.h"

bool variant_choose(const Call *call, const Gpu *gpu, const json_t *object, Config *config, GError **error) {
    return object ? config_parse(call, gpu, object, config, error)
                  : config_default(call->op, call->dtype, config, error);
}

static char *describe(const Variant *variant, const Call *call) {
    g_autofree char *shape = call_describe(call), *config = config_describe(variant->op, &variant->config);
    return g_strdup_printf("%s %s %s with the config '%s'", call->op->name, dtype_name(call->dtype), shape, config);
}

bool variant_build(const Call *call, const Gpu *gpu, const Config *config, int arch, Variant *variant, GError **error) {
    *variant = (Variant){call->op, call->dtype, *config, NULL};
    g_autofree char *name = describe(variant, call);
    const char *rule = plan_judge(call, gpu, config).refusal;
    if (rule) return fail_input(error, "%s is not legal: %s", name, rule);

    variant->binary = compile_variant(call->op, call->dtype, config, arch, COMPILE_PLAIN, error);
    if (!variant->binary) return false;
    if (variant->binary->failure) return fail_input(error, "%s does not compile:\n%s", name, variant->binary->failure);
    if (!variant_check_signature(variant, error)) return false;
    g_autofree char *refusal = variant_refusal(variant, call, gpu);
    return !refusal || fail_input(error, "%s is not legal: %s", name, refusal);
}

void variant_clear(Variant *variant) { g_clear_pointer(&variant->binary, binary_unref); }

void variant_report_failure(const Variant *variant, const Call *call, const Outcome *outcome) {
    g_autofree char *name = describe(variant, call);
    print_notice("%s: %s: %s", name, status_name(outcome->status), outcome->detail);
}
