#include "runtime/support/arena.h"
#include "tests/support/suite.h"

#include <stdint.h>

START_TEST(a_list_keeps_its_items_as_it_grows) {
    Arena arena = {0};
    LIST(size_t) squares = {0};
    for (size_t i = 0; i < 10000; i++) LIST_PUSH(&arena, squares, i * i);
    for (size_t i = 0; i < 10000; i += 99) ck_assert_uint_eq(squares.items[i], i * i);
    arena_clear(&arena);
}
END_TEST

START_TEST(an_overflowing_request_fails) {
    Arena arena = {0};
    ck_assert_ptr_null(arena_alloc(&arena, SIZE_MAX / 4, 8));
}
END_TEST

SUITE(arena) {
    tcase_add_test(tests, a_list_keeps_its_items_as_it_grows);
    tcase_add_test(tests, an_overflowing_request_fails);
}
