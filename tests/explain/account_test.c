/* The join of the machine's events with the kernel's records, on fixed numbers. */
#include "bench/explain/account.h"

#include "heap/gc.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OWN = 1, OTHER = 2 };

typedef struct Fixture {
    Attribution attribution;
    Account account;
} Fixture;

static int begin(void **state)
{
    Fixture *fixture = NEW(Fixture);
    fixture->attribution.ns_per_tick = 1;
    attribution_open(&fixture->attribution, &fixture->account, 0,
                     &(LogEntry){.ticks = 0, .thread = OWN});
    *state = fixture;
    return 0;
}

static int end(void **state)
{
    free(*state);
    return 0;
}

static void post(Fixture *fixture, LogEntry entry)
{
    attribution_post_entry(&fixture->attribution, &entry);
}

static void event(Fixture *fixture, uint64_t ticks, EventKind kind)
{
    post(fixture, (LogEntry){.ticks = ticks, .event.kind = kind, .thread = OWN});
}

static void kernel(Fixture *fixture, uint64_t ticks, KernelEvent kind, uint32_t cpu)
{
    attribution_post_record(&fixture->attribution, &(KernelRecord){ticks, kind, cpu, 1},
                            &(LogEntry){.site.at = 77, .thread = OWN});
}

static const Observation *finish(Fixture *fixture, uint64_t ticks)
{
    event(fixture, ticks, EVENT_TIMESTAMP);
    account_settle(&fixture->account);
    return &fixture->account.observation;
}

static void expect_parts(const Observation *observation, const double expected[CAUSE_COUNT])
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        assert_int_equal(observation->parts[cause], expected[cause]);
}

static const Culprit *culprit_of(const Observation *observation, Cause cause)
{
    for (size_t i = 0; i < observation->culprit_count; i++)
        if (observation->culprits[i].cause == cause)
            return &observation->culprits[i];
    abort();
}

static void each_instant_goes_to_the_first_cause_that_fits(void **state)
{
    Fixture *fixture = *state;
    post(fixture,
         (LogEntry){.ticks = 1, .event.kind = EVENT_SWITCH, .thread = OTHER, .thread_entry = 9});
    post(fixture,
         (LogEntry){.ticks = 11, .event.kind = EVENT_CASCADE_BEGIN, .site.at = 5, .thread = OTHER});
    post(fixture, (LogEntry){.ticks = 111,
                             .event = {EVENT_GC_BEGIN, GC_BY_QUANTUM, ACTIVITY_SWEEPING},
                             .thread = OTHER});
    kernel(fixture, 1111, KERNEL_FAULT_BEGIN, 0);
    kernel(fixture, 11111, KERNEL_PREEMPTED, 0);
    kernel(fixture, 111111, KERNEL_RESUMED, 3);
    kernel(fixture, 111111, KERNEL_FAULT_END, 3);
    event(fixture, 111111, EVENT_GC_END);
    post(fixture, (LogEntry){.ticks = 111111, .event = {EVENT_CASCADE_END, 0, 400}, .thread = OWN});

    const Observation *observation = finish(fixture, 111112);
    expect_parts(observation, (double[CAUSE_COUNT]){100000, 10000, 1000, 100, 10, 0, 2, 0});
    assert_true(culprit_of(observation, CAUSE_DESCHEDULED)->kind);
    assert_int_equal(culprit_of(observation, CAUSE_FAULT)->site.at, 77);
    assert_int_equal(culprit_of(observation, CAUSE_GC)->kind, GC_BY_QUANTUM);
    assert_int_equal(culprit_of(observation, CAUSE_GC)->phase, ACTIVITY_SWEEPING);
    assert_int_equal(culprit_of(observation, CAUSE_FREE)->amount, 400);
    assert_int_equal(culprit_of(observation, CAUSE_FREE)->site.at, 5);
    assert_int_equal(culprit_of(observation, CAUSE_THREAD)->amount, OTHER);
    assert_int_equal(culprit_of(observation, CAUSE_THREAD)->site.at, 9);
    assert_int_equal(fixture->account.stretch_count, 7);
}

static void a_sleep_is_a_wait_and_not_a_preemption(void **state)
{
    Fixture *fixture = *state;
    fixture->account.wait_call = "sleep";
    event(fixture, 10, EVENT_IDLE_BEGIN);
    kernel(fixture, 20, KERNEL_BLOCKED, 0);
    kernel(fixture, 1000, KERNEL_RESUMED, 0);
    event(fixture, 1010, EVENT_IDLE_END);
    const Observation *observation = finish(fixture, 1020);
    expect_parts(observation, (double[CAUSE_COUNT]){[CAUSE_WAIT] = 1000, [CAUSE_WORK] = 20});
    assert_string_equal(culprit_of(observation, CAUSE_WAIT)->call, "sleep");
}

static void the_wait_for_a_cpu_after_a_sleep_is_not_the_sleep(void **state)
{
    Fixture *fixture = *state;
    LogEntry awake = {.ticks = 5000, .ready_ns = 3100, .event.kind = EVENT_IDLE_END};
    static const KernelRecord records[] = {{100, KERNEL_PREEMPTED, 0, 1},
                                           {200, KERNEL_RESUMED, 0, 1},
                                           {300, KERNEL_BLOCKED, 0, 1},
                                           {4990, KERNEL_RESUMED, 0, 1}};
    event(fixture, 0, EVENT_IDLE_BEGIN);
    for (size_t i = 0; i < COUNT_OF(records); i++)
        attribution_post_record(&fixture->attribution, &records[i], &awake);
    post(fixture, awake);
    expect_parts(
        finish(fixture, 5020),
        (double[CAUSE_COUNT]){[CAUSE_DESCHEDULED] = 3100, [CAUSE_WAIT] = 1900, [CAUSE_WORK] = 20});
}

static void a_builtin_that_blocks_in_the_kernel_is_named(void **state)
{
    Fixture *fixture = *state;
    LogEntry returned = {
        .ticks = 600, .event.kind = EVENT_BUILTIN_END, .builtin = "usleep", .thread = OWN};
    attribution_post_record(&fixture->attribution, &(KernelRecord){50, KERNEL_BLOCKED, 0, 1},
                            &returned);
    attribution_post_record(&fixture->attribution, &(KernelRecord){550, KERNEL_RESUMED, 0, 1},
                            &returned);
    post(fixture, returned);
    const Observation *observation = finish(fixture, 600);
    assert_int_equal(observation->parts[CAUSE_WAIT], 500);
    assert_string_equal(culprit_of(observation, CAUSE_WAIT)->call, "usleep");
}

static void only_short_gaps_between_faults_belong_to_them(void **state)
{
    Fixture *fixture = *state;
    static const uint64_t begins[] = {1000, 4000, 9000, 50000};
    post(fixture,
         (LogEntry){.ticks = 1, .event.kind = EVENT_HEAP_GROWTH, .site.at = 8, .thread = OWN});
    for (size_t i = 0; i < COUNT_OF(begins); i++) {
        kernel(fixture, begins[i], KERNEL_FAULT_BEGIN, 0);
        kernel(fixture, begins[i] + 2000, KERNEL_FAULT_END, 0);
    }
    const Observation *observation = finish(fixture, 60000);
    assert_int_equal(observation->parts[CAUSE_FAULT], 4 * 2000 + 1000);
    assert_int_equal(culprit_of(observation, CAUSE_FAULT)->amount, 4);
    assert_int_equal(culprit_of(observation, CAUSE_FAULT)->site.at, 8);
}

static void faults_without_records_come_out_of_the_running_time(void **state)
{
    Fixture *fixture = *state;
    LogEntry read = {.ticks = 2000, .faults = {5, 700}, .event.kind = EVENT_COPY, .thread = OWN};
    event(fixture, 1000, EVENT_QUANTUM);
    attribution_post_record(&fixture->attribution, &(KernelRecord){1100, KERNEL_PREEMPTED, 0, 1},
                            &read);
    attribution_post_record(&fixture->attribution, &(KernelRecord){1700, KERNEL_RESUMED, 0, 1},
                            &read);
    post(fixture, read);
    const Observation *observation = finish(fixture, 2000);
    expect_parts(
        observation,
        (double[CAUSE_COUNT]){[CAUSE_DESCHEDULED] = 600, [CAUSE_FAULT] = 700, [CAUSE_WORK] = 700});
    assert_int_equal(culprit_of(observation, CAUSE_FAULT)->amount, 5);
}

static void time_before_lost_records_gets_no_cause(void **state)
{
    Fixture *fixture = *state;
    kernel(fixture, 100, KERNEL_PREEMPTED, 0);
    attribution_post_record(&fixture->attribution, &(KernelRecord){900, KERNEL_LOST, 0, 42},
                            &(LogEntry){0});
    expect_parts(finish(fixture, 1000), (double[CAUSE_COUNT]){[CAUSE_WORK] = 1000});
    assert_int_equal(fixture->attribution.lost_records, 42);
}

static void two_threads_see_each_other(void **state)
{
    Fixture *fixture = *state;
    Account *second = NEW(Account);
    LogEntry over = {.ticks = 100, .executed = 70, .event.kind = EVENT_SWITCH, .thread = OTHER};
    post(fixture, over);
    attribution_open(&fixture->attribution, second, 1, &over);
    post(fixture,
         (LogEntry){.ticks = 400, .executed = 270, .event.kind = EVENT_SWITCH, .thread = OWN});
    const Observation *first = finish(fixture, 450);
    expect_parts(first, (double[CAUSE_COUNT]){[CAUSE_THREAD] = 300, [CAUSE_WORK] = 150});
    expect_parts(&second->observation,
                 (double[CAUSE_COUNT]){[CAUSE_THREAD] = 50, [CAUSE_WORK] = 300});
    assert_int_equal(first->instructions, 70);
    assert_int_equal(second->observation.instructions, 200);
    free(second);
}

static void missed_switches_go_to_the_thread_that_is_sampled(void **state)
{
    Fixture *fixture = *state;
    post(fixture,
         (LogEntry){
             .ticks = 300, .event.kind = EVENT_QUANTUM, .thread = OTHER, .switches_missed = true});
    post(fixture,
         (LogEntry){
             .ticks = 400, .event.kind = EVENT_QUANTUM, .thread = OWN, .switches_missed = true});
    const Observation *observation = finish(fixture, 400);
    expect_parts(observation, (double[CAUSE_COUNT]){[CAUSE_THREAD] = 300, [CAUSE_WORK] = 100});
    assert_true(observation->estimated);
}

static void many_lines_do_not_crowd_out_another_cause(void **state)
{
    Fixture *fixture = *state;
    for (uint32_t i = 1; i <= 100; i++)
        post(fixture, (LogEntry){.ticks = UINT64_C(1000) * i,
                                 .event.kind = EVENT_QUANTUM,
                                 .site.at = i,
                                 .thread = OWN});
    event(fixture, 100000, EVENT_GC_BEGIN);
    event(fixture, 100001, EVENT_GC_END);
    const Observation *observation = finish(fixture, 100001);
    assert_int_equal(observation->culprit_count, KEPT_CULPRITS);
    assert_int_equal(culprit_of(observation, CAUSE_GC)->ns, 1);
}

static KernelLog scripted_log(ClockScript *script)
{
    Clock clock;
    KernelLog log;
    clock_open_script(&clock, script);
    kernel_log_open(&log, &clock, false);
    log.least_fault_ns = 500;
    return log;
}

static void expect_record(KernelLog *log, KernelEvent event, uint64_t ticks)
{
    KernelRecord record;
    assert_true(kernel_log_take(log, UINT32_MAX, &record));
    assert_int_equal(record.event, event);
    assert_int_equal(record.ticks, ticks);
}

TEST(counts_alone_place_a_preemption_and_a_burst)
{
    ClockScript script = {.step = 1};
    KernelLog log = scripted_log(&script);
    kernel_log_infer(&log, (UsageSpan){.to = 9000}, &(UsageChange){.system_ns = 4000});
    assert_false(kernel_log_has_queued(&log));
    UnrecordedFaults faults =
        kernel_log_infer(&log, (UsageSpan){1000, 1000, 10000, 10},
                         &(UsageChange){.preemptions = 1, .off_cpu_ns = 6000, .faults = 2});
    expect_record(&log, KERNEL_PREEMPTED, 1000);
    expect_record(&log, KERNEL_RESUMED, 7000);
    assert_int_equal(faults.count, 2);
    assert_int_equal(faults.ns, 3000 - 40);
    kernel_log_close(&log);
}

TEST(scattered_faults_get_only_the_system_time)
{
    ClockScript script = {.step = 1};
    KernelLog log = scripted_log(&script);
    UsageSpan span = {.to = 100000, .instructions = 100000};
    UsageChange change = {.faults = 3, .system_ns = 130000};
    assert_int_equal(kernel_log_infer(&log, span, &change).ns, 100000);
    change.system_ns = 0;
    assert_int_equal(kernel_log_infer(&log, span, &change).ns, 30000);
    assert_int_equal(kernel_log_infer(&log, span, &change).ns, 3 * 500);
    kernel_log_close(&log);
}

enum { PAGES = 16 };

static char *fresh_pages(void)
{
    return mmap(NULL, PAGES * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Takes all records, and counts them by kind. Faults without records count as begun. */
static void count_records(KernelLog *log, uint64_t start, uint64_t counts[KERNEL_LOST + 1])
{
    uint64_t now = clock_ticks(&log->clock);
    counts[KERNEL_FAULT_BEGIN] += kernel_log_sense(log, (UsageSpan){start, start, now, 0}).count;
    for (KernelRecord record; kernel_log_take(log, now, &record);)
        counts[record.event] += record.count;
}

/* With whichever source this host allows, and then without perf_event_open. */
TEST(the_real_kernel_reports_faults_and_a_sleep)
{
    size_t half = PAGES / 2 * (size_t)getpagesize();
    int zero = open("/dev/zero", O_RDONLY);
    for (int try_perf = 1; try_perf >= 0; try_perf--) {
        Clock clock;
        KernelLog log;
        clock_open(&clock);
        kernel_log_open(&log, &clock, try_perf);
        char *memory = fresh_pages();
        kernel_log_skip_counts(&log);
        kernel_log_skip(&log);
        uint64_t start = clock_ticks(&clock), counts[KERNEL_LOST + 1] = {0};
        explicit_bzero(memory, half);
        assert_int_equal(read(zero, memory + half, half), half);
        usleep(20000);
        count_records(&log, start, counts);
        assert_true(counts[KERNEL_FAULT_BEGIN] >= PAGES);
        assert_true(counts[KERNEL_BLOCKED] >= 1);
        assert_true(counts[KERNEL_RESUMED] >= 1);
        munmap(memory, 2 * half);
        kernel_log_close(&log);
    }
    close(zero);
}

TEST(records_that_were_lost_before_a_skip_are_forgotten)
{
    enum { MORE_THAN_THE_RING_HOLDS = 70000 };
    size_t bytes = PAGES * (size_t)getpagesize();
    Clock clock;
    KernelLog log;
    clock_open(&clock);
    kernel_log_open(&log, &clock, true);
    char *memory = fresh_pages();
    for (int faults = 0; faults < MORE_THAN_THE_RING_HOLDS; faults += PAGES) {
        explicit_bzero(memory, bytes);
        madvise(memory, bytes, MADV_DONTNEED);
    }
    kernel_log_skip(&log);
    uint64_t start = clock_ticks(&clock), counts[KERNEL_LOST + 1] = {0};
    explicit_bzero(memory, bytes);
    count_records(&log, start, counts);
    assert_true(counts[KERNEL_FAULT_BEGIN] >= PAGES);
    assert_int_equal(counts[KERNEL_LOST], 0);
    munmap(memory, bytes);
    kernel_log_close(&log);
}

#define WITH_ACCOUNT(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_ACCOUNT(each_instant_goes_to_the_first_cause_that_fits),
        WITH_ACCOUNT(a_sleep_is_a_wait_and_not_a_preemption),
        WITH_ACCOUNT(the_wait_for_a_cpu_after_a_sleep_is_not_the_sleep),
        WITH_ACCOUNT(a_builtin_that_blocks_in_the_kernel_is_named),
        WITH_ACCOUNT(only_short_gaps_between_faults_belong_to_them),
        WITH_ACCOUNT(faults_without_records_come_out_of_the_running_time),
        WITH_ACCOUNT(time_before_lost_records_gets_no_cause),
        WITH_ACCOUNT(two_threads_see_each_other),
        WITH_ACCOUNT(missed_switches_go_to_the_thread_that_is_sampled),
        WITH_ACCOUNT(many_lines_do_not_crowd_out_another_cause),
        cmocka_unit_test(counts_alone_place_a_preemption_and_a_burst),
        cmocka_unit_test(scattered_faults_get_only_the_system_time),
        cmocka_unit_test(the_real_kernel_reports_faults_and_a_sleep),
        cmocka_unit_test(records_that_were_lost_before_a_skip_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
