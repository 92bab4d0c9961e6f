#include "report/stacks.h"
#include "report_fixture.h"

#include <zlib.h>

static const StackMetric metrics[] = {{"cpu", "nanoseconds"}, {"samples", "count"}};

/* main calls z from two lines, and <a;b> from one. */
static Stacks *sample_stacks(bool by_line)
{
    Stacks *stacks = stacks_new(metrics, 2);
    uint32_t outer = stacks_function(stacks, (StackFunction){.name = "main", .file = "m.b"});
    uint32_t z = stacks_function(stacks, (StackFunction){.name = "z"});
    uint32_t odd = stacks_function(stacks, (StackFunction){.name = "<a;b>"});
    uint32_t first = stacks_child(stacks, STACKS_ROOT, outer, by_line ? 5 : 0);
    uint32_t second = stacks_child(stacks, STACKS_ROOT, outer, by_line ? 6 : 0);
    stacks_add(stacks, first, 0, 100);
    stacks_add(stacks, stacks_child(stacks, first, z, 0), 0, 200);
    stacks_add(stacks, stacks_child(stacks, second, z, 0), 0, 300);
    stacks_add(stacks, stacks_child(stacks, second, odd, 0), 0, 400);
    return stacks;
}

TEST(equal_things_stand_once)
{
    Stacks *stacks = stacks_new(metrics, 1);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < 1000; i++) {
            char name[16];
            snprintf(name, sizeof name, "f%u", i / 2);
            StackFunction function = {.name = name, .file = i % 2 ? "a.b" : NULL};
            assert_int_equal(stacks_function(stacks, function), i);
            assert_int_equal(stacks_child(stacks, i, i, 7), i + 1);
        }
    stacks_free(stacks);
}

TEST(folded_stacks_go_by_function)
{
    Stacks *stacks = sample_stacks(false);
    Capture capture;
    stacks_write_folded(stacks, capture_begin(&capture));
    assert_string_equal(capture_text(&capture), "main 100\nmain;z 500\nmain;<a:b> 400\n");
    capture_end(&capture);
    stacks_free(stacks);
}

TEST(flames_are_as_wide_as_their_totals)
{
    Stacks *stacks = sample_stacks(false);
    Capture capture;
    stacks_write_flame(stacks, "t", capture_begin(&capture));
    const char *svg = capture_text(&capture);
    assert_contains(svg, "<svg x=\"40.0000%\" y=\"62\" width=\"50.0000%\"");
    assert_contains(svg, "<title>&lt;a;b&gt; (400 ns, 40.0%)</title>");
    assert_contains(svg, "<title>main (1.00 us, 100.0%)</title>");
    stacks_free(stacks);
    stacks = stacks_new(metrics, 1);
    stacks_write_flame(stacks, "", capture.terminal.out);
    assert_contains(capture_text(&capture), "Nothing was recorded.");
    capture_end(&capture);
    stacks_free(stacks);
}

TEST(pprof_samples_run_from_leaf_to_root)
{
    Stacks *stacks = sample_stacks(true);
    Capture capture;
    stacks_write_pprof(stacks, capture_begin(&capture));
    capture_text(&capture);
    Bytef plain[1024];
    z_stream stream = {.next_in = (Bytef *)capture.text,
                       .avail_in = (uInt)capture.length,
                       .next_out = plain,
                       .avail_out = sizeof plain};
    assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    /* Locations 3 (z) and 2 (main, line 6), with the values 300 and 0. */
    static const Bytef sample[] = {0x12, 9, 0x0A, 2, 3, 2, 0x12, 3, 0xAC, 0x02, 0};
    assert_non_null(memmem(plain, stream.total_out, sample, sizeof sample));
    inflateEnd(&stream);
    capture_end(&capture);
    stacks_free(stacks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_things_stand_once),
        cmocka_unit_test(folded_stacks_go_by_function),
        cmocka_unit_test(flames_are_as_wide_as_their_totals),
        cmocka_unit_test(pprof_samples_run_from_leaf_to_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
