#include "tools/common/options.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_LONG_CODE = 256, HELP_COLUMN = 28 };

typedef struct {
    bool help, version;
} Requests;

static const Option request_options[] = {
    {"help", 'h', OPTION_FLAG, offsetof(Requests, help), NULL, "show this help"},
    {"version", 0, OPTION_FLAG, offsetof(Requests, version), NULL, "show the version"},
    {0},
};

/* The options of all groups, in the forms that getopt_long takes. */
typedef struct {
    size_t count;
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
    const Option *options[MAX_OPTIONS];
    void *fields[MAX_OPTIONS];
    bool given[MAX_OPTIONS];
} Table;

static void add_options(Table *table, const Option *options, void *values) {
    for (const Option *option = options; option->name; option++) {
        assert(table->count < MAX_OPTIONS);
        size_t i = table->count++, end = strlen(table->letters);
        int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)i;
        table->longs[i] =
            (struct option){option->name, option->argument ? required_argument : no_argument, NULL, code};
        table->options[i] = option;
        table->fields[i] = (char *)values + option->offset;
        if (option->letter) table->letters[end] = option->letter;
        if (option->letter && option->argument) table->letters[end + 1] = ':';
    }
}

static double number_or_nan(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return *text && !*end && isfinite(number) ? number : NAN;
}

/* Judged by value, so 1e6 is whole. Doubles hold every whole number below 2^53. */
static size_t read_whole(const Option *option, const char *text, int least) {
    double number = number_or_nan(text);
    if (!(number >= least && number < 0x1p53 && number == floor(number)))
        command_misused("--%s takes a whole number from %d to 2^53 - 1, not '%s'", option->name, least, text);
    return (size_t)number;
}

static double read_positive(const Option *option, const char *text) {
    double number = number_or_nan(text);
    if (!(number > 0)) command_misused("--%s takes a positive number, not '%s'", option->name, text);
    return number;
}

static int read_choice(const Option *option, const char *text) {
    const char *word = option->argument;
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && !strncmp(word, text, length)) return position;
        word += length + (word[length] == '|');
    }
    command_misused("--%s takes one of %s, not '%s'", option->name, option->argument, text);
}

static void append(TextList *list, const char *text) {
    list->items = command_need(reallocarray(list->items, list->count + 1, sizeof *list->items));
    list->items[list->count++] = text;
}

static void store(Table *table, size_t i, const char *text) {
    const Option *option = table->options[i];
    void *field = table->fields[i];
    if (option->kind == OPTION_TEXT && table->given[i]) command_misused("--%s is given twice", option->name);
    table->given[i] = true;
    switch (option->kind) {
    case OPTION_FLAG: *(bool *)field = true; break;
    case OPTION_TEXT: *(const char **)field = text; break;
    case OPTION_LIST: append(field, text); break;
    case OPTION_WHOLE: *(size_t *)field = read_whole(option, text, 0); break;
    case OPTION_COUNT: *(size_t *)field = read_whole(option, text, 1); break;
    case OPTION_NUMBER: *(double *)field = read_positive(option, text); break;
    case OPTION_CHOICE: *(int *)field = read_choice(option, text); break;
    }
}

static size_t find_code(const Table *table, int code, const char *written) {
    if (code == ':') command_misused("%s needs a value", written);
    for (size_t i = 0; i < table->count; i++)
        if (table->longs[i].val == code) return i;
    if (optopt && optopt < FIRST_LONG_CODE) command_misused("there is no option -%c", optopt);
    command_misused("cannot make out the option %s", written);
}

TextList options_parse(const OptionGroup *groups, int argc, char **argv) {
    Table table = {.letters = ":"};
    Requests requests = {0};
    for (const OptionGroup *group = groups; group && group->title; group++)
        add_options(&table, group->options, group->values);
    add_options(&table, request_options, &requests);
    for (int code; (code = getopt_long(argc, argv, table.letters, table.longs, NULL)) != -1;)
        store(&table, find_code(&table, code, argv[optind - 1]), optarg);
    if (requests.help) options_print_help(groups);
    if (requests.version) options_print_version();
    if (requests.help || requests.version) exit(command_finish(EXIT_TRUSTED));
    return (TextList){(const char **)argv + optind, (size_t)(argc - optind)};
}

static void print_group(const char *title, const Option *options) {
    printf("\n%s:\n", title);
    for (const Option *option = options; option->name; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s%s%s", option->name, option->argument ? " " : "",
                        option->argument ? option->argument : "");
        printf("%*s  %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
    }
}

void options_print_help(const OptionGroup *groups) {
    printf("Usage: %s %s\n%s\n", running_command->name, running_command->usage, running_command->summary);
    for (const OptionGroup *group = groups; group && group->title; group++)
        print_group(group->title, group->options);
    print_group("Information", request_options);
    if (running_command->details) printf("\n%s\n", running_command->details);
}

void options_print_version(void) {
    printf("%s (Funnel) %s\n", running_command->name, FUNNEL_VERSION);
}
