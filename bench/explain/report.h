/* The reports of bench explain. */
#pragma once

#include "bench/explain/summary.h"

#include <stdio.h>

void report_text(const Findings *findings, FILE *out);
void report_html(const Findings *findings, FILE *out);
/* The plot alone. */
void report_svg(const Findings *findings, FILE *out);
void report_json(const Findings *findings, FILE *out);
/* For Perfetto and Chrome. */
void report_trace(const Findings *findings, FILE *out);
