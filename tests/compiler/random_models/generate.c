#include "tests/compiler/random_models/generate.h"

#include "runtime/random/rng.h"
#include "runtime/support/text.h"
#include "tests/compiler/random_models/rules.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 6, MAX_STATEMENTS = 3 };

typedef struct {
    const char *key, *text;
} Binding;

typedef LIST(Binding) Bindings;

typedef struct {
    RandomModel *model;
    Arena *arena;
    Rng rng;
    Bindings declared;  /* from rule to name */
    size_t *prototypes; /* rows with one prototype are equal */
    int names;
} Generator;

typedef struct {
    int depth;
    bool by_row;
} Place;

static const char *fill_hole(Generator *generator, const char *rule, Place place);

static size_t below(Generator *generator, size_t bound) {
    return rng_below(&generator->rng, bound);
}

static bool chance(Generator *generator, double p) {
    return rng_uniform(&generator->rng) < p;
}

static const char *kept(Arena *arena, Text *text) {
    const char *copy = arena_format(arena, "%s", text->chars ? text->chars : "");
    text_clear(text);
    return copy;
}

static const char *fresh_name(Generator *generator, const char *stem) {
    return arena_format(generator->arena, "%s_%d", stem, ++generator->names);
}

/* One of the names that the rule has declared, or null. */
static const char *reuse(Generator *generator, const char *rule) {
    const char *name = NULL;
    size_t seen = 0;
    LIST_EACH (binding, generator->declared)
        if (!strcmp(binding->key, rule) && !below(generator, ++seen)) name = binding->text;
    return name && below(generator, seen + 2) ? name : NULL;
}

static const char *hole_text(Generator *generator, Bindings *bindings, const char *key, Place place) {
    LIST_EACH (binding, *bindings)
        if (!strcmp(binding->key, key)) return binding->text;
    const char *start = key + (*key == '!');
    const char *rule = arena_format(generator->arena, "%.*s", (int)strcspn(start, "123"), start);
    const char *text = !strcmp(rule, "new")
                           ? fresh_name(generator, "q")
                           : fill_hole(generator, rule, (Place){place.depth, place.by_row && *key != '!'});
    if (isdigit(key[strlen(key) - 1])) LIST_PUSH(generator->arena, *bindings, (Binding){key, text});
    return text;
}

static const char *expand(Generator *generator, const char *production, const char *name, Place place) {
    Bindings bindings = {0};
    LIST_PUSH(generator->arena, bindings, (Binding){"name", name});
    Text text = {0};
    for (const char *at = production; *at; at++) {
        if (*at != '<' || !(isalpha(at[1]) || at[1] == '!')) {
            text_add(&text, "%c", *at);
            continue;
        }
        int length = (int)strcspn(at + 1, ">");
        text_add(
            &text, "%s",
            hole_text(generator, &bindings, arena_format(generator->arena, "%.*s", length, at + 1), place));
        at += length + 1;
    }
    return kept(generator->arena, &text);
}

static const char *index_rows(Arena *arena, const char *statement) {
    const char *index = strstr(statement, "for i in") ? "[i]" : strstr(statement, "[2:N]") ? "[2:N]" : "";
    Text text = {0};
    for (const char *at = statement; *at; at++) {
        if (*at == '$')
            text_add(&text, "%s", index);
        else
            text_add(&text, "%c", *at);
    }
    return kept(arena, &text);
}

static void add_statement(Generator *generator, const char *text) {
    Arena *arena = generator->arena;
    const char *other = text, *bar = strstr(text, " || ");
    if (bar) {
        other = bar + strlen(" || ");
        text = arena_format(arena, "%.*s", (int)(bar - text), text);
    } else if (strchr(text, '$') && !strstr(text, "for i in") && !strstr(text, "[1:N]")) {
        other = arena_format(arena, "for i in 1:N { %s }", text);
    }
    RandomStatement statement = {0};
    int first = chance(generator, 0.3);
    statement.spellings[first] = index_rows(arena, text);
    statement.spellings[!first] = index_rows(arena, other);
    LIST_PUSH(arena, generator->model->statements, statement);
}

static bool suits(const Generator *generator, const char *production, Place place) {
    bool needs_rows = strstr(production, "<h>") || strstr(production, "<m>") || strstr(production, "2:N");
    if (needs_rows && generator->model->rows < 2) return false;
    return place.by_row || !(strchr(production, '$') || needs_rows);
}

static const char *choose(Generator *generator, const Rule *rule, Place place) {
    bool branch = rule->branches && below(generator, MAX_DEPTH) >= (size_t)place.depth;
    const char *const *productions = branch ? rule->branches : rule->leaves;
    size_t count = 0;
    while (productions[count]) count++;
    for (;;) {
        const char *production = productions[below(generator, count)];
        if (suits(generator, production, place)) return production;
    }
}

static const char *fill_rule(Generator *generator, const Rule *rule, Place place) {
    if (rule->kind == RULE_TEXT)
        return expand(generator, choose(generator, rule, place), NULL,
                      (Place){place.depth + (rule->branches != NULL), place.by_row});
    const char *name = reuse(generator, rule->name);
    if (name) return name;
    name = fresh_name(generator, rule->name);
    const char *production = choose(generator, rule, (Place){place.depth, true});
    Place inside = {place.depth + 2, strchr(production, '$') || strstr(production, ":N")};
    add_statement(generator, expand(generator, production, name, inside));
    LIST_PUSH(generator->arena, generator->declared, (Binding){rule->name, name});
    return name;
}

static const char *fill_data(Generator *generator, const DataRule *rule) {
    const char *name = rule->shared ? reuse(generator, rule->name) : NULL;
    if (name) return name;
    RandomModel *model = generator->model;
    size_t width = rule->columns == COLUMNS_K ? model->columns : rule->columns == COLUMNS_THREE ? 3 : 1;
    RandomArray array = {fresh_name(generator, rule->name),
                         rule->columns ? 2 : 1,
                         {model->rows, width},
                         ARENA_NEW(generator->arena, double, model->rows *width + 1)};
    double high = rule->high ? rule->high : (double)model->groups, per_unit = 1 / rule->step;
    size_t steps = (size_t)round((high - rule->low) * per_unit) + 1;
    for (size_t i = 0; i < model->rows * width; i++) {
        size_t original = generator->prototypes[i / width] * width + i % width;
        array.values[i] = round(rule->low * per_unit + (double)below(generator, steps)) / per_unit;
        if (rule->has_missing && chance(generator, 0.15)) array.values[i] = NAN;
        if (original < i) array.values[i] = array.values[original];
    }
    LIST_PUSH(generator->arena, model->arrays, array);
    add_statement(generator, arena_format(generator->arena, "data %s", array.name));
    LIST_PUSH(generator->arena, generator->declared, (Binding){rule->name, array.name});
    return array.name;
}

static const char *fill_hole(Generator *generator, const char *rule, Place place) {
    for (size_t i = 0; i < data_rule_count; i++)
        if (!strcmp(data_rules[i].name, rule)) return fill_data(generator, &data_rules[i]);
    size_t i = 0;
    while (i < rule_count && strcmp(rules[i].name, rule) != 0) i++;
    assert(i < rule_count);
    return fill_rule(generator, &rules[i], place);
}

void random_model_init(RandomModel *model, uint64_t seed) {
    *model = (RandomModel){.seed = seed};
    Generator generator = {.model = model, .arena = &model->arena};
    rng_init(&generator.rng, seed, 0, RNG_CHECK);
    static const size_t row_limits[] = {3, 10, 20, 40, 80, 400, 1200};
    model->rows = below(&generator, row_limits[below(&generator, sizeof row_limits / sizeof *row_limits)]);
    model->groups = 1 + below(&generator, chance(&generator, 0.7) ? 5 : chance(&generator, 0.7) ? 20 : 80);
    model->columns = 1 + below(&generator, chance(&generator, 0.8) ? 4 : 20);

    size_t distinct = chance(&generator, 0.3) ? 1 + below(&generator, 20) : model->rows;
    generator.prototypes = ARENA_NEW(&model->arena, size_t, model->rows + 1);
    for (size_t i = 0; i < model->rows; i++)
        generator.prototypes[i] = i < distinct ? i : below(&generator, distinct);

    for (size_t count = 1 + below(&generator, MAX_STATEMENTS); count > 0; count--)
        add_statement(&generator, fill_hole(&generator, "statement", (Place){.by_row = true}));
}

void random_model_clear(RandomModel *model) {
    arena_clear(&model->arena);
}

void random_model_set_rows(RandomModel *model, size_t rows) {
    model->rows = rows;
    LIST_EACH (array, model->arrays) array->dims[0] = rows;
}

const char *random_model_text(RandomModel *model, int spelling) {
    Text text = {0};
    text_add(&text, "N = %zu; J = %zu; K = %zu\n", model->rows, model->groups, model->columns);
    LIST_EACH (statement, model->statements)
        if (!statement->dropped) text_add(&text, "%s\n", statement->spellings[spelling]);
    return kept(&model->arena, &text);
}

bool random_model_declares(RandomModel *model, const RandomArray *array) {
    return strstr(random_model_text(model, 0), arena_format(&model->arena, "data %s\n", array->name));
}

static void add_json(Text *text, const RandomArray *array) {
    text_add(text, "\"%s\": [", array->name);
    for (size_t i = 0; i < array->dims[0] * array->dims[1]; i++) {
        size_t column = i % array->dims[1];
        text_add(text, "%s%s", i ? "," : "", array->rank == 2 && !column ? "[" : "");
        if (isnan(array->values[i]))
            text_add(text, "null");
        else
            text_add(text, "%g", array->values[i]);
        if (array->rank == 2 && column + 1 == array->dims[1]) text_add(text, "]");
    }
    text_add(text, "]");
}

const char *random_model_json(RandomModel *model) {
    Text text = {0};
    LIST_EACH (array, model->arrays) {
        if (!random_model_declares(model, array)) continue;
        if (text.length) text_add(&text, ",\n ");
        add_json(&text, array);
    }
    return arena_format(&model->arena, "{%s}", kept(&model->arena, &text));
}
