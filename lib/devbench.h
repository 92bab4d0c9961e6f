/*
 * libdevbench: profiles a bytecode machine, under `cost exec` or `kprof exec`.
 *
 * Call devbench_open once, describe code as it is loaded, and put the macros in the dispatch loop.
 * Run by itself the program records nothing, and each macro costs one test of a variable. With
 * DEVBENCH_DISABLE defined they are left out. The library prints nothing and never exits.
 *
 * docs/embedding.md adds these to a small machine, step by step.
 */
#ifndef DEVBENCH_H
#define DEVBENCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* One for each instruction; a function is known by the first of its own. The fields are private. */
typedef struct DevbenchCode {
    int64_t count, calls;
    const struct DevbenchCode *callee;
    uint32_t instruction, warm_up;
} DevbenchCode;

typedef struct DevbenchInstruction {
    const char *op;
    const char *operands; /* or NULL */
    uint32_t line;        /* from 1; 0 if it has none */
} DevbenchInstruction;

typedef struct DevbenchFunction {
    const char *name;
    const DevbenchInstruction *instructions;
    uint32_t instruction_count; /* at least 1 */
    DevbenchCode *code;         /* devbench_describe sets it */
} DevbenchFunction;

/* The code of one source file. */
typedef struct DevbenchModule {
    const char *name;
    const char *file; /* as the user named it */
    const char *text; /* the source; NULL to have it read from `file` */
    size_t text_length;
    DevbenchFunction *functions;
    uint32_t function_count;
} DevbenchModule;

typedef enum DevbenchPhase { DEVBENCH_RUNNING, DEVBENCH_MARKING, DEVBENCH_SWEEPING } DevbenchPhase;

/* Where the machine is. The fields are private. */
typedef struct DevbenchMark {
    DevbenchCode *at;
    uint32_t depth;
    DevbenchPhase phase;
} DevbenchMark;

/*
 * Starts recording the calling thread, if a profiler started the program. Returns NULL, or why it
 * cannot; the program may go on either way. The library serves one thread: another gets an error.
 */
const char *devbench_open(void);
/* Hands the profile over, and ends the recording. exit does so too. */
void devbench_close(void);

/*
 * Before any of the module runs. The library copies what it needs, and keeps each function's `code`
 * for good. Returns NULL, or what is wrong. Unless it is recording, each `code` becomes NULL.
 */
const char *devbench_describe(const DevbenchModule *module);
/* For a machine that learns a function's name only when it is called. */
void devbench_rename(DevbenchCode *function, const char *name);

/* What follows serves the macros. */

extern __thread struct DevbenchState {
    volatile int mode; /* 0 unless it is recording; above 1 if devbench_step wants a turn */
    DevbenchCode *volatile at;
} devbench_state __attribute__((tls_model("initial-exec")));

void devbench_step(DevbenchCode *instruction);
void devbench_call(DevbenchCode *function, int replaces_caller);
void devbench_return(void);
void devbench_reenter(DevbenchCode *instruction);
void devbench_phase(DevbenchPhase phase);
DevbenchMark devbench_mark(void);
void devbench_restore(DevbenchMark mark);

#pragma GCC visibility pop

#ifdef DEVBENCH_DISABLE
#define DEVBENCH_MODE 0
#else
#define DEVBENCH_MODE devbench_state.mode
#endif

/* Whether this thread is being recorded, so that describing code is worth the trouble. */
#define DEVBENCH_RECORDING (DEVBENCH_MODE != 0)

/* Before each instruction. `pc` counts from 0 in the function. */
#define DEVBENCH_STEP(function, pc)                                                                \
    do {                                                                                           \
        int devbench_mode_ = DEVBENCH_MODE;                                                        \
        if (devbench_mode_) {                                                                      \
            DevbenchCode *devbench_at_ = (function) + (pc);                                        \
            if (__builtin_expect(++devbench_at_->count <= 0 || devbench_mode_ > 1, 0))             \
                devbench_step(devbench_at_);                                                       \
            else                                                                                   \
                devbench_state.at = devbench_at_;                                                  \
        }                                                                                          \
    } while (0)

/* Before a function's first instruction, also the first function's; and after its last. */
#define DEVBENCH_CALL(function) (DEVBENCH_RECORDING ? devbench_call(function, 0) : (void)0)
#define DEVBENCH_TAIL_CALL(function) (DEVBENCH_RECORDING ? devbench_call(function, 1) : (void)0)
#define DEVBENCH_RETURN() (DEVBENCH_RECORDING ? devbench_return() : (void)0)

/* Take a mark before an exception or a yield may leave some calls, and restore it afterwards. */
#define DEVBENCH_MARK()                                                                            \
    (DEVBENCH_RECORDING ? devbench_mark() : (DevbenchMark){0, 0, DEVBENCH_RUNNING})
#define DEVBENCH_RESTORE(mark) (DEVBENCH_RECORDING ? devbench_restore(mark) : (void)0)
/* To resume a coroutine: for each of its frames, outermost first, the instruction where it stands.
 */
#define DEVBENCH_REENTER(function, pc)                                                             \
    (DEVBENCH_RECORDING ? devbench_reenter((function) + (pc)) : (void)0)

/* As the collector begins to mark or to sweep, and with DEVBENCH_RUNNING as it ends. */
#define DEVBENCH_PHASE(phase) (DEVBENCH_RECORDING ? devbench_phase(phase) : (void)0)

#ifdef __cplusplus
}
#endif

#endif
