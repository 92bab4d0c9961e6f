/* The phases of the machine's work, which are its activities as the user is told of them. */
#pragma once

#include "heap/gc.h"

const char *phase_name(Activity phase);
const char *cause_name(GcCause cause);
/* The heap's short paths do not stop to announce themselves, and are known by where they lie. */
Activity phase_of(Activity announced, uintptr_t pc);
