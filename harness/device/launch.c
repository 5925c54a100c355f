/* The runtime calls the driver that this process has loaded. */
#define FT_DRIVER(function) cuda.function
#include "harness/device/driver.h"

#include "harness/device/binding.h"
#include "harness/device/cublaslt.h"
#include "harness/device/launch.h"
#include "harness/op/plan.h"

struct Program {
    Variant variant;
    ft_binary *bindings;
    ft_module module;
};

/* The simulator's model needs what only the assembler knows. */
static void tell_resources(const Program *program, int piece) {
    const Binary *binary = piece == FT_OWN ? program->variant.binary : program->variant.binary->pieces[piece];
    const ft_binary *bound = ft_binary_piece(program->bindings, piece);
    const ft_module *module = ft_module_piece(&program->module, piece);
    for (int i = 0; i < bound->binding_count; i++)
        for (const Kernel *kernel = binary->kernels; kernel < binary->kernels + binary->kernel_count; kernel++)
            if (kernel->symbol == bound->bindings[i].symbol)
                cuda.sim->set_resources(module->kernels[i], kernel->registers, kernel->spill_bytes);
}

Program *program_load(const Variant *variant, GError **error) {
    g_autoptr(ft_binary) bindings = plan_load(variant->op, error) ? bindings_new(variant, error) : NULL;
    if (!bindings) return NULL;
    bindings->multiplier = cublaslt_multiplier(&cuda.gpu, variant->dtype);
    g_autofree Program *program = g_new0(Program, 1);
    if (!driver_ok(ft_module_open(&program->module, bindings, cuda.device, cuda.gpu.shared_bytes), "loading the binary",
                   error))
        return NULL;
    program->variant = *variant;
    program->variant.binary = binary_ref(variant->binary);
    program->bindings = g_steal_pointer(&bindings);
    for (int piece = FT_OWN; cuda.sim && piece < program->module.piece_count; piece++) tell_resources(program, piece);
    return g_steal_pointer(&program);
}

void program_free(Program *program) {
    if (!program) return;
    ft_module_close(&program->module);
    bindings_free(program->bindings);
    binary_unref(program->variant.binary);
    g_free(program);
}

const Variant *program_variant(const Program *program) { return &program->variant; }

static bool check_symbols(const Program *program, const ft_plan *plan, GError **error) {
    for (const ft_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind != FT_STEP_SYMBOL) continue;
        const char *symbol = ft_binary_piece(program->bindings, step->piece)->bindings[step->binding].symbol;
        CUlibrary library = ft_module_piece(&program->module, step->piece)->library;
        const size_t bytes = plan->values[step->first + 1].u64;
        CUdeviceptr address = 0;
        size_t size = 0;
        if (!DRIVER(cuLibraryGetGlobal, (&address, &size, library, symbol), error)) return false;
        if (bytes > size)
            return fail_input(
                error, "the symbol %s holds %zu bytes, but its tensor has %zu; add a \"valid\" or \"require\" rule",
                symbol, size, bytes);
    }
    return true;
}

bool program_launch(const Program *program, const Call *call, const Gpu *gpu, const CUdeviceptr *tensors,
                    CUdeviceptr scratch, size_t scratch_bytes, GError **error) {
    uint64_t addresses[MAX_TENSORS];
    for (int i = 0; i < call->op->tensor_count; i++) addresses[i] = call->present[i] ? tensors[i] : 0;

    ft_plan plan;
    const char *refusal = plan_make(call, gpu, &program->variant.config, addresses, scratch, &plan);
    if (!refusal) refusal = ft_bind(&plan, program->bindings, gpu->shared_bytes);
    if (!refusal && !ft_scratch_suits(&plan, scratch_bytes)) refusal = "the scratch buffer is too small or not aligned";
    if (refusal) return fail_input(error, "the variant is not legal for this call: %s", refusal);
    return check_symbols(program, &plan, error) &&
           driver_ok(ft_execute(&plan, program->bindings, &program->module, cuda.stream), "the launch", error);
}

static const char *refusal_with(const ft_binary *bindings, const Config *config, const Call *call, const Gpu *gpu) {
    ft_plan plan;
    const char *refusal = plan_make(call, gpu, config, NULL, 0, &plan);
    return refusal ? refusal : ft_bind(&plan, bindings, gpu->shared_bytes);
}

const char *program_refusal(const Program *program, const Call *call, const Gpu *gpu) {
    return refusal_with(program->bindings, &program->variant.config, call, gpu);
}

char *variant_refusal(const Variant *variant, const Call *call, const Gpu *gpu) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ft_binary) bindings = bindings_new(variant, &error);
    if (!bindings) return g_strdup(error->message);
    bindings->multiplier = cublaslt_unloaded(gpu);
    return g_strdup(refusal_with(bindings, &variant->config, call, gpu));
}

bool variant_check_signature(const Variant *variant, GError **error) {
    g_autoptr(ft_binary) bindings = bindings_new(variant, error);
    return bindings != NULL;
}
