/* Whatever plot and bench compare accept must also draw and compare. */
#include "bench/compare/compare.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void draw(const Observations *observations, size_t variant)
{
    ChartSeries drawn[4];
    Chart chart = {.kind = (ChartKind)(variant % 3), .series = drawn, .log_values = variant % 2};
    for (; chart.series_count < COUNT_OF(drawn) && chart.series_count < observations->series.count;
         chart.series_count++) {
        const Series *series = &observations->series.at[chart.series_count];
        drawn[chart.series_count] =
            (ChartSeries){series->name, series->values.at, .count = series->values.count};
        chart.x_label = series->x_label;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    chart_write_text(&chart, &(Terminal){out, .unicode = variant % 5 < 3, .width = 60}, 8);
    chart_write_svg(&chart, out);
    chart_write_grap(&chart, out);
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SavedResult result;
    ResultComparison comparison = {.statistic = (Statistic)(size % 3)};
    Error error;
    if (result_parse(&result, "input", (const char *)data, size, &error)) {
        draw(&result.observations, size);
        if (compare_results(&comparison, &result, &result, &error))
            VEC_EACH (row, &comparison.differences)
                if (verdict_differs(row->test.verdict))
                    abort();
    }
    comparison_free(&comparison);
    result_free(&result);
    return 0;
}
