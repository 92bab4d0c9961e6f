/*
 * Shares out the time that only samples saw. A place with many samples gets their time. One with
 * few or none gets about what its timed executions, and those of its opcode, lead us to expect.
 */
#pragma once

#include "record/recorder.h"

typedef struct Estimate {
    double running_ns; /* besides what was measured */
    double unknown_ns; /* the part of that which no clock saw */
    double evidence;   /* the samples that the unknown part rests on, or their worth */
} Estimate;

typedef struct Estimates {
    Estimate *instructions; /* the caller frees it */
    double machine_ns;
    double sample_ns;    /* the usual weight of a sample */
    double sample_scale; /* makes all the samples add up to the time that they share */
} Estimates;

Estimates estimate_times(const Recorder *recorder, double sampled_ns);
