#include "tuner/dispatch/text.h"

#include <string.h>

#include "harness/base/file.h"
#include "harness/base/home.h"

enum { INDENT_WIDTH = 4, BYTES_PER_LINE = 512, OCTAL_BITS = 3, MAX_RUNTIME_BYTES = 1 << 20 };

/* Leaves nothing that ends or nests a comment, joins lines, forms a trigraph or turns the direction of writing. */
static char *make_inert(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *inert = g_string_new(NULL);
    gunichar previous = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter != '\n' && !g_unichar_isgraph(letter)) letter = ' ';
        if (letter == '\\') letter = '/';
        if ((previous == '*' && letter == '/') || (previous == '/' && letter == '*') ||
            (previous == '?' && letter == '?'))
            g_string_append_c(inert, ' ');
        g_string_append_unichar(inert, letter);
        previous = letter;
    }
    return g_string_free(inert, FALSE);
}

/* The length of the start of the text that goes on one line. A word that is too long for a line is not broken. */
static size_t line_length(const char *text, size_t room) {
    size_t length = strcspn(text, "\n");
    if (length <= room) return length;
    for (length = room; length > 0 && text[length] != ' ';) length--;
    return length ? length : strcspn(text, " \n");
}

void text_comment(GString *out, int indent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *inert = g_strchomp(make_inert(raw));
    const int margin = indent * INDENT_WIDTH;
    const size_t room = (size_t)MAX(PAGE_WIDTH - margin, PAGE_WIDTH / 2) - strlen("/*  */");

    const char *opening = "/*";
    for (const char *rest = inert;; rest++, opening = " *") {
        const size_t length = line_length(rest, room);
        g_string_append_printf(out, "%*s%s%s%.*s", margin, "", opening, length ? " " : "", (int)length, rest);
        rest += length;
        g_string_append(out, *rest ? "\n" : " */\n");
        if (!*rest) return;
    }
}

void text_line(GString *out, int indent, const char *format, ...) {
    g_string_append_printf(out, "%*s", indent * INDENT_WIDTH, "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(out, format, arguments);
    va_end(arguments);
    g_string_append_c(out, '\n');
}

bool text_runtime_file(GString *out, const char *name, GError **error) {
    g_autofree char *folder = home_path("share/include/fusetune");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) bytes = file_read(path, MAX_RUNTIME_BYTES, error);
    if (!bytes) return false;
    g_auto(GStrv) lines = g_strsplit(g_bytes_get_data(bytes, NULL), "\n", -1);
    for (char **line = lines; *line; line++) {
        const bool doubles_a_gap = !**line && g_str_has_suffix(out->str + out->len - MIN(out->len, 2), "\n\n");
        if (!g_str_has_prefix(*line, "#include \"") && !doubles_a_gap) text_line(out, 0, "%s", *line);
    }
    return true;
}

/* The shortest escape, and never a trigraph. A digit after an escape would join it, so that is escaped too. */
static bool append_byte(GString *out, unsigned char byte, bool after_escape) {
    if (g_ascii_isprint(byte) && !strchr("\"\\?", byte) && !(after_escape && g_ascii_isdigit(byte))) {
        g_string_append_c(out, (char)byte);
        return false;
    }
    g_string_append_c(out, '\\');
    for (int shift = 2 * OCTAL_BITS; shift >= 0; shift -= OCTAL_BITS)
        if (byte >> shift || shift == 0) g_string_append_c(out, (char)('0' + (byte >> shift) % (1 << OCTAL_BITS)));
    return true;
}

void text_bytes(GString *out, const char *name, GBytes *bytes) {
    size_t size = 0;
    const unsigned char *data = g_bytes_get_data(bytes, &size);
    g_string_append_printf(out, "static const char %s[] __attribute__((aligned(16))) =", name);
    for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
        g_string_append(out, "\n\"");
        bool escaped = false;
        for (size_t i = start; i < MIN(size, start + BYTES_PER_LINE); i++) escaped = append_byte(out, data[i], escaped);
        g_string_append_c(out, '"');
    }
    g_string_append(out, ";\n");
}
