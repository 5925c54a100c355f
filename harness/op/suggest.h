/* Helps with a name that was not found. */
#ifndef HARNESS_OP_SUGGEST_H
#define HARNESS_OP_SUGGEST_H

/* The end of a message: "; did you mean 'rows'?" for a near miss, else "; expected rows or cols", or "" if there are no
 * candidates. `candidates` ends with NULL. The caller frees the result. */
char *suggest(const char *name, const char *const *candidates);

#endif
