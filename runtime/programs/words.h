/* The words of a sampler program, and the numbers within a word. */
#pragma once

#include "runtime/programs/program.h"

typedef struct {
    const char *word; /* the current one; null at the end */
    const char *rest;
    Arena *arena;
    funnel_error *error;
} Words;

/* Words are parted by white space outside brackets, so `{ a ~ Normal(0, 1) }` is one. */
void words_advance(Words *words);

/* Advances if the current word is this one. */
bool words_take(Words *words, const char *word);

bool word_is_numeric(const char *word);

/* Each moves the cursor past what it reads, and returns false if that is not there. */
bool scan_mark(const char **cursor, char mark);
bool scan_number(const char **cursor, double *number); /* finite */
bool scan_whole(const char **cursor, size_t least, size_t *whole);

/* Read the arguments that follow an operation's name, or `temp-sched`. */
funnel_status parse_arguments(Words *words, Step *step);
funnel_status parse_schedule(Words *words, Program *program);
