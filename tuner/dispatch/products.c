#include "tuner/dispatch/products.h"

/* Each once, as "130000 or 130100"; empty for none. */
static const char *list_versions(Writer *writer) {
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < writer->launchers->len; i++) {
        const Launcher *launcher = writer->launchers->pdata[i];
        for (int j = 0; j < (int)launcher->variants->len; j++) {
            if (!*launcher_cublaslt(launcher, j)) continue;
            const char *version = writer_text(writer, "%zu", *launcher_cublaslt(launcher, j));
            if (!g_ptr_array_find_with_equal_func(versions, version, g_str_equal, NULL))
                g_ptr_array_add(versions, (void *)version);
        }
    }
    g_ptr_array_add(versions, NULL);
    return writer_keep(writer, g_strjoinv(" or ", (char **)versions->pdata));
}

void write_cublaslt_notice(Writer *writer) {
    const char *versions = list_versions(writer);
    if (!*versions) return;
    text_comment(writer->out, 0,
                 "Some variants use cuBLASLt, and only in the version that they were tuned with: %s. It is loaded with "
                 "dlopen, from FT_CUBLASLT_LIBRARY if that is defined as a path. Without it, the fastest kernel of "
                 "this header runs in their place. Call %s_load before capturing a graph.",
                 versions, writer->prefix);
}

void write_cublaslt_runtime(Writer *writer) {
    static const char *const files[] = {"cublaslt.h", NULL};
    if (*list_versions(writer)) write_runtime(writer, files);
}

const char *write_multiplier(Writer *writer, const Launcher *launcher, int variant) {
    const size_t version = *launcher_cublaslt(launcher, variant);
    if (!version) return "NULL";
    const char *name = writer_text(writer, "%s_multiplier%d", launcher_stem(writer, launcher), variant);
    text_line(writer->out, 0, "static const ft_multiplier %s = FT_CUBLASLT_MULTIPLIER(FT_LT_%s, %zu);", name,
              writer_upper(writer, dtype_name(launcher->dtype)), version);
    return writer_text(writer, "&%s", name);
}
