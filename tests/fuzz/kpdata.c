/* Any bytes are refused or read, as a dump and as an executable; what is read can be reported. */
#include "base/file.h"
#include "kprof/dump.h"
#include "profile/format/native.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void report(const Kpdata *data, const Image *image)
{
    Error error;
    dump_check_fit(data, image, &error);
    Profile *profile = dump_profile(data, image, "text", false);
    profile_derive(profile);
    if (profile->native.listed.samples + data->outside != data->total)
        abort();
    const ViewOptions options = {.native = true, .top = 2};
    View view;
    view_init(&view, profile, &options);
    OutputFile output;
    write_native_text(&view, output_begin(&output));
    write_folded(&view, output.stream);
    output_discard(&output);
    view_free(&view);
    profile_free(profile);
}

static void try_as_dump(const uint8_t *bytes, size_t size)
{
    Kpdata data;
    Error error;
    if (!kpdata_decode(bytes, size, &data, &error))
        return;
    Buffer again = {0};
    kpdata_encode(&data, &again);
    if (data.header_buckets == KPDATA_HEADER_BUCKETS &&
        (again.length != size || memcmp(again.bytes, bytes, size) != 0))
        abort();
    Image image = {.start = 0x1010, .end = 0x1100, .etext = 0x1100};
    image_add(&image, &image.symbols,
              (TextRange){.address = 0x1010, .end = 0x1044, .name = "first"});
    image_add(&image, &image.symbols,
              (TextRange){.address = 0x1084, .end = 0x1100, .name = "second"});
    report(&data, &image);
    image_free(&image);
    buffer_free(&again);
    kpdata_free(&data);
}

static void try_as_text(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("text", 0);
    if (write(file, bytes, size) != (ssize_t)size)
        abort();
    char *path = xsprintf("/proc/self/fd/%d", file);
    Image image;
    Error error;
    if (image_read(&image, path, &error)) {
        Kpdata data = kpdata_new(0x100, 1000);
        for (uint64_t offset = 0; offset < 0x120; offset += 0x18)
            kpdata_add(&data, offset, 1000000);
        report(&data, &image);
        kpdata_free(&data);
    }
    image_free(&image);
    free(path);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_as_dump(data, size);
    try_as_text(data, size);
    return 0;
}
