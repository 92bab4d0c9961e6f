/*
 * How a profiler and a program that uses libdevbench meet. The profiler names a folder in the
 * environment. A program that records makes PID.began there; when it ends, it adds PID.json, which
 * is a saved profile, or PID.error, which is a sentence.
 */
#pragma once

#include <stdint.h>

#define HANDOVER_FOLDER "DEVBENCH_FOLDER"
/* The sampling rate, or 0; and "1" for --exact and --raw. */
#define HANDOVER_HZ "DEVBENCH_HZ"
#define HANDOVER_EXACT "DEVBENCH_EXACT"
#define HANDOVER_RAW "DEVBENCH_RAW"

#define HANDOVER_BEGAN ".began"
#define HANDOVER_PROFILE ".json"
#define HANDOVER_ERROR ".error"

/* With "1" here the profile has only counts, and the program appends batches to PID.samples. */
#define HANDOVER_NATIVE "DEVBENCH_NATIVE"
#define HANDOVER_SAMPLES ".samples"
enum { HANDOVER_BATCH_VERSION = 1 };

/* The samples of native/sampler.h follow it, and then the text of /proc/PID/maps and a zero byte.
 */
typedef struct HandoverBatch {
    uint64_t version;
    uint64_t entry, interpreter; /* addresses in the executable and in the dispatch loop, or 0 */
    uint64_t sample_bytes;
} HandoverBatch;
