/*
 * Records a run of any bytecode machine into a profile.
 *
 * The client describes its code in `profile`, keeps the counts there, and says where it is when the
 * sampler asks. It puts spans round whatever may take long, and times some executions one by one.
 * recorder_finish then gives every instruction, line and function its figures.
 */
#pragma once

#include "record/sampler.h"
#include "record/stack_tree.h"
#include "record/timing.h"

enum { RECORDER_DEFAULT_HZ = 2000 };

/* About what a page fault takes. */
#define FAULT_NS 2e3

typedef struct RecorderOptions {
    uint32_t hz; /* up to TICKER_MAX_HZ; 0 for a rate that suits the run's length */
    bool exact;  /* the client times every execution, so there is no timer */
    bool raw;
    bool is_untimed; /* it is never started, so it needs no timer either */
} RecorderOptions;

/* A place's time in each of several runs. */
typedef struct RunTimes {
    double ns; /* in this run so far */
    double sum, squares;
} RunTimes;

/* An instruction's latest spans of the lengths that a tick would put in doubt. */
typedef struct ShortSpans {
    double ns, slow_share;
    double owed; /* how many of those with a tick should have been measured, and were not */
} ShortSpans;

typedef struct InstructionTally {
    Timing *timing; /* or NULL */
    double sampled_ns, squares;
    Spent measured;   /* in its spans, and its first execution */
    uint64_t spanned; /* how many executions those were */
    uint64_t stepped; /* how many others were timed, one by one */
    double stepped_ns;
    ShortSpans short_spans;
    /* The client sets these. */
    bool is_inner; /* it is in a loop that is hidden inside one statement */
    uint32_t
        next; /* where control goes if it takes no branch, or NO_INDEX; at first, straight on */
} InstructionTally;

typedef struct LineTally {
    Timing *timing; /* or NULL */
    RunTimes runs;
    uint32_t first, last; /* of its instructions */
    /* Its last span, which the next one joins if they are of one execution. */
    struct {
        uint32_t thread, instruction;
        uint64_t ordinal, execution;
        double end_ns;
    } span;
    /* Its execution in the steps that are being timed. */
    struct {
        uint64_t series;
        uint32_t instruction;
        bool is_whole;
        double ns, weight;
    } steps;
} LineTally;

typedef struct FunctionTally {
    Timing *timing; /* of whole calls; or NULL */
    RunTimes runs;
    bool is_recursive;
} FunctionTally;

typedef struct OpenSpan {
    SlowCause cause;
    Instant start;
} OpenSpan;

enum { SPAN_DEPTH = 8 };

typedef struct StackLevel {
    uint32_t call; /* the instruction that made this frame; NO_INDEX in the outermost */
    NodeId callers;
} StackLevel;

typedef struct Recorder Recorder;
struct Recorder {
    Sampler sampler; /* the client sets its find_position */
    /* For a stack that was cut off at the instruction `call`: its callers, or NO_NODE. Optional. */
    NodeId (*find_outer_callers)(Recorder *recorder, uint32_t thread, NodeId root, uint32_t call);
    RecorderOptions options;
    Profile *profile;
    double step_noise; /* the variance of a step's time that is the clock's; the client sets it */

    VEC(InstructionTally) instructions;
    VEC(LineTally) lines;
    VEC(FunctionTally) functions;
    Map thread_rows;
    Timing collector_steps; /* those that no instruction began */
    Spent machine;          /* what was measured of it */
    RunTimes runs;
    uint64_t samples;
    double stalled_ns; /* in executions that ticks measured */
    uint64_t step_series;

    /* A node's address is its instruction plus one, and its owner a row of the profile's threads.
     */
    StackTree tree;
    size_t thinned_size;
    uint32_t tree_version;  /* changes whenever NodeIds do */
    VEC(StackLevel) levels; /* of the last stack, outermost first; the next often begins alike */

    OpenSpan spans[SPAN_DEPTH];
    uint32_t span_depth;
    Span inner;         /* the longest span within the outermost one */
    double span_gc_ns;  /* and the collector's steps in it */
    bool measures_span; /* the client sets this to have the open span measured, however short */

    Blindness idle;

    bool running;
    Blindness stopped; /* its start is the length of the profile, by the program's clock */
    uint64_t started;  /* by the clock */
    double away_at_start_ns;
};

/* It begins stopped, with an empty profile. Embed it in a struct of your own, which must not move.
 */
bool recorder_open(Recorder *recorder, Clock *clock, RecorderOptions options, Error *error);
/* Frees the profile too. */
void recorder_close(Recorder *recorder);
/* After adding code to the profile. The sampler must be blind, or the recorder stopped. */
void recorder_notice_code(Recorder *recorder);

void recorder_start(Recorder *recorder);
void recorder_stop(Recorder *recorder);
/* These need a stopped recorder. The first forgets all that was measured and counted. */
void recorder_clear(Recorder *recorder);
/* What follows is another run of the same program. */
void recorder_next_run(Recorder *recorder);
/*
 * Gives each line the count of its most often run instruction, so that a statement counts once
 * however it is laid out. Of functions that share a line, those counts add up.
 */
void recorder_count_lines(Recorder *recorder);
/* Computes the profile's figures from all so far. It leaves the profile derived. */
void recorder_finish(Recorder *recorder);

/* Takes the samples. Call it between two instructions, soon after sampler.has_ticked is set. */
void recorder_take_samples(Recorder *recorder);
/* A thread's index in the profile's, which is added if it is new. `entry` is an instruction. */
uint32_t recorder_thread_row(Recorder *recorder, uint32_t thread, uint32_t entry);

/* Spans: recorder_spans.c. They nest, and an outer one has the time of those in it. */

void recorder_begin_span(Recorder *recorder, SlowCause cause);
/*
 * True if it was the outermost, and is measured. The client then goes blind, and gives `span` to
 * recorder_add_span. `instruction` may be NO_INDEX.
 */
bool recorder_end_span(Recorder *recorder, uint32_t instruction, uint64_t size, Span *span);
/* A span in which the machine only waits, with the timer stopped. The second gives its length. */
void recorder_begin_idle(Recorder *recorder);
double recorder_end_idle(Recorder *recorder);
/*
 * Without a position the span is the machine's own. A position of depth 1 with NO_NODE as `callers`
 * is one whose stack is not known.
 */
void recorder_add_span(Recorder *recorder, const Position *position, NodeId callers,
                       const Span *span);

/* Steps: recorder_steps.c. The client times a series of executions while the sampler is blind. */

void recorder_begin_steps(Recorder *recorder);
/* `weight` is how many executions it stands for; 0 if it was only passed on the way to others. */
void recorder_add_step(Recorder *recorder, uint32_t thread, uint32_t instruction, double ns,
                       double weight);
/* One that stands for itself alone. */
void recorder_add_slow_step(Recorder *recorder, uint32_t thread, uint32_t instruction,
                            const Span *span);
/* One whose reading was spoiled. */
void recorder_guess_step(Recorder *recorder, uint32_t thread, uint32_t instruction);
/* One whose time was in a span. */
void recorder_skip_step(Recorder *recorder, uint32_t instruction);
/* About so much time was spent in the function of this instruction, under the last stack's callers.
 */
void recorder_add_visit(Recorder *recorder, uint32_t instruction, double ns);
/* One whole call, which no other call of the function surrounds. */
void recorder_add_call(Recorder *recorder, uint32_t function, double ns);

/* Stacks: recorder_stacks.c. */

/* The callers of frames[0], which are also the last of `levels`. The depth must not be 0. */
NodeId recorder_enter_stack(Recorder *recorder, const Position *position);
/* These keep `levels` in step with the thread. */
void recorder_enter_call(Recorder *recorder, uint32_t call);
void recorder_leave_call(Recorder *recorder);
/* Whether the function is among the last stack's callers. */
bool recorder_is_calling(Recorder *recorder, uint32_t function);
enum { TREE_SLACK = 8 }; /* while the run goes on */
/* Thins the tree if it has more than `slack` times its due size. */
void recorder_thin_stacks(Recorder *recorder, size_t slack);

static inline NodeTime *recorder_time_at(Recorder *recorder, NodeId callers, uint32_t instruction)
{
    NodeId id = stack_tree_child(&recorder->tree, callers, instruction + 1);
    return &recorder->tree.nodes.at[id].time;
}

static inline Timing *timing_at(Timing **place)
{
    if (UNLIKELY(!*place))
        *place = NEW(Timing);
    return *place;
}

/* For the scatter between runs. */
static inline void recorder_add_to_run(Recorder *recorder, uint32_t instruction, double ns)
{
    const ProfileInstruction *at = &recorder->profile->instructions.at[instruction];
    recorder->functions.at[at->function].runs.ns += ns;
    if (at->line != NO_INDEX)
        recorder->lines.at[at->line].runs.ns += ns;
}
