/*
 * Profiles a Dis machine. Open an Instrument on a machine that has not run yet, and run the machine
 * between instrument_resume and instrument_pause. A profile can be taken at any pause, and the run
 * can go on afterwards: that is a snapshot. Detach or close the Instrument before the machine
 * closes.
 */
#pragma once

#include "exec/vm.h"
#include "record/recorder.h"

typedef struct InstrumentOptions {
    RecorderOptions recorder;
    bool memory, timeline;
    bool only_counts; /* for a tool that takes its own times */
} InstrumentOptions;

typedef struct Instrument Instrument;

/* Before vm_start, so that memory totals are whole. Modules may have been added already. */
Instrument *instrument_open(Vm *vm, const InstrumentOptions *options, Error *error);
void instrument_close(Instrument *instrument);
void instrument_resume(Instrument *instrument);
void instrument_pause(Instrument *instrument);

/* These go from one machine to a fresh one, which runs the program again into the same profile. */
void instrument_detach(Instrument *instrument);
void instrument_attach(Instrument *instrument, Vm *vm);

/*
 * All that was measured so far, derived. It belongs to the instrument, which writes the next one
 * over it. The caller fills in method.command, .title, .host and .gc, and `partial`.
 */
Profile *instrument_profile(Instrument *instrument);

/* Which of the profile's instructions is at each of the machine's code addresses, or NO_INDEX. */
const uint32_t *instrument_instructions(const Instrument *instrument, size_t *count);

/* Lets a machine that no profiler drives obey `dis timer`, with an instrument made when needed. */
void instrument_offer_timer(Vm *vm);
