/* The noise of the operating system: the gaps between readings of the clock in a spinning loop. */
#pragma once

#include "base/clock.h"
#include "report/document.h"
#include "report/terminal.h"

enum { NOISE_BUCKETS = 65, NOISE_LONGEST = 10, NOISE_ROUNDS = 20 };

/* All times are in cycles. */
typedef struct NoiseGap {
    uint64_t start, length;
} NoiseGap;

typedef struct NoiseBucket {
    uint64_t calls, cycles;
} NoiseBucket;

/* An equal part of the duration. A gap counts in the round in which it begins. */
typedef struct NoiseRound {
    uint64_t lost, longest;
} NoiseRound;

typedef struct Noise {
    unsigned cpu;
    uint64_t duration;  /* asked for */
    uint64_t threshold; /* a gap this long, or longer, is lost time */

    uint64_t elapsed;
    NoiseBucket buckets[NOISE_BUCKETS]; /* by the number of bits in the gap's length */
    NoiseBucket lost;
    NoiseGap longest[NOISE_LONGEST]; /* longest first; 0 long where there were fewer */
    NoiseRound rounds[NOISE_ROUNDS];
    uint64_t steps_back; /* of the clock */
    uint64_t switches;   /* how often the kernel ran something else */
} Noise;

/* Set the first three fields, and zero the rest. Stops early at an interrupt. */
void noise_spin(Noise *noise, const Clock *clock);

void noise_write(const Noise *noise, Clock *clock, const Terminal *terminal);
/* Adds to the document's "cpus" and "series". */
void noise_save(const Noise *noise, Clock *clock, json_t *document);
