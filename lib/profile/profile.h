/*
 * A profile in memory: what a run leaves, what the JSON file holds, and what every output format
 * is made from. It is plain data, in tables that refer to each other by index.
 *
 * A recorder fills every field, except those marked "derived", which profile_derive computes.
 * All times are in nanoseconds.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "profile/heap.h"
#include "profile/native.h"
#include "profile/threads.h"

#include <stdbool.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

/* An execution of this length or more is slow: it is timed, and reaches its instruction's `max`. */
#define SLOW_NS 8e3

/*
 * A part of the run's time. Each instant belongs to one place and one of the three kinds, so the
 * parts of a profile add up to the whole, however many threads there are.
 */
typedef struct Spent {
    double running_ns;
    double collector_ns; /* in collector steps */
    double waiting_ns;   /* no thread could run, or the host thread was blocked */
} Spent;

typedef struct TimeBucket {
    double low_ns, high_ns;
    double weight; /* how many executions it stands for */
} TimeBucket;

/* Why an execution was slow. */
typedef enum SlowCause {
    SLOW_UNKNOWN, /* or it was not slow */
    SLOW_GC,      /* a step of the collector */
    SLOW_FREE,    /* a cascade of frees */
    SLOW_FAULT,   /* page faults */
    SLOW_BLOCKED, /* a wait */
    SLOW_SIZE,    /* much work: `max_size` bytes or elements */
    SLOW_LOAD,    /* loading a module */
    SLOW_BUILTIN, /* the body of a builtin or C function */
    SLOW_RAISE,   /* unwinding for an exception */
    SLOW_HOST,    /* the host ran something else; only with Method.raw */
} SlowCause;

/* How long single executions took. */
typedef struct Times {
    uint64_t timed;       /* executions that were timed; if 0, min and max are the mean */
    double mean_ns;       /* the time that all of them took, over their count */
    double mean_error_ns; /* its standard error; 0 with Method.timed_means */
    double min_ns, max_ns, stddev_ns;
    SlowCause max_cause;
    uint64_t max_size;   /* of the work that the slowest did, or 0 */
    TimeBucket *buckets; /* those that are not empty, in rising order; in the profile's arena */
    uint32_t bucket_count;
} Times;

/* What every run counts exactly, besides instructions. All 0 with Method.timed_means. */
typedef struct Work {
    uint64_t allocated_bytes;
    uint64_t moved_bytes; /* copied, compared or scanned */
} Work;

/* All 0 unless Method.memory. */
typedef struct Memory {
    uint64_t allocations, bytes;
    uint64_t live_bytes; /* not yet freed when the profile was taken */
    uint64_t peak_bytes; /* the most that live_bytes ever was: a whole's is not its parts' sum */
} Memory;

/*
 * What a line, a function or a module adds up to. All of it is derived from the instructions and
 * the stacks, except memory.peak_bytes.
 */
typedef struct Totals {
    Spent self;
    Spent total;               /* with callees; recursion counts once */
    uint64_t executed;         /* the sum of its instructions' counts */
    uint32_t instructions_run; /* how many of its instructions have a count */
    uint32_t instructions;
    double self_variance;
    Work work;
    Memory memory;
} Totals;

/* One module's code, however often it was loaded. Modules with different code may share a name. */
typedef struct ProfileModule {
    const char *name; /* after `implement` */
    const char *path;
    bool is_program;            /* the one that was started */
    bool has_symbols;           /* if not, its instructions have no line */
    uint32_t first_instruction; /* derived */
    const char *label; /* derived: the name; among namesakes "Filter[a/filter]" or "Plugin#2" */
    Totals totals;
} ProfileModule;

typedef enum SourceState {
    SOURCE_PRESENT,
    SOURCE_MISSING, /* not found */
    SOURCE_STALE,   /* changed since it was compiled, so its text would show wrong lines */
} SourceState;

/* A source file that gave code to a module. */
typedef struct ProfileFile {
    uint32_t module;
    const char *name; /* as the compiler was given it */
    const char *path; /* absolute, where it was found; NULL if it is missing or bundled */
    SourceState state;
    const char *text; /* its bytes, in any encoding; NULL unless SOURCE_PRESENT */
    size_t length;
    const char *label; /* derived: "filter.b"; among namesakes "a/filter.b" or "plugin.b#2" */
} ProfileFile;

/* A source line that has instructions. A file's line stands once; the order is free. */
typedef struct ProfileLine {
    uint32_t file, number;
    uint64_t count;             /* how often its statements ran */
    double run_scatter;         /* see Profile */
    Times times;                /* from entering it to leaving it, without its Limbo callees */
    uint32_t first_instruction; /* derived; `next_in_line` leads to the others */
    uint32_t function;          /* derived: that of its first instruction */
    Totals totals;
} ProfileLine;

typedef struct ProfileFunction {
    uint32_t module;
    const char *name;   /* "step", "Sample.add"; without symbols its exported name, or "pc120" */
    uint64_t calls;     /* with spawns */
    Times times;        /* of whole calls, with callees, where any were timed */
    double run_scatter; /* see Profile */
    uint32_t first_instruction; /* derived; its instructions follow each other */
    uint32_t first_line;        /* derived: its lowest, as an index into `lines`; or NO_INDEX */
    Totals totals;
} ProfileFunction;

/* Every instruction of every module is listed, run or not, by module and then by pc. */
typedef struct ProfileInstruction {
    uint32_t function; /* which gives the module */
    uint32_t line;     /* an index into `lines`, or NO_INDEX */
    uint32_t pc;
    uint32_t op;          /* an index into `opcodes` */
    const char *operands; /* as `dis dump` prints them, or NULL */
    const char *names;    /* the operands by their variables' names, or the callee; or NULL */
    const char *builtin;  /* what an mcall called, if that was no Limbo: "read"; or NULL */
    uint64_t count;
    Times times;
    Spent self;
    double self_variance; /* from sampling, in square nanoseconds; it adds up over any places */
    Work work;
    Memory memory;
    Spent total;           /* derived: with its callees */
    uint32_t next_in_line; /* derived: the line's next instruction, or NO_INDEX */
} ProfileInstruction;

/* How often an instruction called or spawned a Limbo function. A pair stands once. */
typedef struct ProfileCall {
    uint32_t instruction, callee;
    uint64_t count;
    bool spawns;     /* the callee runs in a new thread */
    Spent total;     /* derived: the time in the callee and below it */
    Spent outermost; /* derived: the part of that in which the callee was not on the stack before */
} ProfileCall;

/* A thread; or, past a bound, all further threads that began in one function. */
typedef struct ProfileThread {
    uint32_t id;       /* the first one's pid */
    uint32_t function; /* where it began, or NO_INDEX */
    uint64_t threads;  /* how many the row stands for */
    Spent spent;       /* derived from the stacks */
} ProfileThread;

/*
 * The sampled stacks, as a tree. A node is a frame that stood at an instruction: a call if the
 * node has children. The `self` of all nodes at an instruction adds up to that instruction's.
 */
typedef struct ProfileFrame {
    uint32_t parent;      /* an earlier node, or NO_INDEX */
    uint32_t instruction; /* NO_INDEX stands for frames that were left out, and has no `self` */
    uint32_t thread;      /* an index into `threads`, or NO_INDEX if that is not known */
    Spent self;
} ProfileFrame;

typedef enum ShareSource {
    SHARES_SAMPLED,
    SHARES_TIMED, /* an instruction's `self` is from its timed executions */
} ShareSource;

/* How the run was measured. No string is NULL. */
typedef struct Method {
    const char *command; /* the program and its arguments, quoted for a shell */
    const char *title;   /* the same without the arguments, which may be secrets */
    const char *host;
    const char *clock;
    const char *gc; /* as --gc takes it */
    double resolution_ns, floor_ns;
    uint32_t hz;
    bool exact, raw, memory;
    bool is_hosted;   /* it is of another machine, which recorded itself with libdevbench */
    bool timed_means; /* from format version 1: means are of timed executions, and do not add up */
    ShareSource shares;
} Method;

typedef struct Profile {
    Arena arena;      /* holds the strings and the buckets */
    Map opcode_index; /* by a hash of the name */
    Method method;
    const char *partial;     /* why the run was cut short ("interrupted by SIGINT"), or NULL */
    VEC(const char *) notes; /* what else the reader should know, a sentence each */
    uint32_t runs;           /* 1, or how many were merged */
    uint32_t batches;        /* of runs that followed each other in one process */
    /* The sum over the runs of the squared distance of a run's time from their mean; 0 if unknown.
     */
    double run_scatter;
    uint64_t samples;
    double elapsed_ns;     /* by the wall clock while measuring was on, probes included */
    double descheduled_ns; /* the part of that in which the host ran something else */

    VEC(const char *) opcodes;
    VEC(ProfileModule) modules;
    VEC(ProfileFile) files;
    VEC(ProfileLine) lines;
    VEC(ProfileFunction) functions;
    VEC(ProfileInstruction) instructions;
    VEC(ProfileCall) calls;
    VEC(ProfileThread) threads;
    /* May be left empty: profile_derive then estimates stacks from `calls`, and says so here. */
    VEC(ProfileFrame) frames;
    bool frames_estimated;
    ProfileThreading threading;
    ProfileHeap heap;
    ProfileNative native;

    /* Time that belongs to no instruction. */
    struct {
        uint64_t steps;
        Times times;
        double ns;
    } collector;   /* its steps between quanta and when idle */
    Spent machine; /* scheduling, and waiting that no instruction can be blamed for */

    Memory memory; /* the whole heap's, with what no instruction allocated */

    Spent spent;            /* derived: all instructions, `collector` and `machine` */
    uint64_t executed;      /* derived */
    Memory unplaced_memory; /* derived: what no instruction allocated */
} Profile;

/* Empty, with `runs` and `batches` at 1 and the method's strings "". */
Profile *profile_new(void);
void profile_free(Profile *profile);

/* Moves a string from malloc into the profile's arena. */
const char *profile_keep(Profile *profile, char *text);
#define PROFILE_NOTE(profile, ...)                                                                 \
    VEC_PUSH(&(profile)->notes, profile_keep(profile, xsprintf(__VA_ARGS__)))

/* A new profile with the method, code, counts and calls of `from`, whose strings it borrows. */
Profile *profile_copy_code(const Profile *from);

/* The index of the opcode with this name, which is added if it is new. */
uint32_t profile_opcode(Profile *profile, const char *name);

static inline const char *profile_op_name(const Profile *profile, const ProfileInstruction *at)
{
    return profile->opcodes.at[at->op];
}

/* Whether the source came with the tools, and so is in no folder. */
static inline bool profile_file_is_bundled(const ProfileFile *file)
{
    return file->state == SOURCE_PRESENT && !file->path;
}

/* Computes the derived fields, afresh, and sorts `calls` by instruction and callee. */
void profile_derive(Profile *profile);
/* An index into the sorted `calls`, or NO_INDEX. */
uint32_t profile_find_call(const Profile *profile, uint32_t instruction, uint32_t callee);

static inline bool profile_leaves_out_host(const Profile *profile)
{
    return !profile->method.raw && !profile->method.timed_means;
}

/* The part of the run in which the host ran something else. */
static inline double profile_busy_share(const Profile *profile)
{
    return profile->elapsed_ns >= 1 ? profile->descheduled_ns / profile->elapsed_ns : 0;
}

/* Stops at 0. A difference has no peak. */
void memory_subtract(Memory *rest, const Memory *part);

static inline double spent_ns(Spent spent)
{
    return spent.running_ns + spent.collector_ns + spent.waiting_ns;
}

static inline void spent_add(Spent *sum, Spent part)
{
    sum->running_ns += part.running_ns;
    sum->collector_ns += part.collector_ns;
    sum->waiting_ns += part.waiting_ns;
}

static inline Spent spent_in_phase(PhaseKind kind, double ns)
{
    if (kind == PHASE_KIND_WAITING)
        return (Spent){.waiting_ns = ns};
    return kind == PHASE_KIND_COLLECTOR ? (Spent){.collector_ns = ns} : (Spent){.running_ns = ns};
}
