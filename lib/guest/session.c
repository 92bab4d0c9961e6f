/* Begins and ends the recording, and hands the profile to the profiler that started the program. */
#include "guest/guest.h"

#include "guest/handover.h"
#include "profile/saved.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

__thread struct DevbenchState devbench_state __attribute__((tls_model("initial-exec")));
Guest *guest;

static char folder[PATH_MAX - 32];
static pid_t served_thread;

/* The signals with which people stop a program. */
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
/* A machine that reaches no hook for so many ticks after one of those is stuck outside its loop. */
enum { TICKS_OF_PATIENCE = 200 };

typedef struct HandoverPath {
    char text[PATH_MAX];
} HandoverPath;

static HandoverPath path_with(const char *ending)
{
    HandoverPath path;
    snprintf(path.text, sizeof path.text, "%s/%ld%s", folder, (long)getpid(), ending);
    return path;
}

static void leave_word(const char *ending, const char *text)
{
    FILE *out = fopen(path_with(ending).text, "we");
    if (out) {
        fputs(text, out);
        fclose(out);
    }
}

/* It takes the place of the commands' own, which would end the host's process. */
void out_of_memory(void)
{
    _longjmp(*guest->on_failure, 1);
}

static void note_stop(int number)
{
    if (guest && guest->recorder.running) {
        guest->stop_signal = number;
        guest->ticks_at_stop = guest->recorder.sampler.seen.ticks;
    } else {
        raise(number);
    }
}

/* Only a signal that would end the process is caught, and it still does. */
static void catch_stops(bool wanted)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) != 0 ||
            action.sa_handler != (wanted ? SIG_DFL : note_stop))
            continue;
        action = (struct sigaction){.sa_handler = wanted ? note_stop : SIG_DFL,
                                    .sa_flags = SA_RESTART | SA_RESETHAND};
        sigaction(stop_signals[i], &action, NULL);
    }
}

/* The memory stays, since the machine's functions point into it. */
static void end_recording(void)
{
    devbench_state.mode = MODE_OFF;
    guest->recorder.running = false;
    if (!guest_native_close())
        leave_word(HANDOVER_ERROR, "there was no room for its samples");
    ticker_close(&guest->recorder.sampler.ticker);
    host_meter_close(&guest->recorder.sampler.host);
    catch_stops(false);
}

void guest_abandon(const char *reason)
{
    end_recording();
    leave_word(HANDOVER_ERROR, reason);
}

static void save(void)
{
    Recorder *recorder = &guest->recorder;
    devbench_phase(DEVBENCH_RUNNING);
    guest_stop_stepping();
    if (!guest->is_native)
        recorder_stop(recorder);
    end_recording();
    guest_fill_counts();
    recorder_finish(recorder);
    if (guest->had_second_thread)
        VEC_PUSH(&recorder->profile->notes, "A second thread ran the machine. The library serves "
                                            "one, so that is not in this profile.");
    HandoverPath part = path_with(".part");
    FILE *out = fopen(part.text, "we");
    if (out)
        profile_save(recorder->profile, out);
    bool failed = !out || ferror(out);
    if ((out && fclose(out) != 0) || failed ||
        rename(part.text, path_with(HANDOVER_PROFILE).text) != 0)
        leave_word(HANDOVER_ERROR, strerror(errno));
}

void devbench_close(void)
{
    if (DEVBENCH_RECORDING)
        UNLESS_MEMORY_FAILS(save());
}

void guest_obey_stop(void)
{
    devbench_close();
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, guest->stop_signal);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    raise(guest->stop_signal);
}

static void after_tick(Sampler *sampler)
{
    guest->accounted_at_tick_ns = sampler->accounted_ns;
    if (!DEVBENCH_RECORDING)
        return;
    devbench_state.mode = MODE_ATTENTIVE;
    if (guest->stop_signal && sampler->seen.ticks - guest->ticks_at_stop > TICKS_OF_PATIENCE)
        guest_obey_stop();
}

/* A child has no timer, and its parent's counts. It records nothing. */
static void forget_in_child(void)
{
    devbench_state.mode = MODE_OFF;
    if (guest) {
        guest->recorder.running = false;
        catch_stops(false);
    }
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && strcmp(value, "1") == 0;
}

static void begin_recording(Error *error)
{
    const char *hz = getenv(HANDOVER_HZ);
    RecorderOptions options = {.hz = hz ? (uint32_t)strtoul(hz, NULL, 10) : 0,
                               .exact = is_set(HANDOVER_EXACT),
                               .raw = is_set(HANDOVER_RAW),
                               .is_untimed = is_set(HANDOVER_NATIVE)};
    guest->is_native = options.is_untimed;
    guest->entry = NO_INDEX;
    guest->callers = NEW_ARRAY(DevbenchCode *, MOST_CALLERS);
    guest->recorder.sampler.find_position = guest_find_position;
    clock_open(&guest->clock);
    if (!ticker_be_guest(error) ||
        !recorder_open(&guest->recorder, &guest->clock, options, error) ||
        (guest->is_native && !guest_native_open(path_with(HANDOVER_SAMPLES).text, error))) {
        leave_word(HANDOVER_ERROR, error->text);
        return;
    }
    guest_measure_floor();
    guest->recorder.sampler.after_tick = after_tick;
    pthread_atfork(NULL, NULL, forget_in_child);
    atexit(devbench_close);
    if (guest->is_native) {
        guest->recorder.running = true;
        guest_native_resume();
    } else {
        recorder_start(&guest->recorder);
    }
    catch_stops(true);
}

const char *devbench_open(void)
{
    static Error error;
    const char *wanted = secure_getenv(HANDOVER_FOLDER);
    if (!wanted)
        return NULL;
    pid_t first = 0;
    if (!__atomic_compare_exchange_n(&served_thread, &first, gettid(), false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST)) {
        if (first == gettid() || !guest || !guest->recorder.running)
            return NULL;
        guest->had_second_thread = true;
        return "devbench: another thread is being recorded, and the library serves only one";
    }
    snprintf(folder, sizeof folder, "%s", wanted);
    leave_word(HANDOVER_BEGAN, "");
    guest = calloc(1, sizeof *guest);
    if (guest)
        UNLESS_MEMORY_FAILS(begin_recording(&error));
    if (DEVBENCH_RECORDING)
        return NULL;
    return error.text[0] ? error.text : "devbench: memory ran out";
}
