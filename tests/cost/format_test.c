/* What each format says of a profile of fixed numbers. */
#include "profile/format/text.h"
#include "report/escape.h"
#include "tests/cost/fixture.h"

#include <string.h>

#define NAMES(name)                                                                                \
    {                                                                                              \
        (const char *[]){name}, 1, 1                                                               \
    }

/* Each pattern must match a line of the output; one that begins with ! must match none. */
static void check(Profile *profile, const ViewOptions *options, Format format,
                  const char *const *patterns)
{
    char *text = fixture_render(profile, options, format);
    for (; *patterns; patterns++) {
        if (**patterns != '!')
            assert_line(text, *patterns);
        else if (has_line(text, *patterns + 1))
            fail_msg("a line matches /%s/ in:\n%s", *patterns + 1, text);
    }
    free(text);
    profile_free(profile);
}

#define CHECK(profile, options, format, ...)                                                       \
    check(profile, options, format, (const char *const[]){__VA_ARGS__, NULL})

TEST(the_summary_has_parts_that_add_up)
{
    CHECK(fixture_demo(), &(ViewOptions){.top = 2}, FORMAT_TEXT,
          "^3,303 instructions in 1.00 s: 70.0% running, 10.0% gc, 20.0% waiting$",
          "^50.0% +50.0% +500.00 ms +1,000 +2,999 +500.0 us +fib$",
          "^20.0% +20.0% +70.0% +200.00 ms +1 +4 +700.0 ms +init$",
          "^23.0% .*\\(2 more functions\\)$", "^ 6.0% .*\\(collector between quanta\\)$",
          "^ 1.0% .*\\(scheduler and idle\\)$", "^30.0% .* demo.b:11 +if\\(n < 2\\)$",
          "^30.0% .*1,000 +2.5 ns +\\. +~20 ns +\\. +blew$", "1,000 samples \\(\\+/-3.1 points",
          "No .sbl file for lib.dis", "!unused");
}

TEST(the_listing_has_the_shape_of_the_papers)
{
    CHECK(fixture_demo(), &(ViewOptions){.listing = true}, FORMAT_TEXT, "^-- demo.b$",
          "^  11 +30.0% +#+ +if\\(n < 2\\)\n *- blew +1000 +2.5 ns +\\. +~20 ns +\\.$",
          "^   6 +20.0% +20.0% .*sleep.*\n *- mcall +1( +200.0 ms){3} +\\. .*Sys.sleep$",
          "^ *- consp +100 +400.2 us +~100 ns +40.00 ms +3.98 ms$",
          "^   5 +0.0% +50.0% +fib\\(20\\);$", "^  21 +exit;\n  22 ",
          "^ 8.0% .* Lib \\(lib.dis\\)$");
}

static Profile *demo_with_causes(void)
{
    Profile *profile = fixture_demo();
    profile->descheduled_ns = 255 * MS;
    VEC_EACH (instruction, &profile->instructions)
        if (instruction->times.max_ns == 40 * MS) {
            instruction->times.mean_error_ns = 70e3;
            instruction->times.max_cause = SLOW_SIZE;
            instruction->times.max_size = 3 << 20;
            instruction->names = "x, p.rest";
            profile->lines.at[instruction->line].times.max_cause = SLOW_GC;
        }
    return profile;
}

TEST(rough_means_lose_digits_and_a_large_max_says_why)
{
    CHECK(demo_with_causes(), &(ViewOptions){.listing = true}, FORMAT_TEXT,
          "^ *- consp +100 +~400 us +~100 ns +40.00 ms \\(3.00 MB\\) +3.98 ms +x, p.rest$",
          "^ +255.00 ms +\\(the host ran something else\\)$", "!Note");
    CHECK(demo_with_causes(), (&(ViewOptions){.listing = true, .lines_alone = true}), FORMAT_TEXT,
          "^  17 +15.0% +100 +400.2 us +~100 ns +40.00 ms \\(gc\\) +3.98 ms +=cmd", "!- consp");
}

TEST(filters_choose_what_is_listed)
{
    CHECK(fixture_demo(), (&(ViewOptions){.listing = true, .functions = NAMES("Demo.f*")}),
          FORMAT_TEXT, "^   9 +fib\\(n: int\\)", "^  13 ", "!sleep", "!worker",
          "^50.0% .*\\(all else\\)$");
    CHECK(fixture_demo(), (&(ViewOptions){.listing = true, .modules = NAMES("Lib")}), FORMAT_TEXT,
          "^-- lib.dis$", "^ +put:\n   0 +8.0% +#+ +ret\n *- ret +100 ", "!^-- demo.b");
    CHECK(fixture_demo(), (&(ViewOptions){.listing = true, .files = NAMES("./demo.src")}),
          FORMAT_TEXT, "^-- demo.b$");
    CHECK(fixture_demo(), (&(ViewOptions){.listing = true, .files = NAMES("emo.b")}), FORMAT_TEXT,
          "!^-- ");
}

TEST(each_key_sorts)
{
    static const struct {
        SortKey key;
        uint32_t first_line;
    } cases[] = {{SORT_SELF, 11},        {SORT_TOTAL, 13}, {SORT_COUNT, 11},
                 {SORT_MEAN, 17},        {SORT_MAX, 17},   {SORT_STDDEV, 17},
                 {SORT_BYTES, 17},       {SORT_LIVE, 17},  {SORT_PEAK, 17},
                 {SORT_ALLOCATIONS, 17}, {SORT_SOURCE, 4}, {SORT_INSTRUCTIONS, 13}};
    Profile *profile = fixture_demo();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ViewOptions options = {.modules = NAMES("Demo"), .has_sort = true, .sort = cases[i].key};
        View view;
        view_init(&view, profile, &options);
        Rows rows = view_rows(&view, ROW_LINE, SORT_SELF);
        assert_int_equal(profile->lines.at[rows.at[0].index].number, cases[i].first_line);
        VEC_FREE(&rows);
        view_free(&view);
    }
    profile_free(profile);
}

TEST(callers_threads_memory_and_coverage)
{
    CHECK(fixture_demo(),
          (&(ViewOptions){.callers = true, .threads = true, .memory = true, .coverage = true}),
          FORMAT_TEXT, "^ +50.0% +1 +called by init at demo.b:5$", "recursive +999 +called by fib",
          "^ +8.0% +100 +calls Lib.put at demo.b:17$", "spawned by init at demo.b:4$",
          "^70.0% +20.0% +700.00 ms +1 +init +fib$", "^ 7.0% .*no known thread",
          "^104 allocations, 3,328 bytes", "^ +100 +96.2% +3.12 KB +640 B +1.25 KB +demo.b:17 ",
          "^ +4 +3.8% +128 B +128 B +\\(all else\\)$", "^part \\(1 of 2\\) +demo.b:7 ",
          "^never +demo.b:21 +exit;$", "^ +9 +7 +1 +1 +88.8% +83.3% +demo.b$");
}

TEST(a_stale_source_is_not_shown)
{
    Profile *profile = fixture_demo();
    profile->files.at[0].state = SOURCE_STALE;
    profile->files.at[0].text = NULL;
    profile->partial = "interrupted";
    CHECK(profile, &(ViewOptions){.listing = true}, FORMAT_TEXT,
          "^Warning: Changed since it was compiled: demo.b",
          "^Warning: This profile is partial: interrupted.$", "^  11 +30.0% +#+ *\n *- blew",
          "!sys->sleep");
}

TEST(a_short_run_says_so_and_marks_its_totals)
{
    Profile *profile = fixture_demo();
    profile->method.shares = SHARES_TIMED;
    profile->frames.count = 0;
    profile_derive(profile);
    CHECK(profile, NULL, FORMAT_TEXT, "too short to sample", " ~70.0% .* init$",
          "^50.0% +50.0% .* fib$");
}

static Profile *demo_with_slow_put(double longest_ns)
{
    Profile *profile = fixture_demo();
    VEC_LAST(&profile->instructions).times = (Times){
        .timed = 100, .mean_ns = 8e5, .min_ns = 1e5, .max_ns = longest_ns, .stddev_ns = 1e5};
    return profile;
}

TEST(wild_calls_get_the_command_that_explains_them)
{
    CHECK(demo_with_slow_put(50 * MS), NULL, FORMAT_TEXT,
          "^Calls of put vary wildly: usually 800.00 us, but up to 50.00 ms",
          "^ +bench explain --function put demo.b 20$");
    CHECK(demo_with_slow_put(2 * MS), NULL, FORMAT_TEXT, "!bench explain");
    Profile *busy = demo_with_slow_put(50 * MS);
    busy->method.raw = true;
    busy->descheduled_ns = 255 * MS;
    busy->method.raw = true;
    CHECK(busy, NULL, FORMAT_TEXT, "!bench explain", "something else for 25.0% of the run");
}

TEST(source_text_stays_text)
{
    CHECK(fixture_demo(), &(ViewOptions){.listing = true}, FORMAT_TEXT,
          "</script>\\\\x1b\\[2J\xc3\xa9", "!\x1b");
    CHECK(fixture_demo(), NULL, FORMAT_HTML, "!\"</script>", "!\x1b");
    CHECK(fixture_demo(), NULL, FORMAT_CSV, ",\"'=cmd\\(\\); l = \"\"</script>", "!\x1b");
}

TEST(the_other_formats_hold_the_same_figures)
{
    CHECK(fixture_demo(), &(ViewOptions){.csv_rows = ROW_FUNCTION}, FORMAT_CSV,
          "^Demo,fib,demo.b,11,,,1000,2999,500000000,500000000,0,0,500000000,",
          "^,\\(collector between quanta\\),,,,,600,0,60000000,");
    CHECK(fixture_demo(), &(ViewOptions){.csv_rows = ROW_OPCODE}, FORMAT_CSV,
          "^,,,,,ret,600,600,80000000,");
    CHECK(fixture_demo(), &(ViewOptions){.csv_rows = ROW_MODULE}, FORMAT_CSV,
          "^Lib,,lib.dis,,,,100,100,80000000,");
    CHECK(fixture_demo(), NULL, FORMAT_FOLDED, "^Demo.init;Demo.fib;Demo.fib 350000000$",
          "^Demo.init;Sys.sleep;\\(waiting\\) 200000000$",
          "^Demo.worker;\\(collector\\) 40000000$");
    CHECK(fixture_demo(), &(ViewOptions){.functions = NAMES("worker")}, FORMAT_FOLDED,
          "^Demo.worker;Lib.put 80000000$", "!fib", "!scheduler");
    CHECK(fixture_demo(), NULL, FORMAT_LCOV, "^FNDA:0,unused$", "^DA:11,1000$", "^DA:21,0$",
          "^LF:9\nLH:8$");
    CHECK(fixture_demo(), NULL, FORMAT_CALLGRIND, "^totals: 1000000000 3303 104 3328$",
          "^cfn=Demo.fib\ncalls=1 11\n5 500000000 2999 0 0$");
}

static void assert_fits(const ViewOptions *options, int width, int height)
{
    Profile *profile = fixture_demo();
    profile->modules.at[1].has_symbols = true; /* no warning */
    View view;
    view_init(&view, profile, options);
    char *text = NULL;
    size_t length = 0;
    Terminal terminal = {open_memstream(&text, &length), .is_tty = true, .width = width,
                         .height = height};
    text_report(&view, &terminal);
    fclose(terminal.out);
    assert_line(text, "[ :]11  if");
    int lines = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
        if (text_width(line, strcspn(line, "\n")) > (size_t)width)
            fail_msg("line %d is wider than %d in:\n%s", lines + 1, width, text);
    if (!options->listing && lines >= height)
        fail_msg("%d lines are more than a screen:\n%s", lines, text);
    free(text);
    view_free(&view);
    profile_free(profile);
}

TEST(text_fits_the_terminal)
{
    assert_fits(&(ViewOptions){0}, 80, 24);
    assert_fits(&(ViewOptions){0}, 120, 32);
    assert_fits(&(ViewOptions){.listing = true}, 80, 24);
}

int main(void)
{
    unsetenv("COLUMNS");
    setenv("LC_ALL", "C", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_has_parts_that_add_up),
        cmocka_unit_test(the_listing_has_the_shape_of_the_papers),
        cmocka_unit_test(rough_means_lose_digits_and_a_large_max_says_why),
        cmocka_unit_test(filters_choose_what_is_listed),
        cmocka_unit_test(each_key_sorts),
        cmocka_unit_test(callers_threads_memory_and_coverage),
        cmocka_unit_test(a_stale_source_is_not_shown),
        cmocka_unit_test(a_short_run_says_so_and_marks_its_totals),
        cmocka_unit_test(wild_calls_get_the_command_that_explains_them),
        cmocka_unit_test(source_text_stays_text),
        cmocka_unit_test(the_other_formats_hold_the_same_figures),
        cmocka_unit_test(text_fits_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
