/* Coverage as an lcov tracefile. */
#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "report/escape.h"

#include <inttypes.h>
#include <string.h>

/* The format has no quoting, so only what would break a record is spelled out. */
static void write_last_field(FILE *out, const char *text)
{
    escape_write(out, ESCAPE_TERMINAL, text);
    fputc('\n', out);
}

/* Gives whether it ran. */
static bool write_function(const Profile *profile, const ProfileFunction *function, FILE *out)
{
    const ProfileLine *line = &profile->lines.at[function->first_line];
    uint64_t calls = function->calls ? function->calls : function->totals.executed > 0;
    /*
     * lcov 2 refuses a function that never ran but begins on a line that did, unless the function
     * that shares the line is said to begin there too.
     */
    if (calls == 0 && line->totals.executed > 0)
        line = &profile->lines.at[profile->functions.at[line->function].first_line];
    fprintf(out, "FN:%u,", line->number);
    write_last_field(out, function->name);
    fprintf(out, "FNDA:%" PRIu64 ",", calls);
    write_last_field(out, function->name);
    return calls > 0;
}

static void write_functions(const View *view, uint32_t file, FILE *out)
{
    const Profile *profile = view->profile;
    unsigned found = 0;
    unsigned hit = 0;
    uint32_t last = NO_INDEX;
    VEC_EACH (source, &view->sources.files[file]) {
        if (source->measured == NO_INDEX)
            continue;
        for (uint32_t at = profile->lines.at[source->measured].first_instruction; at != NO_INDEX;
             at = profile->instructions.at[at].next_in_line) {
            uint32_t function = profile->instructions.at[at].function;
            if (function == last || !view->chosen_functions[function] ||
                profile->functions.at[function].first_line != source->measured)
                continue;
            last = function;
            found++;
            hit += write_function(profile, &profile->functions.at[function], out);
        }
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", found, hit);
}

static void write_lines(const View *view, uint32_t file, FILE *out)
{
    unsigned found = 0;
    unsigned hit = 0;
    VEC_EACH (source, &view->sources.files[file]) {
        if (!view_chooses_line(view, source))
            continue;
        const ProfileLine *line = &view->profile->lines.at[source->measured];
        /* Measuring may have begun in mid-line, so a line can run without being entered. */
        uint64_t count = line->count ? line->count : line->totals.executed > 0;
        fprintf(out, "DA:%u,%" PRIu64 "\n", line->number, count);
        found++;
        hit += count > 0;
    }
    fprintf(out, "LF:%u\nLH:%u\n", found, hit);
}

/* Whether the program loaded another text from this path later, which is what readers will find. */
static bool is_superseded(const Profile *profile, uint32_t index)
{
    const ProfileFile *file = &profile->files.at[index];
    for (const ProfileFile *later = &VEC_LAST(&profile->files); later > file; later--)
        if (later->text && strcmp(label_path(later), label_path(file)) == 0)
            return !file->text || !source_same_text(file, later->text, later->length);
    return false;
}

void write_lcov(const View *view, FILE *out)
{
    for (uint32_t i = 0; i < view->profile->files.count; i++) {
        if (!view_covers_file(view, i) || is_superseded(view->profile, i))
            continue;
        fputs("TN:\nSF:", out);
        write_last_field(out, label_path(&view->profile->files.at[i]));
        write_functions(view, i, out);
        write_lines(view, i, out);
        fputs("end_of_record\n", out);
    }
}
