/* The allocator, the pacing of the collector, and its settings. */
#include "base/random.h"
#include "heap/gc_log.h"
#include "tests/unit/heap_fixture.h"

#include <string.h>

enum { MEGABYTE = 1 << 20 };

static Ptr make_list(Heap *heap, uint32_t length)
{
    Ptr list = NIL;
    while (length-- > 0)
        list = list_cons_pointer(heap, NIL, list);
    return list;
}

/* A cycle of one array that holds `bytes` more. */
static void make_garbage(Heap *heap, uint32_t bytes)
{
    Ptr ring = array_new(heap, TYPE_POINTER, 2);
    slots_of(heap, ring)[0] = ring;
    slots_of(heap, ring)[1] = array_new(heap, TYPE_BYTE, bytes);
}

TEST(equal_types_are_one)
{
    Heap *heap = fixture_open("default", 0, false);
    const uint8_t map[] = {0x40, 0xFF};
    TypeId first = heap_type(heap, 8, map, 2, NULL);
    for (uint32_t size = 12; size < 2000; size += 4)
        assert_int_equal(heap->types[heap_type(heap, size, map, 2, NULL)].size, size);
    assert_int_equal(heap_type(heap, 8, map, 1, NULL), first);
    assert_int_equal(heap->types[first].pointer_count, 1);
    assert_int_equal(heap_type(heap, 4, NULL, 0, NULL), TYPE_WORD);
    assert_int_equal(heap_cell_type(heap, TYPE_LONG), TYPE_LONG_CELL);
    assert_int_equal(heap_cell_type(heap, TYPE_POINTER), TYPE_POINTER_CELL);
    assert_int_equal(heap_capacity(heap, heap_new(heap, TYPE_WORD_CELL)) + sizeof(ObjectHeader),
                     16);
    heap_close(heap);
}

TEST(blocks_are_clear_and_apart)
{
    Heap *heap = fixture_open("default", 0, false);
    Random random = {1};
    Ptr arrays[256] = {0};
    for (int turn = 0; turn < 20000; turn++) {
        uint32_t index = random_below(&random, COUNT_OF(arrays));
        const Array *old = array_at(heap, arrays[index]);
        const uint8_t *bytes = HEAP_AT(heap, uint8_t, old->data);
        if (old->length > 0)
            assert_true(bytes[0] == index && memcmp(bytes, bytes + 1, old->length - 1) == 0);
        uint32_t length =
            1 + random_below(&random, 1U << random_below(&random, turn % 64 ? 16 : 21));
        heap_store(heap, &arrays[index], array_new(heap, TYPE_BYTE, length));
        uint8_t *fresh = (uint8_t *)slots_of(heap, arrays[index]);
        assert_true(fresh[0] == 0 && memcmp(fresh, fresh + 1, length - 1) == 0);
        memset(fresh, (int)index, length);
    }
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        heap_release(heap, arrays[index]);
    assert_int_equal(live_bytes(heap), 0);
    assert_true(heap->space.held <= SIZE_CLASS_COUNT);
    heap_close(heap);
}

TEST(freed_pages_serve_any_size)
{
    Heap *heap = fixture_open("policy=off", 9 * MEGABYTE, false);
    const Fixture *fixture = fixture_of(heap);
    Ptr list = make_list(heap, 8 * MEGABYTE / 16);
    assert_int_equal(array_new(heap, TYPE_BYTE, 7 * MEGABYTE), NIL);
    heap_release(heap, list);
    assert_int_equal(fixture->counts[EVENT_CASCADE_BEGIN], 1);
    assert_int_equal(fixture->amounts[EVENT_CASCADE_END], 8 * MEGABYTE / 16);
    uint64_t grown = fixture->amounts[EVENT_HEAP_GROWTH];
    for (int turn = 0; turn < 3; turn++) {
        Ptr array = array_new(heap, TYPE_BYTE, 7 * MEGABYTE);
        assert_int_not_equal(array, NIL);
        heap_release(heap, array);
    }
    assert_int_equal(fixture->amounts[EVENT_HEAP_GROWTH], grown);
    assert_int_equal(fixture->counts[EVENT_CASCADE_END], 4);
    assert_int_equal(array_new(heap, TYPE_LONG, INT32_MAX), NIL);
    heap_close(heap);
}

TEST(idle_pages_go_back_to_the_host)
{
    Heap *heap = fixture_open("policy=off", 0, false);
    Ptr array = NIL;
    for (uint32_t bytes = MEGABYTE; bytes <= 16 * MEGABYTE; bytes *= 2) {
        heap_store(heap, &array, array_new(heap, TYPE_BYTE, bytes));
        memset(slots_of(heap, array), 1, bytes);
    }
    if (heap->space.can_give_back)
        assert_in_range((uint64_t)heap->space.resident * PAGE_BYTES, 24 * MEGABYTE, 26 * MEGABYTE);
    const uint8_t *bytes = (uint8_t *)slots_of(heap, array_new(heap, TYPE_BYTE, 14 * MEGABYTE));
    assert_null(memchr(bytes, 1, (size_t)14 * MEGABYTE));
    heap_close(heap);
}

TEST(a_full_heap_recovers)
{
    Heap *heap = fixture_open("default", MEGABYTE, false);
    Ptr ring = list_cons_pointer(heap, NIL, NIL);
    for (Ptr cell = NIL; (cell = heap_new(heap, TYPE_POINTER_CELL));) {
        slots_of(heap, cell)[0] = slots_of(heap, ring)[0];
        slots_of(heap, ring)[0] = cell;
    }
    assert_int_equal(live_bytes(heap), MEGABYTE);
    slots_of(heap, ring)[1] = heap_retain(heap, ring);
    assert_int_equal(list_cons_pointer(heap, NIL, ring), NIL);
    assert_true(gc_collect_all(heap));
    assert_int_equal(live_bytes(heap), 0);
    assert_false(gc_collect_all(heap));
    heap_close(heap);
}

TEST(a_value_may_replace_its_owner)
{
    Heap *heap = fixture_open("default", 0, false);
    Ptr holder = list_cons_pointer(heap, NIL, make_list(heap, 3));
    uint8_t *value = HEAP_AT(heap, uint8_t, holder);
    heap_assign(heap, value, HEAP_AT(heap, uint8_t, slots_of(heap, holder)[0]), TYPE_POINTER_CELL);
    assert_int_equal(live_bytes(heap), 3 * 16);
    freeptrs(heap, value, TYPE_POINTER_CELL);
    assert_int_equal(live_bytes(heap), 16);
    assert_int_equal(slots_of(heap, holder)[0], NIL);
    heap_close(heap);
}

static void release_next(Heap *heap, Ptr link)
{
    fixture_of(heap)->finalised++;
    heap_release(heap, slots_of(heap, link)[0]);
}

TEST(finalisers_do_not_recurse)
{
    static const ObjectClass link_class = {NULL, release_next};
    Heap *heap = fixture_open("policy=off", 0, false);
    TypeId type = heap_type(heap, sizeof(Ptr), NULL, 0, &link_class);
    Ptr chain = NIL;
    for (int i = 0; i < 500000; i++) {
        Ptr link = heap_new(heap, type);
        slots_of(heap, link)[0] = chain;
        chain = link;
    }
    heap_release(heap, chain);
    assert_int_equal(fixture_of(heap)->finalised, 500000);
    heap_close(heap);
}

TEST(steps_are_short_and_the_heap_is_bounded)
{
    enum { LIVE = 300000 };
    Heap *heap = fixture_open("default", 0, false);
    Ptr array = array_new(heap, TYPE_POINTER, LIVE);
    Ptr list = make_list(heap, LIVE);
    slots_of(heap, array)[0] = list;
    for (uint32_t i = 1; i < LIVE; i++)
        slots_of(heap, array)[i] = make_list(heap, 1);
    heap_add_root(heap, array);
    uint64_t live = live_bytes(heap);
    /* The first cycle also finds a ring that is far longer than a step. */
    Ptr ring = make_list(heap, LIVE / 10);
    slots_of(heap, ring)[1] = ring;
    while (heap_statistics(heap).cycles < 4) {
        for (int i = 0; i < 1000; i++)
            make_garbage(heap, 8);
        gc_after_quantum(heap);
    }
    assert_in_range(fixture_of(heap)->longest_step, 1, heap->collector.settings.budget + 32);
    assert_in_range(heap_statistics(heap).peak_heap_bytes, live, 2 * live);
    for (int i = 0; i < 400; i++) {
        make_garbage(heap, MEGABYTE / 4);
        gc_safe_point(heap);
    }
    assert_in_range(heap_statistics(heap).peak_heap_bytes, live, 2 * live);
    heap_close(heap);
}

/* Runs `cycles` cycles beside a live list of 3.2 MB, and leaves them in the log. */
static Heap *churn(const char *gc, uint64_t cycles, GcLog *log)
{
    Heap *heap = fixture_open(gc, 0, false);
    gc_log_open(log, heap);
    heap_add_root(heap, make_list(heap, 200000));
    while (heap->collector.cycles < cycles) {
        Ptr ring = make_list(heap, 1);
        slots_of(heap, ring)[1] = ring;
        gc_safe_point(heap);
    }
    return heap;
}

TEST(the_pace_sets_the_visits_for_a_byte_and_any_pace_bounds_the_heap)
{
    static const uint32_t paces[] = {1, 50, 100, 400};
    for (size_t i = 0; i < COUNT_OF(paces); i++) {
        GcLog log;
        char *gc = xsprintf("pace=%u", paces[i]);
        Heap *heap = churn(gc, 8, &log);
        const GcCycle *last = &VEC_LAST(&log.cycles);
        uint64_t allocated = last->after_bytes + last->freed_bytes - last->before_bytes;
        if (paces[i] > 1)
            assert_in_range(last->steps * heap->collector.settings.budget * 100 / allocated,
                            paces[i] * 9 / 10, paces[i] * 11 / 10);
        assert_in_range(heap_statistics(heap).peak_heap_bytes, 0, 16 * MEGABYTE);
        gc_log_close(&log, heap);
        heap_close(heap);
        free(gc);
    }
}

TEST(the_log_agrees_with_the_statistics)
{
    GcLog log;
    Heap *heap = churn("default", 3, &log);
    gc_run_idle(heap, 2, UINT64_MAX); /* One pause, which is a step of each of two cycles. */
    uint64_t steps = 0, paused = 0, freed = 0;
    VEC_EACH (cycle, &log.cycles) {
        assert_true(cycle->has_ended);
        steps += cycle->steps;
        paused += cycle->paused;
        freed += cycle->freed_bytes;
    }
    HeapStatistics statistics = heap_statistics(heap);
    assert_int_equal(log.cycles.count, 5);
    assert_int_equal(VEC_LAST(&log.cycles).begun_by, GC_BY_IDLENESS);
    assert_int_equal(steps, statistics.steps + 1);
    assert_int_equal(freed, statistics.objects_collected * 16);
    /* The scripted clock is read once more after each of four pauses that ended a cycle. */
    assert_int_equal(paused + 4000, statistics.collector_ns);
    gc_log_close(&log, heap);
    heap_close(heap);
}

TEST(no_work_without_growth)
{
    Heap *heap = fixture_open("default", 0, false);
    heap_add_root(heap, make_list(heap, 1000));
    for (int i = 0; i < 10000; i++) {
        heap_release(heap, make_list(heap, 100));
        gc_after_quantum(heap);
    }
    assert_int_equal(heap_statistics(heap).steps, 0);
    heap_close(heap);
}

TEST(inferno_steps_after_each_quantum_unless_disabled)
{
    Heap *heap = fixture_open("inferno", 0, false);
    heap_add_root(heap, make_list(heap, 10000));
    gc_after_quantum(heap);
    assert_in_range(heap_statistics(heap).blocks_visited, 50, 52);
    gc_set_enabled(heap, false);
    gc_after_quantum(heap);
    assert_int_equal(gc_run_idle(heap, 3, UINT64_MAX), 3);
    assert_int_equal(heap_statistics(heap).steps, 1);
    gc_set_enabled(heap, true);
    assert_int_equal(gc_run_idle(heap, 3, 0), 0);
    assert_int_equal(gc_run_idle(heap, 3, UINT64_MAX), 3);
    HeapStatistics statistics = heap_statistics(heap);
    assert_int_equal(statistics.cycles, 3);
    assert_int_equal(statistics.steps, 3);
    assert_true(statistics.collector_ns == 3000 && statistics.longest_ns == 1000);
    heap_close(heap);
}

TEST(a_count_that_is_too_high_loses_no_memory)
{
    Heap *heap = fixture_open("default", 0, false);
    make_list(heap, 10);
    gc_collect_all(heap);
    gc_collect_all(heap);
    assert_int_equal(live_bytes(heap), 0);
    heap_close(heap);
}

TEST(statistics_are_exact)
{
    Heap *heap = fixture_open("default", 0, false);
    heap_track_peak(heap);
    heap_release(heap, make_list(heap, 100));
    heap_add_root(heap, make_list(heap, 3));
    gc_collect_all(heap);
    HeapStatistics statistics = heap_statistics(heap);
    Buffer text = {0};
    heap_describe_statistics(&statistics, &heap->collector.settings, &text);
    static const char *const lines[] = {"allocations  103\n",       "allocated    1648 bytes",
                                        "live at end  48 bytes",    "peak live    1600 bytes",
                                        "peak heap    16384 bytes", "max 1.00 us\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_non_null(strstr(buffer_text(&text), lines[i]));
    buffer_free(&text);
    heap_close(heap);
}

TEST(settings_read_back)
{
    static const char *const cases[][2] = {
        {"inferno",
         "policy=quantum,budget=50,growth=50,quantum=2048,idle=hold,tick=10ms,visit=all"},
        {"stress,policy=off,budget=7,growth=9,pace=5,quantum=1e3,idle=yield,tick=1.5ms,visit="
         "cyclic",
         "stress,policy=off,budget=7,growth=9,pace=5,quantum=1000,idle=yield,tick=1500000ns,visit="
         "cyclic"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        Error error;
        GcSettings settings = gc_default_settings();
        assert_true(gc_parse_settings(&settings, cases[i / 2][i % 2], &error));
        char *text = gc_describe_settings(&settings);
        assert_string_equal(text, cases[i / 2][1]);
        free(text);
    }
}

TEST(bad_settings_name_the_cause)
{
    static const char *const cases[][2] = {
        {"budgit=5", "did you mean 'budget'"},
        {"budget=0", "budget: "},
        {"growth=5,quantum=x", "quantum: "},
        {"policy=fast", "paced, quantum or off"},
        {"idle=", "none, yield or hold"},
        {"tick=1ns", "from 10us to 60s"},
        {"tick=soon", "tick: "},
        {"budget", "needs a value"},
        {"off", "write policy=off"},
        {"budget=1,inferno", "must come first"},
        {"", "unknown preset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        GcSettings settings = gc_default_settings();
        assert_false(gc_parse_settings(&settings, cases[i][0], &error));
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_int_equal(settings.growth, gc_default_settings().growth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_types_are_one),
        cmocka_unit_test(blocks_are_clear_and_apart),
        cmocka_unit_test(freed_pages_serve_any_size),
        cmocka_unit_test(idle_pages_go_back_to_the_host),
        cmocka_unit_test(a_full_heap_recovers),
        cmocka_unit_test(a_value_may_replace_its_owner),
        cmocka_unit_test(finalisers_do_not_recurse),
        cmocka_unit_test(steps_are_short_and_the_heap_is_bounded),
        cmocka_unit_test(the_pace_sets_the_visits_for_a_byte_and_any_pace_bounds_the_heap),
        cmocka_unit_test(the_log_agrees_with_the_statistics),
        cmocka_unit_test(no_work_without_growth),
        cmocka_unit_test(inferno_steps_after_each_quantum_unless_disabled),
        cmocka_unit_test(a_count_that_is_too_high_loses_no_memory),
        cmocka_unit_test(statistics_are_exact),
        cmocka_unit_test(settings_read_back),
        cmocka_unit_test(bad_settings_name_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
