#include "tuner/store/merge.h"

#include "harness/base/path.h"
#include "tuner/store/sql.h"

bool store_verify(Store *store, GError **error) {
    sql_begin_read(store);
    const bool sound = sql_query_integer(store, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)", NO_VALUES);
    if (!sql_end(store, error)) return false;
    return sound || fail_input(error, "the store '%s' is damaged", store->path);
}

static int64_t copy_table(Store *store, const char *table) {
    g_autofree char *sql = g_strdup_printf("INSERT OR IGNORE INTO main.%s SELECT * FROM other.%s", table, table);
    sql_script(store, sql);
    return sqlite3_changes(store->db);
}

/* A manifest's relative path starts at its store's folder, which is now another. */
static void copy_manifests(Store *store, const Store *other) {
    g_autoptr(Rows) rows = sql_query(store, "SELECT id, relative_path FROM other.manifests", NO_VALUES);
    while (rows_next(rows)) {
        const char *id = row_take_text(rows), *relative = row_take_optional(rows);
        g_autofree char *target = relative ? g_build_filename(other->folder, relative, NULL) : NULL;
        g_autofree char *from_here = relative ? path_from_folder(store->folder, target) : NULL;
        sql_run(store,
                "INSERT OR IGNORE INTO main.manifests (id, path, relative_path, caveats, text) "
                "SELECT id, path, ?, caveats, text FROM other.manifests WHERE id = ?",
                VALUES(sql_text(from_here), sql_text(id)));
    }
}

bool store_merge(Store *store, Store *other, Merged *merged, GError **error) {
    static const char *const UNCOUNTED[] = {"builds", "blobs", "binaries", "finalists", "comparisons", "peers"};
    *merged = (Merged){0};
    if (path_is_same_file(store->path, other->path)) return true;

    sql_run(store, "ATTACH ? AS other", VALUES(sql_text(sqlite3_db_filename(other->db, "main"))));
    /* An immediate transaction would lock the other store too. This one starts with a write, to the same effect. */
    sql_script(store, "BEGIN; DELETE FROM main.cases WHERE 0");
    merged->cases = copy_table(store, "cases");
    merged->trials = copy_table(store, "trials");
    merged->rounds = copy_table(store, "rounds");
    for (size_t i = 0; i < G_N_ELEMENTS(UNCOUNTED); i++) copy_table(store, UNCOUNTED[i]);
    copy_manifests(store, other);
    const bool done = sql_end(store, error);
    sqlite3_exec(store->db, "DETACH other", NULL, NULL, NULL);
    if (!done) g_prefix_error(error, "cannot merge '%s': ", other->path);
    return done;
}
