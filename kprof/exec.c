/* kprof exec: names the samples that another machine, which has libdevbench in it, hands over. */
#include "base/overwrite.h"
#include "cost/hosted.h"
#include "guest/handover.h"
#include "kprof/commands.h"
#include "native/recorder.h"
#include "profile/merge.h"

/* In the order of DevbenchPhase. */
static const NativePart phases[] = {{.name = "running", .kind = PHASE_KIND_BYTECODE},
                                    {.name = "marking", .kind = PHASE_KIND_COLLECTOR},
                                    {.name = "sweeping", .kind = PHASE_KIND_COLLECTOR},
                                    {.name = "waiting", .kind = PHASE_KIND_WAITING}};

enum { MOST_BATCH_BYTES = 1 << 30 };

/* Another program wrote them. */
static bool are_whole(const uint8_t *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += sample_bytes((const NativeSample *)(bytes + at))) {
        const NativeSample *sample = (const NativeSample *)(bytes + at);
        if (length - at < sizeof *sample || sample->depth > SAMPLE_POSITIONS_MAX ||
            sample->stack.word_count > SAMPLE_WORDS_MAX || sample->phase >= COUNT_OF(phases) ||
            sample_bytes(sample) > length - at)
            return false;
    }
    return true;
}

/* False if the file is missing or damaged. */
static bool read_samples(const char *stem, NativeMachine *machine, NativeRecorder *recorder)
{
    char *path = xsprintf("%s" HANDOVER_SAMPLES, stem), *map = NULL;
    FILE *in = fopen(path, "re");
    size_t map_capacity = 0;
    bool is_whole = in != NULL;
    for (HandoverBatch batch; is_whole && fread(&batch, sizeof batch, 1, in) == 1;) {
        is_whole = batch.version == HANDOVER_BATCH_VERSION && batch.sample_bytes < MOST_BATCH_BYTES;
        uint8_t *bytes = xmalloc(is_whole ? batch.sample_bytes : 0);
        is_whole = is_whole && fread(bytes, 1, batch.sample_bytes, in) == batch.sample_bytes &&
                   are_whole(bytes, batch.sample_bytes) && getdelim(&map, &map_capacity, 0, in) > 0;
        machine->entry = batch.entry;
        machine->interpreter.start = batch.interpreter;
        if (is_whole)
            native_recorder_add(recorder, map, bytes, batch.sample_bytes);
        free(bytes);
    }
    if (in)
        fclose(in);
    free(map);
    free(path);
    return is_whole && map_capacity > 0;
}

static bool add_samples(Profile *profile, const char *stem, Error *error)
{
    NativeMachine machine = {.phases = phases,
                             .phase_count = COUNT_OF(phases),
                             .tick_ns = 1000000000 / (profile->method.hz ? profile->method.hz : 1)};
    NativeRecorder *recorder = native_recorder_new(&machine);
    bool is_read = read_samples(stem, &machine, recorder);
    if (is_read) {
        /* A position is its instruction plus one. */
        size_t count = profile->instructions.count + 1;
        uint32_t *instructions = NEW_ARRAY(uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            instructions[i] = i - 1;
        profile->frames.count = profile->threads.count = 0;
        profile->frames_estimated = false;
        native_recorder_fill(recorder, profile, instructions, count);
        profile_derive(profile);
        free(instructions);
    }
    native_recorder_free(recorder);
    return is_read || error_set(error,
                                "process %s gave no samples: $TMPDIR was full, or its "
                                "libdevbench is of another version",
                                path_base(stem));
}

int kprof_exec(const KprofOptions *options, const Cli *cli)
{
    Error error;
    /* Any of its arguments may be a file that the command reads. */
    for (int i = 0; i < cli->operand_count; i++)
        overwrite_protect_path(cli->operands[i]);
    hosted_tell_guest(&(RecorderOptions){.hz = options->hz, .is_untimed = true});
    HostedRun run = {.complete = add_samples};
    bool is_whole = (overwrite_check_plans(&error) && hosted_run(&run, cli, &error)) ||
                    !cli_fail(COMMAND, "%s", error.text);
    Profile *profile = is_whole ? hosted_load_all(COMMAND, &run, cli, &is_whole) : NULL;
    int status = run.status;
    hosted_close(&run);
    if (profile)
        is_whole &= kprof_write_outputs(profile, NULL, options, OCCASION_RUN_ENDED);
    return status == STATUS_OK && !is_whole ? STATUS_FAILED : status;
}
