/* A manifest's variants. What the op gives to all of its designs is read once for each, in that design's scope. */
#include <string.h>

#include "harness/op/reader.h"

enum { MAX_DESIGNS = 32, MAX_LETS = 256, MAX_PARAM_VALUES = 1024, DEFAULT_ALIGN = 256, STAND_IN = 31 };

static void read_param_values(Reader *reader, Place list, int index, Param *param) {
    Pool *pool = reader->pool;
    param->value_count = read_list(reader, list, MAX_PARAM_VALUES);
    param->values = reader_allocate(reader, param->value_count, sizeof(Expr));
    if (param->value_count == 0) reader_fail(reader, list, "a param needs at least one value");

    const Expr self = names_find(reader->names, list.key)->value;
    for (int i = 0; i < param->value_count; i++) {
        const Place place = place_item(&list, i);
        param->values[i] = read_expr(reader, place, ALLOW_ALL | NEED_INTEGER);
        if (pool_node(pool, param->values[i])->uses.params >> index)
            reader_fail(reader, place, "a param's values may use only the params before it");
        const Expr is_it = expr_apply(pool, "has value", self, param->values[i]);
        param->has_value.holds = i ? expr_logical(pool, NODE_OR, param->has_value.holds, is_it) : is_it;
    }
    param->has_value.refusal =
        reader_keep(reader, g_strdup_printf("%s has none of its values for this call", list.key));
}

static void declare_param(Reader *reader, Place place, int index) {
    const Expr value = expr_add(reader->pool, (Node){.kind = NODE_PARAM, .index = index, .name = place.key});
    reader_declare(reader, place, (Name){place.key, NAME_PARAM, index, .value = value});
}

/* Outside the designs, all of their params stand at one position that no real param has. */
static void declare_stand_ins(Reader *reader, const Place *root) {
    const Place designs = place_key(root, "designs");
    for (const char **name = read_keys(reader, designs, MAX_DESIGNS); *name; name++) {
        const Place design = place_key(&designs, *name), params = place_key(&design, "params");
        for (const char **key = read_keys(reader, params, MAX_PARAMS); *key; key++)
            if (!names_find(reader->names, *key)) declare_param(reader, place_key(&params, *key), STAND_IN);
    }
}

static bool uses_stand_in(const Reader *reader, const Name *name) {
    return pool_node(reader->pool, name->value)->uses.params >> STAND_IN;
}

/* The op's names as a design starts with them: the lets that use its params are yet to be read. */
static Names *names_for_design(const Reader *reader) {
    Names *names = g_array_new(FALSE, FALSE, sizeof(Name));
    for (guint i = 0; i < reader->names->len; i++) {
        Name name = g_array_index(reader->names, Name, i);
        if (uses_stand_in(reader, &name) && name.kind == NAME_PARAM) continue;
        if (uses_stand_in(reader, &name)) name.value = 0;
        g_array_append_val(names, name);
    }
    return names;
}

static void define_lets(Reader *reader, const Place *owner) {
    const Place lets = place_key(owner, "let");
    for (const char **key = read_keys(reader, lets, MAX_LETS); *key; key++) {
        if (names_find(reader->names, *key)->value) continue;
        const Expr value = read_expr(reader, place_key(&lets, *key), ALLOW_ALL);
        names_find(reader->names, *key)->value = expr_let(reader->pool, *key, value);
    }
}

void read_params_and_lets(Reader *reader, const Place *root, const Place *owner, Design *design, DesignLogic *logic) {
    const Place params = place_key(owner, "params"), lets = place_key(owner, "let");
    const int first = design->param_count;
    for (const char **key = read_keys(reader, params, MAX_PARAMS - first); *key; key++) {
        design->params[design->param_count] = *key;
        declare_param(reader, place_key(&params, *key), design->param_count++);
    }
    for (const char **key = read_keys(reader, lets, MAX_LETS); *key; key++)
        reader_declare(reader, place_key(&lets, *key), (Name){*key, NAME_LET, 0, .value = 0});
    if (owner == root) declare_stand_ins(reader, root);

    define_lets(reader, root);
    if (owner != root) define_lets(reader, owner);
    for (int i = first; i < design->param_count && !reader->error; i++)
        read_param_values(reader, place_key(&params, design->params[i]), i, &logic->params[i]);
}

/* A design's own tensors are all scratch; the op's are mixed with those of the call. */
static void read_scratch(Reader *reader, const Place *owner, DesignLogic *logic, Demands demands) {
    const Place tensors = place_key(owner, "tensors");
    for (const char **key = read_keys(reader, tensors, 2 * MAX_TENSORS); *key; key++) {
        const Place tensor = place_key(&tensors, *key);
        if (!is_scratch(tensor)) {
            if (owner->parent) reader_fail(reader, tensor, "a tensor here must have the role 'scratch'");
            continue;
        }
        if (logic->scratch_count == MAX_TENSORS) {
            reader_fail(reader, tensor, "the limit is %d scratch tensors", MAX_TENSORS);
            return;
        }
        read_object(reader, tensor, WORDS("role", "shape", "dtype"));
        reader_declare(reader, tensor, (Name){*key, NAME_SCRATCH, logic->scratch_count, .value = 0});
        const Dtype dtype = read_tensor_dtype(reader, &tensor);
        logic->scratch_dtypes[logic->scratch_count] = dtype;
        logic->scratch_bytes[logic->scratch_count++] = read_layout(reader, &tensor, dtype, demands).bytes;
    }
}

static Expr read_align(Reader *reader, Place place, const Tensor *tensor) {
    const Expr align = read_expr(reader, place, ALLOW_ALL | NEED_INTEGER);
    if (!align) return expr_integer(reader->pool, DEFAULT_ALIGN);
    const Node *node = pool_node(reader->pool, align);
    if (node->kind == NODE_CONSTANT && ft_misaligned(0, node->constant.i64))
        reader_fail(reader, place, "expected a power of two");
    return expr_apply(reader->pool, "max", align, element_bytes(reader, tensor->dtype));
}

/* `own` is the design's object, or NULL in a manifest without designs. */
static Place own_or_inherited(Reader *reader, const Place *root, const Place *own, const char *key) {
    if (own && (place_key(own, key).value || !place_key(root, key).value)) return read_required(reader, own, key);
    return read_required(reader, root, key);
}

/* What counts is what evaluation reaches, so "FIT ? N / 4 : 1" is a fine first value where FIT's is 0. */
static void check_default_variant(Reader *reader, const Place *root, const Place *own, Dtype dtype) {
    const Design *design = reader->op->designs;
    int64_t values[MAX_PARAMS] = {0};
    for (int i = 0; i < design->param_count && !reader->error; i++) {
        Place params = place_key(root, "params");
        if (!place_key(&params, design->params[i]).value) params = place_key(own, "params");
        const Place list = place_key(&params, design->params[i]), first = place_item(&list, 0);
        const Node *reached = NULL;
        if (expr_evaluate_alone(reader->pool, reader->logic->designs->params[i].values[0], dtype, values, &values[i],
                                &reached))
            continue;
        if (reached)
            reader_fail(reader, first,
                        "the default variant is the same for every call, so a first value cannot depend on %s",
                        reached->name);
        reader_fail(reader, first, "this overflows or divides by zero for %s", dtype_name(dtype));
    }
}

static void read_design(Reader *reader, const Place *root, const Place *own, Design *design, DesignLogic *logic) {
    Names *op_names = reader->names;
    g_autoptr(GArray) names = reader->names = names_for_design(reader);
    if (own) {
        read_object(reader, *own, WORDS("doc", "source", "params", "let", "require", "launches", "tensors"));
        read_string(reader, place_key(own, "doc"));
        read_params_and_lets(reader, root, own, design, logic);
    }
    for (int i = 0; i < reader->op->dtype_count && design == reader->op->designs; i++)
        check_default_variant(reader, root, own, reader->op->dtypes[i]);
    design->source = read_path(reader, own_or_inherited(reader, root, own, "source"));

    const Place rules = place_key(root, "require"), own_rules = own ? place_key(own, "require") : (Place){0};
    logic->rules =
        reader_allocate(reader, json_array_size(rules.value) + json_array_size(own_rules.value), sizeof(Rule));
    read_rules(reader, rules, ALLOW_ALL, logic->rules, &logic->rule_count);
    read_rules(reader, own_rules, ALLOW_ALL, logic->rules, &logic->rule_count);

    const Place tensors = place_key(root, "tensors");
    for (int i = 0; i < reader->op->tensor_count; i++) {
        const Place tensor = place_key(&tensors, reader->op->tensors[i].name);
        logic->align[i] = read_align(reader, place_key(&tensor, "align"), &reader->op->tensors[i]);
    }
    read_scratch(reader, root, logic, ALLOW_ALL);
    if (own) read_scratch(reader, own, logic, ALLOW_ALL);
    read_launches(reader, own_or_inherited(reader, root, own, "launches"), design, logic, ALLOW_ALL);
    reader->names = op_names;
}

static void allocate_designs(Reader *reader, int count) {
    reader->op->design_count = count;
    reader->op->designs = reader_allocate(reader, count, sizeof(Design));
    reader->logic->designs = reader_allocate(reader, count, sizeof(DesignLogic));
}

void read_designs(Reader *reader, const Place *root, const Design *common, const DesignLogic *common_logic) {
    const Place list = place_key(root, "designs");
    const char **names = read_keys(reader, list, MAX_DESIGNS);
    if (list.value && !names[0]) reader_fail(reader, list, "expected at least one design");
    allocate_designs(reader, MAX((int)g_strv_length((char **)names), 1));

    for (int i = 0; i < reader->op->design_count && !reader->error; i++) {
        Design *design = &reader->op->designs[i];
        DesignLogic *logic = &reader->logic->designs[i];
        *design = *common;
        *logic = *common_logic;
        design->name = names[i];
        if (!design->name) {
            read_design(reader, root, NULL, design, logic);
            break;
        }
        const Place own = place_key(&list, design->name);
        reader_check_identifier(reader, own, design->name);
        for (int j = 0; j < i; j++)
            if (g_ascii_strcasecmp(names[i], names[j]) == 0)
                reader_fail(reader, own, "its macro would be that of '%s'", names[j]);
        if (reader->error) return;
        read_design(reader, root, &own, design, logic);
        if (reader->error && !g_str_has_prefix(reader->error->message, "designs."))
            g_prefix_error(&reader->error, "for the design %s, ", names[i]);
    }
}

void read_reference_design(Reader *reader, const Place *reference) {
    read_object(reader, *reference, WORDS("source", "launches", "tensors"));
    allocate_designs(reader, 1);
    Design *design = reader->op->designs;
    DesignLogic *logic = reader->logic->designs;
    design->source = read_path(reader, read_required(reader, reference, "source"));
    for (int i = 0; i < reader->op->tensor_count; i++) logic->align[i] = expr_integer(reader->pool, DEFAULT_ALIGN);
    read_scratch(reader, reference, logic, ALLOW_SMS);
    read_launches(reader, read_required(reader, reference, "launches"), design, logic, ALLOW_SMS);
}
