#include "harness/op/suggest.h"

#include <glib.h>
#include <string.h>

enum { LONGEST = 64, MOST_LISTED = 30 };

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static int edit_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {0};
    for (int i = 0; i <= rows; i++) cost[i][0] = i;
    for (int j = 0; j <= columns; j++) cost[0][j] = j;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            const int replace = cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            cost[i][j] = MIN(replace, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

char *suggest(const char *name, const char *const *candidates) {
    const char *nearest = NULL;
    int count = 0, too_far = (int)(strnlen(name, LONGEST) + 1) / 3 + 1;
    for (; candidates[count]; count++) {
        const int distance = edit_distance(name, candidates[count]);
        if (distance >= too_far) continue;
        too_far = distance;
        nearest = candidates[count];
    }
    if (nearest) return g_strdup_printf("; did you mean '%s'?", nearest);

    GString *text = g_string_new(NULL);
    for (int i = 0; i < count && count <= MOST_LISTED; i++) {
        const char *separator = i == count - 1 ? " or " : ", ";
        g_string_append_printf(text, "%s%s", i == 0 ? "; expected " : separator, candidates[i]);
    }
    return g_string_free(text, FALSE);
}
