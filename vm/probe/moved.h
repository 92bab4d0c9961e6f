/* Tells the probe of work that grows with the data, while the count of instructions does not. */
#pragma once

#include "probe/probe.h"

enum { COPY_EVENT_BYTES = 1024 };

static inline void probe_moved(Probe *probe, uint64_t bytes)
{
    if (UNLIKELY(bytes >= COPY_EVENT_BYTES))
        probe_event(probe, EVENT_COPY, 0, bytes);
}
