/*
 * Samples the native code of a bytecode machine. The signal handler only copies, so this part needs
 * no symbols; native/recorder.h makes a profile of the samples, in this process or another.
 */
#pragma once

#include "native/context.h"
#include "record/ticker.h"

enum { SAMPLE_POSITIONS_MAX = 4096, SAMPLE_WORDS_MAX = 2048 };

/* The words of its stack follow it, and then `depth` positions in the bytecode, innermost first. */
typedef struct NativeSample {
    uint64_t running_ns, absent_ns; /* on the processor, and off it */
    uint32_t depth;
    uint8_t phase, cause; /* as the machine numbers them */
    uint16_t kind;        /* a TickKind */
    StackCopy stack;
} NativeSample;

static inline const uint32_t *sample_positions(const NativeSample *sample)
{
    return (const uint32_t *)(sample->stack.words + sample->stack.word_count);
}

static inline size_t sample_bytes(const NativeSample *sample)
{
    return sizeof *sample + (sample->stack.word_count + (sample->depth + 1) / 2) * sizeof(uint64_t);
}

/* Embed it in a struct of your own, which must not move while it is open. */
typedef struct NativeSampler NativeSampler;
struct NativeSampler {
    /*
     * In the handler: sets the sample's phase, cause and depth, and stores its positions. True if
     * the machine is idle.
     */
    bool (*locate)(NativeSampler *sampler, const ucontext_t *context, NativeSample *sample,
                   uint32_t *positions);
    void (*after_sample)(NativeSampler *sampler); /* in the handler, which may take them; or NULL */
    NativeText interpreter; /* the bytecode stands for the callers of this code */

    Ticker ticker;
    uint64_t last_cpu_ns;
    uint64_t lost_ns; /* for want of memory */
    NativeText stack; /* its end may be lowered, to leave out the outermost callers */
    /* The samples, end to end. Take them while the sampler is paused, and set `length` to 0. */
    uint8_t *bytes;
    volatile size_t length;
    size_t capacity, last;
};

/* Set `locate` and `interpreter` first. It samples the calling thread, once it is resumed. */
bool native_sampler_open(NativeSampler *sampler, uint32_t hz, Error *error);
void native_sampler_resume(NativeSampler *sampler);
void native_sampler_pause(NativeSampler *sampler);
void native_sampler_close(NativeSampler *sampler);
