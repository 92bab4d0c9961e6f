/* Writes a report to the outputs that the user named. Failures are said on standard error. */
#pragma once

#include "cost/options.h"

typedef enum Occasion {
    OCCASION_SAVED,       /* the profile is safe in a file already */
    OCCASION_RUN_ENDED,   /* if a file cannot be written, the text report is printed in its place */
    OCCASION_SNAPSHOT,    /* the program still owns standard output, so standard error stands in */
    OCCASION_PIPE_CLOSED, /* only files are written */
} Occasion;

/* False if an output was not written, or an option chose something that is not there. */
bool outputs_write(const char *command, const Profile *profile, const ReportOptions *options,
                   Occasion occasion);

/* Its last step, for a report that is not of one profile. */
bool outputs_check_choices(const char *command, const View *view);
