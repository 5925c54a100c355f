#include "harness/sim/isa/lower.h"

bool decode_matrix(Statement *statement) { return !statement; }
