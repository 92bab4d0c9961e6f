/* The Callgrind format, for callgrind_annotate and KCachegrind. */
#include "profile/estimate.h"
#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "report/escape.h"

#include <inttypes.h>
#include <math.h>

typedef enum Event { EVENT_TIME, EVENT_INSTRUCTIONS, EVENT_ALLOCATIONS, EVENT_BYTES, EVENTS } Event;

static const char *const event_names[EVENTS] = {"Nanoseconds", "Instructions", "Allocations",
                                                "Bytes"};

typedef struct Callgrind {
    const Profile *profile;
    FILE *out;
    Event events;
    const char *file; /* that the costs being written are in */
    /* Readers add up a function's incoming calls, so nothing within a recursion may come twice. */
    double *below_calls[EVENTS]; /* for each of the profile's calls */
    double *uncalled[EVENTS]; /* for each function, the part of its total that is below no call */
    double written_ns, exact_ns; /* sums, so that rounding does not add up */
} Callgrind;

static double amount(const Totals *totals, Event event)
{
    const double amounts[EVENTS] = {spent_ns(totals->self), (double)totals->executed,
                                    (double)totals->memory.allocations,
                                    (double)totals->memory.bytes};
    return amounts[event];
}

static void write_name(FILE *out, const char *key, const char *name)
{
    /* A name that begins with a parenthesis would be read as an abbreviation. */
    fprintf(out, "%s%s", key, name[0] == '(' ? "vm " : "");
    escape_write(out, ESCAPE_TERMINAL, name);
    fputc('\n', out);
}

static const char *file_of(const Profile *profile, uint32_t function, uint32_t line)
{
    if (line == NO_INDEX)
        return profile->modules.at[profile->functions.at[function].module].path;
    return label_path(&profile->files.at[profile->lines.at[line].file]);
}

static uint32_t number_of(const Profile *profile, uint32_t line)
{
    return line == NO_INDEX ? 0 : profile->lines.at[line].number;
}

static const char *home_of(const Profile *profile, uint32_t function)
{
    return file_of(profile, function, profile->functions.at[function].first_line);
}

static void write_function_name(const Callgrind *writer, const char *key, uint32_t function)
{
    char *name = label_qualified(writer->profile, function);
    write_name(writer->out, key, name);
    free(name);
}

static void write_costs(Callgrind *writer, uint32_t line_number, const Totals *totals)
{
    writer->exact_ns += spent_ns(totals->self);
    double ns = round(writer->exact_ns) - writer->written_ns;
    writer->written_ns += ns;
    fprintf(writer->out, "%u %.0f", line_number, ns);
    for (Event event = EVENT_INSTRUCTIONS; event < writer->events; event++)
        fprintf(writer->out, " %.0f", amount(totals, event));
    fputc('\n', writer->out);
}

static bool is_nested(const ProfileCall *call)
{
    return call->count > 0 && !call->spawns;
}

/* The costs are at `index` in each of `costs`. */
static void write_call(const Callgrind *writer, const ProfileCall *call, uint32_t line_number,
                       double *const costs[EVENTS], size_t index)
{
    const Profile *profile = writer->profile;
    if (home_of(profile, call->callee) != writer->file)
        write_name(writer->out, "cfi=", home_of(profile, call->callee));
    write_function_name(writer, "cfn=", call->callee);
    fprintf(writer->out, "calls=%" PRIu64 " %u\n%u", call->count,
            number_of(profile, profile->functions.at[call->callee].first_line), line_number);
    for (Event event = 0; event < writer->events; event++)
        fprintf(writer->out, " %.0f", fmax(costs[event][index], 0));
    fputc('\n', writer->out);
}

/* A function that is called, and also begins a thread, needs a caller for that part of its cost. */
static void write_starts(Callgrind *writer)
{
    const Profile *profile = writer->profile;
    uint64_t *called = NEW_ARRAY(uint64_t, profile->functions.count);
    VEC_EACH (call, &profile->calls)
        called[call->callee] += is_nested(call) ? call->count : 0;
    writer->file = NULL;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        uint64_t calls = profile->functions.at[i].calls;
        if (called[i] == 0 || (calls <= called[i] && writer->uncalled[EVENT_TIME][i] < 1))
            continue;
        fputs("\nfl=???\n", writer->out);
        write_function_name(writer, "fn=start of ", i);
        ProfileCall call = {.callee = i, .count = calls > called[i] ? calls - called[i] : 1};
        write_call(writer, &call, 0, writer->uncalled, i);
    }
    free(called);
}

static void write_code(Callgrind *writer, const View *view)
{
    const Profile *profile = writer->profile;
    uint32_t function = NO_INDEX;
    size_t call = 0;
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        Row row = view_row(view, ROW_INSTRUCTION, i);
        if (row.count == 0 && spent_ns(row.totals.total) <= 0)
            continue;
        if (instruction->function != function) {
            function = instruction->function;
            writer->file = home_of(profile, function);
            write_name(writer->out, "\nfl=", writer->file);
            write_function_name(writer, "fn=", function);
        }
        if (file_of(profile, function, instruction->line) != writer->file) {
            writer->file = file_of(profile, function, instruction->line);
            write_name(writer->out, "fi=", writer->file);
        }
        write_costs(writer, number_of(profile, instruction->line), &row.totals);
        for (; call < profile->calls.count && profile->calls.at[call].instruction <= i; call++)
            if (profile->calls.at[call].instruction == i && is_nested(&profile->calls.at[call]))
                write_call(writer, &profile->calls.at[call], number_of(profile, instruction->line),
                           writer->below_calls, call);
    }
}

static void write_outside(Callgrind *writer, const char *name, Totals totals)
{
    if (spent_ns(totals.self) <= 0 && totals.memory.allocations == 0)
        return;
    fputs("\nfl=???\n", writer->out);
    write_name(writer->out, "fn=", name);
    write_costs(writer, 0, &totals);
}

static void write_sums(const Callgrind *writer, const char *key)
{
    const Profile *profile = writer->profile;
    Totals whole = {
        .self = profile->spent, .executed = profile->executed, .memory = profile->memory};
    fputs(key, writer->out);
    for (Event event = 0; event < writer->events; event++)
        fprintf(writer->out, " %.0f", round(amount(&whole, event)));
    fputc('\n', writer->out);
}

static void write_header(const Callgrind *writer)
{
    const Profile *profile = writer->profile;
    FILE *out = writer->out;
    fputs("# callgrind format\nversion: 1\ncreator: cost\n", out);
    write_name(out, "cmd: ", profile->method.command);
    if (profile->partial)
        write_name(out, "desc: Partial: ", profile->partial);
    fprintf(out, "desc: Inclusive costs: estimated from call counts%s\n",
            profile->frames_estimated ? "" : ", except Nanoseconds");
    fputs("positions: line\nevents:", out);
    for (Event event = 0; event < writer->events; event++)
        fprintf(out, " %s", event_names[event]);
    fputc('\n', out);
    write_sums(writer, "summary:");
}

/* Time was measured by stack, and the other events are estimated from the counts of calls. */
static void share_out(Callgrind *writer, Event event)
{
    const Profile *profile = writer->profile;
    double *totals = writer->uncalled[event] = NEW_ARRAY(double, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const Totals *own = &profile->functions.at[i].totals;
        totals[i] = event == EVENT_TIME ? spent_ns(own->total) : amount(own, event);
    }
    double *below = writer->below_calls[event] = event == EVENT_TIME
                                                     ? NEW_ARRAY(double, profile->calls.count)
                                                     : estimate_call_amounts(profile, totals);
    for (size_t i = 0; i < profile->calls.count; i++) {
        const ProfileCall *call = &profile->calls.at[i];
        if (event == EVENT_TIME)
            below[i] = spent_ns(call->outermost);
        totals[call->callee] -= is_nested(call) ? below[i] : 0;
    }
}

void write_callgrind(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Callgrind writer = {profile, out,
                        .events = profile->method.memory ? EVENTS : EVENT_ALLOCATIONS};
    for (Event event = 0; event < writer.events; event++)
        share_out(&writer, event);
    write_header(&writer);
    write_code(&writer, view);
    write_starts(&writer);
    write_outside(&writer, LABEL_COLLECTOR, (Totals){.self.collector_ns = profile->collector.ns});
    write_outside(&writer, LABEL_MACHINE,
                  (Totals){.self = profile->machine, .memory = profile->unplaced_memory});
    write_sums(&writer, "\ntotals:");
    for (Event event = 0; event < EVENTS; event++) {
        free(writer.below_calls[event]);
        free(writer.uncalled[event]);
    }
}
