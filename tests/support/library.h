/* Stand-ins for NVIDIA's libraries. The processes that a test starts afterwards find them before any others. */
#ifndef TESTS_SUPPORT_LIBRARY_H
#define TESTS_SUPPORT_LIBRARY_H

/* `name` is what dlopen is given, such as "libcuda.so.1". */
void install_library_file(const char *path, const char *name);
void install_library(const char *c_source, const char *name);

#endif
