/* Lets each test file register its own Check suite. CK_RUN_SUITE=name runs one of them. */
#pragma once

#include <check.h>

void suite_register(const char *name, void (*add_tests)(TCase *tests));

/* SUITE(arena) { tcase_add_test(tests, ...); } */
#define SUITE(name)                                                  \
    static void add_##name(TCase *tests);                            \
    __attribute__((constructor)) static void register_##name(void) { \
        suite_register(#name, add_##name);                           \
    }                                                                \
    static void add_##name(TCase *tests)
