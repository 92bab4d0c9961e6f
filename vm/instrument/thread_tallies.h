/* The profile's tables about threads while they grow, with a way to find each row. */
#pragma once

#include "base/map.h"
#include "profile/threads.h"

/* A zeroed one is empty. */
typedef struct ThreadTallies {
    ProfileThreading rows; /* until they are finished, `ready_ns` is the whole of the lives */
    Map index;
} ThreadTallies;

/* Each finds a row or adds it. The row moves when another is added. */
Waited *tallies_wait(ThreadTallies *tallies, uint32_t instruction);
ProfileWaker *tallies_waker(ThreadTallies *tallies, uint32_t instruction, uint32_t waker);
ProfileChannel *tallies_channel(ThreadTallies *tallies, uint32_t instruction);
ProfileLives *tallies_lives(ThreadTallies *tallies, ThreadOrigin origin);
ProfileDeadThreads *tallies_dead(ThreadTallies *tallies, ThreadOrigin origin, uint32_t instruction);
ProfileLiveThreads *tallies_live(ThreadTallies *tallies, ProfileLiveThreads like);

ThreadTallies tallies_copy(const ThreadTallies *tallies);
/* Gives the rows, and frees the rest. */
ProfileThreading tallies_finish(ThreadTallies *tallies);
void tallies_free(ThreadTallies *tallies);
