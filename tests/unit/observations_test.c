#include "base/random.h"
#include "bench/plot/fields.h"
#include "bench/plot/observations.h"
#include "bench/plot/outliers.h"
#include "report_fixture.h"

/* Each series as name=value,value; or the error. */
static void assert_reads(const char *text, const char *expected)
{
    Observations observations = {0};
    Error error;
    Buffer found = {0};
    if (observations_parse(&observations, "f", text, strlen(text), &error))
        VEC_EACH (series, &observations.series) {
            buffer_printf(&found, "%s%s", found.length ? " " : "", series->name);
            VEC_EACH (value, &series->values)
                buffer_printf(&found, "%c%g", value == series->values.at ? '=' : ',', *value);
        }
    else
        buffer_printf(&found, "%.*s", (int)strlen(expected), error.text);
    assert_string_equal(buffer_text(&found), expected);
    buffer_free(&found);
    observations_free(&observations);
}

TEST(observation_lines_carry_their_labels)
{
    const char *text = "\xEF\xBB\xBF"
                       "BASE:1l:Observation::Time:us 1 2\r\n\r\nG:1d:Call:n:Size:B\t-3.5  1e3";
    assert_reads(text, "BASE=1,2 G=-3.5,1000");
    Observations observations = {0};
    Error error;
    assert_true(observations_parse(&observations, "f", text, strlen(text), &error));
    Series *base = &observations.series.at[0], *other = base + 1;
    assert_true(base->kind == CHART_LINES && other->kind == CHART_DOTS);
    assert_string_equal(other->x_label, "Call");
    assert_string_equal(other->y_label, "Size");
    assert_false(series_convert(other, "us"));
    assert_true(series_convert(base, "ns"));
    assert_near(base->values.at[1], 2000);
    observations_free(&observations);
}

TEST(plain_numbers_come_in_rows_and_columns)
{
    assert_reads("5", "=5");
    assert_reads("1 2\t3\n", "=1,2,3");
    assert_reads("1, 2, 3,\n", "=1,2,3");
    assert_reads("1\r2\r\n\n# note\n3\n", "=1,2,3");
    assert_reads("Time (us)\n1\n2\n", "Time (us)=1,2");
    assert_reads("A title\n\n\"time\"\n\"1\"\n\"2\"\n", "time=1,2");
    assert_reads("Run 2\n1\n2\n", "Run 2=1,2");
    assert_reads("time\n1 2 3\n", "time=1,2,3");
    assert_reads("time 1 2 3\nother 4\n", "time=1,2,3 other=4");
    assert_reads("a b\n1 2\n", "a=1 b=2");
    assert_reads("run 1,\"b, c\"\n1,2\n,4\n,,\n5,\n", "run 1=1,5 b, c=2,4");
    assert_reads("a;b;c\n1;;3\n", "a=1 c=3");
    assert_reads("a b\tc\n1\t2\n3\t4\n", "a b=1,3 c=2,4");
    assert_reads("name,value\nx,1\ny,2\n", "value=1,2");
    assert_reads("1 2\n3 4\n5 6\n", "=1,3,5 =2,4,6");
    assert_reads("1 2 3\n4 5\n", "=1,2,3 =4,5");
}

TEST(errors_name_line_and_field)
{
    assert_reads(" \n", "f: no observations: the input is empty");
    assert_reads("B:1l:O::T:us \n", "f: line 1: 'B' has no observations");
    assert_reads("B:1l:Obs", "f: line 1, field 1: 'B:1l:Obs' is cut short");
    assert_reads("B:1l:O::T:us 1\nC", "f: line 2, field 1: 'C' is cut short");
    assert_reads("B:1l:O::T:us 1 2 1e", "f: line 1, field 4: '1e' is not a number");
    assert_reads("B:9z:O::T:us 1", "f: line 1, field 1: style '9z'");
    assert_reads("B:summary:S:n:T:us 1 2 3 4 5", "f: line 1: 'B' is a summary");
    assert_reads("1\n\nabc\n", "f: line 3, field 1: 'abc' is not a number");
    assert_reads("1 abc 3\n", "f: line 1, field 2: 'abc' is not a number");
    assert_reads("12x\n13\n", "f: line 1, field 1: '12x' is not a number");
    assert_reads("time\nn/a\n2\n", "f: line 2, field 1: 'n/a' is not a number");
    assert_reads("a,b\nn/a,1\n2,3\n", "f: line 2, field 1: 'n/a' is not a number");
    assert_reads("n/a,1\n2,3\n", "f: line 1, field 1: 'n/a' is not a number");
    assert_reads("1,1\n#N/A,3\n", "f: line 2, field 1: '#N/A' is not a number");
    assert_reads("NaN\n13\n", "f: line 1, field 1: 'NaN' is not a number");
    assert_reads("1\n1e999\n", "f: line 2, field 1: '1e999' is not a number from");
    assert_reads("a;b\n1,5;2\n", "f: line 2, field 1: '1,5' is not a number; write a decimal");
    assert_reads("time\n1,5\n2,5\n", "f: line 2, field 2: '5' is one field too many");
    assert_reads("1 2\n3 4\n5\n", "f: line 3, field 2: missing");
    assert_reads("only words\n", "f: line 1: no numbers");
    assert_reads("\xFF\xFE"
                 "1",
                 "f: the file is in UTF-16");
}

TEST(short_numbers_round_as_strtod_does)
{
    Random random = {4};
    for (int i = 0; i < 20000; i++) {
        char text[32];
        int length = snprintf(text, sizeof text, "%u.%0*u", random_below(&random, 100000),
                              (int)random_below(&random, 10), random_below(&random, 1000000));
        double value = 0;
        assert_true(field_number((Span){text, text + length}, &value));
        assert_true(value == strtod(text, NULL));
    }
}

TEST(outliers_go_a_layer_at_a_time)
{
    double values[] = {1, 1, 1000, 1, 1, 20, 1, 1, 1, 1}, places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    assert_int_equal(outliers_remove(values, places, 10).removed, 1);
    assert_true(values[4] == 20 && places[4] == 5);
    assert_int_equal(outliers_remove(values, places, 9).removed, 1);
    assert_int_equal(outliers_remove(values, places, 8).removed, 0);
    /* The last lies at exactly two deviations. */
    assert_int_equal(outliers_remove((double[]){1, 1, 1, 1, 100}, places, 5).removed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(observation_lines_carry_their_labels),
        cmocka_unit_test(plain_numbers_come_in_rows_and_columns),
        cmocka_unit_test(errors_name_line_and_field),
        cmocka_unit_test(short_numbers_round_as_strtod_does),
        cmocka_unit_test(outliers_go_a_layer_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
