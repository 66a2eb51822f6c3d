/* The grammar that random models are drawn from.
 *
 * In a production, <rule> is a hole. <rule1> is filled alike wherever it stands in that production, and
 * <!rule> is filled with no row-by-row value. <name> is the name being declared, and <new1> is a fresh one.
 * `$` follows an array with one entry per row; it becomes [i], [2:N] or nothing, to suit the statement.
 *
 * A statement may be "one spelling || another", and both must give one density. One that has a `$` and no
 * loop gets a loop as its other spelling. The model defines N rows, J groups and K columns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    RULE_TEXT,        /* the hole takes the production */
    RULE_DECLARATION, /* the production becomes an earlier statement, and the hole takes its name */
} RuleKind;

typedef struct {
    const char *name;
    RuleKind kind;
    const char *const *leaves, *const *branches; /* null-terminated; only leaves are used at depth */
} Rule;

typedef enum { COLUMNS_NONE, COLUMNS_THREE, COLUMNS_K } Columns;

/* A hole that takes the name of data with N rows, uniform from `low` to `high` in steps of `step`. */
typedef struct {
    const char *name;
    double low, high, step; /* a `high` of 0 stands for J */
    Columns columns;
    bool shared, has_missing;
} DataRule;

extern const Rule rules[];
extern const DataRule data_rules[];
extern const size_t rule_count, data_rule_count;
