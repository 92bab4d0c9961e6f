#include "profile/format/formats.h"

#include "profile/format/native.h"
#include "profile/saved.h"

static void write_json(const View *view, FILE *out)
{
    profile_save(view->profile, out);
}

static Writer *const writers[] = {
    [FORMAT_TEXT] = write_text,   [FORMAT_JSON] = write_json,
    [FORMAT_HTML] = write_html,   [FORMAT_CSV] = write_csv,
    [FORMAT_SVG] = write_flame,   [FORMAT_FOLDED] = write_folded,
    [FORMAT_PPROF] = write_pprof, [FORMAT_CALLGRIND] = write_callgrind,
    [FORMAT_LCOV] = write_lcov,   [FORMAT_TRACE] = write_trace,
};

static Writer *const native_writers[COUNT_OF(writers)] = {
    [FORMAT_TEXT] = write_native_text,
    [FORMAT_CSV] = write_native_csv,
    [FORMAT_CALLGRIND] = write_native_callgrind,
};

FormatSet formats_offered(void)
{
    FormatSet offered = 0;
    for (unsigned format = 0; format < COUNT_OF(writers); format++)
        if (writers[format])
            offered |= FORMAT_BIT(format);
    return offered;
}

void formats_write(Format format, const View *view, FILE *out)
{
    bool is_native = view->options->native && native_writers[format];
    (is_native ? native_writers : writers)[format](view, out);
}
