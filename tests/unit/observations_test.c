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
    assert_reads("a b\n1 2\n3 4 \"\"\n", "a=1,3 b=2,4");
    assert_reads("run 1,\"b, c\"\n1,2\n,4\n,,\n5,\n", "run 1=1,5 b, c=2,4");
    assert_reads("a;b;c\n1;;3\n", "a=1 c=3");
    assert_reads("a b\tc\n1\t2\n3\t4\n", "a b=1,3 c=2,4");
    assert_reads("name,value\nx,1\ny,2\n", "value=1,2");
    assert_reads("1 2\n3 4\n5 6\n", "=1,3,5 =2,4,6");
    assert_reads("1 2 3\n4 5\n", "=1,2,3 =4,5");
}

TEST(the_separator_is_the_one_between_numbers)
{
    assert_reads("name,a,b\nread; write,10,11\nx,20,21\n", "a=10,20 b=11,21");
    assert_reads("name;a\nread, write;10\nx;20\n", "a=10,20");
    assert_reads("name,a\nread\twrite,10\nx,20\n", "a=10,20");
    assert_reads("name a\nread,write 10\nx;y 20\n", "a=10,20");
    assert_reads("time; ms,size\n1,2\n", "time; ms=1 size=2");
    assert_reads("name\t\ta\tb\nx\t\t1\t2\nlong_name\t3\t4\n", "a=1,3 b=2,4");
    assert_reads("| \nx | 1\ny | 2\n", "x=1 y=2");
    assert_reads("| name | a |\n|---|--:|\n| x | 1 |\n| y | 2 |\n", "a=1,2");
    assert_reads("name,a\n\"say \"\"x\"\", 5\",1\n\"two\n7,lines\",2\n", "a=1,2");
    assert_reads("a;b\n1,5;2,5\n", "f: line 2, field 1: '1,5' is not a number");
    assert_reads("name,a\n\"two\nlines\",1\nx,2\ny,oops\n", "f: line 5, field 2: 'oops'");
}

TEST(headings_are_found_in_their_usual_forms)
{
    assert_reads("# run,time\n1,10\n2,20\n", "run=1,2 time=10,20");
    assert_reads("# by hand\n#a b\n1 2\n3 4\n", "a=1,3 b=2,4");
    assert_reads("#,time\n1,10\n2,20\n", "time=10,20");
    assert_reads("# three plain words\nx 1 2\ny 3 4\n", "x=1,2 y=3,4");
    assert_reads("name,2024,2025\na,10,11\nb,20,21\n", "2024=10,20 2025=11,21");
    assert_reads("a,2024,2025\nb,2031,2007\n", "a=2024,2025 b=2031,2007");
    assert_reads("name,old,2025\na,10,11\nb,20,21\n", "old=10,20 2025=11,21");
    assert_reads("size,1,2\n100,5,6\n", "size=100 1=5 2=6");
    assert_reads(",1,2\na,5,6\nb,7,8\n", "1=5,7 2=6,8");
    assert_reads("1st,2nd\n5,6\n", "1st=5 2nd=6");
    assert_reads(",a,b\n0,5,6\n1,7,8\n", "a=5,7 b=6,8");
    assert_reads("\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", "a=5,7 b=6,8");
    assert_reads("Results of 5 May 2024\n\nname,a\nx,1\n", "a=1");
    assert_reads("sep=;\nname;a\nx;1\ny;2\n", "a=1,2");
    assert_reads("Times of the day\na b\n- - -\n1 2\n", "a=1 b=2");
    assert_reads("a,b\n1,2\na,b\n3,4\n", "a=1,3 b=2,4");
}

TEST(columns_of_text_are_left_out)
{
    assert_reads("a,b,note\n1,2,ok\n3,4,slow\n", "a=1,3 b=2,4");
    assert_reads("a,note,b\n1,,2\n3,slow,4\n5,n/a,6\n", "a=1,3,5 b=2,4,6");
    assert_reads("a b note\n1 2 very slow\n3 4\n", "a=1,3 b=2,4");
    assert_reads("day,host,a\n2024-05-01,x,1\n02.05.2024,y,2\n", "a=1,2");
    assert_reads("size,a\n4 KB,1\n1 MB,2\n", "a=1,2");
    assert_reads("name,a\n64,1\nx,2\ny,3\n", "a=1,2,3");
    assert_reads("1,2,ok\n3,4,slow\n", "=1,3 =2,4");
    assert_reads("time\n12 ms\n13 ms\n", "time=12,13");
    assert_reads("time\n12 ms\n900 us\n", "f: line 3, field 2: 'us' is not the unit");
    assert_reads("a,b\n1,12 ms\n2,13 ms\n", "f: line 2, field 2: '12 ms' is not a number");
    assert_reads("a,b\n1,5%\n2,6%\n", "f: line 2, field 2: '5%' is not a number");
    assert_reads("a,b\n1,2\n3,timeout\n", "f: line 3, field 2: 'timeout' is not a number");
}

TEST(rows_that_sum_up_others_are_left_out)
{
    assert_reads("name,a,b\nx,10,11\ny,20,21\nTotal,30,32\n", "a=10,20 b=11,21");
    assert_reads("run,a\n1,10\n2,25\nAverage:,17.5\nMax,25\nStdev,10.6\n", "run=1,2 a=10,25");
    assert_reads("name,a,b\nx,1,2\ny,5,3\nz,2,7\nGesamt,8,12\n", "a=1,5,2 b=2,3,7");
    assert_reads("name,a,b\nx,1,2\ny,5,3\nz,2,7\n,8,12\n", "a=1,5,2 b=2,3,7");
    assert_reads("n,a,b,c\nx,1,2,ok\ny,5,3,ok\nz,2,7,ok\nSumme,8,12,\n", "a=1,5,2 b=2,3,7");
    assert_reads("name,a\nx,10\ny,20\nz,30\n", "a=10,20,30");
    assert_reads("name,a\nx,10\ny,20\nsum,7\nmax,9\n", "a=10,20,7,9");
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
        assert_true(field_number((TextSpan){text, text + length}, &value));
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
        cmocka_unit_test(the_separator_is_the_one_between_numbers),
        cmocka_unit_test(headings_are_found_in_their_usual_forms),
        cmocka_unit_test(columns_of_text_are_left_out),
        cmocka_unit_test(rows_that_sum_up_others_are_left_out),
        cmocka_unit_test(errors_name_line_and_field),
        cmocka_unit_test(short_numbers_round_as_strtod_does),
        cmocka_unit_test(outliers_go_a_layer_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
