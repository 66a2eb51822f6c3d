/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in the working folder that now holds the bytes. */
static inline const char *fuzz_file(const uint8_t *bytes, size_t size) {
    static char path[32];
    snprintf(path, sizeof path, "input-%d", getpid());
    unlink(path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) abort();
    return path;
}
