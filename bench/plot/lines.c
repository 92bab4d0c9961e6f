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

bool lines_next(Lines *lines, Span *line)
{
    while (open_next(lines)) {
        ssize_t length = getline(&lines->buffer, &lines->capacity, lines->file);
        if (length >= 0) {
            length -= length > 0 && lines->buffer[length - 1] == '\n';
            length -= length > 0 && lines->buffer[length - 1] == '\r';
            lines->buffer[length] = '\0';
            *line = span_without_bom((Span){lines->buffer, lines->buffer + length});
            return true;
        }
        if (!feof(lines->file))
            report_failure(lines);
        close_file(lines);
    }
    return false;
}

void lines_close(Lines *lines)
{
    close_file(lines);
    free(lines->buffer);
}
