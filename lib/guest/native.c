/* Under kprof exec: samples the machine's native code, and passes the samples on as they are. */
#include "guest/guest.h"
#include "guest/handover.h"
#include "native/sampler.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A library that is closed leaves the map, so a batch is short. */
enum { BATCH_SAMPLES = 100 };
/* A caller may push some arguments that lie between its frame and its callee's. */
enum { FRAME_SLACK_BYTES = 128 };

static NativeSampler sampler;
static HandoverBatch batch;
static char path[PATH_MAX];
static uintptr_t stack_end;
static bool has_failed;

static void put(int file, const void *bytes, size_t length)
{
    has_failed |= write(file, bytes, length) != (ssize_t)length;
}

/* It holds no descriptor in between, since the machine may close any. Safe in a signal handler. */
static void write_batch(NativeSampler *own)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int map = open(OWN_MAP, O_RDONLY | O_CLOEXEC);
    batch.sample_bytes = own->length;
    put(file, &batch, sizeof batch);
    put(file, own->bytes, own->length);
    char text[1024];
    for (ssize_t count = 0; (count = read(map, text, sizeof text)) > 0;)
        put(file, text, (size_t)count);
    put(file, "", 1);
    close(map);
    close(file);
    own->length = 0;
}

static void after_sample(NativeSampler *own)
{
    Sampler *ticks = &guest->recorder.sampler;
    if (++ticks->seen.ticks % BATCH_SAMPLES == 0 && !has_failed)
        write_batch(own);
    ticks->after_tick(ticks);
}

static bool locate(NativeSampler *own, const ucontext_t *context, NativeSample *sample,
                   uint32_t *positions)
{
    (void)own, (void)context;
    sample->phase = (uint8_t)guest->phase;
    sample->depth = guest_read_stack(positions, SAMPLE_POSITIONS_MAX);
    for (uint32_t i = 0; i < sample->depth; i++)
        positions[i]++;
    return false;
}

bool guest_native_open(const char *samples_path, Error *error)
{
    snprintf(path, sizeof path, "%s", samples_path);
    sampler = (NativeSampler){.locate = locate, .after_sample = after_sample};
    batch = (HandoverBatch){.version = HANDOVER_BATCH_VERSION, .entry = getauxval(AT_ENTRY)};
    if (!native_sampler_open(&sampler, guest->recorder.options.hz, error))
        return false;
    stack_end = sampler.stack.end;
    return true;
}

void guest_native_resume(void)
{
    native_sampler_resume(&sampler);
}

/* Callers beyond the outermost dispatch loop are of no use, and would be most of each copy. */
void guest_native_note_loop(uintptr_t address, uintptr_t stack_pointer)
{
    uintptr_t end = stack_pointer + FRAME_SLACK_BYTES;
    if (end > sampler.stack.start && end < stack_end &&
        (!batch.interpreter || end > sampler.stack.end))
        sampler.stack.end = end;
    batch.interpreter = address;
}

bool guest_native_close(void)
{
    if (!sampler.ticker.open)
        return true;
    ticker_close(&sampler.ticker);
    write_batch(&sampler);
    if (!has_failed && sampler.lost_ns == 0)
        return true;
    unlink(path);
    return false;
}
