/*
 * Joins the machine's events with the kernel's records, and gives each instant of each open
 * observation to one cause. It reads no clock and knows no machine, so it runs on fixed numbers.
 */
#pragma once

#include "bench/explain/cause.h"
#include "probe/kernel_log.h"

enum { KEPT_CULPRITS = 8, ACCOUNT_CULPRITS = 32, ACCOUNT_STRETCHES = 256, OPEN_ACCOUNTS = 256 };

/* An instruction that calls no builtin and moves little takes no longer than this. */
enum { CACHE_MISS_NS = 200 };

/* Where all of one observation's time went. Here CAUSE_WORK is all of its own running time. */
typedef struct Observation {
    uint64_t index;
    double start_ns, ns;
    double parts[CAUSE_COUNT];
    double loading_ns, builtin_ns; /* the parts of its running time that those took */
    uint64_t instructions, bytes;
    uint32_t thread;
    uint8_t culprit_count;
    bool estimated; /* threads switched too fast to be timed, and were sampled */
    Culprit culprits[KEPT_CULPRITS];
} Observation;

/* A stretch of one cause, from the observation's start. */
typedef struct Stretch {
    double start_ns, ns;
    Cause cause;
} Stretch;

typedef struct Account {
    Observation observation;
    uint64_t start;      /* ticks */
    EventSite wait_site; /* where its thread stands while the machine is idle */
    const char *wait_call;
    EventSite growth_site; /* where the heap last grew */
    double unplaced_ns;    /* running time since the last sample of its line */
    uint32_t culprit_count, stretch_count;
    bool stretches_overflowed;
    Culprit culprits[ACCOUNT_CULPRITS];
    Stretch stretches[ACCOUNT_STRETCHES];
} Account;

/* What the machine and the kernel were doing at `now`. */
typedef struct LogMoment {
    uint64_t now, executed;
    uint32_t thread;
    CodeAddress thread_entry;
    bool idle, loading, collecting, preempted, blocked, migrated, faulting;
    bool woken;               /* from an idle spell, but not yet given a CPU */
    double idle_preempted_ns; /* of this idle spell */
    double placed_fault_ns;   /* of the next entry's faults */
    uint8_t gc_cause, gc_phase;
    uint32_t cascades, cpu;
    EventSite cascade_site;
    uint64_t fault_began, fault_ended;
} LogMoment;

typedef struct Attribution {
    double ns_per_tick;
    LogMoment moment;
    uint64_t lost_records;
    uint32_t open_count;
    Account *open[OPEN_ACCOUNTS];
} Attribution;

/*
 * Opens an account for the thread of `entry`, from its time on. If others are open, everything up
 * to that entry must have been posted. There must be room.
 */
void attribution_open(Attribution *attribution, Account *account, uint64_t index,
                      const LogEntry *entry);
void attribution_close(Attribution *attribution, const Account *account);

/* Post both kinds in order of time. `next` is the entry that follows the record. */
void attribution_post_record(Attribution *attribution, const KernelRecord *record,
                             const LogEntry *next);
void attribution_post_entry(Attribution *attribution, const LogEntry *entry);

/* Moves the greatest culprits, and the greatest of each cause, into account->observation. */
void account_settle(Account *account);
