/* The formats that the tools write, by name and by a file's ending. */
#pragma once

#include "base/error.h"

/* Name, then endings. A longer ending wins: x.trace.json is a trace. */
#define FORMATS(X)                                                                                 \
    X(FORMAT_TEXT, "text", ".txt", ".text")                                                        \
    X(FORMAT_JSON, "json", ".json")                                                                \
    X(FORMAT_HTML, "html", ".html", ".htm")                                                        \
    X(FORMAT_CSV, "csv", ".csv")                                                                   \
    X(FORMAT_SVG, "svg", ".svg")                                                                   \
    X(FORMAT_GRAP, "grap", ".grap", ".gr")                                                         \
    X(FORMAT_FOLDED, "folded", ".folded", ".collapsed")                                            \
    X(FORMAT_PPROF, "pprof", ".pprof", ".pb.gz", ".pprof.gz", ".prof")                             \
    X(FORMAT_CALLGRIND, "callgrind", ".callgrind", ".callgrind.out")                               \
    X(FORMAT_LCOV, "lcov", ".lcov", ".info")                                                       \
    X(FORMAT_TRACE, "trace", ".trace", ".trace.json", ".perfetto")                                 \
    X(FORMAT_KPDATA, "kpdata", ".kpdata")

typedef enum Format {
#define FORMAT_ENUMERATOR(format, ...) format,
    FORMATS(FORMAT_ENUMERATOR)
#undef FORMAT_ENUMERATOR
} Format;

/* FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) */
typedef unsigned FormatSet;
#define FORMAT_BIT(format) (1U << (format))

const char *format_name(Format format);

/* Takes `name` (from --format) if there is one, else the ending of `path` in either case. With
 * neither, or for "-" or a device under /dev, it takes the first of `allowed` in the list above. A
 * file called callgrind.out* is callgrind. The error lists what is allowed. */
bool format_choose(const char *name, const char *path, FormatSet allowed, Format *format,
                   Error *error);
