/* What --gc sets. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum GcPolicy { GC_PACED, GC_EVERY_QUANTUM, GC_OFF } GcPolicy;
typedef enum GcIdle { GC_IDLE_NONE, GC_IDLE_YIELD, GC_IDLE_HOLD } GcIdle;
/* Which objects a cycle visits: those that could be part of a cycle of pointers, or all. */
typedef enum GcVisit { GC_VISIT_CYCLIC, GC_VISIT_ALL } GcVisit;

/* A visit for each byte: the default, and what a slower pace becomes when the heap outruns it. */
enum { GC_FULL_PACE = 100 };

typedef struct GcSettings {
    GcPolicy policy;
    uint32_t budget;  /* blocks visited in a step */
    uint32_t growth;  /* percent by which the heap grows before a cycle begins */
    uint32_t pace;    /* blocks visited for each 100 bytes that are allocated during a cycle */
    uint32_t quantum; /* Dis instructions */
    GcIdle idle;      /* unless none, builtins that may block release the interpreter */
    uint64_t tick_ns;
    GcVisit visit;
    bool stress; /* a step at every chance, to test the machine */
} GcSettings;

GcSettings gc_default_settings(void);
/* Applies "PRESET", "KEY=VALUE,..." or "PRESET,KEY=VALUE,..." to `settings`. */
bool gc_parse_settings(GcSettings *settings, const char *text, Error *error);
/* Text that gc_parse_settings reads back. The caller frees it. */
char *gc_describe_settings(const GcSettings *settings);
