/* Stand-ins for the C headers that kernels include by habit and that NVRTC lacks, such as <stdint.h> and <cmath>. */
#ifndef HARNESS_COMPILE_STANDARD_H
#define HARNESS_COMPILE_STANDARD_H

enum { STANDARD_HEADER_COUNT = 16 };

extern const char *const STANDARD_NAMES[STANDARD_HEADER_COUNT + 1]; /* ends with NULL */
extern const char *const STANDARD_TEXTS[STANDARD_HEADER_COUNT];

#endif
