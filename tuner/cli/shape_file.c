#include "tuner/cli/shape_file.h"

#include <inttypes.h>

#include "tuner/cli/options.h"
#include "tuner/cli/print.h"
#include "tuner/table/csv.h"

typedef enum { CELL_INTEGER, CELL_NUMBER, CELL_WORD, CELL_DTYPE } CellKind;

typedef struct {
    const char *name;
    CellKind kind;
    const char *const *choices; /* of an enum */
    int column;
} Field;

static void add_field(GArray *fields, Field field) {
    for (guint i = 0; i < fields->len; i++)
        if (g_str_equal(g_array_index(fields, Field, i).name, field.name)) return;
    g_array_append_val(fields, field);
}

static GArray *list_fields(const GPtrArray *ops) {
    static const CellKind ATTR_KINDS[] = {
        [ATTR_F64] = CELL_NUMBER, [ATTR_I64] = CELL_INTEGER, [ATTR_U64] = CELL_WORD, [ATTR_ENUM] = CELL_WORD};
    GArray *fields = g_array_new(false, false, sizeof(Field));
    for (guint i = 0; i < ops->len; i++) {
        const Op *op = ops->pdata[i];
        for (int d = 0; d < op->dim_count; d++) add_field(fields, (Field){op->dims[d].name, .kind = CELL_INTEGER});
        for (const Attr *attr = op->attrs; attr < op->attrs + op->attr_count; attr++)
            add_field(fields, (Field){attr->name, ATTR_KINDS[attr->type], .choices = attr->choices});
    }
    add_field(fields, (Field){"dtype", .kind = CELL_DTYPE});
    add_field(fields, (Field){"recipe", .kind = CELL_WORD});
    return fields;
}

static Csv *open_table(const char *path, const GArray *fields, GError **error) {
    g_autofree const char **names = g_new0(const char *, fields->len + 1);
    for (guint i = 0; i < fields->len; i++) names[i] = g_array_index(fields, Field, i).name;
    return csv_read(path, names, error);
}

/* Of the fields that match a column, such as k and K, the one that is spelled as it is gets it. */
static const Field *field_of_column(const Csv *csv, const GArray *fields, int column) {
    const Field *found = NULL;
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        if (csv_find_column(csv, field->name) != column) continue;
        if (!found || g_str_equal(field->name, csv_column_name(csv, column))) found = field;
    }
    return found;
}

static GArray *match_columns(const char *path, const Csv *csv, const GArray *fields) {
    GArray *matched = g_array_new(false, false, sizeof(Field));
    for (int column = 0; column < csv_column_count(csv); column++) {
        const Field *field = field_of_column(csv, fields, column);
        if (!field) {
            print_notice("%s: passing over the column '%s', which is not a dim or an attr", path,
                         csv_column_name(csv, column));
            continue;
        }
        g_array_append_vals(matched, field, 1);
        g_array_index(matched, Field, matched->len - 1).column = column;
    }
    return matched;
}

static json_t *read_word(const char *text, const Field *field) {
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        if (!g_strv_contains(field->choices, text) && g_ascii_strcasecmp(*choice, text) == 0) text = *choice;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *read_dtype(const Csv *csv, int row, int column, GError **error) {
    g_autoptr(GError) cause = NULL;
    Dtype dtype = DTYPE_COUNT;
    if (options_parse_dtype(csv_text(csv, row, column), &dtype, &cause)) return json_string(dtype_name(dtype));
    csv_fail(csv, row, column, error, "%s", cause->message);
    return NULL;
}

static json_t *read_cell(const Csv *csv, int row, const Field *field, GError **error) {
    int64_t integer = 0;
    double number = 0;
    switch (field->kind) {
    case CELL_INTEGER:
        return csv_integer(csv, row, field->column, &integer, error) ? json_sprintf("%" PRId64, integer) : NULL;
    case CELL_NUMBER: return csv_number(csv, row, field->column, &number, error) ? json_sprintf("%.17g", number) : NULL;
    case CELL_DTYPE: return read_dtype(csv, row, field->column, error);
    default: return read_word(csv_text(csv, row, field->column), field);
    }
}

static json_t *read_row(const Csv *csv, int row, const GArray *fields, GError **error) {
    g_autoptr(json_t) shape = json_object();
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        if (!*csv_text(csv, row, field->column)) continue;
        if (json_object_set_new(shape, field->name, read_cell(csv, row, field, error)) != 0) return NULL;
    }
    return g_steal_pointer(&shape);
}

/* A spreadsheet's last row may add up the others, which makes no shape. */
static bool is_total(const Csv *csv, int row) {
    static const char *const LABELS[] = {"total", "totals", "grand total", "total:", NULL};
    g_autofree char *label = g_ascii_strdown(csv_text(csv, row, 0), -1);
    return g_strv_contains(LABELS, label);
}

/* As the reader's own errors start. */
static json_t *describe_row(const Csv *csv, int row) {
    g_autoptr(GError) place = NULL;
    csv_fail(csv, row, CSV_NO_COLUMN, &place, "%s", "");
    g_autofree char *valid = g_utf8_make_valid(place->message, -1);
    return json_string(valid);
}

bool shape_file_read(const char *path, const GPtrArray *ops, json_t *shapes, json_t *places, GError **error) {
    g_autoptr(GArray) fields = list_fields(ops);
    g_autoptr(Csv) csv = open_table(path, fields, error);
    if (!csv) return false;
    g_autoptr(GArray) matched = match_columns(path, csv, fields);

    const size_t before = json_array_size(shapes);
    for (int row = 0; row < csv_row_count(csv); row++) {
        if (row == csv_row_count(csv) - 1 && is_total(csv, row)) {
            print_notice("%s: passing over the last row, which is a total", path);
            break;
        }
        g_autoptr(json_t) shape = read_row(csv, row, matched, error);
        if (!shape) return false;
        if (json_object_size(shape) == 0) continue;
        json_array_append(shapes, shape);
        json_array_append_new(places, describe_row(csv, row));
    }
    return json_array_size(shapes) > before || fail_input(error, "'%s' holds no shape", path);
}
