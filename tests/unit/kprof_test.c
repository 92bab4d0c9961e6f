/* ELF and a.out files of every kind, dumps, and the arithmetic of shares. */
#include "base/file.h"
#include "kprof/dump.h"
#include "profile/format/native.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KTZERO UINT64_C(0x80100000)
enum { TEXT_OFFSET = 0x40, TEXT_END = 0x400, TICK_US = 10000 };

typedef struct ElfWriter {
    Buffer bytes;
    bool wide, big_endian;
} ElfWriter;

static void put(ElfWriter *writer, uint64_t value, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        buffer_add_byte(&writer->bytes,
                        (uint8_t)(value >> 8 * (writer->big_endian ? bytes - 1 - i : i)));
}

static void put_address(ElfWriter *writer, uint64_t value)
{
    put(writer, value, writer->wide ? 8 : 4);
}

static void put_section(ElfWriter *writer, Elf64_Shdr section)
{
    put(writer, 0, 4);
    put(writer, section.sh_type, 4);
    put_address(writer, section.sh_flags);
    put_address(writer, section.sh_addr);
    put_address(writer, section.sh_offset);
    put_address(writer, section.sh_size);
    put(writer, section.sh_link, 4);
    put(writer, 0, 4);
    put_address(writer, 1);
    put_address(writer, section.sh_entsize);
}

static void put_symbol(ElfWriter *writer, Elf64_Sym symbol)
{
    put(writer, symbol.st_name, 4);
    if (!writer->wide) {
        put(writer, symbol.st_value, 4);
        put(writer, symbol.st_size, 4);
    }
    put(writer, symbol.st_info, 1);
    put(writer, 0, 1);
    put(writer, 1, 2);
    if (writer->wide) {
        put(writer, symbol.st_value, 8);
        put(writer, symbol.st_size, 8);
    }
}

static void put_header(ElfWriter *writer, size_t header_bytes, size_t section_bytes)
{
    uint8_t identity[EI_NIDENT] = {0x7F,
                                   'E',
                                   'L',
                                   'F',
                                   writer->wide ? ELFCLASS64 : ELFCLASS32,
                                   writer->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                   EV_CURRENT};
    buffer_add(&writer->bytes, identity, sizeof identity);
    put(writer, ET_EXEC, 2);
    put(writer, EM_PPC, 2);
    put(writer, EV_CURRENT, 4);
    put_address(writer, KTZERO);
    size_t segment_bytes = writer->wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    put_address(writer, header_bytes - segment_bytes);
    put_address(writer, header_bytes);
    put(writer, 0, 4);
    const uint64_t sizes[] = {header_bytes - segment_bytes, segment_bytes, 1, section_bytes, 4, 3};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        put(writer, sizes[i], 2);
    put(writer, PT_LOAD, 4);
    put(writer, 0, writer->wide ? 4 : 0);
    const uint64_t segment[] = {0, KTZERO, KTZERO, 0, TEXT_END};
    for (size_t i = 0; i < COUNT_OF(segment); i++)
        put_address(writer, segment[i]);
    put(writer, 0, writer->wide ? 0 : 4);
    put_address(writer, 1);
}

/* Sections: none, the text, the symbols, their names. */
static Buffer make_kernel(bool wide, bool big_endian, uint32_t table, uint32_t size)
{
    static const struct {
        const char *name;
        uint32_t offset, type;
    } symbols[] = {{"start", TEXT_OFFSET, STT_NOTYPE},   {"__markheap", 0x100, STT_FUNC},
                   {"markheap", 0x100, STT_FUNC},        {"$a", 0x108, STT_NOTYPE},
                   {"table", 0x110, STT_OBJECT},         {"op_send", 0x200, STT_FUNC},
                   {"markheap.part.0", 0x300, STT_FUNC}, {"etext", TEXT_END, STT_NOTYPE}};
    ElfWriter writer = {.wide = wide, .big_endian = big_endian};
    size_t header_bytes =
        wide ? sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) : sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr);
    size_t section_bytes = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    size_t table_at = header_bytes + 4 * section_bytes;
    size_t table_bytes = COUNT_OF(symbols) * (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    char names[128] = "";
    put_header(&writer, header_bytes, section_bytes);
    put_section(&writer, (Elf64_Shdr){0});
    put_section(&writer, (Elf64_Shdr){.sh_type = SHT_NOBITS,
                                      .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                      .sh_addr = KTZERO + TEXT_OFFSET,
                                      .sh_size = TEXT_END - TEXT_OFFSET});
    put_section(&writer, (Elf64_Shdr){.sh_type = table,
                                      .sh_offset = table_at,
                                      .sh_size = table_bytes,
                                      .sh_link = 3,
                                      .sh_entsize = table_bytes / COUNT_OF(symbols)});
    put_section(&writer, (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = table_at + table_bytes,
                                      .sh_size = sizeof names});
    char *name = names + 1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        put_symbol(&writer, (Elf64_Sym){.st_name = (uint32_t)(name - names),
                                        .st_info = (uint8_t)symbols[i].type,
                                        .st_value = KTZERO + symbols[i].offset,
                                        .st_size = symbols[i].type == STT_FUNC ? size : 0});
        name = stpcpy(name, symbols[i].name) + 1;
    }
    buffer_add(&writer.bytes, names, sizeof names);
    return writer.bytes;
}

static Kpdata make_dump(uint64_t text_bytes)
{
    static const uint32_t ticks[][2] = {{0x48, 1},  {0x100, 3}, {0x1F8, 2},
                                        {0x200, 4}, {0x3F8, 2}, {0x100000, 3}};
    Kpdata data = kpdata_new(text_bytes, TICK_US);
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        for (uint32_t half = 0; half < 2 * ticks[i][1]; half++)
            kpdata_add(&data, ticks[i][0], TICK_US * 1000 / 2);
    return data;
}

static bool read_image(Image *image, Buffer bytes, Error *error)
{
    int file = memfd_create("kernel", 0);
    assert_int_equal(write(file, bytes.bytes, bytes.length), bytes.length);
    char *path = xsprintf("/proc/self/fd/%d", file);
    bool good = image_read(image, path, error);
    free(path);
    close(file);
    return good;
}

/* The report, or else the error. Frees the kernel and the dump. */
static void expect_from_bytes(Buffer kernel, Buffer dump, const char *expected)
{
    Image image;
    Kpdata data = {0};
    Error error;
    OutputFile output;
    FILE *out = output_begin(&output);
    if (read_image(&image, kernel, &error) &&
        kpdata_decode((uint8_t *)dump.bytes, dump.length, &data, &error) &&
        dump_check_fit(&data, &image, &error)) {
        Profile *profile = dump_profile(&data, &image, "kernel", false);
        profile_derive(profile);
        const ViewOptions options = {.native = true};
        View view;
        view_init(&view, profile, &options);
        write_native_text(&view, out);
        view_free(&view);
        profile_free(profile);
    } else {
        fputs(error.text, out);
    }
    fflush(out);
    if (!strstr(output.bytes, expected))
        fail_msg("expected '%s' in:\n%s", expected, output.bytes);
    output_discard(&output);
    kpdata_free(&data);
    image_free(&image);
    buffer_free(&dump);
    buffer_free(&kernel);
}

static void expect_report(Buffer kernel, Kpdata data, const char *expected)
{
    Buffer bytes = {0};
    kpdata_encode(&data, &bytes);
    kpdata_free(&data);
    expect_from_bytes(kernel, bytes, expected);
}

TEST(any_class_and_byte_order_gives_the_papers_report)
{
    for (int kind = 0; kind < 4; kind++)
        expect_report(make_kernel(kind & 1, kind & 2, SHT_SYMTAB, 0x100), make_dump(TEXT_END),
                      "total: 150\tin kernel text: 120\toutside kernel text: 30\n"
                      "KTZERO 80100000\n"
                      "ms\t  %\tsym\n"
                      "70\t 58.3\tmarkheap\n"
                      "40\t 33.3\top_send\n"
                      "10\t  8.3\tstart\n\n");
}

TEST(a_symbol_ends_with_its_size)
{
    expect_report(
        make_kernel(true, false, SHT_SYMTAB, 16), make_dump(TEXT_END),
        "40\t 33.3\t[unknown]\n40\t 33.3\top_send\n30\t 25.0\tmarkheap\n10\t  8.3\tstart");
}

TEST(a_stripped_file_names_only_what_it_can)
{
    expect_report(make_kernel(true, false, SHT_DYNSYM, 16), make_dump(TEXT_END),
                  "50\t 41.6\t[unknown]\n40\t 33.3\top_send\n30\t 25.0\tmarkheap\n");
    expect_report(make_kernel(true, false, SHT_DYNSYM, 16), make_dump(TEXT_END),
                  "kernel is stripped");
    expect_report(make_kernel(true, false, SHT_PROGBITS, 16), make_dump(TEXT_END),
                  "100.0\t[unknown]");
}

/* The functions of make_kernel, from `start` on, among symbols of other kinds. */
static Buffer make_aout(bool wide, uint64_t start)
{
    static const struct {
        const char *name;
        size_t name_bytes;
        uint32_t offset;
        char type;
    } symbols[] = {{"gc.c", 5, 1, 'f'},         {"\0\0\1\1\0\0", 7, 1, 'z'},
                   {"start", 6, 0, 'T'},        {"markheap", 9, 0x100, 'T'},
                   {"count", 6, 0x108, 'a'},    {"op_send", 8, 0x200, 'l'},
                   {"markheap", 9, 0x300, 't'}, {"etext", 6, TEXT_END, 'T'}};
    ElfWriter table = {.wide = wide, .big_endian = true}, file = table;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        put_address(&table, start + symbols[i].offset);
        put(&table, 0x80 | symbols[i].type, 1);
        buffer_add(&table.bytes, symbols[i].name, symbols[i].name_bytes);
    }
    const uint64_t header[] = {wide ? 0x8A97 : 0x1EB, TEXT_END, 8, 0,
                               table.bytes.length,    start,    0, 0};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        put(&file, header[i], 4);
    put(&file, start, wide ? 8 : 0);
    for (size_t i = 0; i < TEXT_END + 8; i++)
        put(&file, 0, 1);
    buffer_add(&file.bytes, table.bytes.bytes, table.bytes.length);
    buffer_free(&table.bytes);
    return file.bytes;
}

#define PAPERS_ROWS "ms\t  %\tsym\n70\t 58.3\tmarkheap\n40\t 33.3\top_send\n10\t  8.3\tstart\n\n"

TEST(an_aout_file_may_begin_anywhere_in_a_page)
{
    expect_report(make_aout(false, 0xC0008010), make_dump(TEXT_END),
                  "KTZERO c0008010\n" PAPERS_ROWS);
    expect_report(make_aout(true, 0xFFFFFFFF80110000), make_dump(TEXT_END),
                  "KTZERO ffffffff80110000\n" PAPERS_ROWS);
    /* Here the device counts from the page, which the loader filled with the file's header. */
    expect_report(make_aout(false, 0x80100020), make_dump(TEXT_END + 0x20),
                  "KTZERO 80100000\nms\t  %\tsym\n80\t 66.6\tmarkheap\n40\t 33.3\tstart\n\n");
    Buffer cut = make_aout(false, 0x1020);
    cut.length--;
    expect_report(cut, make_dump(TEXT_END), "the a.out file is truncated");
    Buffer damaged = make_aout(false, 0x1020);
    damaged.bytes[damaged.length - 1] = 'x';
    expect_report(damaged, make_dump(TEXT_END), "a damaged symbol at byte");
}

static Buffer make_plan_9_dump(uint32_t total_ms)
{
    Kpdata data = make_dump(TEXT_END);
    ElfWriter writer = {.big_endian = true};
    put(&writer, total_ms, 4);
    put(&writer, 30, 4);
    for (uint32_t i = 2; i < data.bucket_count; i++)
        put(&writer, data.buckets[i] * UINT64_C(10), 4);
    kpdata_free(&data);
    return writer.bytes;
}

TEST(plan_9s_dump_has_two_words_of_header_and_counts_milliseconds)
{
    expect_from_bytes(make_aout(false, 0xF0100020), make_plan_9_dump(150),
                      "total: 150\tin kernel text: 120\toutside kernel text: 30\n"
                      "KTZERO f0100020\n" PAPERS_ROWS
                      "Times are estimates, in ms, from 15 samples 10.00 ms");
    expect_from_bytes(make_aout(false, 0xF0100020), make_plan_9_dump(900), "not a kpdata dump");
}

TEST(a_dump_must_fit_its_text)
{
    expect_report(make_kernel(false, true, SHT_SYMTAB, 0x100), make_dump(0x10000),
                  "covers 65536 bytes");
    expect_report(make_kernel(false, true, SHT_SYMTAB, 0x100), make_dump(0x1000),
                  "warning: the dump covers");
    Kpdata data = make_dump(0x1000);
    kpdata_add(&data, TEXT_END, TICK_US * UINT64_C(1000));
    expect_report(make_kernel(false, true, SHT_SYMTAB, 0x100), data, "ticks at 80100400");
    data = make_dump(TEXT_END);
    data.total++;
    expect_report(make_kernel(false, true, SHT_SYMTAB, 0x100), data, "1 of its ticks in the text");
    Buffer cut = make_kernel(false, true, SHT_SYMTAB, 0x100);
    cut.length = 100;
    expect_report(cut, make_dump(TEXT_END), "ELF file");
}

TEST(a_bad_header_is_named)
{
    static const struct {
        size_t byte;
        uint8_t value;
        const char *cause;
    } faults[] = {{3, 9, "its buckets hold 12 ticks"},
                  {7, 16, "16 ticks outside the text"},
                  {8, 1, "a tick is said to last"},
                  {14, 1, "short dump"},
                  {15, 1, "its 1 buckets take 4 bytes"},
                  {19, 8, "is 8 and not 4"},
                  {23, 64, "2^64"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Kpdata data = make_dump(TEXT_END);
        Buffer bytes = {0};
        Error error;
        kpdata_encode(&data, &bytes);
        kpdata_free(&data);
        bytes.bytes[faults[i].byte] = (char)faults[i].value;
        assert_false(kpdata_decode((uint8_t *)bytes.bytes, bytes.length, &data, &error));
        assert_non_null(strstr(error.text, faults[i].cause));
        buffer_free(&bytes);
    }
}

TEST(the_stored_sample_still_opens)
{
    char *path = xsprintf("%s/tests/formats/kernel.kpdata", getenv("top_srcdir"));
    Buffer bytes = {0};
    Error error;
    Kpdata data;
    assert_true(file_read(path, KPDATA_FILE_BYTES_MAX, &bytes, &error));
    assert_true(kpdata_decode((uint8_t *)bytes.bytes, bytes.length, &data, &error));
    expect_report(make_kernel(false, true, SHT_SYMTAB, 0x100), data,
                  "130\t 65.0\tmarkheap\n70\t 35.0\top_send\n");
    buffer_free(&bytes);
    free(path);
}

TEST(clones_fold_into_their_parent)
{
    static const char *const names[] = {"rungc",        "rungc.cold",
                                        "rungc.isra.0", "rungc.part.3.constprop.1",
                                        "rungc@@V_1",   "go.partition"};
    Image image = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        image_add(&image, &image.symbols, (TextRange){.name = names[i]});
        assert_string_equal(image.symbols.at[i].name, i + 1 < COUNT_OF(names) ? "rungc" : names[i]);
    }
    image_free(&image);
}

TEST(errors_are_those_of_a_binomial)
{
    ProfileNative native = {.tick_ns = 1000, .listed = {996, 996000, 996e6}};
    assert_true(fabs(native_share_error(&native, (Sampled){498, 498000, 498e6}) - 0.030990) < 1e-6);
    assert_true(fabs(native_share_error(&native, (Sampled){0}) - 0.002769) < 1e-6);
    /* A tenth as many samples, each ten times as heavy, are about as sure as so few light ones. */
    native.listed = (Sampled){100, 1000000, 100e8};
    assert_true(fabs(native_share_error(&native, (Sampled){50, 500000, 50e8}) - 0.097629) < 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_class_and_byte_order_gives_the_papers_report),
        cmocka_unit_test(a_stripped_file_names_only_what_it_can),
        cmocka_unit_test(a_dump_must_fit_its_text),
        cmocka_unit_test(a_bad_header_is_named),
        cmocka_unit_test(the_stored_sample_still_opens),
        cmocka_unit_test(clones_fold_into_their_parent),
        cmocka_unit_test(a_symbol_ends_with_its_size),
        cmocka_unit_test(an_aout_file_may_begin_anywhere_in_a_page),
        cmocka_unit_test(plan_9s_dump_has_two_words_of_header_and_counts_milliseconds),
        cmocka_unit_test(errors_are_those_of_a_binomial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
