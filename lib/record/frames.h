/* Makes the profile's frames from the recorder's tree. */
#pragma once

#include "record/estimate.h"

/* The instructions must have their `self`, which the frames will add up to. */
void frames_fill(Recorder *recorder, const Estimates *estimates);
