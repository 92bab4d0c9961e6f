/* A saved profile reads back the same, and a damaged one is refused by name. */
#include "profile/saved.h"
#include "tests/cost/fixture.h"

#include <string.h>

TEST(every_format_is_the_same_after_loading)
{
    static const Format formats[] = {FORMAT_TEXT,   FORMAT_HTML,      FORMAT_CSV,
                                     FORMAT_FOLDED, FORMAT_CALLGRIND, FORMAT_LCOV};
    const ViewOptions all = {.listing = true,
                             .callers = true,
                             .threads = true,
                             .memory = true,
                             .coverage = true,
                             .percentiles = true};
    Profile *profile = fixture_demo();
    profile->partial = "interrupted";
    VEC_PUSH(&profile->notes, "A note.");
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    Error error;
    Profile *loaded = profile_parse("p.json", saved, strlen(saved), &error);
    assert_non_null(loaded);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char *before = fixture_render(profile, &all, formats[i]);
        char *after = fixture_render(loaded, &all, formats[i]);
        assert_string_equal(before, after);
        free(before);
        free(after);
    }
    free(saved);
    profile_free(loaded);
    profile_free(profile);
}

TEST(damage_is_refused_with_its_place)
{
    static const struct {
        const char *find, *put, *message;
    } cases[] = {
        {"\"version\": 2", "\"version\": 3", "newer"},
        {"devbench-cost", "devbench-noise", "devbench-noise"},
        {"\"exact\": false", "\"exact\": 0", "p.json: exact must be true or false"},
        {"\"sampled\"", "\"guessed\"", "shares has an unknown value"},
        {"\"lines\":", "\"rows\":", "lines is missing"},
        {"\"threads\": [", "\"threads\": [7,", "threads[0] must be an object"},
        {"{\"count\": 600", "{\"count\": 0.5", "collector.count must be a whole number"},
        {"\"calls\": 1000", "\"calls\": -1", "functions[1].calls is out of range"},
        {"\"name\": \"fib\"", "\"name\": 1", "functions[1].name must be a string"},
        {"\"pc\": 3", "\"pc\": 4", "instructions[3].pc is out of order"},
        {"\"function_index\": 2", "\"function_index\": 0", "function_index is out of order"},
        {"\"function_index\": 3", "\"function_index\": 2", "functions[3] has no instructions"},
        {"\"line_index\": null", "\"line_index\": 0", "a line of another module"},
        {"\"callee_index\": 1", "\"callee_index\": 5", "calls[1].callee_index refers to nothing"},
        {"\"parent_index\": 1", "\"parent_index\": 2", "frames[2].parent_index refers to nothing"},
        {"\"mean_ns\": 2.5", "\"mean_ns\": -2.5", "instructions[5].mean_ns must be a number"},
        {"[0, 10, 900]", "[15, 18, 900]", "histogram is not in rising order"},
        {"\"thread_index\": 0, \"waiting_ns\": 2", "\"thread_index\": 0, \"waiting_ns\": 3",
         "frames do not add up"},
    };
    Profile *profile = fixture_demo();
    char *saved = fixture_render(profile, NULL, FORMAT_JSON);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(saved, cases[i].find);
        const char *place = strstr(saved, cases[i].find);
        char *damaged = xsprintf("%.*s%s%s", (int)(place - saved), saved, cases[i].put,
                                 place + strlen(cases[i].find));
        Error error = {"accepted"};
        Profile *loaded = profile_parse("p.json", damaged, strlen(damaged), &error);
        assert_contains(error.text, cases[i].message);
        assert_null(loaded);
        free(damaged);
    }
    free(saved);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_the_same_after_loading),
        cmocka_unit_test(damage_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
