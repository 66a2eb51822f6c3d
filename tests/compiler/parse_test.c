#include "grammar/parse.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static bool listed(const char *name, const char *words) {
    size_t length = strlen(name);
    for (const char *at = words; length && (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

static NameClass classify(const char *name) {
    if (listed(name, " Exp Log Log10 Sin Cos Sqrt Sum Length Phi ")) return NAME_UNARY_FUNCTION;
    if (listed(name, " If LogSumExp LogCcdf ")) return NAME_FUNCTION;
    if (listed(name, " Normal LogNormal StudentT Beta ExpGamma ExpGamma2 ")) return NAME_DISTRIBUTION;
    return NAME_FREE;
}

/* The printed tree, or the message. The caller frees it. */
static char *reading(const char *text, size_t length, bool fbm) {
    Arena arena = {0};
    Source source = {"m.dsl", text, length};
    AstStatement *first;
    funnel_error error;
    Text out = {0};
    if (parse_source(&arena, &source, (ParseOptions){fbm, classify}, &first, &error))
        text_add(&out, "%s", error.message);
    else
        ast_print(first, &out);
    arena_clear(&arena);
    return text_release(&out);
}

typedef struct {
    const char *text, *expected;
} Case;

static void expect_tree(Case c, bool fbm) {
    char *tree = reading(c.text, strlen(c.text), fbm);
    if (*tree) tree[strlen(tree) - 1] = '\0';
    ck_assert_msg(!strcmp(tree, c.expected), "%s\nwas read as\n%s", c.text, tree);
    free(tree);
}

static void expect_message(const char *text, size_t length, const char *part) {
    char *message = reading(text, length, false);
    ck_assert_msg(strstr(message, "error: ") && strstr(message, part), "%.200s\ngave\n%.600s", text, message);
    free(message);
}

static const Case models[] = {
    {"", ""},
    {"# nothing\n\n;", ""},
    {"-x^2", "(-(x^2))"},
    {"x^-y^2", "(x^(-(y^2)))"},
    {"1/2x", "(1 / 2 x)"},
    {"x * -y + +z", "((x * (-y)) + z)"},
    {"a - (b - c)", "(a - (b - c))"},
    {"Exp x^2", "(Exp(x)^2)"},
    {"Log x y", "(Log(x) y)"},
    {"Exp x[i]", "Exp(x[i])"},
    {"Sum(x)[i]", "Sum(x)[i]"},
    {"x^2 3", "((x^2) 3)"},
    {"[(d+1)/2] Log{u}", "((d + 1) / 2 Log(u))"},
    {"(X @ b)[i][j]", "(X @ b)[i][j]"},
    {"a [j] + [a][j] + exp(x)", "((a j) + (a j) + (exp x))"},
    {"y[:, t-K:t-1, 2:, :3]", "y[:, (t - K):(t - 1), 2:, :3]"},
    {"not a < b and c or d", "(((not (a < b)) and c) or d)"},
    {"If(x<-3, 2.1e-10, .5E1) 3. 2e", "(If((x < (-3)), 2.1e-10, 5) 3 2 e)"},
    {"μ ~ Normal(β₀, sd=σ_1) in (0, Inf)", "(μ ~ Normal(β₀, sd=σ_1) in (0, Inf))"},
    {"x~Normal(y,2)^2", "((x ~ Normal(y, 2))^2)"},
    {"data a, h = \"H \\\"cm\\\" #\", s levels (\"lo\", \"hi\")",
     "data a\ndata h = \"H \\\"cm\\\" #\"\ndata s levels (\"lo\", \"hi\")"},
    {"param a, b[K, 2]; param s in (0, 1-a); param c[6] ordered, w[K] simplex",
     "param a\nparam b[K, 2]\nparam s in (0, (1 - a))\nparam c[6] ordered\nparam w[K] simplex"},
    {"report z, w; report m[i] = s == \"lo\"", "report z\nreport w\nreport m[i] = (s == \"lo\")"},
    {"fn F(a, b) = a b\nloglik F[1, 2]; logprior -F(x, y)",
     "fn F(a, b) = (a b)\nloglik F(1, 2)\nlogprior (-F(x, y))"},
    {"for i in 1:Length{y} { {x} }", "for i in 1:Length(y) {\n  x\n}"},
    {"for (i in a:b)\n{\n-x\n}", "for i in a:b {\n  (-x)\n}"},
    {"if a {x}\nelse if (b) {y} else\n{}", "if a {\n  x\n} else {\n  if b {\n    y\n  }\n}"},
    {"m = a\n\n  # note\n  - b\n\t* c", "m = (a - (b * c))"},
    {"m = a +\nb \\ # note\nc (d\n+ e)", "m = (a + (b c (d + e)))"},
    {"a\n- b\n  c", "a\n(-b)\nc"},
    {"  a\n  + b", "a\nb"},
    {"m = a;\n-b", "m = a\n(-b)"},
    {"\xEF\xBB\xBF data a, # caf\xE9\r\n b\r\nm = a\r\n  + b\rc\xC2\xA0+ d",
     "data a\ndata b\nm = (a + b)\n(c + d)"},
};

START_TEST(a_model_is_read_as_documented_and_its_print_reads_back) {
    expect_tree(models[_i], false);
    expect_tree((Case){models[_i].expected, models[_i].expected}, false);
}
END_TEST

static const Case formulas[] = {
    {"w0i0 x12", "(w0 i0 x1 2)"},
    {"x[y]", "(x y)"},
    {"2e1 + 1.5E0x", "((2 e1) + (1.5 x))"},
    {"for\nin", "(f o r i n)"},
    {"2x~Normal{y,2}z", "(2 (x ~ Normal(y, 2)) z)"},
    {"SinCos u~ExpGamma2[a,b]", "Sin(Cos((u ~ ExpGamma2(a, b))))"},
    {"Log10 LogNormal(x,0,1)", "(Log(10) Log(Normal(x, 0, 1)))"},
    {"x~LogNormal(0,1)", "(x ~ LogNormal(0, 1))"},
    {"c=2; data i0, t0; loglik -ct0", "c = 2\ndata i0\ndata t0\nloglik ((-c) t0)"},
};

START_TEST(a_formula_is_read_as_fbm_reads_it) {
    expect_tree(formulas[_i], true);
}
END_TEST

static const Case mistakes[] = {
    {"a = 1\r\nμ = 2 + * 3", "m.dsl:2:9: error: expected a value, but found *\n  μ = 2 + * 3\n          ^"},
    {"a = 1\nb ~ Normal(0, 1\nc = 2\n", "m.dsl:2:11: error: the ( on line 2 is never closed"},
    {"for i in 1:2 {\n b = (1\n}", "the ( on line 2 needs its )"},
    {"a)", "closes nothing"},
    {"0 < x < 1", "do not chain\n  0 < x < 1\n  ^~~~~~~~~\nhint: "},
    {"m[i] <- 3", "define a name with ="},
    {"m = a\n- b", "indent this line"},
    {"a\n* b", "indent this line"},
    {"Beta ~ Normal(0, 1)", "Beta is reserved"},
    {"Beta[1:2] ~ Normal(0, 1)", "Beta is reserved"},
    {"Phi[1] = 2", "Phi is reserved"},
    {"Pi = 3", "Pi is reserved"},
    {"data y, Length", "Length is reserved"},
    {"data = 3", "data is reserved"},
    {"levels ~ Normal(0, 1)", "levels is reserved"},
    {"fn Exp(x) = 1", "Exp is reserved"},
    {"fn F(x) = F(x)", "cannot call itself"},
    {"y ~ normal(0, 1)", "did you mean Normal(mean, sd=sigma)?"},
    {"y ~ student_t(3, 0, 1)", "did you mean StudentT?"},
    {"y ~ Nromal(0, 1)", "did you mean Normal?"},
    {"m = log_sum_exp(a, b)", "did you mean LogSumExp?"},
    {"y ~ 3", "a distribution must follow"},
    {"Log(y) ~ Normal(0, 1)", "with a definition"},
    {"f(x) = 2", "left of ="},
    {"Exp -x", "in brackets"},
    {"tau.y = 1", "cannot hold a dot"},
    {"x = 1..5", "not a number"},
    {"x = 1e999", "too large"},
    {"real<lower=0> s;", "no types"},
    {"x ~ Normal(0, 1)\n  in (0, Inf)", "line above"},
    {"a = 1, b = 2", "separate statements"},
    {"x**2", "x^2"},
    {"σ²", "write ^2"},
    {"y[, j]", "y[:, j]"},
    {"m = [1, 2]", "Vector("},
    {"param a, b in (0, 1)", "for a too"},
    {"report a + b", "needs a name"},
    {"for i in 1:N\n x", "for i in 1:N { .. }"},
    {"data {\n int N;\n}", "no data block"},
    {"x = ", "expected a value, but found the end"},
    {"caf\xE9 = 1", "UTF-8"},
    {"\xFF\xFEx", "UTF-16"},
};

START_TEST(a_mistake_is_explained) {
    expect_message(mistakes[_i].text, strlen(mistakes[_i].text), mistakes[_i].expected);
}
END_TEST

static char *repeated(const char *part, int count, const char *end) {
    Text text = {0};
    for (int i = 0; i < count; i++) text_add(&text, "%s", part);
    text_add(&text, "%s", end);
    return text_release(&text);
}

START_TEST(deep_nesting_is_refused) {
    const Case nests[] = {{"(", "x"}, {"-", "x"}, {"x^", "x"}, {"Exp ", "x"}, {"if a {} else ", "{}"}};
    for (int i = 0; i < COUNT(nests); i++)
        for (int depth = 300; depth <= 30000; depth *= 100) {
            char *text = repeated(nests[i].text, depth, nests[i].expected);
            expect_message(text, strlen(text), "nested more than");
            free(text);
        }
}
END_TEST

START_TEST(a_long_chain_is_read_and_printed) {
    char *text = repeated("x + ", 100000, "y"), *tree = reading(text, strlen(text), false);
    ck_assert_uint_eq(strlen(tree), strlen(text) + strlen("()\n"));
    free(tree);
    free(text);
}
END_TEST

START_TEST(an_oversized_text_is_refused) {
    char *text = calloc(PARSE_MAX_BYTES + 1, 1);
    expect_message(text, PARSE_MAX_BYTES + 1, "at most 8 MB");
    free(text);
}
END_TEST

START_TEST(random_text_gives_a_message_or_a_tree_that_reads_back) {
    static const char *const parts[] = {"x",      "y ",          "2",       "(",    ")",    "[",     "]",
                                        "{",      "}",           "+",       "-",    "*",    "^",     "~",
                                        "=",      ",",           ":",       "<",    "\n",   " ",     ";",
                                        "Exp ",   "Normal(0,1)", " in ",    "for ", "if ",  "else ", "data ",
                                        "param ", "fn ",         "report ", "\"",   "\xCE", "\\",    "#"};
    unsigned seed = 1;
    int trees = 0;
    for (int i = 0; i < 20000; i++) {
        Text text = {0};
        for (int n = 1 + rand_r(&seed) % 7; n--;) text_add(&text, "%s", parts[rand_r(&seed) % COUNT(parts)]);
        char *first = reading(text.chars, text.length, i % 4 == 0);
        if (!strstr(first, "error: ") && i % 4) {
            char *second = reading(first, strlen(first), false);
            if (strcmp(first, second) != 0)
                ck_abort_msg("%s\nprinted\n%s\nthen\n%s", text.chars, first, second);
            free(second);
            trees++;
        }
        free(first);
        text_clear(&text);
    }
    ck_assert_int_gt(trees, 500);
}
END_TEST

START_TEST(the_nearest_name_is_offered_only_if_close) {
    const char *const names[] = {"sigma", "Sigma2", "mu", "Exp", "x", "N"};
    ck_assert_str_eq(spelling_nearest("simga", names, 6), "sigma");
    ck_assert_str_eq(spelling_nearest("sigma2", names, 6), "Sigma2");
    ck_assert_str_eq(spelling_nearest("exp", names, 6), "Exp");
    ck_assert_str_eq(spelling_nearest("n", names, 6), "N");
    ck_assert_ptr_null(spelling_nearest("q", names, 6));
    ck_assert_ptr_null(spelling_nearest("height", names, 6));
}
END_TEST

SUITE(parse) {
    tcase_add_loop_test(tests, a_model_is_read_as_documented_and_its_print_reads_back, 0, COUNT(models));
    tcase_add_loop_test(tests, a_formula_is_read_as_fbm_reads_it, 0, COUNT(formulas));
    tcase_add_loop_test(tests, a_mistake_is_explained, 0, COUNT(mistakes));
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, a_long_chain_is_read_and_printed);
    tcase_add_test(tests, an_oversized_text_is_refused);
    tcase_add_test(tests, random_text_gives_a_message_or_a_tree_that_reads_back);
    tcase_add_test(tests, the_nearest_name_is_offered_only_if_close);
}
