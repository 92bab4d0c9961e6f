#include "native/image.h"

#include "base/file.h"
#include "base/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { AOUT_BYTES_MAX = 1 << 30 };

/* The length of "markheap" in "markheap.part.0.cold". */
static size_t parent_name_length(const char *name)
{
    static const char *const clones[] = {"constprop", "isra",       "part", "cold",       "clone",
                                         "lto_priv",  "localalias", "llvm", "specialized"};
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = strcspn(dot + 1, ".");
        for (size_t i = 0; i < COUNT_OF(clones) && dot > name; i++)
            if (strlen(clones[i]) == length && memcmp(clones[i], dot + 1, length) == 0)
                return (size_t)(dot - name);
    }
    return strcspn(name, "@");
}

void image_add(Image *image, TextRanges *ranges, TextRange range)
{
    range.name = arena_strndup(&image->arena, range.name, parent_name_length(range.name));
    VEC_PUSH(ranges, range);
}

/* A radix sort, because qsort of some thousands of symbols is half of kprof's fixed cost. */
static void sort_by_address(TextRanges *ranges)
{
    uint64_t differing = 0;
    VEC_EACH (range, ranges)
        differing |= range->address ^ ranges->at[0].address;
    TextRange *spare = NEW_ARRAY(TextRange, ranges->count);
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += 8) {
        size_t starts[257] = {0};
        VEC_EACH (range, ranges)
            starts[(uint8_t)(range->address >> shift) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        VEC_EACH (range, ranges)
            spare[starts[(uint8_t)(range->address >> shift)]++] = *range;
        memcpy(ranges->at, spare, ranges->count * sizeof *spare);
    }
    free(spare);
}

static void sort_ranges(TextRanges *ranges)
{
    if (ranges->count == 0)
        return;
    sort_by_address(ranges);
    TextRange *kept = ranges->at;
    VEC_EACH (range, ranges) {
        if (range->address != kept->address)
            *++kept = *range;
        else if (range->rank != kept->rank ? range->rank > kept->rank
                                           : strcmp(range->name, kept->name) < 0)
            *kept = *range;
    }
    ranges->count = (size_t)(kept - ranges->at) + 1;
}

void image_sort(Image *image)
{
    sort_ranges(&image->symbols);
    sort_ranges(&image->sections);
}

const TextRange *image_find(const TextRanges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->at[low - 1].end ? &ranges->at[low - 1] : NULL;
}

static bool read_elf(Image *image, const char *path, Error *error)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = image_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    bool good = module ? image_read_elf(image, module, (TextRange){0}, error)
                       : error_set(error, "a damaged ELF file: %s", dwfl_errmsg(-1));
    dwfl_end(session);
    return good;
}

static bool read_aout(Image *image, int file, Error *error)
{
    Buffer bytes = {0};
    bool good = file_read_descriptor(file, "the a.out file", AOUT_BYTES_MAX, &bytes, error) &&
                image_read_aout(image, (const uint8_t *)bytes.bytes, bytes.length, error);
    buffer_free(&bytes);
    return good;
}

bool image_read(Image *image, const char *path, Error *error)
{
    *image = (Image){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    overwrite_protect_path(path);
    uint8_t magic[SELFMAG] = {0};
    bool good = pread(file, magic, sizeof magic, 0) == sizeof magic;
    if (good && memcmp(magic, ELFMAG, SELFMAG) == 0)
        good = read_elf(image, path, error);
    else if (good && image_is_aout(magic))
        good = read_aout(image, file, error);
    else
        good = error_set(error, "not an ELF file, nor Plan 9's a.out");
    close(file);
    return good || error_set(error, "%s: %s", path, error->text);
}

void image_free(Image *image)
{
    arena_free(&image->arena);
    VEC_FREE(&image->symbols);
    VEC_FREE(&image->sections);
}
