/* Other libraries' times, as JSON Lines (docs/store.md). */
#ifndef TUNER_EXCHANGE_PEERS_H
#define TUNER_EXCHANGE_PEERS_H

#include "tuner/store/trials.h"

/* Whether the first line with an object is a peer's time. */
bool peers_recognize(const GString *text);

/* An array of PeerTime that borrows from `lines`, which document_parse_lines gave. */
GArray *peers_read(const json_t *lines, const char *path, GError **error);

#endif
