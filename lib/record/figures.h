/* Computes a profile's times from what a recorder holds. */
#pragma once

#include "record/recorder.h"

/* `sampled_ns` is the part of the run that only samples saw. It leaves the profile derived. */
void figures_fill(Recorder *recorder, double sampled_ns);
