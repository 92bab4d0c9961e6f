/* Names and unwinds native samples, and adds them up into a profile. */
#pragma once

#include "native/kpdata.h"
#include "native/sampler.h"
#include "profile/profile.h"

/* What the recorder must know of the machine that is sampled. It must outlive the recorder, and its
 * strings the profile. */
typedef struct NativeMachine {
    const NativePart *phases; /* with names and kinds; one of them must be PHASE_KIND_WAITING */
    size_t phase_count;
    const char *const *causes;    /* of collections; NULL if it gives none */
    uint64_t entry;               /* an address in its executable */
    NativeText interpreter;       /* without an end, the function that holds its start */
    const char *interpreter_name; /* if not NULL, it stands for all the symbols in there */
    uint64_t tick_ns;
    /* May be NULL. The phase, given that the code at `address` is running or has called. */
    uint32_t (*phase_at)(uint32_t announced, uint64_t address);
} NativeMachine;

typedef struct NativeRecorder NativeRecorder;

NativeRecorder *native_recorder_new(const NativeMachine *machine);
void native_recorder_free(NativeRecorder *recorder);

/* Takes a sampler's bytes, and the text that its /proc/PID/maps had then. */
void native_recorder_add(NativeRecorder *recorder, const char *map, const uint8_t *bytes,
                         size_t length);

/*
 * Gives a profile that has code, and no times yet, its stacks and its native part. `instructions`
 * says which of its instructions each position is, or NO_INDEX. More samples may be added later.
 */
void native_recorder_fill(NativeRecorder *recorder, Profile *profile, const uint32_t *instructions,
                          size_t position_count);
/* What /dev/kpdata would have held. */
const Kpdata *native_recorder_kpdata(const NativeRecorder *recorder);
