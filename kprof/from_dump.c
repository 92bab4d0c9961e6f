#include "kprof/from_dump.h"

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
static uint64_t misfit_bytes(const Kpdata *data, const Image *image)
{
    uint64_t by_sections = distance(covered_bytes(data), image->end - image->ktzero);
    uint64_t by_etext = distance(covered_bytes(data), image->etext - image->ktzero);
    uint64_t misfit = by_sections < by_etext ? by_sections : by_etext;
    return misfit >> data->log2 ? misfit : 0;
}

bool dump_fits_exactly(const Kpdata *data, const Image *image)
{
    return misfit_bytes(data, image) == 0;
}

static bool check_fit(const Kpdata *data, const Image *image, Error *error)
{
    if (misfit_bytes(data, image) > SLACK_BYTES)
        return error_set(error, "it covers %" PRIu64 " bytes of text, and that file has %" PRIu64,
                         covered_bytes(data), image->end - image->ktzero);
    uint64_t end = image->etext > image->end ? image->etext : image->end;
    for (uint64_t i = KPDATA_HEADER_BUCKETS; i < data->bucket_count; i++) {
        uint64_t address = image->ktzero + (i << data->log2);
        bool outside = address >= end || address + (UINT64_C(1) << data->log2) <= image->start;
        if (data->buckets[i] > 0 && outside)
            return error_set(error,
                             "it has ticks at %" PRIx64 ", and that text runs from %" PRIx64
                             " to %" PRIx64,
                             address, image->start, end);
    }
    uint64_t header_end = image->ktzero + ((uint64_t)KPDATA_HEADER_BUCKETS << data->log2);
    if (kpdata_overwritten_ticks(data) > 0 && image->start >= header_end)
        return error_set(error, "it is inconsistent: %u of its ticks in the text are in no bucket",
                         kpdata_overwritten_ticks(data));
    return true;
}

static Tally tally_of(const KernelProfile *profile, uint32_t ticks)
{
    uint64_t ns = ticks * profile->tick_ns;
    return (Tally){ticks, ns, (double)ns * (double)profile->tick_ns};
}

static void add_ticks(KernelProfile *profile, const char *name, uint32_t ticks)
{
    if (ticks > 0)
        profile_add_symbol(profile, (SymbolRow){name, NULL, tally_of(profile, ticks)}, STACKS_ROOT,
                           FRAME_KIND_NATIVE);
}

/* A bucket belongs to the symbol that covers its first byte, or failing that, its last. */
static const char *bucket_name(const Kpdata *data, const Image *image, uint64_t bucket)
{
    const TextSymbol *symbol = image_symbol_at(image, image->ktzero + (bucket << data->log2));
    if (!symbol)
        symbol = image_symbol_at(image, image->ktzero + ((bucket + 1) << data->log2) - 1);
    return symbol ? symbol->name : "[unknown]";
}

/* Another kernel's functions may be called op_something too. */
static bool is_our_machine(const Image *image)
{
    VEC_EACH (symbol, &image->symbols)
        if (strcmp(symbol->name, "position_in_handler") == 0)
            return true;
    return false;
}

static void add_warnings(KernelProfile *profile, const Kpdata *data, const Image *image)
{
    if (!dump_fits_exactly(data, image))
        SAY(&profile->warnings,
            "the dump covers %" PRIu64 " bytes of text, and %s has %" PRIu64
            ". If it came from another build, the names are wrong.",
            covered_bytes(data), profile->text, image->end - image->ktzero);
    if (image->stripped)
        SAY(&profile->warnings, "%s is stripped, so only the functions that it exports have names.",
            profile->text);
    if (kpdata_overwritten_ticks(data) > 0)
        SAY(&profile->warnings,
            "%u ticks in the text are in no bucket. Either they fell in the first six, "
            "which the header overwrites, or the dump is inconsistent.",
            kpdata_overwritten_ticks(data));
}

bool profile_from_dump(KernelProfile *profile, const Kpdata *data, const Image *image,
                       const DumpOptions *options, Error *error)
{
    if (!options->force && !check_fit(data, image, error))
        return false;
    profile_open(profile, options->text, image->ktzero, (uint64_t)data->tick_us * 1000);
    if (data->total > INT64_MAX / profile->tick_ns) {
        profile_free(profile);
        return error_set(error, "it is inconsistent: its ticks add up to centuries");
    }
    profile->total = tally_of(profile, data->total);
    profile->outside = tally_of(profile, data->outside);
    bool handlers = options->handlers || !is_our_machine(image);
    for (uint32_t i = KPDATA_HEADER_BUCKETS; i < data->bucket_count; i++)
        if (data->buckets[i] > 0)
            add_ticks(profile, profile_listed_name(bucket_name(data, image, i), handlers),
                      data->buckets[i]);
    add_ticks(profile, "[overwritten]", kpdata_overwritten_ticks(data));
    add_warnings(profile, data, image);
    profile_finish(profile);
    return true;
}
