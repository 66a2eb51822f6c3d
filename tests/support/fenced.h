/* Arrays that end, or start, at a page that cannot be touched. The sanitizers do not see generated code, so
 * this is how a test finds that it has left an array. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    double *numbers;
    char *pages;
    size_t size;
} Fenced;

static inline Fenced fenced_new(size_t count, bool at_end) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), inner = (count * sizeof(double) / page + 1) * page;
    char *pages = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, inner, PROT_READ | PROT_WRITE) != 0) abort();
    return (Fenced){(double *)(pages + page + (at_end ? inner - count * sizeof(double) : 0)), pages,
                    inner + 2 * page};
}

static inline void fenced_free(Fenced fenced) {
    munmap(fenced.pages, fenced.size);
}
