/* Compares a stage's outputs with an answer, on the device, and puts a mismatch into words. For use in the worker. */
#ifndef HARNESS_CHECK_COMPARE_H
#define HARNESS_CHECK_COMPARE_H

#include "harness/check/answer.h"
#include "harness/check/stage.h"

/* An answer with a copy of it on the device, and the pattern in question. */
typedef struct {
    GMappedFile *answer;
    CUdeviceptr copy;
    size_t capacity;
    Pattern pattern;
} Sheet;

/* Replaces the sheet's answer. A sheet starts as zeros. */
bool sheet_load(Sheet *sheet, int file, GError **error);

/* Raises the outcome's worst_ratio, and makes it wrong if an element is. */
bool compare_outputs(const Stage *stage, const Sheet *sheet, Outcome *outcome, GError **error);

#endif
