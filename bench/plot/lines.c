#include "bench/plot/lines.h"

#include "base/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *current_path(const Lines *lines)
{
    return lines->path_count > 0 ? lines->paths[lines->opened - 1] : "-";
}

static void report_failure(Lines *lines)
{
    lines->status = cli_fail(lines->command, "%s: %s", current_path(lines), strerror(errno));
}

static bool open_next(Lines *lines)
{
    while (!lines->file && (lines->opened < lines->path_count || lines->opened == 0)) {
        lines->opened++;
        const char *path = current_path(lines);
        lines->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
        if (!lines->file)
            report_failure(lines);
    }
    return lines->file != NULL;
}

static void close_file(Lines *lines)
{
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    lines->file = NULL;
}

/* A lone CR ends a line too, so what getline read may hold several. */
static TextSpan take_line(Lines *lines)
{
    char *start = lines->rest, *cr = memchr(start, '\r', (size_t)(lines->end - start));
    char *end = cr ? cr : lines->end;
    *end = '\0';
    lines->rest = cr ? cr + 1 : NULL;
    return span_without_bom((TextSpan){start, end});
}

static bool read_more(Lines *lines)
{
    while (open_next(lines)) {
        ssize_t length = getline(&lines->buffer, &lines->capacity, lines->file);
        if (length >= 0) {
            length -= length > 0 && lines->buffer[length - 1] == '\n';
            length -= length > 0 && lines->buffer[length - 1] == '\r';
            lines->rest = lines->buffer;
            lines->end = lines->buffer + length;
            return true;
        }
        if (!feof(lines->file))
            report_failure(lines);
        close_file(lines);
    }
    return false;
}

bool lines_next(Lines *lines, TextSpan *line)
{
    if (!lines->rest && !read_more(lines))
        return false;
    *line = take_line(lines);
    return true;
}

void lines_close(Lines *lines)
{
    close_file(lines);
    free(lines->buffer);
}
