#include "tuner/regress/output.h"

#include <math.h>

#include "tuner/cli/columns.h"
#include "tuner/cli/print.h"
#include "tuner/store/describe.h"

/* A longer table has only the cases that are news, lest they scroll out of sight. */
enum { MOST_FULL_TABLE_ROWS = 40 };

/* A pull request's comment holds 65,536 characters. */
enum { MOST_MARKDOWN_ROWS = 60, MOST_MARKDOWN_DETAIL = 300 };

static const char MODELLED_NOTE[] = "The ratios and counts come from the simulator's model; no GPU measured them.";

static bool is_modelled(const Pair *pair) { return bench_gpu(pair->bench)->modelled; }

static bool is_news(const Pair *pair) { return pair->verdict != VERDICT_SAME || pair->machine_slower; }

/* NULL for a case that is gone, unless its manifest was stored. */
static const Call *known_call(const Pair *pair) {
    if (pair->today.variant.op) return &pair->today.call;
    return pair->before.variant.op ? &pair->before.call : NULL;
}

static json_t *shape_json(const Pair *pair) {
    return known_call(pair) ? call_shape_json(known_call(pair)) : json_incref(pair->subject->call);
}

static char *describe_call(const Pair *pair) {
    const Call *known = known_call(pair);
    g_autofree char *call = known ? call_describe(known) : describe_pairs(pair->subject->call);
    return g_strconcat(call, pair->subject->cache == CACHE_WARM ? " (warm cache)" : "", NULL);
}

static char *describe_ratio(const Pair *pair) {
    return isnan(pair->ratio) ? g_strdup("") : g_strdup_printf("%+.1f%%", 100 * (pair->ratio - 1));
}

static char *describe_detail(const Pair *pair) {
    g_autofree char *config = pair->retuned && pair->before.variant.op
                                  ? config_describe(pair->before.variant.op, &pair->before.variant.config)
                                  : NULL;
    if (!config) return g_strdup(pair->detail ? pair->detail : "");
    return g_strdup_printf("the config was %s%s%s", config, pair->detail ? "; " : "", pair->detail ? pair->detail : "");
}

static char *first_line(const char *text) { return g_strndup(text, strcspn(text, "\n")); }

/* "1 slower, 40 same" */
static char *describe_totals(const GPtrArray *pairs) {
    GString *text = g_string_new(NULL);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const int count = pairs_count(pairs, verdict);
        if (count > 0) g_string_append_printf(text, "%s%d %s", text->len > 0 ? ", " : "", count, verdict_name(verdict));
    }
    return g_string_free(text, false);
}

static bool has_several_gpus(const GPtrArray *pairs) {
    const Pair *first = pairs->pdata[0];
    for (guint i = 1; i < pairs->len; i++) {
        if (!g_str_equal(((const Pair *)pairs->pdata[i])->subject->gpu.name, first->subject->gpu.name)) return true;
    }
    return false;
}

/* Details of several lines, such as a compiler's complaint, come whole under the table, one for each op. */
static void print_long_details(const GPtrArray *pairs) {
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (!pair->detail || !strchr(pair->detail, '\n') || !g_hash_table_add(shown, pair->subject->op)) continue;
        g_autofree char *text = g_strdup_printf("%s: %s", pair->subject->op, pair->detail);
        g_autofree char *clean = print_sanitize(text);
        printf("\n%s\n", g_strchomp(clean));
    }
}

void output_print_table(const GPtrArray *pairs) {
    if (pairs->len == 0) return;
    g_autoptr(Columns) table = columns_new("verdict|>time|op|dtype|shape|config|tuned on|detail");
    const bool several_gpus = has_several_gpus(pairs);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (pairs->len > MOST_FULL_TABLE_ROWS && !is_news(pair)) continue;
        g_autofree char *detail = describe_detail(pair);
        columns_add(table, "%s", verdict_name(pair->verdict));
        columns_take(table, describe_ratio(pair));
        columns_add(table, "%s", pair->subject->op);
        columns_add(table, "%s", dtype_name(pair->subject->dtype));
        columns_take(table, describe_call(pair));
        columns_take(table, describe_pairs(pair->subject->config));
        columns_add(table, "%s", several_gpus ? pair->subject->gpu.name : "");
        columns_take(table, first_line(detail));
    }
    columns_print(table, stdout);
    print_long_details(pairs);
    g_autofree char *totals = describe_totals(pairs);
    printf("\n%s.\n", totals);
    if (is_modelled(pairs->pdata[0])) puts(MODELLED_NOTE);
}

static json_t *text_json(const char *text) {
    g_autofree char *clean = print_sanitize(text);
    return json_string(clean);
}

/* json_real gives NULL for NAN, which "o?" turns into null. */
static json_t *pair_json(const Pair *pair) {
    const Subject *subject = pair->subject;
    g_autofree char *detail = describe_detail(pair);
    json_t *object =
        json_pack("{so ss so? ss so? so}", "op", text_json(subject->op), "dtype", dtype_name(subject->dtype), "shape",
                  shape_json(pair), "verdict", verdict_name(pair->verdict), "ratio", json_real(pair->ratio), "detail",
                  text_json(detail));
    json_object_update_new(
        object, json_pack("{sO? sO? ss so so sb}", "call", subject->call, "config", subject->config, "cache",
                          cache_mode_name(subject->cache), "tuned_on", text_json(subject->gpu.name), "device",
                          text_json(bench_gpu(pair->bench)->name), "measured", !is_modelled(pair)));
    json_object_update_new(object, json_pack("{so? so? so? si}", "before_us", json_real(pair->before_us), "today_us",
                                             json_real(pair->today_us), "machine_ratio", json_real(pair->machine_ratio),
                                             "samples", pair->samples));
    return object;
}

void output_print_json(const GPtrArray *pairs) {
    for (guint i = 0; i < pairs->len; i++) print_json_line(pair_json(pairs->pdata[i]));
}

static char *escape_xml(const char *text) {
    g_autofree char *clean = print_sanitize(text);
    return g_markup_escape_text(clean, -1);
}

static void append_test_case(GString *xml, const Pair *pair) {
    g_autofree char *call = describe_call(pair), *config = describe_pairs(pair->subject->config);
    g_autofree char *ratio = describe_ratio(pair), *detail = describe_detail(pair);
    g_autofree char *name =
        g_strdup_printf("%s %s [%s] on %s", dtype_name(pair->subject->dtype), call, config, pair->subject->gpu.name);
    g_autofree char *message = g_strdup_printf("%s %s%s", verdict_name(pair->verdict), ratio,
                                               *ratio && is_modelled(pair) ? " (modelled)" : "");
    g_autofree char *op_xml = escape_xml(pair->subject->op), *name_xml = escape_xml(name),
                    *detail_xml = escape_xml(detail);

    g_string_append_printf(xml, "    <testcase classname=\"%s\" name=\"%s\">\n      ", op_xml, name_xml);
    g_strchomp(message);
    if (verdict_is_finding(pair->verdict))
        g_string_append_printf(xml, "<failure type=\"%s\" message=\"%s\">%s</failure>", verdict_name(pair->verdict),
                               message, detail_xml);
    else if (pair->verdict == VERDICT_UNDECIDED)
        g_string_append_printf(xml, "<skipped message=\"%s\">%s</skipped>", message, detail_xml);
    else
        g_string_append_printf(xml, "<system-out>%s\n%s</system-out>", message, detail_xml);
    g_string_append(xml, "\n    </testcase>\n");
}

char *output_junit(const GPtrArray *pairs) {
    int failures = 0;
    for (Verdict verdict = 0; verdict_is_finding(verdict); verdict++) failures += pairs_count(pairs, verdict);
    GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    g_string_append_printf(
        xml, "  <testsuite name=\"fusetune regress\" tests=\"%u\" failures=\"%d\" errors=\"0\" skipped=\"%d\">\n",
        pairs->len, failures, pairs_count(pairs, VERDICT_UNDECIDED));
    for (guint i = 0; i < pairs->len; i++) append_test_case(xml, pairs->pdata[i]);
    g_string_append(xml, "  </testsuite>\n</testsuites>\n");
    return g_string_free(xml, false);
}

/* A code span, in which nothing is markup, a link or a mention. Takes `text`. */
static void append_cell(GString *markdown, char *text) {
    g_autofree char *taken = text;
    g_autofree char *cut = g_strndup(taken, MIN(strcspn(taken, "\n"), MOST_MARKDOWN_DETAIL));
    g_autofree char *clean = print_sanitize(cut);
    g_strdelimit(clean, "`", '\'');
    g_strdelimit(clean, "|", '/');
    g_string_append_printf(markdown, *clean ? " `%s` |" : " %s|", clean);
}

static void append_row(GString *markdown, const Pair *pair) {
    g_autofree char *ratio = describe_ratio(pair);
    const char *emphasis = verdict_is_finding(pair->verdict) ? "**" : "";
    g_string_append_printf(markdown, "| %s%s%s | %s |", emphasis, verdict_name(pair->verdict), emphasis, ratio);
    append_cell(markdown, g_strdup_printf("%s %s", pair->subject->op, dtype_name(pair->subject->dtype)));
    append_cell(markdown, describe_call(pair));
    append_cell(markdown, describe_pairs(pair->subject->config));
    append_cell(markdown, g_strdup(pair->subject->gpu.name));
    append_cell(markdown, describe_detail(pair));
    g_string_append_c(markdown, '\n');
}

char *output_markdown(const GPtrArray *pairs) {
    g_autofree char *totals = describe_totals(pairs);
    GString *markdown = g_string_new(NULL);
    g_string_append_printf(markdown, "### Kernel performance: %s\n", pairs->len > 0 ? totals : "nothing compared");
    int rows = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (!is_news(pair) || rows++ >= MOST_MARKDOWN_ROWS) continue;
        if (rows == 1)
            g_string_append(
                markdown,
                "\n| Verdict | Time | Op | Shape | Config | Tuned on | Detail |\n|---|--:|---|---|---|---|---|\n");
        append_row(markdown, pair);
    }
    if (rows > MOST_MARKDOWN_ROWS) g_string_append_printf(markdown, "\nAnd %d more.\n", rows - MOST_MARKDOWN_ROWS);
    if (pairs->len > 0 && is_modelled(pairs->pdata[0])) g_string_append_printf(markdown, "\n%s\n", MODELLED_NOTE);
    return g_string_free(markdown, false);
}
