#include "base/arena.h"
#include "base/file.h"
#include "base/overwrite.h"
#include "base/parse.h"
#include "base/text.h"
#include "tests/unit.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(integers_are_whole_and_in_range)
{
    Error error;
    int64_t value = 0;
    assert_true(parse_integer("1e6", 0, INT64_MAX, &value, &error));
    assert_int_equal(value, 1000000);
    assert_true(parse_integer("9223372036854775807", 0, INT64_MAX, &value, &error));
    assert_int_equal(value, INT64_MAX);
    const char *const bad[] = {"", "x", "1.5", "12x", "nan", "9223372036854775808", "1e30", "-1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_integer(bad[i], 0, INT64_MAX, &value, &error));
    assert_false(parse_integer("11", 1, 10, &value, &error));
    assert_string_equal(error.text, "11 is out of range: it must be from 1 to 10");
}

TEST(sizes_and_times_have_units)
{
    Error error;
    uint64_t value = 0;
    assert_true(parse_size("1.5GiB", 0, UINT64_MAX, &value, &error));
    assert_int_equal(value, 3U << 29);
    assert_false(parse_size("3Q", 0, UINT64_MAX, &value, &error));
    assert_false(parse_size("1k", 1 << 16, 1 << 30, &value, &error));
    assert_string_equal(error.text, "1k is out of range: it must be from 64K to 1G");
    assert_true(parse_duration("2.5ms", &value, &error));
    assert_int_equal(value, 2500000);
    assert_true(parse_duration("2", &value, &error));
    assert_int_equal(value, 2000000000);
    assert_false(parse_duration("0", &value, &error));
    assert_false(parse_duration("soon", &value, &error));
    double real = 0;
    assert_true(parse_real("0.25", 0, 1, &real, &error));
    assert_true(real == 0.25);
    assert_false(parse_real("inf", 0, 1, &real, &error));
    assert_false(parse_real("2", 0, 1, &real, &error));
}

TEST(text_is_made_safe_and_split)
{
    Buffer safe = {0};
    static const char unsafe[] = "\x1b[2J\tcaf\xe9 \xc3\xa9\xc2\x9b\n";
    text_add_printable(&safe, unsafe, strlen(unsafe));
    assert_string_equal(safe.bytes, "\\x1b[2J\tcafé é\\x9b\n");
    buffer_free(&safe);

    static const char saved[] = "\xEF\xBB\xBFone\r\n\r\nthree";
    TextLines lines = text_split_lines(saved, strlen(saved));
    assert_int_equal(lines.count, 3);
    assert_int_equal(lines.at[0].length, 3);
    assert_memory_equal(lines.at[0].start, "one", 3);
    assert_int_equal(lines.at[1].length, 0);
    assert_int_equal(lines.at[2].length, 5);
    VEC_FREE(&lines);
}

static const char *nearest_to(const char *wanted)
{
    NearestName nearest = {.wanted = wanted};
    const char *const names[] = {"run", "compile", "dump"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        nearest_name_offer(&nearest, names[i]);
    return nearest.best;
}

TEST(typos_find_their_names)
{
    assert_string_equal(nearest_to("rnu"), "run");
    assert_string_equal(nearest_to("comp"), "compile");
    assert_string_equal(nearest_to("DUMP"), "dump");
    assert_null(nearest_to("help"));
}

static void assert_file_holds(const char *path, const char *expected)
{
    Buffer contents = {0};
    Error error;
    assert_true(file_read(path, 100, &contents, &error));
    assert_string_equal(buffer_text(&contents), expected);
    buffer_free(&contents);
    overwrite_allow(path);
}

TEST(files_are_replaced_whole)
{
    char folder[] = "/tmp/devbench.XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    Error error;
    struct stat status;

    assert_true(file_check_writable("out", &error));
    assert_int_equal(access("out", F_OK), -1);
    assert_false(file_check_writable("missing/out", &error));
    assert_string_equal(error.text, "missing/out: cannot write: No such file or directory");
    assert_false(file_check_writable(".", &error));

    assert_int_equal(symlink("out", "link"), 0);
    assert_true(file_write("link", "old", 3, &error));
    assert_int_equal(chmod("out", 0640), 0);
    OutputFile output;
    fputs("new", output_begin(&output));
    assert_file_holds("out", "old");
    assert_true(output_commit(&output, "link", &error));
    assert_file_holds("out", "new");
    assert_int_equal(stat("out", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    bool is_written = file_write("out", "too much", 8, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(is_written);
    assert_file_holds("out", "new");
    assert_false(file_write("/dev/full", "x", 1, &error));

    Buffer contents = {0};
    assert_false(file_read("out", 2, &contents, &error));
    assert_false(file_read("/dev/zero", 1 << 20, &contents, &error));
    assert_string_equal(error.text, "/dev/zero: too large: the limit is 1 MB");
    assert_int_equal(contents.length, 0);
    buffer_free(&contents);

    /* Removing the folder also shows that no temporary file is left. */
    assert_int_equal(unlink("out") | unlink("link") | chdir("/") | rmdir(folder), 0);
}

TEST(a_large_arena_gives_cleared_memory_that_lasts)
{
    enum { PIECES = 6000, PIECE_BYTES = 4000 };
    Arena arena = {0};
    uint8_t **pieces = ARENA_ARRAY(&arena, uint8_t *, PIECES);
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = arena_alloc(&arena, PIECE_BYTES);
        assert_int_equal(pieces[i][0] | pieces[i][PIECE_BYTES - 1], 0);
        memset(pieces[i], i, PIECE_BYTES);
    }
    for (int i = 0; i < PIECES; i++)
        assert_int_equal(pieces[i][0] + pieces[i][PIECE_BYTES - 1], 2 * (uint8_t)i);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_arena_gives_cleared_memory_that_lasts),
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(sizes_and_times_have_units),
        cmocka_unit_test(text_is_made_safe_and_split),
        cmocka_unit_test(typos_find_their_names),
        cmocka_unit_test(files_are_replaced_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
