/* A Dis machine. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/random.h"
#include "base/vec.h"
#include "heap/heap.h"
#include "module/module.h"

#include <signal.h>

typedef struct Vm Vm;
typedef struct Code Code;
typedef struct Slot Slot;
typedef struct Thread Thread;
typedef struct Waiter Waiter;
typedef struct ChannelSite ChannelSite;
typedef struct Driver Driver;
typedef struct Stamp Stamp;
typedef struct NativeFunction NativeFunction;
typedef struct NativeModule NativeModule;

#define ERROR_HEAP_FULL "out of memory: heap"

typedef struct VmConfig {
    GcSettings gc;
    uint64_t heap_limit; /* bytes, or 0 for the whole region */
    bool no_fusion;      /* one handler for each instruction, with no value passed between them */
    bool until_init;     /* the run ends with the first thread, and does not wait for the others */
} VmConfig;

/* What `load` found: one or the other. A native module must last as long as the machine. */
typedef struct Loaded {
    Code *code;
    const NativeModule *native;
} Loaded;

/* What the machine needs from the layers above it. Embed it in a struct of your own. */
typedef struct VmHost VmHost;
struct VmHost {
    /* Finds a module for vm->current. Loading a file again should give the same Code. */
    bool (*load)(VmHost *host, Vm *vm, const char *path, const ImportTable *imports, Loaded *loaded,
                 Error *error);
    /* Sets what %r says, after a `load` that gave nil. */
    void (*set_error)(VmHost *host, Thread *thread, const char *text);
    /* `parent` is NULL for the first thread. */
    void (*thread_started)(VmHost *host, Thread *thread, Thread *parent);
    /*
     * `exception` is "" after a return or `exit`, and "killed" after thread_kill. The stack is
     * still whole, for thread_backtrace. The machine itself prints nothing.
     */
    void (*thread_ended)(VmHost *host, Thread *thread, const char *exception);
    /* Called once, if the machine has waited a second for the host since the first thread ended. */
    void (*lingers)(VmHost *host);
    /* Code that the host marked with may_unload is about to go. */
    void (*unloads)(VmHost *host, Code *code);
};

typedef enum VmOutcome {
    VM_FINISHED,   /* the first thread returned or ran `exit`, and no other can run again */
    VM_FAILED,     /* it died of an exception, or was killed */
    VM_DEADLOCKED, /* every thread, the first among them, waits for another */
    VM_STOPPED,    /* by vm_interrupt; vm_run can go on from there */
} VmOutcome;

typedef struct ThreadQueue {
    Thread *first, *last;
} ThreadQueue;

/* See exec/unload.c. The amounts are weights of code. */
typedef struct Unloading {
    uint64_t added, search_cost; /* since the last search for unused code; of that search */
    uint64_t instantiated;       /* after the last collection for its sake */
    uint64_t loads;
    bool is_forbidden; /* set by an instrument that keeps addresses, and cannot hear EVENT_UNLOAD */
} Unloading;

/* The translated code lies below a Vm in memory, and the region above it. */
struct Vm {
    VmConfig config;
    VmHost *host;
    struct System *system;  /* the builtins' state; the machine never looks inside */
    Driver *driver;         /* or NULL; see exec/run.h */
    struct DisTimer *timer; /* or NULL; see exec/timer.h */
    Clock clock;
    Buffer scratch; /* for a builtin's use until it returns or blocks */

    VEC(Code *) codes;       /* in order of address; the program is the first */
    VEC(Code *) codes_by_id; /* NULL for 0, and for any id that is free */
    CodeAddress code_end;    /* no code has ever lain beyond it */
    Unloading unloading;
    VEC(const NativeFunction *) natives;

    VEC(Thread *) threads; /* the living, in no order */
    Map thread_indices;    /* by id; see thread_keep_index */
    Thread *first_thread;  /* NULL once it has ended */
    uint32_t last_thread_id;
    VmOutcome outcome;
    VEC(Thread *) sleepers; /* a binary heap, by deadline */
    VEC(Thread *) pollers;
    uint64_t next_poll_ns;
    uint64_t lingered_ns; /* spent waiting for the host since the first thread ended */
    VEC(Waiter) waiters;
    uint32_t free_waiter;
    VEC(ChannelSite) channel_sites;
    Map channel_site_index; /* by address */
    Random random;
    TypeId segment_type, channel_type, instance_type;
    volatile sig_atomic_t interrupted;
    volatile sig_atomic_t pause_wanted;

    volatile uint64_t executed; /* Dis instructions, up to the start of this run of the loop */
    int64_t quantum_left;
    int64_t run_length;      /* how many instructions this run of the loop was given */
    intptr_t run_left_bytes; /* of those, as slots, when the loop last said */
    bool quantum_over;
    Stamp *next_stamp, *last_stamp;
    bool stamps_twice;      /* see Stamp */
    const char *fault_text; /* an exception on its way, unless it is `fault_value` */
    Ptr fault_value;
    Error raised;
    Ptr heap_full; /* the exception, made while there was room */

    /* The running thread's registers that do not fit in the processor's. */
    Thread *current;              /* NULL while none runs */
    Thread *volatile handed_over; /* the last that switched inside a loop; see position_thread */
    ThreadQueue ready;
    uint8_t *sp, *stack_limit;

    Probe probe;
    Heap heap; /* last */
};

Vm *vm_open(const VmConfig *config, VmHost *host, Error *error);
/* Ends the remaining threads, without calling the host. */
void vm_close(Vm *vm);

static inline Vm *vm_of_heap(Heap *heap)
{
    return CONTAINER_OF(heap, Vm, heap);
}

/* Verifies and translates a module, and owns it from then on, also on failure. */
Code *vm_add_module(Vm *vm, Module *module, const char *path, Error *error);
/* Makes the first thread, which calls init(nil, arguments). The first names the program. */
bool vm_start(Vm *vm, Code *code, const char *const *arguments, size_t count, Error *error);
VmOutcome vm_run(Vm *vm);
/* Makes vm_run return VM_STOPPED at the end of this quantum or wait. Safe in a signal handler. */
void vm_interrupt(Vm *vm);
