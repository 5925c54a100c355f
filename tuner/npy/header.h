/* The text at the head of a .npy file, a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 5), } */
#ifndef TUNER_NPY_HEADER_H
#define TUNER_NPY_HEADER_H

#include "tuner/npy/npy.h"

/* Sets all of the array but its path and its data. */
bool npy_parse_header(const char *text, Npy *array, GError **error);

#endif
