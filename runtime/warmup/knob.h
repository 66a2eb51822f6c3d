#pragma once
#include <stdio.h>
#include <stdlib.h>
#define knob(name, value)                  \
    ({                                     \
        static double v_;                  \
        static int s_;                     \
        if (!s_) {                         \
            const char *t_ = getenv(name); \
            v_ = t_ ? atof(t_) : (value);  \
            s_ = 1;                        \
        }                                  \
        v_;                                \
    })
#define TRACE(...)                                          \
    do {                                                    \
        if (knob("TRACE", 0)) fprintf(stderr, __VA_ARGS__); \
    } while (0)
