#include "report/format.h"

#include "base/buffer.h"
#include "base/file.h"

#include <string.h>
#include <strings.h>

typedef struct FormatNames {
    const char *name;
    const char *endings[5]; /* then NULL */
} FormatNames;

static const FormatNames formats[] = {
#define FORMAT_ROW(format, name, ...) [format] = {name, {__VA_ARGS__}},
    FORMATS(FORMAT_ROW)
#undef FORMAT_ROW
};

const char *format_name(Format format)
{
    return formats[format].name;
}

/* The length of the longest of the format's endings that the path has. */
static size_t match_path(Format format, const char *path)
{
    size_t length = strlen(path), longest = 0;
    if (format == FORMAT_CALLGRIND && strncmp(path_base(path), "callgrind.out", 13) == 0)
        longest = 1;
    for (const char *const *ending = formats[format].endings; *ending; ending++) {
        size_t size = strlen(*ending);
        if (size > longest && size <= length && strcasecmp(path + length - size, *ending) == 0)
            longest = size;
    }
    return longest;
}

static bool refuse(const char *name, const char *path, FormatSet allowed, Error *error)
{
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (allowed & FORMAT_BIT(i))
            buffer_printf(&known, "%s%s", known.length ? ", " : "",
                          name ? formats[i].name : formats[i].endings[0]);
    if (name)
        error_set(error, "unknown format '%s'; choose from %s", name, buffer_text(&known));
    else
        error_set(error, "%s: the ending names no format; choose from %s", path,
                  buffer_text(&known));
    buffer_free(&known);
    return false;
}

bool format_choose(const char *name, const char *path, FormatSet allowed, Format *format,
                   Error *error)
{
    bool is_stream =
        !path || strcmp(path, "-") == 0 || (strncmp(path, "/dev/", 5) == 0 && !*path_ending(path));
    size_t best = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t match = is_stream;
        if (name)
            match = strcasecmp(name, formats[i].name) == 0;
        else if (!is_stream)
            match = match_path((Format)i, path);
        if ((allowed & FORMAT_BIT(i)) && match > best) {
            best = match;
            *format = (Format)i;
        }
    }
    return best > 0 || refuse(name, path, allowed, error);
}
