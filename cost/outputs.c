#include "cost/outputs.h"

#include "profile/export.h"
#include "profile/format/formats.h"
#include "profile/format/notes.h"
#include "profile/saved.h"

#include <unistd.h>

bool outputs_check_choices(const char *command, const View *view)
{
    Sentences unmatched = view_unmatched(view);
    bool all_match = unmatched.count == 0;
    VEC_EACH (sentence, &unmatched)
        cli_fail(command, "%s", *sentence);
    sentences_free(unmatched);
    return all_match;
}

/* A terminal is the user's own, and a command that is advised there can be pasted. */
static void write_format(Format format, const View *view, FILE *out)
{
    Arena arena = {0};
    Profile exported = profile_for_export(view->profile, &arena);
    View shown = *view;
    if (format != FORMAT_JSON && !(format == FORMAT_TEXT && isatty(fileno(out))))
        shown.profile = &exported;
    formats_write(format, &shown, out);
    arena_free(&arena);
}

static bool write_file(const View *view, const Destination *output, Error *error)
{
    if (output->format == FORMAT_JSON)
        return profile_save_file(view->profile, output->path, error);
    Arena arena = {0};
    Profile exported = profile_for_export(view->profile, &arena);
    View shown = *view;
    shown.profile = &exported;
    bool has_sources = output->format != FORMAT_LCOV ||
                       export_bundled_sources(view, &exported, output->path, &arena, error);
    OutputFile file;
    formats_write(output->format, &shown, output_begin(&file));
    arena_free(&arena);
    return output_commit(&file, output->path, error) && has_sources;
}

static bool write_files(const char *command, const View *view, const ReportOptions *options)
{
    bool written = true;
    VEC_EACH (output, &options->outputs) {
        Error error;
        if (!destination_is_standard(output) && !write_file(view, output, &error)) {
            cli_fail(command, "%s", error.text);
            written = false;
        }
    }
    return written;
}

static void print_text(const View *view, Occasion occasion)
{
    FILE *out = occasion == OCCASION_SNAPSHOT ? stderr : stdout;
    /* The program's own output may not have ended its line. */
    if (occasion != OCCASION_SAVED && !view->options->native)
        fputc('\n', out);
    write_format(FORMAT_TEXT, view, out);
}

bool outputs_write(const char *command, const Profile *profile, const ReportOptions *options,
                   Occasion occasion)
{
    View view;
    view_init(&view, profile, &options->view);
    /* Files come first, since a reader of standard output may leave or stall. */
    bool written = write_files(command, &view, options);
    if (occasion == OCCASION_PIPE_CLOSED) {
        view_free(&view);
        return written;
    }
    bool as_text = !written && occasion == OCCASION_RUN_ENDED;
    VEC_EACH (output, &options->outputs) {
        if (!destination_is_standard(output))
            continue;
        if (output->format == FORMAT_TEXT || occasion == OCCASION_SNAPSHOT)
            as_text = true;
        else
            write_format(output->format, &view, stdout);
    }
    if (as_text) {
        print_text(&view, occasion);
    } else {
        Sentences warnings = notes_warnings(&view);
        VEC_EACH (warning, &warnings)
            cli_warn(command, "%s", *warning);
        sentences_free(warnings);
    }
    fflush(stdout);
    bool all_match = outputs_check_choices(command, &view);
    view_free(&view);
    return written && all_match;
}
