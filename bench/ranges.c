#include "bench/ranges.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Leaves `number` as it is unless there are digits. */
static bool take_number(const char **at, uint64_t *number)
{
    char *end = NULL;
    if (!isdigit((uint8_t) * *at))
        return false;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return true;
}

bool ranges_parse(const char *text, uint64_t least, NumberRanges *ranges, Error *error)
{
    for (const char *at = text;; at++) {
        const char *start = at;
        int length = (int)strcspn(start, ",");
        NumberRange range = {least, RANGE_OPEN};
        bool numbered = take_number(&at, &range.first);
        if (*at == '-') {
            at++;
            numbered |= take_number(&at, &range.last);
        } else {
            range.last = range.first;
        }
        if (!numbered || at != start + length)
            return error_set(error, "'%s' is not a list of numbers and ranges, such as 1,3-5",
                             text);
        if (range.first < least)
            return error_set(error, "'%.*s': the numbers begin at %" PRIu64, length, start, least);
        if (range.last < range.first)
            return error_set(error, "the range '%.*s' runs backwards", length, start);
        VEC_PUSH(ranges, range);
        if (!*at)
            return true;
    }
}

bool ranges_hold(const NumberRanges *ranges, uint64_t number)
{
    VEC_EACH (range, ranges)
        if (number >= range->first && number <= range->last)
            return true;
    return false;
}
