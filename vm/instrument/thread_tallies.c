#include "instrument/thread_tallies.h"

#include <math.h>
#include <string.h>

typedef enum Table { WAITS, WAKERS, CHANNELS, LIVES, DEAD, LIVE } Table;

enum { PART_BITS = 28 };

/* The index of a row, which is `next` if it is new. Instructions have fewer bits than a part. */
static uint32_t row_of(ThreadTallies *tallies, Table table, uint32_t a, uint32_t b, size_t next)
{
    const uint64_t mask = (1U << PART_BITS) - 1;
    uint64_t key = ((uint64_t)table << PART_BITS | (a & mask)) << PART_BITS | (b & mask);
    uint32_t index = map_get(&tallies->index, key);
    if (index == MAP_ABSENT)
        map_put(&tallies->index, key, index = (uint32_t)next);
    return index;
}

#define FIND_ROW(vec, table, a, b, ...)                                                            \
    ({                                                                                             \
        uint32_t index_ = row_of(tallies, table, a, b, tallies->rows.vec.count);                   \
        if (index_ == tallies->rows.vec.count)                                                     \
            VEC_PUSH(&tallies->rows.vec, __VA_ARGS__);                                             \
        &tallies->rows.vec.at[index_];                                                             \
    })

Waited *tallies_wait(ThreadTallies *tallies, uint32_t instruction)
{
    return &FIND_ROW(waits, WAITS, instruction, 0, (ProfileWait){.instruction = instruction})
                ->waited;
}

ProfileWaker *tallies_waker(ThreadTallies *tallies, uint32_t instruction, uint32_t waker)
{
    return FIND_ROW(wakers, WAKERS, instruction, waker, (ProfileWaker){instruction, waker, 0});
}

ProfileChannel *tallies_channel(ThreadTallies *tallies, uint32_t instruction)
{
    return FIND_ROW(channels, CHANNELS, instruction, 0,
                    (ProfileChannel){.instruction = instruction});
}

ProfileLives *tallies_lives(ThreadTallies *tallies, ThreadOrigin origin)
{
    return FIND_ROW(lives, LIVES, origin.spawn, origin.entry, (ProfileLives){.origin = origin});
}

static uint32_t origin_number(ThreadTallies *tallies, ThreadOrigin origin)
{
    const ProfileLives *lives = tallies_lives(tallies, origin);
    return (uint32_t)(lives - tallies->rows.lives.at);
}

ProfileDeadThreads *tallies_dead(ThreadTallies *tallies, ThreadOrigin origin, uint32_t instruction)
{
    return FIND_ROW(dead, DEAD, origin_number(tallies, origin), instruction,
                    (ProfileDeadThreads){.origin = origin, .instruction = instruction});
}

/* The few states that threads can have at one place take the top bits, in turn. */
ProfileLiveThreads *tallies_live(ThreadTallies *tallies, ProfileLiveThreads like)
{
    uint32_t origin = origin_number(tallies, like.origin);
    for (Table table = LIVE;; table++) {
        ProfileLiveThreads *row = FIND_ROW(live, table, origin, like.instruction, like);
        if (row->leaked == like.leaked && strcmp(row->state, like.state) == 0)
            return row;
    }
}

#define COPY_ROWS(vec)                                                                             \
    VEC_EACH (row, &tallies->rows.vec)                                                             \
    VEC_PUSH(&copy.rows.vec, *row)

ThreadTallies tallies_copy(const ThreadTallies *tallies)
{
    ThreadTallies copy = {.index = tallies->index};
    COPY_ROWS(waits);
    COPY_ROWS(wakers);
    COPY_ROWS(channels);
    COPY_ROWS(lives);
    COPY_ROWS(dead);
    COPY_ROWS(live);
    if (copy.index.entries) {
        size_t size = (copy.index.mask + 1) * sizeof(MapEntry);
        copy.index.entries = memcpy(xmalloc(size), copy.index.entries, size);
    }
    return copy;
}

ProfileThreading tallies_finish(ThreadTallies *tallies)
{
    ProfileThreading rows = tallies->rows;
    VEC_EACH (lives, &rows.lives)
        lives->ready_ns = fmax(lives->ready_ns - lives->running_ns - lives->blocked_ns, 0);
    size_t kept = 0;
    VEC_EACH (wait, &rows.waits)
        if (wait->waited.count > 0 || wait->waited.ns > 0)
            rows.waits.at[kept++] = *wait;
    rows.waits.count = kept;
    map_free(&tallies->index);
    *tallies = (ThreadTallies){0};
    return rows;
}

void tallies_free(ThreadTallies *tallies)
{
    ProfileThreading rows = tallies_finish(tallies);
    threading_free(&rows);
}
