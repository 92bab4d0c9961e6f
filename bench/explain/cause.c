#include "bench/explain/cause.h"

#include "base/macros.h"

#include <string.h>

#define CAUSE_TEXTS(cause, name, colour, meaning) [cause] = {name, meaning},
static const struct {
    const char *name, *meaning;
} texts[CAUSE_COUNT] = {CAUSES(CAUSE_TEXTS)};

const char *cause_name(Cause cause)
{
    return texts[cause].name;
}

const char *cause_meaning(Cause cause)
{
    return texts[cause].meaning;
}

static int order(uint64_t a, uint64_t b)
{
    return COMPARE(a, b);
}

static uint64_t place_of(const Culprit *culprit)
{
    return (uint64_t)culprit->site.at << 32 | culprit->site.caller;
}

static uint64_t class_of(const Culprit *culprit)
{
    return (uint64_t)culprit->cause << 16 | (uint64_t)culprit->kind << 8 | culprit->phase;
}

int culprit_compare(const Culprit *a, const Culprit *b)
{
    if (class_of(a) != class_of(b))
        return order(class_of(a), class_of(b));
    if (place_of(a) != place_of(b))
        return order(place_of(a), place_of(b));
    if (a->call == b->call)
        return 0;
    return strcmp(a->call ? a->call : "", b->call ? b->call : "");
}

void culprit_merge(Culprit *into, const Culprit *from, double weight)
{
    into->ns += (float)(from->ns * weight);
    if (into->cause != CAUSE_THREAD)
        into->amount += (uint64_t)((double)from->amount * weight + 0.5);
    else if (into->amount != from->amount)
        into->amount = 0;
}
