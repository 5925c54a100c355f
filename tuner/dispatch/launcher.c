#include "tuner/dispatch/launcher.h"

static void variant_clear(void *variant) { binary_unref(((Variant *)variant)->binary); }

static void table_clear(void *table) {
    g_array_unref(((Table *)table)->points);
    g_array_unref(((Table *)table)->stand_ins);
}

Launcher *launcher_new(const Op *op, Dtype dtype) {
    Launcher *launcher = g_new(Launcher, 1);
    *launcher = (Launcher){op,
                           dtype,
                           g_array_new(FALSE, FALSE, sizeof(Variant)),
                           g_array_new(FALSE, FALSE, sizeof(Table)),
                           g_array_new(FALSE, TRUE, sizeof(size_t)),
                           NO_VARIANT};
    g_array_set_clear_func(launcher->variants, variant_clear);
    g_array_set_clear_func(launcher->tables, table_clear);
    return launcher;
}

void launcher_free(Launcher *launcher) {
    g_array_unref(launcher->variants);
    g_array_unref(launcher->tables);
    g_array_unref(launcher->cublaslt);
    g_free(launcher);
}

Table *launcher_add_table(Launcher *launcher, const Gpu *gpu) {
    const Table table = {
        .gpu = *gpu,
        .points = g_array_new(FALSE, FALSE, sizeof(Point)),
        .stand_ins = g_array_new(FALSE, FALSE, sizeof(Point)),
        .first_variant = (int)launcher->variants->len,
        .fallback = NO_VARIANT,
    };
    g_array_append_val(launcher->tables, table);
    return &g_array_index(launcher->tables, Table, launcher->tables->len - 1);
}

int launcher_add_variant(Launcher *launcher, Table *table, const Config *config, Binary *binary) {
    const Variant variant = {launcher->op, launcher->dtype, *config, binary_ref(binary)};
    const int number = (int)launcher->variants->len;
    g_array_append_val(launcher->variants, variant);
    g_array_set_size(launcher->cublaslt, launcher->variants->len);
    if (table)
        table->variant_count++;
    else
        launcher->portable = number;
    return number;
}

const Table *launcher_table_of(const Launcher *launcher, int variant) {
    for (guint i = 0; i < launcher->tables->len; i++) {
        const Table *table = launcher_table(launcher, i);
        if (variant >= table->first_variant && variant < table->first_variant + table->variant_count) return table;
    }
    return NULL;
}
