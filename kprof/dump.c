#include "kprof/dump.h"

#include <inttypes.h>
#include <string.h>

/* A kernel may round its text up to some pages; a dump that differs by more is another's. */
enum { SLACK_BYTES = 4 * KPDATA_PAGE_BYTES };

static uint64_t covered_bytes(const Kpdata *data)
{
    return (uint64_t)data->bucket_count << data->log2;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* The text ends at `etext` for some, and with the last section of code for others. */
static uint64_t misfit_from(uint64_t ktzero, const Kpdata *data, const Image *image)
{
    uint64_t misfit = LEAST(distance(covered_bytes(data), image->end - ktzero),
                            distance(covered_bytes(data), image->etext - ktzero));
    return misfit >> data->log2 ? misfit : 0;
}

/* No file records KTZERO. It is where the text begins, or that page; the dump's length tells. */
static uint64_t ktzero_of(const Kpdata *data, const Image *image)
{
    uint64_t page = kpdata_ktzero(image->start);
    return misfit_from(page, data, image) > 0 && misfit_from(image->start, data, image) == 0
               ? image->start
               : page;
}

bool dump_fits_exactly(const Kpdata *data, const Image *image)
{
    return misfit_from(ktzero_of(data, image), data, image) == 0;
}

bool dump_check_fit(const Kpdata *data, const Image *image, Error *error)
{
    uint64_t ktzero = ktzero_of(data, image);
    if (misfit_from(ktzero, data, image) > SLACK_BYTES)
        return error_set(error, "it covers %" PRIu64 " bytes of text, and that file has %" PRIu64,
                         covered_bytes(data), image->end - ktzero);
    uint64_t end = image->etext > image->end ? image->etext : image->end;
    for (uint64_t i = data->header_buckets; i < data->bucket_count; i++) {
        uint64_t address = ktzero + (i << data->log2);
        bool outside = address >= end || address + (UINT64_C(1) << data->log2) <= image->start;
        if (data->buckets[i] > 0 && outside)
            return error_set(error,
                             "it has ticks at %" PRIx64 ", and that text runs from %" PRIx64
                             " to %" PRIx64,
                             address, image->start, end);
    }
    uint64_t header_end = ktzero + ((uint64_t)data->header_buckets << data->log2);
    if (kpdata_overwritten_ticks(data) > 0 && image->start >= header_end)
        return error_set(error, "it is inconsistent: %u of its ticks in the text are in no bucket",
                         kpdata_overwritten_ticks(data));
    return true;
}

static void add_ticks(Profile *profile, Map *known, const char *name, uint32_t ticks)
{
    ProfileNative *native = &profile->native;
    uint32_t symbol = native_part(&native->symbols, known, name, NULL);
    double ns = ticks * native->tick_ns;
    sampled_add(&native->symbols.at[symbol].self, (Sampled){ticks, ns, ns * native->tick_ns});
}

/* A bucket belongs to the symbol that covers its first byte, or failing that, its last. */
static const char *bucket_name(const Image *image, uint64_t first, uint32_t log2, bool handlers)
{
    const TextRange *section = image_find(&image->sections, first);
    if (!handlers && section && strcmp(section->name, HANDLERS_SECTION) == 0)
        return HANDLERS_NAME;
    const TextRange *symbol = image_find(&image->symbols, first);
    if (!symbol)
        symbol = image_find(&image->symbols, first + (UINT64_C(1) << log2) - 1);
    return symbol ? symbol->name : "[unknown]";
}

Profile *dump_profile(const Kpdata *data, const Image *image, const char *text, bool handlers)
{
    Profile *profile = profile_new();
    ProfileNative *native = &profile->native;
    uint64_t ktzero = ktzero_of(data, image);
    native->text = text;
    native->ktzero = profile_keep(profile, xsprintf("0x%" PRIx64, ktzero));
    native->tick_ns = data->tick_us * 1e3;
    native->outside_ns = data->outside * native->tick_ns;
    profile->samples = data->total;
    profile->elapsed_ns = profile->machine.running_ns = data->total * native->tick_ns;
    Map known = {0};
    for (uint64_t i = data->header_buckets; i < data->bucket_count; i++)
        if (data->buckets[i] > 0)
            add_ticks(profile, &known,
                      bucket_name(image, ktzero + (i << data->log2), data->log2, handlers),
                      data->buckets[i]);
    if (!dump_fits_exactly(data, image))
        PROFILE_NOTE(profile,
                     "the dump covers %" PRIu64 " bytes of text, and %s has %" PRIu64
                     ". If it came from another build, the names are wrong.",
                     covered_bytes(data), text, image->end - ktzero);
    if (image->stripped)
        PROFILE_NOTE(profile, "%s is stripped, so only the functions that it exports have names.",
                     text);
    if (kpdata_overwritten_ticks(data) > 0) {
        add_ticks(profile, &known, "[overwritten]", kpdata_overwritten_ticks(data));
        PROFILE_NOTE(profile,
                     "%u ticks in the text are in no bucket. Either they fell in the first six, "
                     "which the header overwrites, or the dump is inconsistent.",
                     kpdata_overwritten_ticks(data));
    }
    map_free(&known);
    return profile;
}
