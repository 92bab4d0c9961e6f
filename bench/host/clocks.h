/* What the host's clocks cost and resolve, and whether the cores' counters agree. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/vec.h"

enum { CLOCKS_ROUNDS = 15 };

typedef struct ClockFigures {
    const char *name;
    double costs_ns[CLOCKS_ROUNDS]; /* of one reading, in each round */
    double cost_ns;                 /* their median */
    double resolution_ns;           /* measured; 0 if the clock was not seen to move */
    double hz;                      /* its units in a second */
} ClockFigures;

typedef VEC(ClockFigures) ClockSurvey;

/* `counter` is a Clock on the processor's counter, if there is one. */
ClockSurvey clocks_survey(Clock *counter);

/* Between what bounds, in cycles, one core's counter is ahead of another's. */
typedef struct CounterOffset {
    int64_t low, high;
    uint64_t exchanges;
} CounterOffset;

#define UNKNOWN_OFFSET ((CounterOffset){INT64_MIN, INT64_MAX, 0})

/* The other core read `answered` after this one read `asked`, and before it read `heard`. */
void counter_offset_narrow(CounterOffset *offset, uint64_t asked, uint64_t answered,
                           uint64_t heard);
/* Passes readings between threads on two CPUs, for a quarter of a second at most. */
bool counter_offset_measure(unsigned cpu, unsigned other, CounterOffset *offset, Error *error);

static inline bool counter_offset_agrees(CounterOffset offset)
{
    return offset.low <= 0 && offset.high >= 0;
}
