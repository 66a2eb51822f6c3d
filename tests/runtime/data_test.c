#include "runtime/data/dataset.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* "y[2]=1 2; g[2]=b:2 a:1", with a problem in place of the values. */
static char *describe(const funnel_data *data) {
    Text out = {0};
    for (size_t i = 0; i < dataset_count(data); i++) {
        const DataArray *array = dataset_array(data, i);
        text_add(&out, "%s%s", i ? "; " : "", array->name);
        if (array->problem) {
            text_add(&out, "! %s", array->problem);
            continue;
        }
        for (int axis = 0; axis < array->rank; axis++) text_add(&out, "[%zu]", array->dims[axis]);
        text_add(&out, "=");
        for (size_t j = 0; j < array->size; j++) {
            double value = array->values[j];
            text_add(&out, "%s", j ? " " : "");
            if (array->labels && !isnan(value)) text_add(&out, "%s:", array->labels[(size_t)value - 1]);
            text_add(&out, "%.15g", value);
        }
    }
    return text_release(&out);
}

static void check_description(const funnel_data *data, const char *expected) {
    char *found = describe(data);
    ck_assert_str_eq(found, expected);
    free(found);
}

#define XY "x[2]=1.5 -2; y[2]=3 4000.25"

static const struct {
    const char *name, *text, *expected;
} READABLE[] = {
    {"plain.csv", "x,y\n1.5,3\n-2,4000.25\n", XY},
    {"windows.csv", "\xef\xbb\xbfx,y\r\n1.5,3\r\n-2,4000.25", XY},
    {"mac.csv", "x,y\r1.5,3\r-2,4000.25\r", XY},
    {"quoted.csv", "\"x\", \"y\"\n\"1.5\", \" 3 \"\n\"\u22122\",\"4,000.25\"\n", XY},
    {"german.csv", "sep=;\nx;y\n1,5;3\n-2;4.000,25\n", XY},
    {"french.csv", "x;y\n1,5;3\n-2;4\u00a0000,25\n", XY},
    {"tabs.txt", "x\ty\n1,5\t3\n-2\t4000,25\n", XY},
    {"spaces.txt", "x    y\n 1.5  3\n-2    4000.25\n", XY},
    {"title.csv", "Trial 7, final\n\nx,y,\n1.5,3,\n\n-2,4000.25,\n,,\n", XY},
    {"padded.csv", "Report,\nYear,2020\n,\nx,y\n1.5,3\n-2,4000.25\n", XY},
    {"comments.csv", "# from \"a, b, c\n# at noon\nx,y\n1.5,3\n-2,4000.25\n", XY},
    {"numpy.csv", "# x,y\n1.5e0,3.0\n-2e0,4.00025e3\n", XY},
    {"pandas.csv", ",x,y\n0,1.5,3\n1,-2,4000.25\n", XY},
    {"r.csv", "\"\",\"x\",\"y\"\n\"1\",1.5,3\n\"2\",-2,4000.25\n", XY},
    {"r-table.csv", "\"x\",\"y\"\n\"1\",1.5,3\n\"2\",-2,4000.25\n", XY},
    {"r-table.tsv", "x\ty\n1\t1.5\t3\n2\t-2\t4000.25\n", XY},
    {"r-table.txt", "\"x\" \"y\"\n\"a\" 1.5 3\n\"b\" -2 4000.25\n", XY},
    {"years.csv", "Sales\nid,2019,2020\n1,2,3\n", "id[1]=1; 2019[1]=2; 2020[1]=3"},
    {"one.csv", "y\n1,5\n2\n-3,25\n\n", "y[3]=1.5 2 -3.25"},
    {"one-pandas.csv", "y\n1\n\"\"\n3\n", "y[3]=1 nan 3"},
    {"one-text.csv", "town\nSt Paul\nEly\n", "town[2]=St Paul:2 Ely:1"},
    {"missing.csv", "a,b\n,NA\n?,null\nNaN,Inf\n", "a[3]=nan nan nan; b[3]=nan nan inf"},
    {"logical.csv", "a,b\nTRUE,F\nFalse,M\n", "a[2]=1 0; b[2]=F:1 M:2"},
    {"late-text.csv", "a,b\n01,1\n1.0,2\nNA,3\n<0.5,4\n", "a[4]=01:1 1.0:2 nan <0.5:3; b[4]=1 2 3 4"},
    {"accents.csv", "a,b\n\u00e9,1\ne\u0301,2\n", "a[2]=\u00e9:1 \u00e9:1; b[2]=1 2"},
    {"cell-break.csv", "a,b\n\"p\nq,\"\"r\",1\n", "a[1]=p\nq,\"r:1; b[1]=1"},
    {"thousands.csv", "a;b\n1.234;0,5\n12;1,250\n", "a[2]=1234 12; b[2]=0.5 1.25"},
    {"three-places.csv", "a,b\n1.234,\"1,234\"\n", "a[1]=1.234; b! "},
    {"category.csv", "a,b\npart,1\nrest,2\ntotal,7\n", "a[3]=part:1 rest:2 total:3; b[3]=1 2 7"},
    {"no-rows.csv", "a,b\n", "a[0]=; b[0]="},
    {"shapes.json", "{\"n\":3,\"one\":[7],\"none\":[],\"flat\":[[],[]],\"m\":[[1,2,3],[4,5,6]]}",
     "n=3; one[1]=7; none[0]=; flat[2][0]=; m[2][3]=1 2 3 4 5 6"},
    {"special.json", "\xef\xbb\xbf{\"y\":[\"NaN\",null,NaN,\"NA\",\"-Inf\",Infinity,-Infinity,true,\"2.5\"]}",
     "y[9]=nan nan nan nan -inf inf -inf 1 2.5"},
    {"codes.json", "{\"n\":[1],\"g\":[[\"01\",\"1\"],[\"Nan\",\"1.0\"]],\"z\":[\"01\"]}",
     "n[1]=1; g[2][2]=01:1 1:2 Nan:4 1.0:3; z[1]=1"},
    {"text.json", "{\"g\":[2,\"b\",null,\"a\",2,]} // note", "g[5]=2:1 b:3 nan a:2 2:1"},
};

START_TEST(files_read_as_people_save_them) {
    funnel_data *data = funnel_data_new();
    funnel_error error = {0};
    funnel_data_read(data, scratch_write(READABLE[_i].name, READABLE[_i].text), &error);
    ck_assert_str_eq(error.message, "");
    char *found = describe(data), *problem = strchr(found, '!');
    if (problem) problem[2] = '\0';
    ck_assert_msg(strcmp(found, READABLE[_i].expected) == 0, "%s gave %s", READABLE[_i].name, found);
    free(found);
    funnel_data_free(data);
}
END_TEST

static const struct {
    const char *name, *text, *message;
    bool only_if_used;
} REFUSED[] = {
    {"empty.csv", "\n\n", "is empty", false},
    {"bare.csv", "1,2\n3,4\n", "line 1: the table has no header", false},
    {"short.csv", "a,b,c\n1,2,3\n4,5,6\n7,8", "line 4: this row has 2 cells, but the header on line 1 has 3",
     false},
    {"long.csv", "a,b\n1,2\n3,4,5\n6,7\n", "line 3: this row has 3 cells", false},
    {"commas.csv", "id,y\n1,2,5\n2,3,5\n", "line 2: this row has 3 cells", false},
    {"gap.csv", "y\r\n1\r\n\r\n2\r\n", "line 3: in a file of one column", false},
    {"open.csv", "a,b\n1,2\n3,\"4\n5,6\n", "line 3: a quotation mark is never closed", false},
    {"stray.csv", "a,b\n1,2\n\"x,3\n\"y\",4\n", "line 3: a quotation mark is out of place", false},
    {"total.csv", "a,b\nx,1\ny,2\nTotal,3\n", "line 4: this row holds totals", false},
    {"mean.csv", "a,b\nx,1\ny,2\nAverage,1.5\nSource: survey,\n", "line 4: this row holds totals", false},
    {"all.csv", "a,b\nAll,1\nx,1\nx,1\nx,1\ny,1\nTotal,5\n", "line 7: this row holds totals", false},
    {"zero.json", "{\"g\":[\"a\\u0000b\",\"a\\u0000c\"]}", "holds \\u0000", true},
    {"unclear.csv", "a;b\n1.234;5\n", "line 2, column \"a\": in 1.234 the mark", true},
    {"mixed.csv", "a;b\n1.5;5\n2,5;6\n", "line 2 has 1.5 but line 3 has 2,5", true},
    {"twice.csv", "a,a\n1,2\n", "has \"a\" twice", true},
    {"latin.csv", "a,b\nZ\xfcrich,1\n", "the text in \"a\" is not UTF-8", true},
    {"cut.json", "{\"y\":\n [1, 2", "cut.json:2:7: cannot read this JSON", false},
    {"records.json", "[{\"y\": 1}]", "one object of named arrays", false},
    {"ragged.json", "{\"m\":[[1,2],[3]],\"n\":1}", "m[2] has length 1, but those before it have 2; n=1",
     true},
    {"uneven.json", "{\"m\":[[1],2]}", "m[2] is a single value among arrays", true},
    {"deeper.json", "{\"m\":[[],[[1]]]}", "m[2][1] is an array among single values", true},
    {"object.json", "{\"m\":{\"a\":[1]},\"n\":1}", "holds an object", true},
    {"rank.json", "{\"m\":[[[[[[[[[1]]]]]]]]]}", "more than 8 dimensions", true},
};

START_TEST(faults_are_named) {
    funnel_data *data = funnel_data_new();
    funnel_error error = {0};
    funnel_status status = funnel_data_read(data, scratch_write(REFUSED[_i].name, REFUSED[_i].text), &error);
    char *found = describe(data);
    const char *message = REFUSED[_i].only_if_used ? found : error.message;
    ck_assert_msg(strstr(message, REFUSED[_i].message), "%s gave %s%s", REFUSED[_i].name, error.message,
                  found);
    ck_assert_int_eq(status, REFUSED[_i].only_if_used ? FUNNEL_OK : FUNNEL_BAD_INPUT);
    free(found);
    funnel_data_free(data);
}
END_TEST

static void check_place(const funnel_data *data, const char *name, size_t element, const char *expected) {
    Text place = {0};
    dataset_describe_cell(data, dataset_find(data, name), element, &place);
    ck_assert_str_eq(strrchr(place.chars, '/') + 1, expected);
    text_clear(&place);
}

START_TEST(cells_know_their_place) {
    funnel_data *data = funnel_data_new();
    funnel_data_read(data, scratch_write("a.csv", "Title\r\n\r\na,b\r\n1,\"x\r\ny\"\r\n\r\n2,z\r\n<3,z"),
                     NULL);
    funnel_data_read(data, scratch_write("b.json", "{\"m\":[[1,2,3],[4,null,6]]}"), NULL);
    check_place(data, "a", 0, "a.csv, line 4, column \"a\"");
    check_place(data, "a", dataset_find(data, "a")->first_text, "a.csv, line 8, column \"a\"");
    check_place(data, "m", 4, "b.json, m[2,2]");
    ck_assert_uint_eq(dataset_find(data, "m")->missing_count, 1);
    funnel_data_free(data);
}
END_TEST

START_TEST(sources_combine) {
    funnel_data *data = funnel_data_new();
    ck_assert(!funnel_data_set(data, "n = .5", NULL));
    ck_assert(!funnel_data_read(data, scratch_write("a.csv", "id,n,k\n1,2,3\n"), NULL));
    ck_assert(!funnel_data_read(data, scratch_write("b.csv", "id,z\n1,4\n"), NULL));
    ck_assert(!funnel_data_set(data, "k=[[1],[2]]", NULL));
    ck_assert(!funnel_data_add(data, "m", 2, (size_t[]){1, 2}, (double[]){5, NAN}, NULL));
    ck_assert(!funnel_data_add_text(data, "g", 3, (const char *[]){"b", NULL, "a"}, NULL));
    const char *mistakes[] = {"n", "=1", "q=abc", "q=[1,", "q=[[1],2]", "q="};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        ck_assert(funnel_data_set(data, mistakes[i], NULL));
    check_description(data, "n=0.5; id[1]=1; k[2][1]=1 2; z[1]=4; m[1][2]=5 nan; g[3]=b:2 nan a:1");
    ck_assert(!funnel_data_read(data, scratch_write("c.csv", "z\n5\n"), NULL));
    ck_assert_ptr_nonnull(strstr(dataset_find(data, "z")->problem, "different values"));
    ck_assert_ptr_null(funnel_data_values(data, "z", NULL));
    size_t size;
    ck_assert(funnel_data_values(data, "k", &size)[1] == 2 && size == 2);
    funnel_data_free(data);
}
END_TEST

START_TEST(a_pipe_is_read_like_a_file) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    dprintf(ends[1], "a,b\n1,2\nx,3\n");
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    funnel_data *data = funnel_data_new();
    ck_assert(!funnel_data_read(data, path, NULL));
    check_description(data, "a[2]=1:1 x:2; b[2]=2 3");
    funnel_data_free(data);
}
END_TEST

START_TEST(utf16_is_refused_with_a_hint) {
    static const char text[] = "\xff\xfex\0\n\0"
                               "1\0\n\0";
    const char *path = scratch_path("unicode.txt");
    FILE *file = fopen(path, "wb");
    if (!file) abort();
    fwrite(text, 1, sizeof text - 1, file);
    fclose(file);
    funnel_error error;
    funnel_data *data = funnel_data_new();
    ck_assert_int_eq(funnel_data_read(data, path, &error), FUNNEL_BAD_INPUT);
    ck_assert(strstr(error.message, "save as \"CSV UTF-8\""));
    funnel_data_free(data);
}
END_TEST

/* Long enough for cells and line ends to straddle every kind of block. */
START_TEST(a_long_table_is_read_exactly) {
    enum { ROWS = 30000 };
    Text text = {0};
    text_add(&text, "x,g\r\n");
    for (int i = 0; i < ROWS; i++) text_add(&text, "%.17g,\"g,%d\"\r\n", sin(i), i % 10);
    funnel_data *data = funnel_data_new();
    ck_assert(!funnel_data_read(data, scratch_write("long.csv", text.chars), NULL));
    const DataArray *x = dataset_find(data, "x"), *g = dataset_find(data, "g");
    ck_assert_uint_eq(x->size, ROWS);
    for (int i = 0; i < ROWS; i++)
        if (x->values[i] != sin(i) || g->values[i] != i % 10 + 1) ck_abort_msg("row %d", i);
    check_place(data, "x", ROWS - 1, "long.csv, line 30001, column \"x\"");
    text_clear(&text);
    funnel_data_free(data);
}
END_TEST

/* Labels that share starts of every length, with repeats, in a scrambled order. */
START_TEST(many_labels_are_sorted_and_kept_apart) {
    enum { ROWS = 20000, DISTINCT = 7001 };
    static char texts[ROWS][40];
    static const char *cells[ROWS];
    for (int i = 0; i < ROWS; i++) {
        int id = i * 37 % DISTINCT;
        snprintf(texts[i], sizeof *texts, "%.*s%d", 3 + id % 20, "patient_of_ward_\u00e9_number", id);
        if (id % 20 == 14) texts[i][16] = '_'; /* not half of a letter */
        cells[i] = texts[i];
    }
    funnel_data *data = funnel_data_new();
    ck_assert(!funnel_data_add_text(data, "g", ROWS, cells, NULL));
    const DataArray *g = dataset_find(data, "g");
    ck_assert_uint_eq(g->label_count, DISTINCT);
    for (size_t i = 0; i < ROWS; i++)
        if (strcmp(g->labels[(size_t)g->values[i] - 1], cells[i]) != 0 ||
            (i + 1 < DISTINCT && strcmp(g->labels[i], g->labels[i + 1]) >= 0))
            ck_abort_msg("row %zu", i);
    funnel_data_free(data);
}
END_TEST

SUITE(data) {
    tcase_add_test(tests, many_labels_are_sorted_and_kept_apart);
    tcase_add_loop_test(tests, files_read_as_people_save_them, 0, sizeof READABLE / sizeof *READABLE);
    tcase_add_loop_test(tests, faults_are_named, 0, sizeof REFUSED / sizeof *REFUSED);
    tcase_add_test(tests, cells_know_their_place);
    tcase_add_test(tests, sources_combine);
    tcase_add_test(tests, a_pipe_is_read_like_a_file);
    tcase_add_test(tests, utf16_is_refused_with_a_hint);
    tcase_add_test(tests, a_long_table_is_read_exactly);
}
