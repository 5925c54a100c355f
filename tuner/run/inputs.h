/* An op's inputs in a folder, one NAME.npy for each. */
#ifndef TUNER_RUN_INPUTS_H
#define TUNER_RUN_INPUTS_H

#include "harness/op/call.h"
#include "tuner/npy/npy.h"

typedef struct {
    const Op *op;
    Npy *arrays[MAX_TENSORS]; /* NULL for an output, and for an optional input that is absent */
    bool needed[MAX_TENSORS]; /* the tensors that the call must have */
    bool wanted[MAX_TENSORS]; /* those, and the optional outputs that were not declined */
} Inputs;

/* An optional input is present if it has a file, unless `without` names it. One that `with` names must have a file. */
bool inputs_read(const Op *op, const char *folder, const json_t *with, const json_t *without, Inputs *inputs,
                 GError **error);
void inputs_clear(Inputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* The call that the inputs are for. `given` holds attrs, and any dims that the user has given. An optional output is
 * present unless it was declined or the op's rules forbid it. */
bool inputs_find_call(const Inputs *inputs, Dtype dtype, const json_t *given, Call *call, GError **error);

/* FOLDER/NAME.npy. The caller frees it. */
char *tensor_path(const char *folder, const Tensor *tensor);

#endif
