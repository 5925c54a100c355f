/* Trials of any number of cases, one to a line, for spreadsheets and scripts. */
#ifndef TUNER_EXCHANGE_LISTING_H
#define TUNER_EXCHANGE_LISTING_H

#include "tuner/store/trials.h"

/* No text in the CSV can be taken for a formula. */
extern const char LISTING_CSV_HEADER[];

/* Both take an array of PlainTrial. */
void listing_write_csv(const CaseKey *key, const GArray *trials, FILE *stream);
void listing_write_json(const CaseKey *key, const GArray *trials, FILE *stream);

#endif
