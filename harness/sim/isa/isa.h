/* The instruction set. Each family's file has the decoders that lower its instructions and the handlers that run them.
 */
#ifndef SIM_ISA_ISA_H
#define SIM_ISA_ISA_H

#include "harness/sim/ptx/statement.h"

/* Appends a statement's ops to the function being read. */
void isa_decode(Statement *statement);

/* Each returns false, and leaves the statement alone, if it is not of that family. */
bool decode_async_copy(Statement *statement);
bool decode_atomic(Statement *statement);
bool decode_bitwise(Statement *statement);
bool decode_collective(Statement *statement);
bool decode_compare(Statement *statement);
bool decode_control(Statement *statement);
bool decode_convert(Statement *statement);
bool decode_float(Statement *statement);
bool decode_integer(Statement *statement);
bool decode_load_store(Statement *statement);
bool decode_matrix(Statement *statement);
bool decode_move(Statement *statement);

/* A call of vprintf or __assertfail, which the driver provides. `addresses` are of its results and arguments. */
bool decode_system_call(Statement *statement, const char *name, const Value *addresses, u32 count);

/* The value of a special register such as %tid.x, if `name` is one. */
bool decode_special_register(Statement *statement, const char *name, Value *value);

#endif
