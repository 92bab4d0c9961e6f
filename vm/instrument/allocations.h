/* For --memory: who allocated each object, and how much of it is still alive. */
#pragma once

#include "instrument/owners.h"
#include "probe/probe.h"

typedef struct Instrument Instrument;

typedef struct Allocations {
    Listener listener;
    /* Two more than the instruction that allocated; 1 for the machine; 0 if it was not measured. */
    Owners owners;
    bool keeps_live; /* the first thread has ended */
    bool counting;   /* frees are always followed */
} Allocations;

/* To the instrument's machine, before it starts. */
void allocations_attach(Instrument *instrument);
