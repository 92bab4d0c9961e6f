#include "cost/deliver.h"

#include "base/file.h"
#include "cost/format/formats.h"
#include "cost/format/prose.h"

#include <string.h>

static void warn_of_all(const char *command, Sentences sentences)
{
    VEC_EACH (sentence, &sentences)
        cli_warn(command, "%s", *sentence);
    sentences_free(&sentences);
}

static bool write_file(const char *command, const View *view, const Output *output)
{
    OutputFile file;
    Error error;
    formats_write(output->format, view, output_begin(&file));
    if (output_commit(&file, output->path, &error))
        return true;
    cli_fail(command, "%s", error.text);
    return false;
}

bool deliver(const char *command, const Profile *profile, const ReportOptions *options,
             Occasion occasion)
{
    View view;
    view_init(&view, profile, &options->view);
    bool written = true;
    bool shown_as_text = false;
    VEC_EACH (output, &options->outputs) {
        if (strcmp(output->path, "-") != 0) {
            written &= write_file(command, &view, output);
        } else if (occasion == OCCASION_SNAPSHOT) {
            write_text(&view, stderr);
            shown_as_text = true;
        } else {
            formats_write(output->format, &view, stdout);
            shown_as_text |= output->format == FORMAT_TEXT;
        }
    }
    if (!written && !shown_as_text && occasion == OCCASION_RUN_ENDED)
        write_text(&view, stdout);
    else if (!shown_as_text)
        warn_of_all(command, prose_warnings(&view));
    fflush(stdout);
    warn_of_all(command, view_unmatched(&view));
    view_free(&view);
    return written;
}
