/* What the samples of a run come to. Call these before the machine is closed. */
#pragma once

#include "kprof/profile.h"
#include "kprof/sampler.h"
#include "probe/kpdata.h"

void profile_from_run(KernelProfile *profile, const Sampler *sampler, Vm *vm, bool handlers);
/* The bytes that /dev/kpdata would have held. */
bool kpdata_from_run(const Sampler *sampler, Buffer *bytes, Error *error);
