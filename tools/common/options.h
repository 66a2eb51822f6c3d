/* Command-line options, parsed by getopt_long from tables that also give --help. */
#pragma once

#include "tools/common/command.h"

typedef struct {
    const char **items;
    size_t count;
} TextList;

/* With the type of the field that each fills. A field keeps its value if its option is not given. */
typedef enum {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char *; giving it twice is an error */
    OPTION_LIST,   /* TextList; the caller frees `items` */
    OPTION_WHOLE,  /* size_t, at least 0 */
    OPTION_COUNT,  /* size_t, at least 1 */
    OPTION_NUMBER, /* double, positive */
    OPTION_CHOICE, /* int: the position of the word in `argument`, which reads "jit|interp" */
} OptionKind;

typedef struct {
    const char *name; /* null ends a table */
    char letter;      /* 0 if it has no short form */
    OptionKind kind;
    size_t offset;        /* of the field, in the group's `values` */
    const char *argument; /* "FILE"; null for a flag */
    const char *help;
} Option;

typedef struct {
    const char *title; /* null ends a list of groups */
    const Option *options;
    void *values;
} OptionGroup;

/* Returns the arguments that are not options, borrowed from argv. Answers --help and --version, and exits on
 * those and on a mistake. */
TextList options_parse(const OptionGroup *groups, int argc, char **argv);

/* For commands that read their own arguments. `groups` may be null. */
void options_print_help(const OptionGroup *groups);
void options_print_version(void);
