/* Coverage as an lcov tracefile. */
#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "report/escape.h"

#include <inttypes.h>

/* The format has no quoting, so only what would break a record is spelled out. */
static void write_last_field(FILE *out, const char *text)
{
    escape_write(out, ESCAPE_TERMINAL, text);
    fputc('\n', out);
}

static void write_functions(const View *view, uint32_t file, FILE *out)
{
    const Profile *profile = view->profile;
    unsigned found = 0;
    unsigned hit = 0;
    VEC_EACH (source, &view->sources.files[file]) {
        if (!view_chooses_line(view, source))
            continue;
        const ProfileFunction *function =
            &profile->functions.at[profile->lines.at[source->measured].function];
        if (function->first_line != source->measured)
            continue;
        fprintf(out, "FN:%u,", source->number);
        write_last_field(out, function->name);
        uint64_t calls = function->calls ? function->calls : function->totals.executed > 0;
        fprintf(out, "FNDA:%" PRIu64 ",", calls);
        write_last_field(out, function->name);
        found++;
        hit += calls > 0;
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

void write_lcov(const View *view, FILE *out)
{
    for (uint32_t i = 0; i < view->profile->files.count; i++) {
        if (!view_covers_file(view, i))
            continue;
        fputs("TN:\nSF:", out);
        write_last_field(out, label_path(&view->profile->files.at[i]));
        write_functions(view, i, out);
        write_lines(view, i, out);
        fputs("end_of_record\n", out);
    }
}
