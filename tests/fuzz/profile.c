/* Whatever the loader accepts must also merge, compare and print in every format. */
#include "profile/format/diff.h"
#include "profile/format/formats.h"
#include "profile/merge.h"
#include "profile/saved.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void print_all(const Profile *profile, const Profile *other, FILE *out)
{
    const ViewOptions usual = {0};
    const ViewOptions all = {.listing = true,
                             .callers = true,
                             .threads = true,
                             .memory = true,
                             .coverage = true,
                             .percentiles = true,
                             .csv_rows = ROW_FUNCTION};
    View views[2];
    view_init(&views[0], other, &usual);
    view_init(&views[1], profile, &all);
    write_text(&views[0], out);
    for (unsigned format = 0; formats_offered() >> format; format++)
        if (formats_offered() & FORMAT_BIT(format))
            formats_write((Format)format, &views[1], out);
    Diff diff;
    diff_init(&diff, &views[0], &views[1]);
    write_diff_text(&diff, out);
    write_diff_json(&diff, out);
    write_diff_html(&diff, out);
    diff_free(&diff);
    view_free(&views[0]);
    view_free(&views[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Error error;
    Profile *profile = profile_parse("input", (const char *)bytes, length, &error);
    if (!profile)
        return 0;
    Profile *sum = profile_parse("input", (const char *)bytes, length, &error);
    FILE *out = fopen("/dev/null", "we");
    if (!out || !profile_merge(sum, profile, &error))
        abort();
    print_all(sum, profile, out);
    fclose(out);
    profile_free(sum);
    profile_free(profile);
    return 0;
}
