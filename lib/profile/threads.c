#include "profile/threads.h"

#include "base/map.h"

static int compare_waits(const void *left, const void *right)
{
    const ProfileWait *a = left;
    const ProfileWait *b = right;
    return a->waited.ns != b->waited.ns ? COMPARE(b->waited.ns, a->waited.ns)
                                        : COMPARE(a->instruction, b->instruction);
}

static int compare_wakers(const void *left, const void *right)
{
    const ProfileWaker *a = left;
    const ProfileWaker *b = right;
    if (a->instruction != b->instruction)
        return COMPARE(a->instruction, b->instruction);
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->waker, b->waker);
}

void threading_derive(ProfileThreading *threading)
{
    if (threading->waits.count > 0)
        qsort(threading->waits.at, threading->waits.count, sizeof(ProfileWait), compare_waits);
    if (threading->wakers.count > 0)
        qsort(threading->wakers.at, threading->wakers.count, sizeof(ProfileWaker), compare_wakers);
    Map waits = {0};
    for (uint32_t i = 0; i < threading->waits.count; i++) {
        threading->waits.at[i].wakers = (RowRange){0};
        map_put(&waits, threading->waits.at[i].instruction, i);
    }
    for (uint32_t i = 0; i < threading->wakers.count; i++) {
        uint32_t wait = map_get(&waits, threading->wakers.at[i].instruction);
        if (wait != MAP_ABSENT && threading->waits.at[wait].wakers.count++ == 0)
            threading->waits.at[wait].wakers.first = i;
    }
    map_free(&waits);
}
