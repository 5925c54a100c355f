#include "tuner/table/number.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { GROUP_DIGITS = 3 };

static const char DIGITS[] = "0123456789";

static bool skip(const char **text, const char *prefix) {
    if (!g_str_has_prefix(*text, prefix)) return false;
    *text += strlen(prefix);
    return true;
}

static size_t copy_digits(const char **text, GString *plain) {
    const size_t count = strspn(*text, DIGITS);
    g_string_append_len(plain, *text, (gssize)count);
    *text += count;
    return count;
}

static void copy_sign(const char **text, GString *plain) {
    if (skip(text, "-") || skip(text, "\u2212"))
        g_string_append_c(plain, '-');
    else
        skip(text, "+");
}

static bool skip_group_mark(const char **text, char mark) {
    const char *const marks[] = {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (skip(text, marks[i])) return true;
    }
    return false;
}

char *number_normalise(const char *text, char mark) {
    g_autoptr(GString) plain = g_string_new(NULL);
    copy_sign(&text, plain);
    const bool leading_zero = *text == '0';
    size_t digits = copy_digits(&text, plain);
    const bool may_group = digits > 0 && digits <= GROUP_DIGITS && !leading_zero;
    bool grouped = false;
    while (may_group && skip_group_mark(&text, mark)) {
        grouped = true;
        if (copy_digits(&text, plain) != GROUP_DIGITS) return NULL;
    }
    if (*text == mark) {
        text++;
        g_string_append_c(plain, '.');
        digits += copy_digits(&text, plain);
    }
    if (!grouped && (skip(&text, "e") || skip(&text, "E"))) {
        g_string_append_c(plain, 'e');
        copy_sign(&text, plain);
        if (copy_digits(&text, plain) == 0) return NULL;
    }
    return digits > 0 && *text == '\0' ? g_string_free(g_steal_pointer(&plain), FALSE) : NULL;
}
