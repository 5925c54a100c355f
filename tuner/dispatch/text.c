#include "tuner/dispatch/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "harness/base/file.h"
#include "harness/base/home.h"

enum { INDENT_WIDTH = 4, WORDS_PER_LINE = 8, MAX_RUNTIME_BYTES = 1 << 20 };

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

void text_words(GString *out, const char *name, GBytes *bytes) {
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_string_append_printf(out, "static const uint64_t %s[] __attribute__((aligned(16))) = {", name);
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, data + offset, MIN(sizeof word, size - offset));
        char text[sizeof "\n0x0123456789abcdef,"];
        snprintf(text, sizeof text, "%s%#" PRIx64 ",", offset / sizeof word % WORDS_PER_LINE ? "" : "\n", word);
        g_string_append(out, text);
    }
    g_string_append(out, "\n};\n");
}
