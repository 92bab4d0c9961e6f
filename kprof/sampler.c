#include "kprof/sampler.h"

#include "exec/position.h"
#include "kprof/phase.h"
#include "probe/host_wait.h"
#include "probe/native_text.h"

enum { SITE_CAPACITY = 1 << 19 };

static void take_sample(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    Sampler *sampler = CONTAINER_OF(ticker, Sampler, ticker);
    if (elapsed_ns == 0)
        return;
    const Vm *vm = sampler->vm;
    Activity activity = vm->probe.activity;
    SampleKey key = {.native_pc = native_pc(context), .activity = (uint16_t)activity};
    if (activity_is_collecting(activity))
        key.cause = (uint16_t)vm->heap.collector.cause;
    CodeAddress stack[SAMPLER_DEPTH];
    size_t depth = vm->current ? position_stack(vm, context, stack, SAMPLER_DEPTH) : 0;
    if (depth == 0 && activity_is_collecting(activity)) {
        stack[0] = position_now(vm);
        depth = stack[0] != 0;
    }
    uint64_t absent_ns =
        host_absence(&sampler->last_cpu_ns, host_cpu_ns(), elapsed_ns, ticker->mean_period_ns);
    if (activity == ACTIVITY_WAITING)
        absent_ns = 0;
    samples_add(&sampler->samples, key, stack, depth, elapsed_ns - absent_ns);
    if (absent_ns == 0)
        return;
    SampleKey absent = {.native_pc = ABSENT_PC, .activity = ACTIVITY_WAITING};
    samples_add(&sampler->samples, absent, stack, depth, absent_ns);
    sampler->absent_ns += absent_ns;
    sampler->collector_absent_ns += activity_is_collecting(activity) ? absent_ns : 0;
}

void sampler_open(Sampler *sampler)
{
    *sampler = (Sampler){.samples = samples_new(SITE_CAPACITY)};
}

void sampler_close(Sampler *sampler)
{
    samples_free(&sampler->samples);
}

bool sampler_start(Sampler *sampler, const Vm *vm, uint32_t hz, Error *error)
{
    sampler->vm = vm;
    if (!ticker_open(&sampler->ticker, hz, take_sample, error))
        return false;
    ticker_tick_while_held(&sampler->ticker);
    sampler_resume(sampler);
    return true;
}

void sampler_pause(Sampler *sampler)
{
    ticker_pause(&sampler->ticker);
}

void sampler_resume(Sampler *sampler)
{
    sampler->last_cpu_ns = host_cpu_ns();
    ticker_resume(&sampler->ticker);
}

void sampler_stop(Sampler *sampler)
{
    ticker_close(&sampler->ticker);
}
