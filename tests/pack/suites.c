/* All the suites in one program, for the GPU run, where a copy of the libraries in each would be too large. The name
 * that the program is called by chooses the suite. make/pack.mk renames each add_tests, and defines SUITES. */
#include <errno.h>

#include "tests/support/support.h"

#define DECLARE(name) void add_##name(TCase *tests);
#define ADD_IF_CALLED(name) \
    if (g_str_equal(program_invocation_short_name, #name)) add_##name(tests);

SUITES(DECLARE)

void add_tests(TCase *tests) { SUITES(ADD_IF_CALLED) }
