/* The output formats. To add one, write its file and give it a row in formats.c. */
#pragma once

#include "profile/view.h"
#include "report/format.h"

#include <stdio.h>

/* Errors are left in the stream. */
typedef void Writer(const View *view, FILE *out);

Writer write_text, write_html, write_csv, write_lcov, write_callgrind;
Writer write_pprof, write_folded, write_flame, write_trace;

FormatSet formats_offered(void);
/* `format` must be one of those. */
void formats_write(Format format, const View *view, FILE *out);
