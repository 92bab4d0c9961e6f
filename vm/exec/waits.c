#include "exec/waits.h"

#include "base/map.h"
#include "exec/scheduler.h"

#include <poll.h>
#include <time.h>

enum { POLL_INTERVAL_NS = 250000, INTERVAL_PER_POLLER_NS = 500, NS_PER_SECOND = 1000000000 };

static void place_sleeper(Vm *vm, size_t at, Thread *thread)
{
    vm->sleepers.at[at] = thread;
    thread->wait_index = (uint32_t)at;
}

/* Fills a hole in the heap of sleepers, moving it up or down as the deadline requires. */
static void settle_sleeper(Vm *vm, size_t hole, Thread *thread)
{
    Thread **sleepers = vm->sleepers.at;
    for (; hole > 0 && sleepers[(hole - 1) / 2]->deadline_ns > thread->deadline_ns;
         hole = (hole - 1) / 2)
        place_sleeper(vm, hole, sleepers[(hole - 1) / 2]);
    for (size_t child = 2 * hole + 1; child < vm->sleepers.count; child = 2 * hole + 1) {
        if (child + 1 < vm->sleepers.count &&
            sleepers[child + 1]->deadline_ns < sleepers[child]->deadline_ns)
            child++;
        if (sleepers[child]->deadline_ns >= thread->deadline_ns)
            break;
        place_sleeper(vm, hole, sleepers[child]);
        hole = child;
    }
    place_sleeper(vm, hole, thread);
}

void waits_add(Vm *vm, Thread *thread)
{
    if (thread->state == THREAD_SLEEPING) {
        VEC_PUSH(&vm->sleepers, thread);
        settle_sleeper(vm, vm->sleepers.count - 1, thread);
    } else {
        thread->wait_index = (uint32_t)vm->pollers.count;
        VEC_PUSH(&vm->pollers, thread);
    }
}

void waits_remove(Vm *vm, Thread *thread)
{
    if (thread->state == THREAD_SLEEPING) {
        Thread *last = VEC_POP(&vm->sleepers);
        if (last != thread)
            settle_sleeper(vm, thread->wait_index, last);
    } else {
        Thread *last = VEC_POP(&vm->pollers);
        vm->pollers.at[last->wait_index = thread->wait_index] = last;
    }
}

static void end_wait(Vm *vm, Thread *thread)
{
    waits_remove(vm, thread);
    scheduler_wake(vm, thread);
}

static void wake_sleepers(Vm *vm, uint64_t now)
{
    while (vm->sleepers.count && vm->sleepers.at[0]->deadline_ns <= now)
        end_wait(vm, vm->sleepers.at[0]);
}

/* Threads share a descriptor's entry, since ppoll refuses more entries than may be open. */
static void wake_pollers(Vm *vm, const struct timespec *timeout, const sigset_t *signals)
{
    struct pollfd *polls = NEW_ARRAY(struct pollfd, vm->pollers.count);
    Map places = {0};
    uint32_t count = 0;
    VEC_EACH (thread, &vm->pollers) {
        uint32_t place = map_get(&places, (uint64_t)(*thread)->poll_fd);
        if (place == MAP_ABSENT)
            map_put(&places, (uint64_t)(*thread)->poll_fd, place = count++);
        polls[place].fd = (*thread)->poll_fd;
        polls[place].events = (short)(polls[place].events | (*thread)->poll_events);
    }
    bool any = ppoll(polls, count, timeout, signals) > 0;
    /* From the end, since each removal moves the last poller. */
    for (size_t i = any ? vm->pollers.count : 0; i-- > 0;) {
        Thread *thread = vm->pollers.at[i];
        short found = polls[map_get(&places, (uint64_t)thread->poll_fd)].revents;
        if (found & (thread->poll_events | POLLERR | POLLHUP | POLLNVAL))
            end_wait(vm, thread);
    }
    map_free(&places);
    free(polls);
}

void waits_check(Vm *vm, bool thorough)
{
    if (!waits_any(vm))
        return;
    uint64_t now = clock_monotonic_ns();
    wake_sleepers(vm, now);
    if (vm->pollers.count && (thorough || now >= vm->next_poll_ns)) {
        wake_pollers(vm, &(struct timespec){0}, NULL);
        /* A poll's cost grows with the pollers, and must not crowd out the running threads. */
        vm->next_poll_ns = now + POLL_INTERVAL_NS + vm->pollers.count * INTERVAL_PER_POLLER_NS;
    }
}

/* Signals are let in only while it waits, so that none can slip in just before. */
void waits_sleep(Vm *vm, uint64_t limit_ns)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    for (;;) {
        uint64_t now = clock_monotonic_ns();
        wake_sleepers(vm, now);
        if (vm->ready.first || vm->interrupted || now >= limit_ns)
            break;
        uint64_t until =
            vm->sleepers.count ? LEAST(vm->sleepers.at[0]->deadline_ns, limit_ns) : limit_ns;
        uint64_t left = until - now;
        struct timespec timeout = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
        wake_pollers(vm, until == UINT64_MAX ? NULL : &timeout, &usual);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
}
