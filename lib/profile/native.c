#include "profile/profile.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ENOUGH_SAMPLES = 100 };
#define TOO_FEW "too few samples to trust"

double native_share(const ProfileNative *native, Sampled part)
{
    return native->listed.ns > 0 ? part.ns / native->listed.ns : 0;
}

/*
 * Agresti and Coull's interval, which is not empty for a share that got no sample, with weights:
 * it imagines two more samples inside the part, and two outside.
 */
double native_share_error(const ProfileNative *native, Sampled part)
{
    if (native->listed.ns <= 0)
        return 1;
    double tick = native->tick_ns;
    double total = native->listed.ns + 4 * tick;
    double share = (part.ns + 2 * tick) / total;
    double inside = part.squares + 2 * tick * tick;
    double outside = fmax(0, native->listed.squares - part.squares) + 2 * tick * tick;
    return 1.96 * sqrt(inside * (1 - share) * (1 - share) + outside * share * share) / total;
}

const char *native_frame_name(const ProfileNative *native, const ProfileNativeFrame *frame)
{
    if (frame->symbol != NO_INDEX)
        return native->symbols.at[frame->symbol].name;
    return frame->phase != NO_INDEX ? native->phases.at[frame->phase].label : "[unknown]";
}

PhaseKind native_frame_kind(const ProfileNative *native, const ProfileNativeFrame *frame)
{
    return frame->phase != NO_INDEX ? native->phases.at[frame->phase].kind : PHASE_KIND_RUNNING;
}

uint32_t native_part(NativeParts *parts, Map *known, const char *name, const char *library)
{
    uint64_t key = map_text_key(name, strlen(name));
    uint32_t index;
    for (; (index = map_get(known, key)) != MAP_ABSENT; key++) {
        const NativePart *part = &parts->at[index];
        if (strcmp(part->name, name) == 0 &&
            strcmp(part->library ? part->library : "", library ? library : "") == 0)
            return index;
    }
    map_put(known, key, (uint32_t)parts->count);
    VEC_PUSH(parts, (NativePart){.name = name, .library = library});
    return (uint32_t)parts->count - 1;
}

typedef struct RankedSymbol {
    NativePart symbol;
    uint32_t was;
} RankedSymbol;

static int compare_symbols(const void *first, const void *second)
{
    const RankedSymbol *a = first, *b = second;
    int order = COMPARE(b->symbol.self.ns, a->symbol.self.ns);
    order = order ? order : strcmp(a->symbol.name, b->symbol.name);
    return order ? order : COMPARE(a->was, b->was);
}

static void rank_symbols(ProfileNative *native)
{
    size_t count = native->symbols.count;
    RankedSymbol *ranked = NEW_ARRAY(RankedSymbol, count);
    uint32_t *places = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (RankedSymbol){native->symbols.at[i], i};
    qsort(ranked, count, sizeof *ranked, compare_symbols);
    for (uint32_t i = 0; i < count; i++) {
        native->symbols.at[i] = ranked[i].symbol;
        places[ranked[i].was] = i;
    }
    VEC_EACH (frame, &native->frames)
        frame->symbol = frame->symbol == NO_INDEX ? NO_INDEX : places[frame->symbol];
    free(places);
    free(ranked);
}

static int compare_triggers(const void *first, const void *second)
{
    const ProfileTrigger *a = first, *b = second;
    int order = strcmp(a->phase, b->phase);
    order = order ? order : COMPARE(b->self.ns, a->self.ns);
    return order ? order : COMPARE(a->line, b->line);
}

static void derive_warnings(Profile *profile, uint64_t waiting_samples)
{
    ProfileNative *native = &profile->native;
    native->warnings.count = 0;
    VEC_EACH (note, &profile->notes)
        VEC_PUSH(&native->warnings, *note);
    uint64_t samples = native->listed.samples - waiting_samples;
    if (samples < ENOUGH_SAMPLES)
        VEC_PUSH(
            &native->warnings,
            profile_keep(profile,
                         xsprintf(TOO_FEW ": %" PRIu64 "%s, and %d give a share to about 10 "
                                          "points. Profile a longer run%s.",
                                  samples, waiting_samples ? " outside waiting" : "",
                                  ENOUGH_SAMPLES, native->phases.count ? ", or raise --hz" : "")));
    if (profile->partial)
        VEC_PUSH(&native->warnings,
                 profile_keep(profile, xsprintf("the profile is partial: %s", profile->partial)));
}

void native_derive(Profile *profile)
{
    ProfileNative *native = &profile->native;
    if (!native->text)
        return;
    rank_symbols(native);
    if (native->triggers.count > 0)
        qsort(native->triggers.at, native->triggers.count, sizeof(ProfileTrigger),
              compare_triggers);
    native->listed = native->collector = (Sampled){0};
    bool has_stacks = native->frames.count > 0;
    for (uint32_t i = 0; i < native->symbols.count; i++) {
        Sampled self = native->symbols.at[i].self;
        sampled_add(&native->listed, self);
        if (!has_stacks)
            VEC_PUSH(&native->frames,
                     (ProfileNativeFrame){NO_INDEX, NO_INDEX, NO_INDEX, i, self.samples, self.ns});
    }
    uint64_t waiting_samples = 0;
    VEC_EACH (phase, &native->phases) {
        phase->label = profile_keep(profile, xsprintf("[%s]", phase->name));
        if (phase->kind == PHASE_KIND_COLLECTOR)
            sampled_add(&native->collector, phase->self);
        waiting_samples += phase->kind == PHASE_KIND_WAITING ? phase->self.samples : 0;
    }
    derive_warnings(profile, waiting_samples);
}

/* It saved no squares, but its samples were all about one tick long, except for waits. */
static void guess_squares(const ProfileNative *native, Sampled *sampled)
{
    sampled->squares = (double)sampled->samples * native->tick_ns * native->tick_ns;
}

void native_upgrade_version_1(Profile *profile)
{
    ProfileNative *native = &profile->native;
    /* Its command does not show where the program's arguments begin. */
    profile->method.title = "kprof ...";
    VEC_EACH (warning, &native->warnings)
        if (strncmp(*warning, TOO_FEW, strlen(TOO_FEW)) != 0)
            VEC_PUSH(&profile->notes, *warning);
    profile->machine.running_ns = native->phases.count == 0 ? native->outside_ns : 0;
    VEC_EACH (symbol, &native->symbols) {
        guess_squares(native, &symbol->self);
        profile->machine.running_ns += native->phases.count == 0 ? symbol->self.ns : 0;
    }
    VEC_EACH (trigger, &native->triggers)
        guess_squares(native, &trigger->self);
    /* It was of Dis alone, and always listed these ten phases. */
    static const PhaseKind kinds[] = {
        PHASE_KIND_BYTECODE,  PHASE_KIND_RUNNING,   PHASE_KIND_RUNNING,   PHASE_KIND_RUNNING,
        PHASE_KIND_COLLECTOR, PHASE_KIND_COLLECTOR, PHASE_KIND_COLLECTOR, PHASE_KIND_RUNNING,
        PHASE_KIND_RUNNING,   PHASE_KIND_WAITING};
    for (size_t i = 0; i < native->phases.count; i++) {
        NativePart *phase = &native->phases.at[i];
        guess_squares(native, &phase->self);
        phase->kind = i < COUNT_OF(kinds) ? kinds[i] : PHASE_KIND_RUNNING;
        spent_add(&profile->machine, spent_in_phase(phase->kind, phase->self.ns));
    }
    profile->elapsed_ns = spent_ns(profile->machine);
}
