/* Numbers as they are written in cells, with either decimal mark. */
#ifndef TUNER_TABLE_NUMBER_H
#define TUNER_TABLE_NUMBER_H

/* Rewrites `text` in C's notation, taking `mark` ('.' or ',') as its decimal mark; the other one, a space or an
 * apostrophe may stand between groups of three digits. Returns NULL if it is no number that way. The caller frees it.
 */
char *number_normalise(const char *text, char mark);

#endif
