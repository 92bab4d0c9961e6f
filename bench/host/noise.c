#include "bench/host/noise.h"

#include "base/signals.h"

#include <sys/resource.h>

static void keep_if_longest(Noise *noise, NoiseGap gap)
{
    size_t at = NOISE_LONGEST;
    for (; at > 0 && noise->longest[at - 1].length < gap.length; at--)
        if (at < NOISE_LONGEST)
            noise->longest[at] = noise->longest[at - 1];
    if (at < NOISE_LONGEST)
        noise->longest[at] = gap;
}

static void note_loss(Noise *noise, NoiseGap gap)
{
    NoiseRound *round = &noise->rounds[gap.start / (noise->duration / NOISE_ROUNDS + 1)];
    round->lost += gap.length;
    round->longest = gap.length > round->longest ? gap.length : round->longest;
    noise->lost.calls++;
    noise->lost.cycles += gap.length;
    keep_if_longest(noise, gap);
}

static uint64_t involuntary_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_nivcsw;
}

void noise_spin(Noise *noise, const Clock *clock)
{
    /* A copy on this thread's stack is in its cache, and shares no line with another's. */
    Noise own = *noise;
    uint64_t switches = involuntary_switches();
    uint64_t before = clock_ticks_ordered(clock), elapsed = 0;
    while (elapsed < own.duration && !signals_stop()) {
        uint64_t now = clock_ticks_ordered(clock), gap = clock_elapsed(before, now);
        if (UNLIKELY(gap == 0 && now != before))
            own.steps_back++;
        NoiseBucket *bucket = &own.buckets[gap ? 64 - __builtin_clzll(gap) : 0];
        bucket->calls++;
        bucket->cycles += gap;
        if (UNLIKELY(gap >= own.threshold))
            note_loss(&own, (NoiseGap){elapsed, gap});
        elapsed += gap;
        before = now;
    }
    own.elapsed = elapsed;
    own.switches = involuntary_switches() - switches;
    *noise = own;
}
