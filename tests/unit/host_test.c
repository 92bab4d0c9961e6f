#include "bench/host/call.h"
#include "bench/host/clocks.h"
#include "bench/host/cpus.h"
#include "bench/host/noise.h"
#include "report_fixture.h"

#include <unistd.h>

/* The result and the parameters, each as a kind's letter and a size; or the error. */
static void assert_prototype(const char *text, const char *expected)
{
    CPrototype prototype;
    Error error;
    if (!prototype_parse(text, &prototype, &error)) {
        assert_contains(error.text, expected);
        return;
    }
    char found[1000];
    int end = sprintf(found, "%c%d %s", "viurtp"[prototype.result.kind], prototype.result.size,
                      prototype.name);
    for (unsigned i = 0; i < prototype.count; i++)
        end += sprintf(found + end, " %s%c%d", i == prototype.fixed ? "... " : "",
                       "viurtp"[prototype.parameters[i].kind], prototype.parameters[i].size);
    assert_string_equal(found, expected);
}

TEST(prototypes_read_as_in_c)
{
    assert_prototype("double sqrt(double)", "r8 sqrt r8");
    assert_prototype(" extern pid_t getpid ( void ) ;", "i4 getpid");
    assert_prototype("void f()", "v0 f");
    assert_prototype("char *f(const char *restrict s, char **, uint8_t b[16])", "t8 f t8 p8 t8");
    assert_prototype("long unsigned long f(short int, unsigned, signed char, float x)",
                     "u8 f i2 u4 i1 r4");
    assert_prototype("bool f(struct timespec *, FILE *const f, enum e, size_t)",
                     "u1 f p8 p8 i4 u8");
    assert_prototype("int printf(const char *, ..., double)", "i4 printf t8 ... r8");
}

TEST(bad_prototypes_name_the_place)
{
    assert_prototype("", "at its end: expected a type");
    assert_prototype("sqrt(double)", "at 'sqrt' in column 1: unknown type");
    assert_prototype("double (double)", "column 8: expected the function's name");
    assert_prototype("double sqrt", "at its end: expected '('");
    assert_prototype("double sqrt(double", "at its end: expected ',' or ')'");
    assert_prototype("double sqrt(dubble)", "at 'dubble' in column 13: unknown type");
    assert_prototype("int f(int,)", "column 11: expected a type");
    assert_prototype("int f(int) x", "expected nothing more");
    assert_prototype("int f(int a[)", "expected ']'");
    assert_prototype("int f(int, void)", "void must stand alone");
    assert_prototype("int f(void, int)", "void must stand alone");
    assert_prototype("long long long f()", "these words make no type");
    assert_prototype("unsigned double f()", "these words make no type");
    assert_prototype("int f(struct s)", "only by pointer");
    assert_prototype("int f(int (*g)(void))", "pointer to a function");
    assert_prototype("int f(int, ..., float)", "as an int or a double");
}

static void assert_call(const char *library, const char *prototype, char *argument,
                        const char *expected)
{
    CCall call;
    Error error;
    Buffer result = {0};
    if (ccall_prepare(&call, prototype, &argument, 1, &error) &&
        ccall_bind(&call, library, &error)) {
        ccall_invoke(&call, call.function);
        ccall_describe(call.prototype.result, &call.result, &result);
        assert_string_equal(buffer_text(&result), expected);
    } else {
        assert_contains(error.text, expected);
    }
    buffer_free(&result);
    ccall_free(&call);
}

TEST(arguments_and_results_cross)
{
    assert_call("libm.so.6", "double sqrt(double)", "2.25", "1.5");
    assert_call("libm.so.6", "float sqrtf(float)", "2", "1.414214");
    assert_call("libm.so.6", "long double fabsl(long double)", "-2.5", "2.5");
    assert_call("libc.so.6", "int atoi(char *)", "-12", "-12");
    assert_call("libc.so.6", "int toupper(int)", "'a'", "65");
    assert_call("libc.so.6", "long labs(long)", "-0x100000000", "4294967296");
    assert_call("libc.so.6", "uint16_t htons(uint16_t)", "0xffff", "65535");
    assert_call("libc.so.6", "size_t strlen(char *)", "@1k", "0");
    assert_call("libc.so.6", "char *getenv(char *)", "no such variable", "NULL");
    assert_call("libc.so.6", "int abs(int)", "2147483648", "not fit in a signed 32-bit");
    assert_call("libc.so.6", "int abs(unsigned char)", "-1", "not fit in an unsigned 8-bit");
    assert_call("libc.so.6", "int abs(int)", "2.0", "argument 1 of abs: '2.0' is not an integer");
    assert_call("libm.so.6", "double sqrt(double)", "two", "'two' is not a number");
    assert_call("libm.so.6", "double pow(double, double)", "2", "takes 2 arguments, but 1 was");
    assert_call("libm.so.6", "double sqr(double)", "2", "libm.so.6 has no symbol 'sqr'");
}

/* A cold call, then calls of 40 and 50 ns of which one is switched out; the empty one takes 30. */
TEST(calls_are_net_and_a_switch_shows_in_real_time_only)
{
    CallTiming timings[201] = {{.real_ns = 1030, .empty_ns = 30}};
    for (size_t i = 1; i < COUNT_OF(timings); i++)
        timings[i] = (CallTiming){.real_ns = i % 2 ? 40 : 50, .empty_ns = 30};
    timings[77] = (CallTiming){4e6 + 2030, 30, 4e6, true};
    timings[99].empty_ns = 1e6;
    CallRun run = {.timings = timings, .count = COUNT_OF(timings), .events = {12.5}};
    run.counters = (PerfCounters){{{"instructions", NULL, -1}, {"cache misses", "none", -1}}};
    CCall call = {.prototype.name = "f"};
    CallReport report = {&call, &run, "l", 0, 10, call_summarise(timings, run.count, 10)};
    assert_near(report.summary.empty_ns, 30);
    assert_near(report.summary.typical_ns, 15);
    assert_near(report.summary.real.cold, 1000);
    assert_near(report.summary.real.min, 10);
    assert_near(report.summary.real.max, 4e6 + 2000);
    assert_near(report.summary.own.max, 2000);
    Capture capture;
    capture_begin(&capture);
    call_write(&report, &capture.terminal);
    const char *text = capture_text(&capture);
    assert_contains(text, "  4.00 ms      2.00 us  context switch\n");
    assert_contains(text, "The first calls, in ns: 1000 10 20 10");
    assert_contains(text, "instructions in a warm call, outside the kernel: 12.50\n");
    assert_contains(text, "No count of cache misses: none.");
    capture_end(&capture);
}

TEST(noise_is_counted_by_powers_of_two)
{
    ClockScript script = {(const uint64_t[]){1000, 1020, 6020, 5000, 5020, 7020}, 6, .step = 20};
    Clock clock;
    clock_open_script(&clock, &script);
    Noise noise = {.cpu = 3, .duration = 10000, .threshold = 1000};
    noise_spin(&noise, &clock);
    assert_int_equal(noise.elapsed, 10000);
    assert_int_equal(noise.steps_back, 1);
    assert_true(noise.longest[0].length == 5000 && noise.longest[0].start == 20);
    assert_true(noise.longest[1].length == 2000 && noise.longest[2].length == 0);
    Capture capture;
    capture_begin(&capture);
    noise_write(&noise, &clock, &capture.terminal);
    assert_contains(capture_text(&capture),
                    "  cycles=[      16..      31] ns=[      16..      31] cycles_avg=      20 "
                    "ns_avg=      20, calls=150, focus_calls=98.04%, cycles=3000, "
                    "focus_cycles=30.00%\n");
    assert_contains(capture_text(&capture), "Time lost: 70.000% (7.00 us), in 2 gaps");
    capture.terminal.is_tty = true;
    noise_write(&noise, &clock, &capture.terminal);
    assert_contains(capture_text(&capture), "5000      1   0.65%    5000  50.00%\n");
    capture_end(&capture);
}

TEST(only_the_longest_gaps_are_kept)
{
    uint64_t cycles[31] = {0};
    for (size_t i = 1; i < COUNT_OF(cycles); i++)
        cycles[i] = cycles[i - 1] + 1 + i * 7 % 30;
    ClockScript script = {cycles, COUNT_OF(cycles), .step = 1};
    Clock clock;
    clock_open_script(&clock, &script);
    Noise noise = {.duration = cycles[30], .threshold = 1};
    noise_spin(&noise, &clock);
    for (size_t i = 0; i < NOISE_LONGEST; i++)
        assert_int_equal(noise.longest[i].length, 30 - i);
}

TEST(an_answer_from_the_future_or_past_is_an_offset)
{
    CounterOffset offset = UNKNOWN_OFFSET;
    counter_offset_narrow(&offset, 100, 140, 200);
    assert_true(counter_offset_agrees(offset) && offset.low == -60 && offset.high == 40);
    counter_offset_narrow(&offset, 300, 290, 330);
    assert_true(!counter_offset_agrees(offset) && offset.low == -40 && offset.high == -10);
}

TEST(cpu_lists_name_only_allowed_cpus)
{
    Cpus allowed = {(unsigned[]){0, 1, 2, 5}, 4, 4}, chosen = {0};
    Error error;
    assert_true(cpus_choose(&allowed, "5,1-2,1", &chosen, &error));
    assert_int_equal(chosen.count, 3);
    assert_memory_equal(chosen.at, allowed.at + 1, 3 * sizeof(unsigned));
    assert_false(cpus_choose(&allowed, "1-5", &chosen, &error));
    assert_contains(error.text,
                    "CPU 3 is not there, or not open to this process; choose from 0-2,5");
    assert_false(cpus_choose(&allowed, "-1", &chosen, &error));
    assert_false(cpus_choose(&allowed, "2-1", &chosen, &error));
    assert_false(cpus_choose(&allowed, "1,", &chosen, &error));
    VEC_FREE(&chosen);
}

/* A pipe stands in for the kernel's descriptor. */
static PerfCounter counter_that_reads(uint64_t count, uint64_t enabled_ns, uint64_t running_ns)
{
    int ends[2];
    const uint64_t reading[] = {count, enabled_ns, running_ns};
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], reading, sizeof reading), sizeof reading);
    close(ends[1]);
    return (PerfCounter){.descriptor = ends[0]};
}

TEST(a_counter_that_did_not_run_all_along_gives_no_figure)
{
    static const uint64_t running[] = {0, 500000};
    for (size_t i = 0; i < COUNT_OF(running); i++) {
        PerfCounters counters = {
            {counter_that_reads(7, 1000000, 1000000), counter_that_reads(3, 1000000, running[i])}};
        double counts[COUNTERS_MAX];
        counters_read(&counters, counts);
        assert_true(!counters.at[0].problem && counts[0] == 7);
        assert_non_null(counters.at[1].problem);
        counters_close(&counters);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prototypes_read_as_in_c),
        cmocka_unit_test(bad_prototypes_name_the_place),
        cmocka_unit_test(arguments_and_results_cross),
        cmocka_unit_test(calls_are_net_and_a_switch_shows_in_real_time_only),
        cmocka_unit_test(noise_is_counted_by_powers_of_two),
        cmocka_unit_test(only_the_longest_gaps_are_kept),
        cmocka_unit_test(an_answer_from_the_future_or_past_is_an_offset),
        cmocka_unit_test(cpu_lists_name_only_allowed_cpus),
        cmocka_unit_test(a_counter_that_did_not_run_all_along_gives_no_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
