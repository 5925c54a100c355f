#include "tests/support/support.h"

#include <sys/wait.h>

#include "harness/base/file.h"
#include "harness/base/home.h"

const char *test_device(void) {
    const char *device = g_getenv("FUSETUNE_TEST_DEVICE");
    return device ? device : "sim";
}

const char *scratch_path(const char *name) {
    static char *folder;
    if (!folder) folder = g_mkdtemp(g_build_filename(g_getenv("FUSETUNE_TEST_SCRATCH"), "XXXXXX", NULL));
    ck_assert_ptr_nonnull(folder);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_intern_string(path);
}

const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    ck_assert(file_write(path, text, strlen(text), NULL));
    return path;
}

void output_clear(Output *output) {
    g_free(output->out);
    g_free(output->err);
}

static Output run_after(const char *prefix, const char *format, va_list arguments) {
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    g_autofree char *line = g_strconcat(prefix, " ", rest, NULL);
    char *words[] = {"/bin/sh", "-c", line, NULL};
    Output output = {0};
    int status = 0;
    ck_assert(g_spawn_sync(NULL, words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output.out, &output.err, &status, NULL));
    output.code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return output;
}

Output run_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Output output = run_after("", format, arguments);
    va_end(arguments);
    return output;
}

Output run_fusetune(const char *format, ...) {
    g_autofree char *program = home_path("fusetune");
    g_autofree char *quoted = g_shell_quote(program);
    va_list arguments;
    va_start(arguments, format);
    const Output output = run_after(quoted, format, arguments);
    va_end(arguments);
    return output;
}

json_t *output_lines(const Output *output) {
    json_t *values = json_array();
    g_auto(GStrv) lines = g_strsplit(output->out, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        ck_assert_msg(json_array_append_new(values, json_loads(*line, 0, NULL)) == 0, "not JSON: %.1000s", *line);
    return values;
}
