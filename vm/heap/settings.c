#include "heap/settings.h"

#include "base/buffer.h"
#include "base/parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUANTUM = 32768,
    INFERNO_QUANTUM = 2048,
    GROWTH = 50,
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    TICK_NS = 10 * MILLISECOND,
    TICK_NS_MIN = 10 * MICROSECOND,
    COUNT_MAX = 1000000000,
    GROWTH_MAX = 10000,
    PACE = GC_FULL_PACE,
    PACE_MAX = 100000,
};

#define TICK_NS_MAX (UINT64_C(60000) * MILLISECOND)

typedef enum Key {
    KEY_POLICY,
    KEY_BUDGET,
    KEY_GROWTH,
    KEY_PACE,
    KEY_QUANTUM,
    KEY_IDLE,
    KEY_TICK,
    KEY_VISIT
} Key;

/* Each list ends with NULL, and follows the order of its enum or table. */
static const char *const key_names[] = {"policy", "budget", "growth", "pace", "quantum",
                                        "idle",   "tick",   "visit",  NULL};
static const char *const policy_names[] = {"paced", "quantum", "off", NULL};
static const char *const idle_names[] = {"none", "yield", "hold", NULL};
static const char *const visit_names[] = {"cyclic", "all", NULL};
static const char *const preset_names[] = {"default", "inferno", "stress", NULL};

static const GcSettings presets[] = {
    {GC_PACED, 250, GROWTH, PACE, QUANTUM, GC_IDLE_NONE, TICK_NS, GC_VISIT_CYCLIC, false},
    {GC_EVERY_QUANTUM, 50, GROWTH, PACE, INFERNO_QUANTUM, GC_IDLE_HOLD, TICK_NS, GC_VISIT_ALL,
     false},
    {GC_EVERY_QUANTUM, 20, GROWTH, PACE, INFERNO_QUANTUM, GC_IDLE_NONE, TICK_NS, GC_VISIT_ALL,
     true},
};

GcSettings gc_default_settings(void)
{
    return presets[0];
}

static bool set_count(uint32_t *count, const char *text, int64_t most, Error *error)
{
    int64_t value = 0;
    if (!parse_integer(text, 1, most, &value, error))
        return false;
    *count = (uint32_t)value;
    return true;
}

static bool set_tick(uint64_t *tick_ns, const char *text, Error *error)
{
    if (!parse_duration(text, tick_ns, error))
        return false;
    return (*tick_ns >= TICK_NS_MIN && *tick_ns <= TICK_NS_MAX) ||
           error_set(error, "'%s' is out of range: it must be from 10us to 60s", text);
}

/* On failure the settings are left unusable. */
static bool set_key(GcSettings *settings, Key key, const char *value, Error *error)
{
    int chosen = 0;
    switch (key) {
    case KEY_BUDGET:
        return set_count(&settings->budget, value, COUNT_MAX, error);
    case KEY_GROWTH:
        return set_count(&settings->growth, value, GROWTH_MAX, error);
    case KEY_PACE:
        return set_count(&settings->pace, value, PACE_MAX, error);
    case KEY_QUANTUM:
        return set_count(&settings->quantum, value, COUNT_MAX, error);
    case KEY_TICK:
        return set_tick(&settings->tick_ns, value, error);
    case KEY_POLICY:
        settings->policy = (GcPolicy)(chosen = parse_choice(value, policy_names, "value", error));
        break;
    case KEY_IDLE:
        settings->idle = (GcIdle)(chosen = parse_choice(value, idle_names, "value", error));
        break;
    case KEY_VISIT:
        settings->visit = (GcVisit)(chosen = parse_choice(value, visit_names, "value", error));
        break;
    }
    return chosen >= 0;
}

static bool apply_preset(GcSettings *settings, const char *name, bool first, Error *error)
{
    Error ignored;
    if (parse_choice(name, key_names, "key", &ignored) >= 0)
        return error_set(error, "the key '%s' needs a value: write %s=VALUE", name, name);
    if (parse_choice(name, policy_names, "policy", &ignored) >= 0)
        return error_set(error, "'%s' is a policy and not a preset: write policy=%s", name, name);
    int preset = parse_choice(name, preset_names, "preset", error);
    if (preset < 0)
        return false;
    if (!first)
        return error_set(error, "the preset '%s' must come first, since it sets every key", name);
    *settings = presets[preset];
    return true;
}

static bool apply_item(GcSettings *settings, char *item, bool first, Error *error)
{
    const char *name = strsep(&item, "=");
    if (!item)
        return apply_preset(settings, name, first, error);
    int key = parse_choice(name, key_names, "key", error);
    return key >= 0 && (set_key(settings, (Key)key, item, error) ||
                        error_set(error, "%s: %s", name, error->text));
}

bool gc_parse_settings(GcSettings *settings, const char *text, Error *error)
{
    GcSettings changed = *settings;
    char *copy = xstrdup(text);
    bool good = true;
    for (char *rest = copy; good && rest;) {
        char *item = strsep(&rest, ",");
        good = apply_item(&changed, item, item == copy, error);
    }
    free(copy);
    if (good)
        *settings = changed;
    return good;
}

/* The usual pace is left out, so that the text matches that in results which predate the key. */
char *gc_describe_settings(const GcSettings *settings)
{
    bool in_ms = settings->tick_ns % MILLISECOND == 0;
    Buffer text = {0};
    buffer_printf(&text, "%spolicy=%s,budget=%u,growth=%u", settings->stress ? "stress," : "",
                  policy_names[settings->policy], settings->budget, settings->growth);
    if (settings->pace != PACE)
        buffer_printf(&text, ",pace=%u", settings->pace);
    buffer_printf(&text, ",quantum=%u,idle=%s,tick=%" PRIu64 "%s,visit=%s", settings->quantum,
                  idle_names[settings->idle], settings->tick_ns / (in_ms ? MILLISECOND : 1),
                  in_ms ? "ms" : "ns", visit_names[settings->visit]);
    return text.bytes;
}
