/* JSON as other tuners leave it: perhaps gzipped, with Python's NaN and Infinity, or cut short by a killed run. */
#ifndef TUNER_EXCHANGE_DOCUMENT_H
#define TUNER_EXCHANGE_DOCUMENT_H

#include "harness/base/error.h"
#include "harness/base/json.h"

/* A file's text, unzipped and without a byte order mark. */
GString *document_read(const char *path, GError **error);

typedef struct {
    json_t *root;
    bool unfinished; /* it ends inside a list of entries, such as a cache's */
    bool entry_lost; /* and in the middle of an entry, which is left out */
} Document;

/* NaN and Infinity become null. */
bool document_parse(const GString *text, const char *path, Document *document, GError **error);
void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)

/* How many objects the root's member `name` holds as the text spells it; the parsed one keeps a repeated key once. */
size_t document_count_entries(const GString *text, const char *name);

/* Reads JSON Lines as an array with an entry for each line: an object, or null for a blank line or a # comment. */
json_t *document_parse_lines(const GString *text, const char *path, GError **error);

#endif
