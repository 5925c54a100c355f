#include "tuner/report/figure.h"

#include "tuner/cli/print.h"

enum { LONGEST_TEXT = 72, LONGEST_NAME = 32, WARNING_HEIGHT = 22 };

struct Figure {
    const char *kind;
    char *heading;
    Gpu gpu;
    GString *variables, *data;
    GPtrArray *names;
    size_t block_start;
};

Figure *figure_new(const char *kind, const Gpu *gpu, const char *heading, ...) {
    Figure *figure = g_new(Figure, 1);
    va_list arguments;
    va_start(arguments, heading);
    *figure = (Figure){
        .kind = kind,
        .heading = g_strdup_vprintf(heading, arguments),
        .gpu = *gpu,
        .variables = g_string_new(NULL),
        .data = g_string_new(NULL),
        .names = g_ptr_array_new_with_free_func(g_free),
    };
    va_end(arguments);
    return figure;
}

void figure_free(Figure *figure) {
    g_free(figure->heading);
    g_string_free(figure->variables, TRUE);
    g_string_free(figure->data, TRUE);
    g_ptr_array_unref(figure->names);
    g_free(figure);
}

static char *shorten(const char *text, long longest) {
    g_autofree char *clean = g_strdelimit(print_sanitize(text), "\n", ' ');
    if (g_utf8_strlen(clean, -1) <= longest) return g_steal_pointer(&clean);
    g_autofree char *start = g_utf8_substring(clean, 0, longest - 1);
    return g_strconcat(start, "…", NULL);
}

/* gnuplot gives a meaning to quotes, backquotes and backslashes, and passes "&#" into an SVG as it is. Each becomes a
 * character that looks the same and means nothing. */
static void append_quoted(GString *script, const char *text) {
    static const char *const LOOKALIKES[][2] = {{"'", "’"},  {"\"", "”"},   {"`", "‘"},
                                                {"\\", "∖"}, {"&#", "＆#"}, {"]]>", "]]＞"}};
    g_autofree char *short_text = shorten(text, LONGEST_TEXT);
    g_autoptr(GString) inert = g_string_new(short_text);
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKALIKES); i++)
        g_string_replace(inert, LOOKALIKES[i][0], LOOKALIKES[i][1], 0);
    g_string_append_printf(script, "'%s'", inert->str);
}

void figure_set_number(Figure *figure, const char *name, double value) {
    /* With an exponent, gnuplot does not take it for an integer, whose division would round. */
    if (isfinite(value))
        g_string_append_printf(figure->variables, "%s = %.10e\n", name, value);
    else
        g_string_append_printf(figure->variables, "%s = NaN\n", name);
}

void figure_set_integer(Figure *figure, const char *name, long value) {
    g_string_append_printf(figure->variables, "%s = %ld\n", name, value);
}

void figure_set_text(Figure *figure, const char *name, const char *text) {
    g_string_append_printf(figure->variables, "%s = ", name);
    append_quoted(figure->variables, text);
    g_string_append_c(figure->variables, '\n');
}

void figure_set_texts(Figure *figure, const char *name, const GPtrArray *texts) {
    g_string_append_printf(figure->variables, "array %s[%u]\n", name, texts->len);
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *element = g_strdup_printf("%s[%u]", name, i + 1);
        figure_set_text(figure, element, texts->pdata[i]);
    }
}

int figure_add_name(Figure *figure, const char *name) {
    g_ptr_array_add(figure->names, shorten(name, LONGEST_NAME));
    return (int)figure->names->len;
}

void figure_add_row(Figure *figure, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double value = isfinite(values[i]) ? values[i] : NAN;
        g_string_append_printf(figure->data, "%.12g%c", value, i + 1 < count ? ' ' : '\n');
    }
}

void figure_end_block(Figure *figure, const char *name) {
    if (figure->data->len == figure->block_start) return;
    if (name) figure_add_name(figure, name);
    figure->block_start = g_string_append(figure->data, "\n\n")->len;
}

static void set_common(Figure *figure, const char *name, int height) {
    long widest = 0;
    for (guint i = 0; i < figure->names->len; i++) widest = MAX(widest, g_utf8_strlen(figure->names->pdata[i], -1));
    if (figure->names->len > 0) figure_set_texts(figure, "names", figure->names);
    g_string_append_printf(figure->variables, "file = '%s.svg'\n", name);
    figure_set_text(figure, "heading", figure->heading);
    figure_set_integer(figure, "widest", widest);
    figure_set_integer(figure, "modelled", figure->gpu.modelled);
    figure_set_integer(figure, "height", height + (figure->gpu.modelled ? WARNING_HEIGHT : 0));
}

void figure_place(Figure *figure, Page *page, int base, int per_name) {
    if (figure->data->len == 0) return;
    const Gpu *gpu = &figure->gpu;
    g_autofree char *identity = g_strdup_printf("%s %s %s %d %d%s", figure->kind, figure->heading, gpu->name, gpu->arch,
                                                gpu->sms, gpu->modelled ? " modelled" : "");
    g_autofree char *name = site_name(identity);
    set_common(figure, name, base + per_name * (int)figure->names->len);

    g_autoptr(GString) script = g_string_new(figure->variables->str);
    g_string_append_printf(script, "$data << END\n%sEND\nload 'style.gp'\nload '%s.gp'\nunset output\n",
                           figure->data->str, figure->kind);
    site_add_script(page->site, name, script);
    page_add(page, "<img src=\"" FIGURES_FOLDER "/%s.svg\" alt=\"%s%s\">\n", name, figure->heading,
             gpu->modelled ? " (modelled)" : "");
}
