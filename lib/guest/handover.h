/*
 * How a profiler and a program that uses libdevbench meet. The profiler names a folder in the
 * environment. A program that records makes PID.began there; when it ends, it adds PID.json, which
 * is a saved profile, or PID.error, which is a sentence.
 */
#pragma once

#define HANDOVER_FOLDER "DEVBENCH_FOLDER"
/* The sampling rate, or 0; and "1" for --exact and --raw. */
#define HANDOVER_HZ "DEVBENCH_HZ"
#define HANDOVER_EXACT "DEVBENCH_EXACT"
#define HANDOVER_RAW "DEVBENCH_RAW"

#define HANDOVER_BEGAN ".began"
#define HANDOVER_PROFILE ".json"
#define HANDOVER_ERROR ".error"
