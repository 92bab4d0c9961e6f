/* An analysis in words: the opening sentences, the notes, and what each culprit is. */
#pragma once

#include "bench/explain/analysis.h"
#include "bench/explain/pairing.h"
#include "exec/vm.h"
#include "report/sentences.h"

/* A finished run, as every report of it needs it. */
typedef struct Findings {
    const Analysis *analysis;
    const Vm *vm; /* to name places; with NULL they are all unknown */
    const char *command, *program;
    const char *title;       /* the command, without the arguments of the program */
    const char *trial_words; /* the part of the title that would run the same trial again */
    const char *function;    /* NULL for pairs of timestamps */
    const Pairing *pairing;  /* or NULL */
    const char *clock;
    GcSettings gc;
    int64_t live;
    int perf_refusal; /* as in KernelLog */
    uint64_t lost_records, skipped, unfinished, nested_calls;
    const char *cut_short; /* why the program did not run to its end, or NULL */
} Findings;

/* How noisy; the main cause and its share; whether it is periodic; what to try. */
Sentences summary_opening(const Findings *findings);
/* How it was measured, and all that limits the figures. */
Sentences summary_notes(const Findings *findings);

/* Such as "freeing 400,000 objects at x.b:52 in step". The caller frees it. */
char *describe_culprit(const Vm *vm, const Culprit *culprit);
/* The line of one timestamp of a pair, such as "x.b:17". The caller frees it. */
char *describe_stamp(const Findings *findings, uint32_t site, uint32_t other);
/* "roots", "marking" or "sweeping". */
const char *describe_gc_phase(uint8_t activity);

/* Where an instruction came from. `file` is NULL without symbols, and `module` if it is unknown. */
typedef struct SourcePlace {
    const char *module, *file;
    uint32_t line, pc;
    char function[128];
} SourcePlace;

SourcePlace describe_place(const Vm *vm, CodeAddress address);
