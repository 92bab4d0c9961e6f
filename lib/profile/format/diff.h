/* What `cost diff` prints. Errors are left in the stream. */
#pragma once

#include "profile/diff.h"
#include "report/units.h"

#include <stdio.h>

void write_diff_text(const Diff *diff, FILE *out);
void write_diff_json(const Diff *diff, FILE *out);
void write_diff_html(const Diff *diff, FILE *out);

/* The words that the text and the page share. */
Sentences diff_headlines(const Diff *diff);
Sentences diff_legend(const Diff *diff);
/* Why the times cannot be compared, to follow the word "the"; or NULL. */
const char *diff_mismatch(const Diff *diff);
/* The caller frees it. */
char *diff_describe_death(const Profile *profile, const ProfileDeadThreads *dead);
Figure diff_label_count(double count);
Figure diff_label_change(const double counts[VERSIONS]);
Figure diff_label_growth(const double figures[VERSIONS]);
Figure diff_label_time(const Change *change);

/* Why the new version fails a gate of `percent`, with the lines that grew; nothing if it passes. */
Sentences diff_gate_failures(const Diff *diff, double percent);
