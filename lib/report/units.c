#include "report/units.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(1, 2) static Figure figure(const char *format, ...)
{
    Figure result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* Each bound is where rounding would carry into the next form. */
Figure units_time(double ns)
{
    double size = fabs(ns);
    if (size < 0.005)
        return figure("0 ns");
    if (size < 0.995)
        return figure("%.2f ns", ns);
    if (size < 9.95)
        return figure("%.1f ns", ns);
    if (size < 999.5)
        return figure("%.0f ns", ns);
    if (size < 999.995e3)
        return figure("%.2f us", ns / 1e3);
    if (size < 999.995e6)
        return figure("%.2f ms", ns / 1e6);
    return figure(size < 1e21 ? "%.2f s" : "%.3g s", ns / 1e9);
}

Figure units_time_resolved(double ns, double resolution_ns)
{
    double shown_ns = resolution_ns < 9.5 ? resolution_ns : round(resolution_ns);
    /* A measured resolution is not exact, and one step of the clock is not below it. */
    if (ns >= 0.97 * resolution_ns)
        return units_time(fmax(ns, shown_ns));
    return figure("<%s", units_time(shown_ns).text);
}

Figure units_time_within(double ns, double error_ns)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    int place = (int)floor(log10(fmax(2 * error_ns, 0.1)));
    if (ns >= 1)
        place = (int)fmin(fmax(place, floor(log10(ns)) - 3), floor(log10(ns)));
    else
        place = -1;
    double rounded = round(ns / pow(10, place)) * pow(10, place);
    int unit = 0;
    while (unit < 3 && rounded >= pow(1000, unit + 1))
        unit++;
    int decimals = (int)fmin(fmax(3 * unit - place, 0), rounded >= 100 && unit == 0 ? 0 : 2);
    return figure("%.*f %s", decimals, rounded / pow(1000, unit), names[unit]);
}

Figure units_count(uint64_t count)
{
    Figure digits = figure("%" PRIu64, count), grouped = {0};
    size_t length = strlen(digits.text), end = 0;
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            grouped.text[end++] = ',';
        grouped.text[end++] = digits.text[i];
    }
    return grouped;
}

Figure units_bytes(double bytes)
{
    static const char *const names[] = {"B", "KB", "MB", "GB", "TB", "PB"};
    size_t power = 0;
    for (; fabs(bytes) >= 1023.5 && power + 1 < COUNT_OF(names); power++)
        bytes /= 1024;
    int decimals = power == 0 ? 0 : (fabs(bytes) < 9.995) + (fabs(bytes) < 99.95);
    return figure("%.*f %s", decimals, bytes, names[power]);
}

Figure units_percent(double fraction)
{
    return fraction > 0 && fraction < 0.0005 ? figure("<0.1%%") : figure("%.1f%%", 100 * fraction);
}

Figure units_number(double value, int digits)
{
    double size = fabs(value);
    if (size == 0)
        return figure("0");
    if (!(size >= 1e-6 && size < 1e15))
        return figure("%.*g", digits, value);
    int decimals = digits - 1 - (int)floor(log10(size));
    if (decimals <= 0)
        return figure("%.0f", value);
    Figure number = figure("%.*f", decimals, value);
    size_t length = strlen(number.text);
    while (number.text[length - 1] == '0')
        length--;
    number.text[length - (number.text[length - 1] == '.')] = '\0';
    return number;
}

Figure units_in(double value, const char *unit)
{
    double ns = units_ns_per(unit);
    if (ns > 0)
        return units_time(value * ns);
    return figure("%s%s%s", units_number(value, 4).text, *unit ? " " : "", unit);
}

const char *units_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

double units_ns_per(const char *unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"\xC2\xB5s", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].ns;
    return 0;
}
