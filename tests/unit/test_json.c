#include "base/json.h"
#include "support/check.h"

static void a_text_gives_what_jansson_alone_would(void **state)
{
    (void)state;
    const char *texts[] = {"1", " \"\\u00e9\"\n", "null", "{\"a\": [1.5, {}]}", "[[]]"};
    for (size_t i = 0; i < NCRF_COUNT(texts); i++) {
        ncrf_error err;
        json_t *got = NULL;
        json_t *wanted = json_loads(texts[i], JSON_DECODE_ANY, NULL);
        assert_ok(ncrf_json_load(ncrf_str_of(texts[i]), 0, &got, &err));
        assert_true(json_equal(got, wanted));
        json_decref(got);
        json_decref(wanted);
    }
}

static void a_fault_is_told_at_its_place_in_the_text(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "line 1, column 0: it ends too soon"},
        {"{\"a\": 1", "line 1, column 7: it ends too soon"},
        {"[1", "line 1, column 2: it ends too soon"},
        {"\"é", "line 1, column 2: it ends too soon"},
        {"1]", "line 1, column 2: it ends too soon, or with a stray bracket"},
        {"1,", "it ends too soon"},
        {"1, 2", "several values"},
        {"{}\n{}", "line 2, column 1: a comma is missing, or text follows the end"},
        {"[1 2]", "line 1, column 4: a comma is missing"},
        {"{\"a\": 1,\n \"a\": 2}", "line 2, column 4: duplicate object key"},
        {"[\x1b]", "line 1, column 2: invalid token near '?'"},
    };
    for (size_t i = 0; i < NCRF_COUNT(cases); i++) {
        ncrf_error err;
        json_t *got = NULL;
        assert_fails(ncrf_json_load(ncrf_str_of(cases[i][0]), JSON_REJECT_DUPLICATES, &got, &err),
                     NCRF_ERR_INPUT, cases[i][1]);
        assert_null(got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_gives_what_jansson_alone_would),
        cmocka_unit_test(a_fault_is_told_at_its_place_in_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
