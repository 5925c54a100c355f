/* The files that come with the program, found beside the running executable:
 *
 *     share/   kernels/, reference/, examples/, include/, harness/ and scripts/
 *     sim/     the simulator
 *     cuda/    the CUDA toolkit, or the parts of it that set-up fetched; $FUSETUNE_CUDA names another
 */
#ifndef HARNESS_BASE_HOME_H
#define HARNESS_BASE_HOME_H

/* The absolute path of, say, "share/kernels". The caller frees it. */
char *home_path(const char *relative);

#endif
