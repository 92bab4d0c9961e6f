/*
 * What kprof adds to a profile: the same time again, by native symbol and by phase of the machine.
 * An instruction's `self` includes the native code that ran for it.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

#include <stdint.h>

typedef struct Sampled {
    uint64_t samples;
    double ns;
    double squares; /* of the weights of the samples that chance placed: the variance of `ns` */
} Sampled;

typedef enum PhaseKind {
    PHASE_KIND_BYTECODE, /* running instructions, which needs no frame of its own */
    PHASE_KIND_RUNNING,
    PHASE_KIND_COLLECTOR,
    PHASE_KIND_WAITING,
} PhaseKind;

/* A symbol, or a phase. */
typedef struct NativePart {
    const char *name;
    const char *library; /* of a symbol outside the kernel's own text; else NULL */
    PhaseKind kind;      /* of a phase */
    Sampled self;
    double run_scatter; /* see Profile */
    const char *label;  /* derived, for a phase: "[marking]" */
} NativePart;

typedef VEC(NativePart) NativeParts;

/* A line at which one phase of the collector ran, for one cause. */
typedef struct ProfileTrigger {
    const char *phase, *cause;
    const char *file, *function; /* the module's path, if it has no symbols; "" for no thread */
    uint32_t line;               /* or 0 */
    Sampled self;
} ProfileTrigger;

/* A native call, or a phase, below a frame of bytecode. Any index may be NO_INDEX. */
typedef struct ProfileNativeFrame {
    uint32_t frame;  /* the innermost bytecode, in the profile's `frames` */
    uint32_t parent; /* an earlier native frame */
    uint32_t phase;
    uint32_t symbol; /* without one, the frame stands for its phase */
    uint64_t samples;
    double ns;
} ProfileNativeFrame;

typedef struct ProfileNative {
    const char *text; /* the path of the kernel; NULL in a profile that has no native part */
    const char *ktzero;
    double tick_ns;
    double outside_ns;   /* of the kernel's text. A dump has no symbols for it. */
    double collector_ns; /* by its own clock, without the time off the processor */
    uint64_t cycles;
    NativeParts symbols;            /* profile_derive puts the costliest first */
    NativeParts phases;             /* none for a dump */
    VEC(ProfileTrigger) triggers;   /* likewise sorted, within each phase */
    VEC(ProfileNativeFrame) frames; /* if left empty, profile_derive gives each symbol one */

    Sampled listed, collector;  /* derived: all symbols, and the collector's phases */
    VEC(const char *) warnings; /* derived: the profile's notes, and more */
} ProfileNative;

static inline void sampled_add(Sampled *sum, Sampled part)
{
    sum->samples += part.samples;
    sum->ns += part.ns;
    sum->squares += part.squares;
}

/* A part of all that is listed, and half the width of its 95% confidence interval. */
double native_share(const ProfileNative *native, Sampled part);
double native_share_error(const ProfileNative *native, Sampled part);

/* Finds or adds a part, before profile_derive. It borrows the strings; `known` begins empty. */
uint32_t native_part(NativeParts *parts, Map *known, const char *name, const char *library);

const char *native_frame_name(const ProfileNative *native, const ProfileNativeFrame *frame);
PhaseKind native_frame_kind(const ProfileNative *native, const ProfileNativeFrame *frame);

struct Profile;
/* A step of profile_derive, and one of loading kprof's format version 1. */
void native_derive(struct Profile *profile);
void native_upgrade_version_1(struct Profile *profile);
