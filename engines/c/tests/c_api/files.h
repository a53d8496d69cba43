// Whole files, in blocks of exactly their size, so that a read past the end is caught.

#include "check.h"

typedef struct {
    unsigned char *bytes;
    size_t count;
} file;

// Valid until the next call.
static inline const char *path_in(const char *folder, const char *name) {
    static char path[4096];
    CHECK(snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path);
    return path;
}

// Free its bytes.
static inline file read_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    file whole = {NULL, (size_t)ftell(stream)};
    whole.bytes = malloc(whole.count);
    rewind(stream);
    CHECK(fread(whole.bytes, 1, whole.count, stream) == whole.count && fclose(stream) == 0);
    return whole;
}
