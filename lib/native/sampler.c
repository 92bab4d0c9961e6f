#include "native/sampler.h"

#include "record/host.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 1 << 20 };
/* A function that has just restored a register may still be said to keep it below the stack. */
enum { RED_ZONE_BYTES = 128 };

/* Unlike malloc, mremap is only a system call, and so is safe here. */
static bool make_room(NativeSampler *sampler)
{
    size_t most = sizeof(NativeSample) + SAMPLE_WORDS_MAX * sizeof(uint64_t) +
                  SAMPLE_POSITIONS_MAX * sizeof(uint32_t);
    if (sampler->capacity - sampler->length >= most)
        return true;
    void *grown = mremap(sampler->bytes, sampler->capacity, 2 * sampler->capacity, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED)
        return false;
    sampler->bytes = grown;
    sampler->capacity *= 2;
    return true;
}

/* It reads other functions' frames, which a sanitizer forbids, also to memcpy. */
__attribute__((no_sanitize("address"))) static void copy_stack(NativeText whole, StackCopy *copy)
{
    copy->start = (copy->at.sp - RED_ZONE_BYTES) & -sizeof(uint64_t);
    if (copy->start < whole.start || copy->start >= whole.end)
        return;
    copy->word_count = LEAST((whole.end - copy->start) / sizeof(uint64_t), SAMPLE_WORDS_MAX);
    const volatile uint64_t *words = (uint64_t *)copy->start; // NOLINT(performance-no-int-to-ptr)
    for (size_t i = 0; i < copy->word_count; i++)
        copy->words[i] = words[i];
}

static void take_sample(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    NativeSampler *sampler = CONTAINER_OF(ticker, NativeSampler, ticker);
    if (!make_room(sampler)) {
        sampler->lost_ns += elapsed_ns;
        return;
    }
    NativeSample *sample = (NativeSample *)(sampler->bytes + sampler->length);
    *sample = (NativeSample){.kind = (uint16_t)ticker->kind};
    sample->stack.at = native_registers(context);
    /* A tick that was held is late for certain, however short the time since the last one. */
    uint64_t period_ns = ticker->kind == TICK_USUAL ? ticker->mean_period_ns : 0;
    if (elapsed_ns > 0)
        sample->absent_ns =
            host_absence(&sampler->last_cpu_ns, host_cpu_ns(), elapsed_ns, period_ns);
    sample->running_ns = elapsed_ns - sample->absent_ns;
    uint64_t pc = sample->stack.at.pc;
    if (ticker->kind != TICK_RELEASED &&
        (pc < sampler->interpreter.start || pc >= sampler->interpreter.end))
        copy_stack(sampler->stack, &sample->stack);
    bool is_idle = sampler->locate(sampler, context, sample, (uint32_t *)sample_positions(sample));
    /* Nobody takes the samples during a wait, so they must not pile up. */
    NativeSample *last = (NativeSample *)(sampler->bytes + sampler->last);
    if (is_idle && sampler->length > 0 && last->phase == sample->phase) {
        last->running_ns += elapsed_ns;
        return;
    }
    sampler->last = sampler->length;
    sampler->length += sample_bytes(sample);
    if (sampler->after_sample)
        sampler->after_sample(sampler);
}

static NativeText own_stack(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    return (NativeText){(uintptr_t)start, (uintptr_t)start + size};
}

bool native_sampler_open(NativeSampler *sampler, uint32_t hz, Error *error)
{
    void *bytes =
        mmap(NULL, FIRST_CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, "cannot make room for samples: %s", strerror(errno));
    sampler->bytes = bytes;
    sampler->capacity = FIRST_CAPACITY;
    sampler->stack = own_stack();
    if (!ticker_open(&sampler->ticker, hz, take_sample, error))
        return false;
    ticker_tick_while_held(&sampler->ticker);
    return true;
}

void native_sampler_resume(NativeSampler *sampler)
{
    sampler->last_cpu_ns += host_cpu_ns();
    ticker_resume(&sampler->ticker);
}

/* The time since the last tick goes to the next one, and so must its CPU time. */
void native_sampler_pause(NativeSampler *sampler)
{
    ticker_pause(&sampler->ticker);
    sampler->last_cpu_ns -= host_cpu_ns();
}

void native_sampler_close(NativeSampler *sampler)
{
    ticker_close(&sampler->ticker);
    if (sampler->bytes)
        munmap(sampler->bytes, sampler->capacity);
}
