/* Any bytes are refused or read, as a dump and as an ELF file; what is read can be reported. */
#include "base/file.h"
#include "kprof/from_dump.h"
#include "kprof/write.h"

#include <string.h>

static void report(const Kpdata *data, const Image *image)
{
    for (int force = 0; force <= 1; force++) {
        KernelProfile profile;
        Error error;
        if (!profile_from_dump(&profile, data, image, &(DumpOptions){"text", false, force}, &error))
            continue;
        if (profile.listed.samples + profile.outside.samples != profile.total.samples)
            abort();
        OutputFile output;
        write_text(&profile, 2, output_begin(&output));
        stacks_write_folded(profile.stacks, METRIC_TIME, output.stream);
        output_discard(&output);
        profile_free(&profile);
    }
}

static void try_as_dump(const uint8_t *bytes, size_t size)
{
    Kpdata data;
    Error error;
    if (!kpdata_decode(bytes, size, &data, &error))
        return;
    Buffer again = {0};
    kpdata_encode(&data, &again);
    if (again.length != size || memcmp(again.bytes, bytes, size) != 0)
        abort();
    Image image = {.start = 0x1010, .end = 0x1100, .ktzero = 0x1000, .etext = 0x1100};
    image_add_symbol(&image, (TextSymbol){.address = 0x1010, .end = 0x1044, .name = "first"});
    image_add_symbol(&image, (TextSymbol){.address = 0x1084, .end = 0x1100, .name = "second"});
    report(&data, &image);
    image_free(&image);
    buffer_free(&again);
    kpdata_free(&data);
}

static void try_as_text(const uint8_t *bytes, size_t size)
{
    Buffer copy = {0};
    buffer_add(&copy, bytes, size);
    Image image;
    Error error;
    if (image_parse(&image, copy.bytes, size, &error)) {
        Kpdata data = kpdata_new(0x100, 1000);
        for (uint64_t offset = 0; offset < 0x120; offset += 0x18)
            kpdata_add(&data, offset, 1000000);
        report(&data, &image);
        kpdata_free(&data);
    }
    image_free(&image);
    buffer_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_as_dump(data, size);
    try_as_text(data, size);
    return 0;
}
