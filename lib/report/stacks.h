/* Call stacks merged into a tree, and the formats that show them. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { STACKS_ROOT = 0, STACKS_MAX_METRICS = 8 };

/* One kind of value, named as pprof does: {"cpu", "nanoseconds"}, {"samples", "count"},
 * {"alloc_space", "bytes"}. */
typedef struct StackMetric {
    const char *name, *unit;
} StackMetric;

/* Chooses a frame's colour in the flame graph. */
typedef enum FrameKind {
    FRAME_KIND_BYTECODE,
    FRAME_KIND_NATIVE, /* the VM, a builtin, a library */
    FRAME_KIND_COLLECTOR,
    FRAME_KIND_WAITING,
} FrameKind;

typedef struct StackFunction {
    const char *name;
    const char *file; /* NULL if unknown */
    uint32_t line;    /* where it starts; 0 if unknown */
    FrameKind kind;
} StackFunction;

/* A function below its caller. A parent comes before its children. */
typedef struct StacksNode {
    uint32_t parent, function;
    uint32_t place;    /* within the function: a line for pprof and callgrind, or 0 */
    uint32_t location; /* numbers the pairs of function and place from 1, as they come */
} StacksNode;

typedef struct Stacks {
    Arena arena;
    StackMetric metrics[STACKS_MAX_METRICS];
    size_t metric_count;
    VEC(StackFunction) functions;
    VEC(StacksNode) nodes;
    VEC(int64_t) values; /* a node's own, without its callees': metric_count for each node */
    Map function_index, locations, children;

    /* For pprof; set those that are known. */
    const char *program;
    int64_t duration_ns, period_ns;
    size_t default_metric;
} Stacks;

/* The metrics' strings must outlive it. */
Stacks *stacks_new(const StackMetric *metrics, size_t metric_count);
void stacks_free(Stacks *stacks);

/* Finds or adds the function with this name and file; copies both. */
uint32_t stacks_function(Stacks *stacks, StackFunction function);
/* Finds or adds a node. An outermost frame's parent is STACKS_ROOT. */
uint32_t stacks_child(Stacks *stacks, uint32_t parent, uint32_t function, uint32_t place);
/* Adds to the own value of a node other than the root. */
void stacks_add(Stacks *stacks, uint32_t node, size_t metric, int64_t value);

static inline int64_t stacks_value(const Stacks *stacks, size_t node, size_t metric)
{
    return stacks->values.at[node * stacks->metric_count + metric];
}

/* These leave errors in the stream. All but pprof show only the first metric. */
void stacks_write_folded(const Stacks *stacks, FILE *out);
/* The metric must be in nanoseconds. */
void stacks_write_callgrind(const Stacks *stacks, FILE *out);
void stacks_write_pprof(const Stacks *stacks, FILE *out);
/* An SVG file, whose script zooms and searches. */
void stacks_write_flame(const Stacks *stacks, const char *title, FILE *out);
