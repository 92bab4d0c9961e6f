#include "base/random.h"
#include "report/chart_layout.h"
#include "report_fixture.h"

static const ChartRoom room = {70, 8, 70};

static void assert_ticks(Axis axis, const char *expected)
{
    char labels[400] = "";
    for (size_t i = 0, end = 0; i < axis.tick_count; i++)
        end += (size_t)sprintf(labels + end, "%s%s", i ? " " : "", axis.ticks[i].label.text);
    assert_string_equal(labels, expected);
}

TEST(ticks_are_round)
{
    assert_ticks(axis_rounded((Range){220, 8203, 220, true}, 6), "0 2000 4000 6000 8000 10000");
    assert_ticks(axis_rounded((Range){-0.1, 0.3, 0.3, false}, 4), "-0.1 0 0.1 0.2 0.3");
    assert_ticks(axis_rounded((Range){5, 5, 5, true}, 8), "4 5 6");
    assert_ticks(axis_tight((Range){1, 999, 1, true}, 5), "0 200 400 600 800 1000");
    assert_ticks(axis_log((Range){3, 70, 3, true}, 8), "1 2 5 10 20 50 100");
    assert_ticks(axis_log((Range){0, 1e5, 1, true}, 3), "0.1 10 1000 100000");
}

TEST(a_lone_spike_survives_a_million_points)
{
    enum { COUNT = 1000000, SPIKE = 777777 };
    double *y = NEW_ARRAY(double, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        y[i] = i == SPIKE ? 100 : (double)(i % 3);
    for (ChartKind kind = CHART_DOTS; kind <= CHART_LINES; kind++) {
        Chart chart = {kind, .series = &(ChartSeries){.y = y, .count = COUNT}, .series_count = 1};
        Capture capture;
        FILE *out = capture_begin(&capture);
        chart_write_text(&chart, &capture.terminal, 11);
        const char *top = capture_text(&capture);
        assert_memory_equal(top, "100 +", 5);
        assert_int_equal(strcspn(top, "*\n"), 5 + (size_t)(0.777777 * 73 + 0.5));
        chart_write_grap(&chart, out);
        assert_contains(capture_text(&capture), " at 777777, 100\n");
        assert_true(capture.length < 40000);
        capture_end(&capture);
    }
    free(y);
}

TEST(decimal_values_fall_in_their_own_bins)
{
    double y[30];
    for (size_t i = 0; i < COUNT_OF(y); i++)
        y[i] = (double)i / 100;
    Chart chart = {CHART_HISTOGRAM, .series = &(ChartSeries){.y = y, .count = 30},
                   .series_count = 1, .bins = 31};
    ChartLayout layout = chart_lay_out(&chart, room);
    assert_int_equal(layout.bin_count, 30);
    for (size_t bin = 0; bin < layout.bin_count; bin++)
        assert_near(layout.counts[bin], 1);
    chart_layout_free(&layout);
}

static void assert_layout_holds_the_values(const Chart *chart)
{
    ChartLayout layout = chart_lay_out(chart, room);
    const Axis *axis = chart->kind == CHART_HISTOGRAM ? &layout.x : &layout.y;
    assert_true(axis->low < axis->high);
    double low = axis_value(axis, 0), high = axis_value(axis, 1), counted = 0;
    double slack = 1e-6 * (high - low);
    for (size_t i = 0; i < chart->series->count; i++) {
        double value = chart->series->y[i];
        assert_true((axis->log && value <= 0) || (value >= low - slack && value <= high + slack));
    }
    for (size_t bin = 0; bin < layout.bin_count; bin++)
        counted += layout.counts[bin];
    assert_near(counted, chart->kind == CHART_HISTOGRAM ? (double)chart->series->count : 0);
    chart_layout_free(&layout);
}

TEST(any_values_can_be_drawn)
{
    static const double awkward[] = {0, 1, -1, 0.1, 3, 1e-300, 1e100, -1e100, 1e15, 1e15 + 1, 999};
    Random random = {3};
    for (int round = 0; round < 3000; round++) {
        double y[3];
        for (size_t i = 0; i < COUNT_OF(y); i++)
            y[i] = awkward[random_below(&random, COUNT_OF(awkward))];
        ChartSeries series[2] = {{.y = y, .count = random_below(&random, 4)}};
        series[1] = series[0];
        Chart chart = {(ChartKind)random_below(&random, 3),
                       .series = series,
                       .series_count = 1 + random_below(&random, 2),
                       .log_values = random_below(&random, 2),
                       .log_counts = random_below(&random, 2),
                       .zero_origin = random_below(&random, 2),
                       .bins = random_below(&random, 5)};
        assert_layout_holds_the_values(&chart);
        Capture capture;
        FILE *out = capture_begin(&capture);
        capture.terminal.width = 1 + (int)random_below(&random, 100);
        capture.terminal.unicode = capture.terminal.colour = random_below(&random, 2);
        chart_write_text(&chart, &capture.terminal, (int)random_below(&random, 12));
        chart_write_svg(&chart, out);
        chart_write_grap(&chart, out);
        assert_null(strstr(capture_text(&capture), "nan"));
        assert_null(strstr(capture_text(&capture), "inf"));
        capture_end(&capture);
    }
}

TEST(points_get_labels_tips_and_intervals)
{
    ChartSeries series = {.y = (double[]){2, 3},
                          .count = 2,
                          .low = (double[]){1, 2},
                          .high = (double[]){4, 5},
                          .labels = (const char *[]){"one", "two"},
                          .tips = (const char *[]){"first", "<second>"},
                          .colour = COLOUR_FAINT};
    Chart chart = {.series = &series, .series_count = 1};
    Capture capture;
    FILE *out = capture_begin(&capture);
    capture.terminal.width = 30;
    chart_write_text(&chart, &capture.terminal, 9);
    assert_contains(capture_text(&capture), "3 +|                     two.\n");
    assert_contains(capture_text(&capture), ".one ");
    chart_write_svg(&chart, out);
    assert_contains(capture_text(&capture),
                    "tabindex=\"0\"><title>&lt;second&gt;</title></circle>");
    chart_write_grap(&chart, out);
    assert_contains(capture_text(&capture), "line from 1, 2 to 1, 5\n");
    capture_end(&capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(a_lone_spike_survives_a_million_points),
        cmocka_unit_test(decimal_values_fall_in_their_own_bins),
        cmocka_unit_test(any_values_can_be_drawn),
        cmocka_unit_test(points_get_labels_tips_and_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
