/* The state of libdevbench, which is the recorder's client on behalf of another's machine. */
#pragma once

#include "base/stats.h"
#include "devbench.h"
#include "record/recorder.h"

#include <setjmp.h>

/* devbench_state.mode. */
enum { MODE_OFF, MODE_COUNTING, MODE_ATTENTIVE };

/* Callers deeper than this are counted, and left out of the stacks. */
enum { MOST_CALLERS = 1 << 20 };

/* An instruction's count starts at minus this, and its executions are timed until it passes 0. */
enum { WARM_UP_STEPS = 32 };

typedef struct GuestModule {
    DevbenchCode *code;
    uint32_t first_instruction, instruction_count;
} GuestModule;

/* The execution that is being timed, from one hook to the next. */
typedef struct GuestStep {
    DevbenchCode *code; /* or NULL */
    double weight;
    Instant start;
    double accounted_ns;
} GuestStep;

typedef struct Guest {
    Clock clock;
    Recorder recorder;
    bool is_native;               /* under kprof, where the recorder keeps only the counts */
    jmp_buf *volatile on_failure; /* where to go when memory runs out */

    VEC(GuestModule) modules;
    Map module_index; /* by a digest */
    VEC(ProfileCall) edges;
    Map edge_index;

    DevbenchCode **callers; /* outermost first; NULL for the machine's own */
    volatile uint32_t depth;
    volatile DevbenchPhase phase;
    uint32_t entry; /* the first instruction that was called */
    uint32_t frames[STACK_DEPTH];

    GuestStep step;
    bool is_stepping, is_measuring_floor;
    DevbenchCode *visited; /* in the function that the last steps were in, or NULL */
    uint32_t visited_depth;
    double visit_ns;
    Blindness blindness;
    Stats floor;
    double stepping_ns; /* what timing steps has cost */
    struct {
        bool is_on;
        uint32_t left;
        double last_ns, warm_ns, weight, cost_ns;
    } draw;
    Map suspects; /* the instructions that were slow once */
    volatile double accounted_at_tick_ns;

    volatile sig_atomic_t stop_signal;
    volatile uint64_t ticks_at_stop;
    volatile bool had_second_thread;
} Guest;

/* NULL unless a thread is being recorded. */
extern Guest *guest;

/*
 * Put round whatever allocates. When memory runs out the recording is given up, and the machine
 * goes on.
 */
#define UNLESS_MEMORY_FAILS(statement)                                                             \
    do {                                                                                           \
        jmp_buf failure_;                                                                          \
        guest->on_failure = &failure_;                                                             \
        if (_setjmp(failure_) == 0)                                                                \
            statement;                                                                             \
        else                                                                                       \
            guest_abandon("memory ran out");                                                       \
    } while (0)

/* session.c */
void guest_abandon(const char *reason);
/* If a signal has asked the process to end, hands the profile over and lets it. */
void guest_obey_stop(void);

/* code.c: carries the counts into the profile. */
void guest_fill_counts(void);
/* Before a call instruction changes its callee. */
void guest_take_calls(DevbenchCode *call);
void guest_add_edge(uint32_t instruction, const DevbenchCode *callee, uint64_t count);

/* native.c. Closing gives false if samples were lost. */
bool guest_native_open(const char *samples_path, Error *error);
void guest_native_resume(void);
void guest_native_note_loop(uintptr_t address, uintptr_t stack_pointer);
bool guest_native_close(void);

/* stack.c */
/* The running instruction, then the calls that led to it. Returns how many it stored. */
uint32_t guest_read_stack(uint32_t *frames, uint32_t most);
void guest_find_position(Sampler *sampler, const ucontext_t *context, Position *position);

/* steps.c */
void guest_measure_floor(void);
void guest_stop_stepping(void);
