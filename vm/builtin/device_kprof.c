/* The device #T: kpctl starts and stops sampling the machine's code; kpdata is the result. */
#include "builtin/device.h"
#include "native/context.h"
#include "native/kpdata.h"
#include "record/host.h"
#include "record/ticker.h"

#include <string.h>

enum { TICK_US = 1000 };
#define OUTSIDE_THE_TEXT UINT64_MAX

typedef struct KprofState {
    DeviceState base;
    Ticker ticker;
    uint64_t last_cpu_ns;
    Kpdata data;
} KprofState;

/* The executable plays the kernel. One of the first two begins its text, as the linker chooses. */
extern const char text_init[] __asm__("_init"), text_entry[] __asm__("_start");
extern const char text_end[] __asm__("etext");

static uintptr_t own_ktzero(void)
{
    return kpdata_ktzero(LEAST((uintptr_t)text_init, (uintptr_t)text_entry));
}

static void take_sample(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    KprofState *state = CONTAINER_OF(ticker, KprofState, ticker);
    uint64_t absent_ns =
        host_absence(&state->last_cpu_ns, host_cpu_ns(), elapsed_ns, ticker->mean_period_ns);
    kpdata_add(&state->data, native_pc(context) - own_ktzero(), elapsed_ns - absent_ns);
    kpdata_add(&state->data, OUTSIDE_THE_TEXT, absent_ns);
}

static void start(KprofState *state)
{
    if (!state->ticker.running)
        state->last_cpu_ns = host_cpu_ns();
    ticker_resume(&state->ticker);
}

static void close_state(DeviceState *base, Vm *vm)
{
    (void)vm;
    KprofState *state = CONTAINER_OF(base, KprofState, base);
    ticker_close(&state->ticker);
    kpdata_free(&state->data);
    free(state);
}

/* NULL, with the request failed, if the machine cannot be sampled. */
static KprofState *state_of(Request *request)
{
    DeviceState **place = device_state(request->vm, &kprof_device);
    if (*place)
        return CONTAINER_OF(*place, KprofState, base);
    KprofState *state = NEW(KprofState);
    Error error;
    if (!ticker_open(&state->ticker, 1000000 / TICK_US, take_sample, &error)) {
        request_fail(request, "%s", error.text);
        free(state);
        return NULL;
    }
    state->data = kpdata_new((uintptr_t)text_end - own_ktzero(), TICK_US);
    state->base.close = close_state;
    *place = &state->base;
    return state;
}

static int64_t write_control(Request *request)
{
    KprofState *state = state_of(request);
    if (!state)
        return IO_FAILED;
    const char *command = request_command(request);
    if (strcmp(command, "startclr") == 0) {
        ticker_pause(&state->ticker);
        ticker_take_rest(&state->ticker);
        kpdata_clear(&state->data);
        start(state);
    } else if (strcmp(command, "start") == 0) {
        start(state);
    } else if (strcmp(command, "stop") == 0) {
        ticker_pause(&state->ticker);
    } else {
        return request_fail(request,
                            "unknown control message: kpctl takes start, startclr or stop");
    }
    return (int64_t)request->count;
}

static bool dump(Request *request, Buffer *contents)
{
    KprofState *state = state_of(request);
    if (!state)
        return false;
    /* A tick in the middle would leave the header at odds with the buckets. */
    ticker_hold_all();
    kpdata_encode(&state->data, contents);
    ticker_release_all();
    return true;
}

static const DeviceFile files[] = {
    {.name = "kpctl", .permissions = 0600, .write = write_control},
    {.name = "kpdata", .permissions = 0400, .contents = dump},
};

const Device kprof_device = {
    .letter = 'T', .name = "kprof", .files = files, .file_count = COUNT_OF(files)};
