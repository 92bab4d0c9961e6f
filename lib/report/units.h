/* Figures as people read them. None depends on the locale. */
#pragma once

#include <stdint.h>

/* Returned by value, for printf("%s", units_time(ns).text). */
typedef struct Figure {
    char text[40];
} Figure;

/* "0 ns", "0.42 ns", "3.1 ns", "807 ns", "2.13 us", "133.81 us", "8.61 ms", "1.50 s". */
Figure units_time(double ns);
/* As units_time, but a time below the resolution reads "<10 ns". */
Figure units_time_resolved(double ns, double resolution_ns);
/* As units_time, down to 0.1 ns, and rounded to the last digit that the error leaves any meaning.
 */
Figure units_time_within(double ns, double error_ns);
/* "1,234,567". */
Figure units_count(uint64_t count);
/* "512 B", "1.50 KB", "23.4 MB", in powers of 1024. */
Figure units_bytes(double bytes);
/* "12.3%" of 0.123; "<0.1%" for a share that is not quite nothing. */
Figure units_percent(double fraction);
/* To `digits` significant digits (a whole part in full), without trailing zeros. */
Figure units_number(double value, int digits);
/* As a time if `unit` is ns, us, ms or s; else four digits and the unit. */
Figure units_in(double value, const char *unit);

/* "s" unless the count is 1. */
const char *units_plural(uint64_t count);
/* Nanoseconds in "ns", "us", "ms" or "s"; 0 for any other unit. */
double units_ns_per(const char *unit);
