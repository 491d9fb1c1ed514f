/* Whether two names or descriptors lead to one file. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool is_file_at(const struct stat *file, const char *path) {
    struct stat other;
    return !stat(path, &other) && is_same_file(file, &other);
}
