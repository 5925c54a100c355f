/* How many machine instructions each PTX instruction becomes. */
#ifndef SIM_MODEL_WEIGHTS_H
#define SIM_MODEL_WEIGHTS_H

#include "harness/sim/ptx/statement.h"

Cost statement_cost(const Statement *statement);

#endif
