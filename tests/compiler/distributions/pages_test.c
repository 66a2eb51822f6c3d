/* The tables in docs/distributions.md and docs/functions.md come from the registries. To rewrite them, run
 * this suite with FUNNEL_WRITE_PAGES=1. */
#include "compiler/distributions/distribution.h"
#include "compiler/library/functions.h"
#include "runtime/support/text.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_START "<!-- From the registry; see tests/compiler/distributions/pages_test.c. -->\n"
#define TABLE_END "<!-- End of the generated part. -->\n"

static void add_support(Text *page, const Distribution *law) {
    static const char *const constrained[] = {[SUPPORT_SIMPLEX] = "simplex",
                                              [SUPPORT_CORRELATION] = "correlation matrix",
                                              [SUPPORT_CORRELATION_FACTOR] = "Cholesky factor",
                                              [SUPPORT_COVARIANCE] = "covariance matrix"};
    if (constrained[law->support])
        text_add(page, "%s", constrained[law->support]);
    else if (law->rank)
        text_add(page, "vector");
    else if (law->upper)
        text_add(page, "`%s` to `%s`", law->lower, law->upper);
    else if (law->lower)
        text_add(page, "`%s` up", law->lower);
    else
        text_add(page, "any");
}

static void add_distribution(Text *page, const Distribution *law) {
    const DistributionArgument *end = law->arguments;
    while (end < law->arguments + DISTRIBUTION_MAX_ARGUMENTS && end->spellings[0].name) end++;
    text_add(page, "| `%s(", law->name);
    for (const DistributionArgument *argument = law->arguments; argument < end; argument++)
        text_add(page, "%s%s", argument->spellings[0].name, argument + 1 < end ? ", " : ")`");
    if (law->alias) text_add(page, " or `%s`", law->alias);
    text_add(page, " | ");
    add_support(page, law);
    text_add(page, " | %s |", law->summary);
    const char *separator = " ";
    for (const DistributionArgument *argument = law->arguments; argument < end; argument++) {
        for (int k = 0; k < DISTRIBUTION_MAX_SPELLINGS && argument->spellings[k].name; k++) {
            const Spelling *spelling = &argument->spellings[k];
            if (!k && !spelling->requirement) continue;
            text_add(page, "%s%s`%s%s` %s", separator, k ? "or " : "", spelling->name, k ? "=" : "",
                     spelling->requirement ? spelling->requirement : "any");
            separator = "; ";
        }
    }
    text_add(page, " | `%s(%s)` |\n", law->name, law->example);
}

static void add_distributions(Text *page) {
    static const char *const groups[] = {"Continuous", "Whole numbers", "Vectors and matrices"};
    for (int group = 0; group < 3; group++) {
        text_add(page,
                 "\n## %s\n\n| distribution | x | meaning | arguments | example |\n|---|---|---|---|---|\n",
                 groups[group]);
        for (size_t i = 0; i < distribution_count(); i++) {
            const Distribution *law = distribution_at(i);
            if (group == (law->rank ? 2 : law->support == SUPPORT_WHOLE)) add_distribution(page, law);
        }
    }
}

static void add_function(Text *page, const char *name, const char *const *arguments, int arity,
                         const char *summary) {
    text_add(page, "| `%s(", name);
    for (int k = 0; k < arity && k < FUNCTION_MAX_ARITY && arguments[k]; k++)
        text_add(page, "%s%s", k ? ", " : "", arguments[k]);
    text_add(page, ")` | %s |\n", summary);
}

static void add_functions(Text *page) {
    text_add(page, "\n| function | meaning |\n|---|---|\n");
    for (const NativeFunction *f = native_functions; f < native_functions + native_function_count; f++)
        if (!f->internal) add_function(page, f->name, (const char *[]){"a", "b", "c"}, f->arity, f->summary);
    for (const FormulaFunction *f = formula_functions; f < formula_functions + formula_function_count; f++)
        if (!f->internal) add_function(page, f->name, f->arguments, FUNCTION_MAX_ARITY, f->summary);
}

static const struct {
    const char *path;
    void (*add_tables)(Text *page);
} pages[] = {{"docs/distributions.md", add_distributions}, {"docs/functions.md", add_functions}};

START_TEST(page_is_current) {
    FILE *file = fopen(pages[_i].path, "r");
    char *old = NULL;
    ck_assert(file && getdelim(&old, &(size_t){0}, '\0', file) > 0 && fclose(file) == 0);
    const char *start = strstr(old, TABLE_START), *end = strstr(old, TABLE_END);
    ck_assert(start && end);
    Text page = {0};
    text_add(&page, "%.*s" TABLE_START, (int)(start - old), old);
    pages[_i].add_tables(&page);
    text_add(&page, "\n%s", end);
    if (getenv("FUNNEL_WRITE_PAGES")) {
        file = fopen(pages[_i].path, "w");
        ck_assert(file && fputs(page.chars, file) >= 0 && fclose(file) == 0);
    } else {
        ck_assert_msg(!strcmp(old, page.chars), "%s is stale: rerun with FUNNEL_WRITE_PAGES=1",
                      pages[_i].path);
    }
    free(old);
    text_clear(&page);
}
END_TEST

SUITE(reference_pages) {
    tcase_add_loop_test(tests, page_is_current, 0, sizeof pages / sizeof *pages);
}
