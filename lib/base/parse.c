#include "base/parse.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct Unit {
    const char *name;
    double scale;
} Unit;

static const Unit no_units[] = {{"", 1}, {0}};
static const Unit size_units[] = {{"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},
                                  {"kib", 0x1p10}, {"m", 0x1p20},  {"mb", 0x1p20},  {"mib", 0x1p20},
                                  {"g", 0x1p30},   {"gb", 0x1p30}, {"gib", 0x1p30}, {0}};
static const Unit time_units[] = {{"", 1e9},     {"ns", 1},  {"us", 1e3}, {"µs", 1e3},
                                  {"ms", 1e6},   {"s", 1e9}, {"m", 60e9}, {"min", 60e9},
                                  {"h", 3600e9}, {0}};

static bool parse_with_unit(const char *text, const Unit *units, double *value)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || !isfinite(number))
        return false;
    for (const Unit *unit = units; unit->name; unit++)
        if (strcasecmp(end, unit->name) == 0) {
            *value = number * unit->scale;
            return true;
        }
    return false;
}

bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value, Error *error)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    bool fits = errno == 0;
    if (end == text || *end) {
        double real = 0;
        if (!parse_with_unit(text, no_units, &real) || real != floor(real))
            return error_set(error, "'%s' is not a whole number", text);
        fits = fabs(real) < 0x1p63;
        number = fits ? (int64_t)real : 0;
    }
    if (!fits || number < least || number > most)
        return error_set(error, "%s is out of range: it must be from %" PRId64 " to %" PRId64, text,
                         least, most);
    *value = number;
    return true;
}

bool parse_real(const char *text, double least, double most, double *value, Error *error)
{
    double number = 0;
    if (!parse_with_unit(text, no_units, &number))
        return error_set(error, "'%s' is not a number", text);
    if (number < least || number > most)
        return error_set(error, "%s is out of range: it must be from %g to %g", text, least, most);
    *value = number;
    return true;
}

static const char *size_text(uint64_t bytes, char text[static 32])
{
    static const char *const names[] = {"", "K", "M", "G"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < COUNT_OF(names); unit++)
        bytes /= 1024;
    snprintf(text, 32, "%" PRIu64 "%s", bytes, names[unit]);
    return text;
}

bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *bytes, Error *error)
{
    double number = 0;
    char low[32];
    char high[32];
    if (!parse_with_unit(text, size_units, &number))
        return error_set(error, "'%s' is not a size, such as 4096, 64K, 32M or 1G", text);
    if (number < (double)least || number > (double)most || number >= 0x1p64)
        return error_set(error, "%s is out of range: it must be from %s to %s", text,
                         size_text(least, low), size_text(most, high));
    *bytes = (uint64_t)number;
    return true;
}

bool parse_duration(const char *text, uint64_t *nanoseconds, Error *error)
{
    double number = 0;
    if (!parse_with_unit(text, time_units, &number))
        return error_set(error, "'%s' is not a time, such as 500us, 10ms, 2s or 1m", text);
    if (number < 1 || number > 1e18)
        return error_set(error, "%s is out of range: it must be from 1ns to 30 years", text);
    *nanoseconds = (uint64_t)llround(number);
    return true;
}

int parse_choice(const char *word, const char *const *names, const char *what, Error *error)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], word) == 0)
            return i;
    NearestName nearest = {.wanted = word};
    Buffer message = {0};
    buffer_printf(&message, "unknown %s '", what);
    text_add_printable(&message, word, strnlen(word, sizeof error->text / 8));
    for (int i = 0; names[i]; i++) {
        nearest_name_offer(&nearest, names[i]);
        buffer_printf(&message, "%s%s",
                      i == 0         ? "'; choose "
                      : names[i + 1] ? ", "
                                     : " or ",
                      names[i]);
    }
    if (nearest.best)
        buffer_printf(&message, " (did you mean '%s'?)", nearest.best);
    error_set(error, "%s", buffer_text(&message));
    buffer_free(&message);
    return -1;
}
