#include "base/clock.h"
#include "base/random.h"
#include "report/document.h"
#include "report/escape.h"
#include "report/format.h"
#include "report/html.h"
#include "report/table.h"
#include "report/units.h"
#include "report_fixture.h"

#define assert_figure(figure, expected) assert_string_equal((figure).text, expected)

TEST(figures_round_into_the_right_unit)
{
    assert_figure(units_time(0), "0 ns");
    assert_figure(units_time(0.42), "0.42 ns");
    assert_figure(units_time(9.96), "10 ns");
    assert_figure(units_time(999.6), "1.00 us");
    assert_figure(units_time(133810), "133.81 us");
    assert_figure(units_time(999999), "1.00 ms");
    assert_figure(units_time(-1.5e9), "-1.50 s");
    assert_figure(units_time_resolved(3, 9.97), "<10 ns");
    assert_figure(units_time_resolved(10, 10.02), "10 ns");
    assert_figure(units_time_resolved(9.7, 9.97), "10 ns");
    assert_figure(units_time_resolved(1, 1.6), "<1.6 ns");
    assert_figure(units_count(999), "999");
    assert_figure(units_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_figure(units_bytes(1023), "1023 B");
    assert_figure(units_bytes(1536), "1.50 KB");
    assert_figure(units_bytes(200 << 20), "200 MB");
    assert_figure(units_percent(0.0001), "<0.1%");
    assert_figure(units_percent(0.123), "12.3%");
    assert_figure(units_number(9.9999, 3), "10");
    assert_figure(units_number(123456.7, 3), "123457");
    assert_figure(units_number(-0.0012345, 2), "-0.0012");
    assert_figure(units_number(1e100, 4), "1e+100");
    assert_figure(units_in(1500, "us"), "1.50 ms");
    assert_figure(units_in(2.5, "B"), "2.5 B");
}

static void assert_escapes(Escape escape, const char *text, const char *expected)
{
    Buffer safe = {0};
    escape_add(&safe, escape, text, strlen(text));
    assert_string_equal(buffer_text(&safe), expected);
    buffer_free(&safe);
}

TEST(text_stays_text)
{
    assert_escapes(ESCAPE_UTF8, "caf\xE9\n", "café\n");
    assert_escapes(ESCAPE_TERMINAL, "\033[2J\x9B", "\\x1b[2J\\x9b");
    assert_escapes(ESCAPE_TERMINAL, "é\t漢\tx", "é       漢      x");
    assert_escapes(ESCAPE_TERMINAL, "\xE2\x80\xA8", "\\u2028");
    assert_escapes(ESCAPE_MARKUP, "</script>&\"\1", "&lt;/script&gt;&amp;&quot;\\x01");
    assert_escapes(ESCAPE_CSV, "=cmd()", "'=cmd()");
    assert_escapes(ESCAPE_CSV, "\t@a,\"b\"", "\"'\t@a,\"\"b\"\"\"");
    assert_escapes(ESCAPE_GRAP, "\"\\é\n", "\\(dq\\(rs\\[u00E9]\\(rsx0a");
    assert_escapes(ESCAPE_FOLDED, "a;b\n", "a:b\\x0a");
    assert_escapes(ESCAPE_SCRIPT, "</\"\n", "\\u003c/\\\"\\u000a");
    assert_int_equal(text_fit("a漢字", 7, 4), 4);
}

TEST(any_bytes_make_a_json_string)
{
    static const char awkward[] = "\xED\xA0\x80\xF4\x90\xC0\xBF\xEF\xE0\0a";
    Random random = {2};
    for (int round = 0; round < 5000; round++) {
        char bytes[6];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = awkward[random_below(&random, sizeof awkward - 1)];
        json_t *string = document_bytes(bytes, sizeof bytes);
        assert_non_null(string);
        json_decref(string);
    }
}

static Table sample_table(void)
{
    Table table = {0};
    table_column(&table, "name", ALIGN_LEFT_CUT);
    table_column(&table, "time", ALIGN_RIGHT);
    table_column(&table, "n", ALIGN_RIGHT);
    table_printf(&table, "=<%s>", "a rather long name");
    table_style(&table, STYLE_RED);
    table_time(&table, 1500);
    table_count(&table, 1000);
    table_text(&table, "é");
    table_percent(&table, 0.5);
    return table;
}

TEST(tables_align_and_fit)
{
    Table table = sample_table();
    Capture capture;
    capture_begin(&capture);
    table_write_text(&table, &capture.terminal);
    assert_string_equal(capture_text(&capture), "name                      time      n\n"
                                                "=<a rather long name>  1.50 us  1,000\n"
                                                "é                        50.0%\n");
    capture.terminal.is_tty = capture.terminal.colour = true;
    capture.terminal.width = 30;
    table_write_text(&table, &capture.terminal);
    assert_contains(capture_text(&capture), "\033[31m=<a rather ...\033[0m  1.50 us  1,000\n");
    capture_end(&capture);
    table_free(&table);
}

TEST(tables_keep_their_values_in_csv_and_html)
{
    Table table = sample_table();
    Capture capture;
    FILE *out = capture_begin(&capture);
    table_write_csv(&table, out);
    assert_string_equal(capture_text(&capture),
                        "name,time,n\n'=<a rather long name>,1500,1000\né,0.5,\n");
    html_begin(out, "a<b", NULL);
    table_write_html(&table, out);
    html_end(out, NULL);
    assert_contains(capture_text(&capture), "<h1>a&lt;b</h1>");
    assert_contains(capture_text(&capture),
                    "=&lt;a rather long name&gt;</td><td data-value=\"1500\">");
    capture_end(&capture);
    table_free(&table);
}

TEST(paragraphs_break_at_spaces)
{
    Capture capture;
    capture_begin(&capture);
    capture.terminal.width = 9;
    terminal_printf(&capture.terminal, "one three %s b", "unbreakable-word a");
    assert_string_equal(capture_text(&capture), "one three\nunbreakable-word\na b\n");
    capture_end(&capture);
}

TEST(progress_shows_only_on_a_terminal)
{
    Capture capture;
    capture_begin(&capture);
    setenv("TERM", "xterm", 1);
    Progress progress = {capture.terminal, .started_ns = clock_monotonic_ns() - 2000000000};
    progress_update(&progress, 0.5, "work");
    progress_clear(&progress);
    assert_string_equal(capture_text(&capture), "");
    progress.terminal.is_tty = true;
    progress_update(&progress, 0.5, "work");
    progress_clear(&progress);
    assert_contains(capture_text(&capture), "\r[##########..........]  50%  ");
    assert_contains(capture_text(&capture), " s left  work\033[K\r\033[K");
    assert_false(terminal_of(capture.terminal.out).colour);
    capture_end(&capture);
}

static Format format_for(const char *name, const char *path)
{
    Format format = FORMAT_KPDATA;
    Error error;
    assert_true(format_choose(name, path, ~0U, &format, &error));
    return format;
}

TEST(formats_go_by_name_then_ending)
{
    assert_int_equal(format_for("csv", "x.json"), FORMAT_CSV);
    assert_int_equal(format_for(NULL, "X.JSON"), FORMAT_JSON);
    assert_int_equal(format_for(NULL, "x.trace.json"), FORMAT_TRACE);
    assert_int_equal(format_for(NULL, "a/callgrind.out.12"), FORMAT_CALLGRIND);
    assert_int_equal(format_for(NULL, "/dev/shm/x.svg"), FORMAT_SVG);
    assert_int_equal(format_for(NULL, "/dev/stdout"), FORMAT_TEXT);
    Format format;
    Error error;
    FormatSet two = FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_SVG);
    assert_false(format_choose(NULL, "x.csv", two, &format, &error));
    assert_string_equal(error.text, "x.csv: the ending names no format; choose from .json, .svg");
    assert_false(format_choose("png", NULL, two, &format, &error));
    assert_string_equal(error.text, "unknown format 'png'; choose from json, svg");
}

TEST(documents_read_back)
{
    char *command = document_command("a b", 3, (char *[]){"x=1", "it's", ""});
    assert_string_equal(command, "a b x=1 'it'\\''s' ''");
    json_t *document = document_new(&(DocumentHeader){"f", 2, command, .floor_ns = 0.1});
    json_object_set_new(document, "rows", json_pack("[{si}{si}]", "a", 1, "a", 2));
    Capture capture;
    document_write(document, capture_begin(&capture));
    const char *text = capture_text(&capture);
    assert_contains(text, "\"floor_ns\": 0.1,\n  \"hz\": null,");
    Error error;
    json_t *copy = document_parse("x", text, capture.length, "f", 2, &error);
    assert_true(json_equal(document, copy));
    assert_null(document_parse("x", text, capture.length, "f", 1, &error));
    assert_string_equal(error.text, "x: version 2 is newer than this program reads (1)");
    assert_null(document_parse("x", text, capture.length, "g", 2, &error));
    assert_string_equal(error.text, "x: its format is f, not g");
    assert_null(document_parse("x", text, 30, NULL, 0, &error));
    assert_contains(error.text, "x:3:");
    assert_null(document_parse("x", "\xEF\xBB\xBF[]", 5, NULL, 0, &error));
    assert_contains(error.text, "no \"format\"");
    assert_null(document_parse("x", "\xFF\xFE{", 3, NULL, 0, &error));
    assert_contains(error.text, "UTF-16");
    assert_null(document_parse("x", "", 0, NULL, 0, &error));
    assert_contains(error.text, "empty");
    capture_end(&capture);
    json_decref(document);
    json_decref(copy);
    free(command);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_round_into_the_right_unit),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(any_bytes_make_a_json_string),
        cmocka_unit_test(tables_align_and_fit),
        cmocka_unit_test(tables_keep_their_values_in_csv_and_html),
        cmocka_unit_test(paragraphs_break_at_spaces),
        cmocka_unit_test(progress_shows_only_on_a_terminal),
        cmocka_unit_test(formats_go_by_name_then_ending),
        cmocka_unit_test(documents_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
