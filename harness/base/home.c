#include "harness/base/home.h"

#include <glib.h>

char *home_path(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    return g_build_filename(folder, relative, NULL);
}
