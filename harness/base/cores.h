#ifndef HARNESS_BASE_CORES_H
#define HARNESS_BASE_CORES_H

/* The cores that this process may run on. In a container or a batch job they are a small part of the machine's, and
 * g_get_num_processors may count them all. */
int core_count(void);

#endif
