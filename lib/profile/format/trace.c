/* The timeline in Chrome's trace event format, which Perfetto reads. Its times are microseconds. */
#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "report/escape.h"

enum { COLLECTOR_TRACK = 0 };

typedef enum Phase { PHASE_UNKNOWN, PHASE_READY, PHASE_RUNNING, PHASE_BLOCKED, PHASE_ENDED } Phase;

typedef struct Track {
    uint32_t thread;
    Phase phase;
    uint32_t place; /* where it is blocked */
    double since_ns;
    uint64_t arrow; /* that ends where it next runs, or 0 */
} Track;

typedef struct TraceWriter {
    const Profile *profile;
    FILE *out;
    VEC(Track) tracks;
    Map track_index;
    uint32_t running; /* a thread, or 0 */
    uint64_t arrows;
    Buffer name;
} TraceWriter;

/* Leaves the object open. */
static void begin_event(TraceWriter *trace, const char *phase, const char *category, uint32_t track,
                        double ns)
{
    fputs(",\n{\"name\":\"", trace->out);
    escape_write(trace->out, ESCAPE_SCRIPT, buffer_text(&trace->name));
    buffer_clear(&trace->name);
    uint64_t whole = (uint64_t)ns;
    fprintf(trace->out, "\",\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":1,\"tid\":%u,\"ts\":%llu.%03u",
            phase, category, track, (unsigned long long)(whole / 1000), (unsigned)(whole % 1000));
}

static void write_slice(TraceWriter *trace, const char *category, uint32_t track, double from,
                        double to)
{
    uint64_t ns = (uint64_t)to - (uint64_t)from;
    begin_event(trace, "X", category, track, from);
    fprintf(trace->out, ",\"dur\":%llu.%03u}", (unsigned long long)(ns / 1000),
            (unsigned)(ns % 1000));
}

static void write_name(TraceWriter *trace, const char *what, uint32_t track, const char *name)
{
    buffer_add_text(&trace->name, what);
    begin_event(trace, "M", "__metadata", track, 0);
    fputs(",\"args\":{\"name\":\"", trace->out);
    escape_write(trace->out, ESCAPE_SCRIPT, name);
    fputs("\"}}", trace->out);
}

static Track *track_of(TraceWriter *trace, const Moment *moment)
{
    if (map_get(&trace->track_index, moment->thread) == MAP_ABSENT) {
        map_put(&trace->track_index, moment->thread, (uint32_t)trace->tracks.count);
        VEC_PUSH(&trace->tracks, (Track){.thread = moment->thread});
        Buffer name = {0};
        label_function(&name, trace->profile,
                       trace->profile->instructions.at[moment->entry].function);
        write_name(trace, "thread_name", moment->thread, buffer_text(&name));
        buffer_free(&name);
    }
    return &trace->tracks.at[map_get(&trace->track_index, moment->thread)];
}

static void change_phase(TraceWriter *trace, Track *track, Phase phase, double ns)
{
    static const char *const names[] = {
        [PHASE_READY] = "ready", [PHASE_RUNNING] = "running", [PHASE_BLOCKED] = "blocked"};
    if (track->phase != PHASE_UNKNOWN && track->phase != PHASE_ENDED) {
        buffer_add_text(&trace->name, names[track->phase]);
        if (track->phase == PHASE_BLOCKED) {
            buffer_add_text(&trace->name, " at ");
            label_location(&trace->name, trace->profile, track->place);
        }
        write_slice(trace, "thread", track->thread, track->since_ns, ns);
    }
    if (phase == PHASE_RUNNING || trace->running == track->thread)
        trace->running = phase == PHASE_RUNNING ? track->thread : 0;
    track->phase = phase;
    track->since_ns = ns;
}

static void write_arrow_end(TraceWriter *trace, const char *phase, uint32_t track, double ns,
                            uint64_t id)
{
    buffer_add_text(&trace->name, "wake");
    begin_event(trace, phase, "thread", track, ns);
    fprintf(trace->out, ",\"id\":%llu}", (unsigned long long)id);
}

/*
 * Readers differ in what they tie an arrow to. All agree on a slice of its category that begins at
 * the same instant: here one made for the purpose, and the next run of the woken thread.
 */
static void begin_arrow(TraceWriter *trace, Track *woken, const Moment *moment)
{
    if (moment->other == 0 || moment->other != trace->running)
        return;
    buffer_printf(&trace->name, "%s %u at ", moment->kind == MOMENT_START ? "spawns" : "wakes",
                  moment->thread);
    label_location(&trace->name, trace->profile, moment->place);
    write_slice(trace, "thread", moment->other, moment->ns, moment->ns + 1);
    woken->arrow = ++trace->arrows;
    write_arrow_end(trace, "s", moment->other, moment->ns, woken->arrow);
}

static void write_thread_moment(TraceWriter *trace, const Moment *moment)
{
    static const Phase phases[] = {[MOMENT_START] = PHASE_READY,
                                   [MOMENT_RUN] = PHASE_RUNNING,
                                   [MOMENT_BLOCK] = PHASE_BLOCKED,
                                   [MOMENT_WAKE] = PHASE_READY,
                                   [MOMENT_END] = PHASE_ENDED};
    if (moment->kind == MOMENT_RUN && trace->running == moment->thread)
        return;
    if (moment->kind == MOMENT_RUN && trace->running)
        change_phase(trace, &trace->tracks.at[map_get(&trace->track_index, trace->running)],
                     PHASE_READY, moment->ns);
    Track *track = track_of(trace, moment);
    change_phase(trace, track, phases[moment->kind], moment->ns);
    track->place = moment->place;
    if (track->arrow && track->phase == PHASE_RUNNING)
        write_arrow_end(trace, "f", track->thread, moment->ns, track->arrow);
    track->arrow = 0;
    if (track->phase == PHASE_READY)
        begin_arrow(trace, track, moment);
}

void write_trace(const View *view, FILE *out)
{
    const Timeline *timeline = &view->profile->threading.timeline;
    TraceWriter trace = {.profile = view->profile, .out = out};
    fprintf(
        out,
        "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"forgotten_events\":%llu},\"traceEvents\":["
        "\n{\"name\":\"thread_sort_index\",\"ph\":\"M\",\"pid\":1,\"tid\":0,\"ts\":0,"
        "\"args\":{\"sort_index\":-1}}",
        (unsigned long long)timeline->forgotten);
    write_name(&trace, "process_name", 0, view->profile->method.title);
    write_name(&trace, "thread_name", COLLECTOR_TRACK, "collector");
    VEC_EACH (moment, &timeline->moments) {
        if (moment->kind == MOMENT_COLLECTOR) {
            buffer_add_text(&trace.name, "collector step");
            write_slice(&trace, "collector", COLLECTOR_TRACK,
                        moment->ns - LEAST(moment->other, moment->ns), moment->ns);
        } else if (moment->kind == MOMENT_HEAP) {
            buffer_add_text(&trace.name, "heap");
            begin_event(&trace, "C", "heap", COLLECTOR_TRACK, moment->ns);
            fprintf(out, ",\"args\":{\"bytes\":%u}}", moment->other);
        } else {
            write_thread_moment(&trace, moment);
        }
    }
    VEC_EACH (track, &trace.tracks)
        change_phase(&trace, track, PHASE_ENDED, timeline->end_ns);
    fputs("\n]}\n", out);
    VEC_FREE(&trace.tracks);
    map_free(&trace.track_index);
    buffer_free(&trace.name);
}
