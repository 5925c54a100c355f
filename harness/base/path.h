/* Paths that stay right when a whole project moves. */
#ifndef HARNESS_BASE_PATH_H
#define HARNESS_BASE_PATH_H

/* The way from a folder to a file, such as "../ops/op.json". The caller frees it. */
char *path_from_folder(const char *folder, const char *path);

#endif
