/* Following lines from one version to the next, and telling changes of time from noise. */
#include "base/buffer.h"
#include "profile/format/diff.h"
#include "tests/cost/fixture.h"

#include <string.h>

/* A line that ends in a colon begins a function; every other line that is not empty has code. */
static Profile *profile_of(const char *source)
{
    Profile *profile = profile_new();
    fixture_module(profile, "M", "m.b", source);
    uint32_t number = 1;
    for (const char *line = source; *line; line = strchr(line, '\n') + 1, number++) {
        size_t length = strcspn(line, "\n");
        if (length > 0 && line[length - 1] == ':')
            fixture_function(profile, arena_strndup(&profile->arena, line, length - 1), 1);
        else if (length > 0)
            fixture_op(profile, number, (char[]){line[length - 1], 0}, 1);
    }
    profile_derive(profile);
    return profile;
}

/* `expected` has "old>new" for each pair of lines: 0 for none, and ~ for an edited one. */
static void assert_lines_match(Profile *old, Profile *new, const char *expected)
{
    Matching matching;
    matching_init(&matching, old, new);
    Buffer found = {0};
    VEC_EACH (pair, &matching.lines)
        buffer_printf(&found, "%s%u%c%u", found.length ? " " : "",
                      pair->old == NO_INDEX ? 0 : old->lines.at[pair->old].number,
                      pair->edited ? '~' : '>',
                      pair->new == NO_INDEX ? 0 : new->lines.at[pair->new].number);
    assert_string_equal(buffer_text(&found), expected);
    buffer_free(&found);
    matching_free(&matching);
    profile_free(old);
    profile_free(new);
}

TEST(lines_are_followed)
{
    static const struct {
        const char *old, *new, *pairs;
    } cases[] = {
        {"f:\na\nb\n", "\n\nf:\na\n\n\tb\n", "2>4 3>6"},
        {"f:\na\nx\ng:\nb\nx\n", "g:\nb\nx\nf:\na\nx\n", "2>5 3>6 5>2 6>3"},
        {"f:\na\nx\nb\nx\n", "f:\nb\nx\n", "2>0 3>0 4>2 5>3"},
        {"f:\na\nb\nc\n", "f:\na\nB\nc\nd\n", "2>2 3~3 4>4 0>5"},
        {"f:\na\nx\nx\n", "renamed:\na\nx\nx\n", "2>2 3>3 4>4"},
        {"f:\nx\nx\n", "f:\nx\nx\nx\n", "2>2 3>3 0>4"},
        {"f:\na\n", "f:\nb\n", "2>0 0>2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_lines_match(profile_of(cases[i].old), profile_of(cases[i].new), cases[i].pairs);
}

TEST(without_source_lines_are_known_by_their_code)
{
    Profile *old = profile_of("f:\na\nb\n");
    old->files.at[0].text = NULL;
    assert_lines_match(old, profile_of("f:\nc\nb\na\n"), "2>4 3>3 0>2");
}

static char *describe(Profile *old, Profile *new, void (*write)(const Diff *, FILE *))
{
    const ViewOptions options = {0};
    View views[VERSIONS];
    profile_derive(new);
    view_init(&views[VERSION_OLD], old, &options);
    view_init(&views[VERSION_NEW], new, &options);
    Diff diff;
    diff_init(&diff, &views[VERSION_OLD], &views[VERSION_NEW]);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    write(&diff, out);
    fclose(out);
    diff_free(&diff);
    view_free(&views[VERSION_OLD]);
    view_free(&views[VERSION_NEW]);
    profile_free(old);
    profile_free(new);
    return text;
}

static Profile *changed_demo(uint64_t more_returns, double more_ms)
{
    Profile *profile = fixture_demo();
    VEC_LAST(&profile->instructions).count += more_returns;
    VEC_LAST(&profile->instructions).self.running_ns += more_ms * MS;
    VEC_LAST(&profile->frames).self.running_ns += more_ms * MS;
    return profile;
}

TEST(a_small_change_of_time_is_noise)
{
    char *text = describe(fixture_demo(), changed_demo(0, 30), write_diff_text);
    assert_line(text, "^Instructions \\(exact\\): 3,303 -> 3,303, no change$");
    assert_line(text, "^Time \\(noisy\\): 1.00 s -> 1.03 s, \\+3.0%, within noise$");
    assert_false(has_line(text, "Lib.put"));
    free(text);
}

TEST(a_great_change_of_time_is_shown)
{
    char *text = describe(fixture_demo(), changed_demo(0, 300), write_diff_text);
    assert_line(text, "^ +0 +0 +~\\+300.00 ms +Lib.put$");
    free(text);
}

TEST(one_more_instruction_is_shown)
{
    char *text = describe(fixture_demo(), changed_demo(1, 0), write_diff_text);
    assert_line(text, "3,303 -> 3,304, \\+1 \\(\\+0.03%\\)$");
    assert_line(text, "^ +\\+1 +\\+1.0% +0 +noise +Lib.put$");
    free(text);
    text = describe(fixture_demo(), changed_demo(1, 0), write_diff_json);
    assert_line(
        text,
        "\"status\": \"changed\", \"time_differs\": false.*\"executed\": 100.*\"executed\": 101");
    free(text);
}

TEST(added_and_removed_code_is_named)
{
    char *text =
        describe(profile_of("f:\na\ngone:\nb\n"), profile_of("f:\nc\na\n"), write_diff_text);
    assert_line(text, "-1 +-100.0% +-1 +noise +gone \\(removed\\)$");
    assert_line(text, "\\+1 +new +\\+1 +noise +m.b:2 \\(added\\) +c$");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_followed),
        cmocka_unit_test(without_source_lines_are_known_by_their_code),
        cmocka_unit_test(a_small_change_of_time_is_noise),
        cmocka_unit_test(a_great_change_of_time_is_shown),
        cmocka_unit_test(one_more_instruction_is_shown),
        cmocka_unit_test(added_and_removed_code_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
