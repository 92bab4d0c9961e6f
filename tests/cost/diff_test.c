/* Following lines from one version to the next, and telling changes of time from noise. */
#include "base/buffer.h"
#include "base/random.h"
#include "base/stats.h"
#include "profile/format/diff.h"
#include "profile/merge.h"
#include "tests/cost/fixture.h"

#include <math.h>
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

TEST(one_run_a_side_cannot_tell_a_change_of_time_alone)
{
    char *text = describe(fixture_demo(), changed_demo(0, 30), write_diff_text);
    assert_line(text, "^Instructions \\(exact\\): 3,303 -> 3,303, no change$");
    assert_line(text, "^Time \\(noisy\\): 1.00 s -> 1.03 s, \\+3.0%; one run a side cannot tell$");
    assert_line(text, "cost --repeat");
    assert_false(has_line(text, "Lib.put"));
    free(text);
    text = describe(fixture_demo(), changed_demo(1, 300), write_diff_text);
    assert_line(text, "cannot tell$");
    assert_line(text, " \\?\\+300.00 ms +Lib.put$");
    free(text);
}

TEST(more_work_bears_out_more_time)
{
    char *text = describe(fixture_demo(), changed_demo(3000, 300), write_diff_text);
    assert_line(text, "^Time \\(noisy\\): 1.00 s -> 1.30 s, \\+30.0%$");
    assert_line(text, " ~\\+300.00 ms +Lib.put$");
    free(text);
}

/* Runs of one loop, each taking `ms` with a normal error of the part `spread`. */
static Profile *repeated(Random *random, int runs, double ms, double spread)
{
    Profile *sum = NULL;
    for (int run = 0; run < runs; run++) {
        double normal = -6;
        for (int i = 0; i < 12; i++)
            normal += (double)(random_next(random) >> 11) * 0x1p-53;
        Profile *profile = profile_of("f:\na\n");
        profile->instructions.at[0].self.running_ns = ms * MS * (1 + spread * normal);
        profile->samples = 100;
        profile_derive(profile);
        Error error;
        if (!sum) {
            sum = profile;
            continue;
        }
        assert_true(profile_merge(sum, profile, &error));
        profile_free(profile);
    }
    return sum;
}

static int changes_found(int old_runs, int new_runs, double factor, double spread)
{
    Random random = {7};
    int found = 0;
    for (int i = 0; i < 200; i++) {
        Profile *old = repeated(&random, old_runs, 100, spread);
        Profile *new = repeated(&random, new_runs, 100 * factor, spread);
        char *text = describe(old, new, write_diff_json);
        found += has_line(text, "^  \"time_differs\": true");
        assert_line(text, "^  \"time_unsure\": false");
        free(text);
    }
    return found;
}

TEST(repeats_give_the_noise)
{
    assert_int_equal(changes_found(3, 3, 1.24, 0.002), 200);
    assert_int_equal(changes_found(5, 5, 1.02, 0.002), 200);
    assert_int_equal(changes_found(1, 8, 1.02, 0.002), 200);
    assert_in_range(changes_found(5, 5, 1, 0.002), 0, 5);
    assert_in_range(changes_found(8, 1, 1, 0.1), 0, 5);
    assert_in_range(changes_found(3, 10, 1, 0.1), 0, 5);
    assert_in_range(changes_found(3, 3, 1.05, 0.1), 0, 10);
}

/* A host that drifts moves all the runs of a process alike. */
TEST(only_separate_processes_average_out_the_host)
{
    for (uint32_t batches = 1; batches <= 50; batches += 49) {
        Random random = {3};
        Profile *old = repeated(&random, 50, 100, 0.01), *new = repeated(&random, 50, 101.5, 0.01);
        assert_int_equal(old->batches, 50);
        old->batches = new->batches = batches;
        char *text = describe(old, new, write_diff_text);
        assert_int_equal(has_line(text, "^Time.*within noise"), batches == 1);
        free(text);
    }
}

TEST(student_agrees_with_the_tables)
{
    static const double rows[][3] = {{12.706, 1, 0.05},
                                     {9.925, 2, 0.01},
                                     {3.182, 3, 0.05},
                                     {4.587, 10, 0.001},
                                     {2.756, 29, 0.01}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_true(fabs(stats_student_p(-rows[i][0], rows[i][1]) / rows[i][2] - 1) < 0.002);
}

static void write_gate(const Diff *diff, FILE *out)
{
    Sentences failures = diff_gate_failures(diff, 10);
    VEC_EACH (failure, &failures)
        fprintf(out, "%s\n", *failure);
    sentences_free(failures);
}

static Profile *working(uint64_t allocated, uint64_t moved, uint32_t runs)
{
    Profile *profile = profile_of("f:\na\nb\n");
    profile->runs = runs;
    profile->instructions.at[0].count = profile->instructions.at[1].count = runs;
    profile->instructions.at[0].work.allocated_bytes = allocated * runs;
    profile->instructions.at[1].work.moved_bytes = moved * runs;
    profile_derive(profile);
    return profile;
}

static void assert_gate(Profile *old, Profile *new, const char *expected)
{
    char *text = describe(old, new, write_gate);
    assert_string_equal(text, expected);
    free(text);
}

TEST(the_gate_judges_each_kind_of_work_and_names_its_lines)
{
    assert_gate(working(100, 100, 1), working(110, 0, 1), "");
    assert_gate(working(100, 100, 1), working(100, 100, 7), "");
    assert_gate(working(100, 100, 3), working(111, 100, 1),
                "bytes allocated grew by 11% (100 to 111), over the limit of 10%\n"
                "             +11  m.b:2  a\n");
    assert_gate(
        working(100, 0, 1), working(0, 5, 1),
        "bytes copied, compared or scanned grew from nothing (0 to 5), over the limit of 10%\n"
        "              +5  m.b:3  b\n");
    Profile *released = working(0, 0, 1);
    released->method.timed_means = true;
    assert_gate(released, working(100, 100, 1), "");
}

static Profile *dying(const char *source, uint32_t entry, uint64_t threads)
{
    Profile *profile = profile_of(source);
    VEC_PUSH(&profile->threading.dead,
             (ProfileDeadThreads){.origin = {NO_INDEX, entry}, entry, "bounds", threads});
    return profile;
}

TEST(the_gate_fails_where_more_threads_die)
{
    const char *source = "f:\na\ng:\nb\n";
    const char *failure = "1 thread of g died at m.b:4, more than before: bounds\n";
    assert_gate(profile_of(source), dying(source, 1, 1), failure);
    assert_gate(dying(source, 0, 5), dying(source, 1, 1), failure);
    assert_gate(dying(source, 1, 1), profile_of(source), "");
    assert_gate(dying("g:\nb\nf:\na\n", 0, 1), dying(source, 1, 1), "");
    assert_gate(dying("f:\na\nrenamed:\nb\n", 1, 1), dying(source, 1, 1), "");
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
        cmocka_unit_test(one_run_a_side_cannot_tell_a_change_of_time_alone),
        cmocka_unit_test(more_work_bears_out_more_time),
        cmocka_unit_test(repeats_give_the_noise),
        cmocka_unit_test(only_separate_processes_average_out_the_host),
        cmocka_unit_test(student_agrees_with_the_tables),
        cmocka_unit_test(the_gate_judges_each_kind_of_work_and_names_its_lines),
        cmocka_unit_test(the_gate_fails_where_more_threads_die),
        cmocka_unit_test(one_more_instruction_is_shown),
        cmocka_unit_test(added_and_removed_code_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
