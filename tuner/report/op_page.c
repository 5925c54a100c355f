/* An op's page: for each GPU, its figures, every winner, and why variants failed. */
#include <inttypes.h>
#include <string.h>

#include "tuner/report/charts.h"
#include "tuner/report/pages.h"
#include "tuner/store/describe.h"

enum { MOST_TRIALS_IN_HEAT_MAP = 20000, MOST_REASONS_SHOWN = 12, LONGEST_DETAIL = 400 };

static void add_best_peer(Page *page, const Record *record) {
    const GArray *peers = g_hash_table_lookup(page->survey->peers, record);
    const Peer *best = NULL;
    for (guint i = 0; peers && i < peers->len; i++)
        if (!best || g_array_index(peers, Peer, i).time_us < best->time_us) best = &g_array_index(peers, Peer, i);
    page_add_ratio(page, best ? best->time_us / record->time_us : NAN);
    page_add(page, "<td>%s</td>", best ? best->name : "");
}

static void add_winners(Page *page, const Group *group) {
    if (group->winners->len == 0) return;
    bool has_peers = false;
    for (guint i = 0; i < group->winners->len; i++)
        has_peers |= g_hash_table_contains(page->survey->peers, group->winners->pdata[i]);
    g_autofree char *headings = g_strconcat("precision|case|config|>", group->gpu.modelled ? "modelled time" : "time",
                                            "|>over default|>share of limit|>registers|>spill bytes",
                                            has_peers ? "|>over best peer|peer" : "", NULL);

    page_add(page, "<h3>Winners</h3>\n");
    page_begin_table(page, headings);
    for (guint i = 0; i < group->winners->len; i++) {
        const Record *record = group->winners->pdata[i];
        page_add(page, "<tr><td>%s</td><td>%s%s", dtype_name(record->dtype), record->label,
                 record->cache == CACHE_WARM ? ", warm cache" : "");
        if (record->stale) page_add(page, " <span class=\"tag\">stale</span>");
        page_add(page, "</td>");
        page_add_config(page, record->config);
        page_add_time(page, record->time_us, record->gpu.modelled);
        page_add_ratio(page, record->default_us / record->time_us);
        page_add_share(page, record_share_of_limit(record));
        page_add(page, "<td class=\"number\">%d</td><td class=\"number\">%d</td>", record->registers,
                 record->spill_bytes);
        if (has_peers) add_best_peer(page, record);
        page_add(page, "</tr>\n");
    }
    page_end_table(page);
}

static int compare_reasons(const void *first, const void *second) {
    const Reason *a = first, *b = second;
    if (a->count != b->count) return a->count < b->count ? 1 : -1;
    return a->status != b->status ? (int)a->status - (int)b->status : strcmp(a->detail, b->detail);
}

static void add_reasons(Page *page, const Group *group) {
    g_autoptr(GList) reasons = g_list_sort(g_hash_table_get_values(group->tally.reasons), compare_reasons);
    if (!reasons) return;
    page_add(page, "<h3>Why variants failed, most often first</h3>\n");
    page_begin_table(page, ">trials|status|example|detail");
    int shown = 0;
    for (const GList *at = reasons; at && shown++ < MOST_REASONS_SHOWN; at = at->next) {
        const Reason *reason = at->data;
        const size_t length = strnlen(reason->detail, LONGEST_DETAIL);
        g_autofree char *detail = g_utf8_make_valid(reason->detail, (gssize)length);
        page_add(page, "<tr><td class=\"number\">%" PRId64 "</td><td>%s</td>", reason->count,
                 status_name(reason->status));
        page_add_config(page, reason->config);
        page_add(page, "<td class=\"detail\">%s%s</td></tr>\n", detail, reason->detail[length] ? "…" : "");
    }
    page_end_table(page);
}

static void add_import_note(Page *page, const Group *group, const GArray *fastest) {
    page_add(page,
             "<p class=\"warning\"><b>Imported from another tuner.</b> These variants were not checked here. They "
             "guide sweeps, and never win.</p>\n");
    if (fastest->len == 0 || isnan(g_array_index(fastest, PlainTrial, 0).time_us)) return;
    const PlainTrial *best = &g_array_index(fastest, PlainTrial, 0);
    g_autofree char *label = case_key_describe(group->fullest);
    g_autofree char *config = g_strdelimit(describe_pairs(best->config), ",", ' ');
    g_autofree char *time = describe_time(best->time_us);
    page_add(page, "<p>The fastest at %s is <code>%s</code>, in %s%s.</p>\n", label, config, time,
             group->gpu.modelled ? " (modelled)" : "");
}

static bool add_group(Page *page, const Group *group, GError **error) {
    g_autoptr(GArray) fastest = store_fastest(page->survey->store, group->fullest, MOST_TRIALS_IN_HEAT_MAP, error);
    if (!fastest) return false;

    page_begin_gpu(page, &group->gpu);
    if (group->imported) add_import_note(page, group, fastest);
    const char *caveats = group->winners->len ? ((const Record *)group->winners->pdata[0])->caveats : NULL;
    if (caveats) page_add(page, "<p class=\"warning\">%s</p>\n", caveats);

    page_add(page, "<div class=\"figures\">\n");
    chart_throughput(page, group);
    chart_heat(page, group, fastest);
    chart_errors(page, group);
    chart_outcomes(page, group);
    if (!group->imported) chart_history(page, &group->gpu, group->op);
    page_add(page, "</div>\n");
    add_winners(page, group);
    add_reasons(page, group);
    page_add(page, "</section>\n");
    return true;
}

bool write_op_page(Site *site, const Survey *survey, const Group *const *groups, guint count, GError **error) {
    Page page = page_begin(site, survey, groups[0]->op);
    page_add(&page, "<p><a href=\"index.html\">All ops</a></p>\n");
    bool done = true;
    for (guint i = 0; i < count && done; i++) done = add_group(&page, groups[i], error);
    g_autofree char *name = page_name_of_op(groups[0]->op);
    page_end(&page, name);
    return done;
}
