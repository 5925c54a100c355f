/* A sweep's way to its store, from any thread. Trials are committed by a thread of their own as they arrive, so that no
 * device waits for a disk. After one write has failed, everything fails in the same way. */
#ifndef TUNER_SWEEP_LEDGER_H
#define TUNER_SWEEP_LEDGER_H

#include "tuner/store/store.h"
#include "tuner/sweep/progress.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(Store *store, Progress *progress);
void ledger_free(Ledger *ledger);

/* Copies the trial. The case must outlive the ledger. */
void ledger_add_trial(Ledger *ledger, const Case *tuned, const Trial *trial);

/* The store, with every trial so far in it, for this thread alone until ledger_return. */
Store *ledger_borrow(Ledger *ledger, GError **error);

/* `failure` is the error that the borrower met in the store, or NULL. */
void ledger_return(Ledger *ledger, const GError *failure);

/* The store's first error, or NULL. */
const GError *ledger_failure(const Ledger *ledger);

#endif
