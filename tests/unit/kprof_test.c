/* ELF files of every kind, dumps, the table of samples, and the arithmetic of shares. */
#include "base/file.h"
#include "kprof/from_dump.h"
#include "kprof/phase.h"
#include "kprof/process.h"
#include "kprof/samples.h"
#include "kprof/write.h"
#include "probe/native_text.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <elf.h>
#include <math.h>
#include <string.h>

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
    put_address(writer, 0);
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
    put_address(writer, 0);
    put_address(writer, header_bytes);
    put(writer, 0, 4);
    const uint64_t sizes[] = {header_bytes, 0, 0, section_bytes, 4, 3};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        put(writer, sizes[i], 2);
}

/* Sections: none, the text, the symbols, their names. */
static Buffer make_kernel(bool wide, bool big_endian, uint32_t table)
{
    static const struct {
        const char *name;
        uint32_t offset, type;
    } symbols[] = {{"start", TEXT_OFFSET, STT_NOTYPE},   {"__markheap", 0x100, STT_FUNC},
                   {"markheap", 0x100, STT_FUNC},        {"$a", 0x108, STT_NOTYPE},
                   {"table", 0x110, STT_OBJECT},         {"op_send", 0x200, STT_FUNC},
                   {"markheap.part.0", 0x300, STT_FUNC}, {"etext", TEXT_END, STT_NOTYPE}};
    ElfWriter writer = {.wide = wide, .big_endian = big_endian};
    size_t header_bytes = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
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
    put_section(&writer,
                (Elf64_Shdr){
                    .sh_type = table, .sh_offset = table_at, .sh_size = table_bytes, .sh_link = 3});
    put_section(&writer, (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = table_at + table_bytes,
                                      .sh_size = sizeof names});
    char *name = names + 1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        put_symbol(&writer, (Elf64_Sym){.st_name = (uint32_t)(name - names),
                                        .st_info = (uint8_t)symbols[i].type,
                                        .st_value = KTZERO + symbols[i].offset,
                                        .st_size = 16});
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

/* The report, or else the error. Frees the kernel and the dump. */
static void expect_report(Buffer kernel, Kpdata data, const char *expected)
{
    Image image;
    Error error;
    Buffer bytes = {0};
    KernelProfile profile;
    OutputFile output;
    FILE *out = output_begin(&output);
    kpdata_encode(&data, &bytes);
    kpdata_free(&data);
    if (image_parse(&image, kernel.bytes, kernel.length, &error) &&
        kpdata_decode((uint8_t *)bytes.bytes, bytes.length, &data, &error) &&
        profile_from_dump(&profile, &data, &image, &(DumpOptions){.text = "kernel"}, &error)) {
        write_text(&profile, 0, out);
        profile_free(&profile);
    } else {
        fputs(error.text, out);
    }
    fflush(out);
    if (!strstr(output.bytes, expected))
        fail_msg("expected '%s' in:\n%s", expected, output.bytes);
    output_discard(&output);
    kpdata_free(&data);
    image_free(&image);
    buffer_free(&bytes);
    buffer_free(&kernel);
}

TEST(any_class_and_byte_order_gives_the_papers_report)
{
    for (int kind = 0; kind < 4; kind++)
        expect_report(make_kernel(kind & 1, kind & 2, SHT_SYMTAB), make_dump(TEXT_END),
                      "total: 150\tin kernel text: 120\toutside kernel text: 30\n"
                      "KTZERO 80100000\n"
                      "ms\t  %\tsym\n"
                      "70\t 58.3\tmarkheap\n"
                      "40\t 33.3\top_send\n"
                      "10\t  8.3\tstart\n\n");
}

TEST(a_stripped_file_names_only_what_it_can)
{
    expect_report(make_kernel(true, false, SHT_DYNSYM), make_dump(TEXT_END),
                  "40\t 33.3\t[unknown]\n40\t 33.3\top_send\n30\t 25.0\tmarkheap\n");
    expect_report(make_kernel(true, false, SHT_DYNSYM), make_dump(TEXT_END), "kernel is stripped");
    expect_report(make_kernel(true, false, SHT_PROGBITS), make_dump(TEXT_END), "100.0\t[unknown]");
}

TEST(a_dump_must_fit_its_text)
{
    expect_report(make_kernel(false, true, SHT_SYMTAB), make_dump(0x10000), "covers 65536 bytes");
    expect_report(make_kernel(false, true, SHT_SYMTAB), make_dump(0x1000),
                  "warning: the dump covers");
    Kpdata data = make_dump(0x1000);
    kpdata_add(&data, TEXT_END, TICK_US * UINT64_C(1000));
    expect_report(make_kernel(false, true, SHT_SYMTAB), data, "ticks at 80100400");
    data = make_dump(TEXT_END);
    data.total++;
    expect_report(make_kernel(false, true, SHT_SYMTAB), data, "1 of its ticks in the text");
    Buffer cut = make_kernel(false, true, SHT_SYMTAB);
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
    expect_report(make_kernel(false, true, SHT_SYMTAB), data,
                  "130\t 65.0\tmarkheap\n70\t 35.0\top_send\n");
    buffer_free(&bytes);
    free(path);
}

TEST(clones_fold_into_their_parent)
{
    static const char *const names[] = {"rungc", "rungc.cold", "rungc.isra.0",
                                        "rungc.part.3.constprop.1", "rungc@@V_1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(parent_name_length(names[i]), strlen("rungc"));
    assert_int_equal(parent_name_length("runtime.partition"), strlen("runtime.partition"));
    assert_string_equal(profile_listed_name("op_addw", false), "xec");
    assert_string_equal(profile_listed_name("op_addw", true), "op_addw");
    assert_int_equal(phase_of(ACTIVITY_BUILTIN, (uintptr_t)destroy), ACTIVITY_FREEING);
    assert_int_equal(phase_of(ACTIVITY_SWEEPING, (uintptr_t)destroy), ACTIVITY_SWEEPING);
}

TEST(addresses_of_this_process_get_names)
{
    Process process;
    NativeText text;
    Error error;
    const uint64_t addresses[] = {(uintptr_t)kpdata_decode + 1,
                                  (uintptr_t)dlsym(RTLD_NEXT, "_cmocka_run_group_tests"),
                                  (uintptr_t)image_free, 1};
    process_open(&process, addresses, COUNT_OF(addresses));
    assert_string_equal(process_find(&process, addresses[0]).symbol, "kpdata_decode");
    NativePlace shared = process_find(&process, addresses[1]);
    assert_string_equal(shared.symbol, "_cmocka_run_group_tests");
    assert_non_null(strstr(shared.file->name, "libcmocka"));
    assert_string_equal(process_find(&process, addresses[2]).symbol, "image_free");
    assert_null(process_find(&process, addresses[3]).file);
    const LoadedFile *own = process.files.at;
    assert_true(native_text_find(&text, &error));
    assert_int_equal(text.start, own->bias + own->image.ktzero);
    assert_int_equal(text.end, own->bias + own->image.end);
    process_close(&process);
}

TEST(reading_some_symbols_gives_the_same_names)
{
    Image all, some;
    Error error;
    uint64_t addresses[300];
    assert_true(image_read(&all, OWN_EXECUTABLE, &error));
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] =
            all.start + (all.end - all.start) * i * i / COUNT_OF(addresses) / COUNT_OF(addresses);
    assert_true(image_read_some(&some, OWN_EXECUTABLE, addresses, COUNT_OF(addresses), &error));
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        const TextSymbol *expected = image_symbol_at(&all, addresses[i]);
        const TextSymbol *found = image_symbol_at(&some, addresses[i]);
        assert_string_equal(found ? found->name : "", expected ? expected->name : "");
    }
    assert_int_equal(some.ktzero, all.ktzero);
    image_free(&all);
    image_free(&some);
}

TEST(a_full_table_keeps_the_time_and_gives_up_callers)
{
    Samples samples = samples_new(1 << 14);
    for (uint32_t i = 0; i < 40000; i++) {
        CodeAddress stack[] = {1 + i % 7, 100 + i % 20000, 5};
        samples_add(&samples, (SampleKey){.native_pc = 64}, stack, COUNT_OF(stack), 1 + i % 7);
    }
    uint64_t count = 0;
    for (const SampleSite *site = samples.sites; site < samples.sites + samples.site_count;
         site++) {
        assert_int_equal(site->ns, site->count * samples.frames[site->key.frame].address);
        count += site->count;
    }
    assert_int_equal(count, 40000);
    assert_true(samples.shortened > 0 && samples.dropped == 0);
    samples_free(&samples);
}

TEST(errors_are_those_of_a_binomial)
{
    KernelProfile profile = {.tick_ns = 1000};
    Tally whole = {996, 996000, 996e6};
    assert_true(fabs(share_error(&profile, (Tally){498, 498000, 498e6}, whole) - 0.030990) < 1e-6);
    assert_true(fabs(share_error(&profile, (Tally){0}, whole) - 0.002769) < 1e-6);
    /* A tenth as many samples, each ten times as heavy, are about as sure as so few light ones. */
    whole = (Tally){100, 1000000, 100e8};
    assert_true(fabs(share_error(&profile, (Tally){50, 500000, 50e8}, whole) - 0.097629) < 1e-6);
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
        cmocka_unit_test(addresses_of_this_process_get_names),
        cmocka_unit_test(reading_some_symbols_gives_the_same_names),
        cmocka_unit_test(a_full_table_keeps_the_time_and_gives_up_callers),
        cmocka_unit_test(errors_are_those_of_a_binomial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
