/* Writes a profile to the outputs that the user named. */
#pragma once

#include "cost/options.h"

typedef enum Occasion {
    OCCASION_SAVED,     /* the profile is safe in a file already */
    OCCASION_RUN_ENDED, /* if a file cannot be written, the text report is printed in its place */
    OCCASION_SNAPSHOT,  /* the program still owns standard output, so standard error stands in */
} Occasion;

/* Says on standard error what went wrong; false if an output was not written. */
bool deliver(const char *command, const Profile *profile, const ReportOptions *options,
             Occasion occasion);
