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
    const char *file;            /* that the costs being written are in */
    double *below_calls[EVENTS]; /* for each of the profile's calls; time is in the call itself */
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

static void write_call(const Callgrind *writer, size_t index, uint32_t line_number)
{
    const Profile *profile = writer->profile;
    const ProfileCall *call = &profile->calls.at[index];
    if (call->count == 0 || call->spawns)
        return;
    /* Readers add up a function's incoming calls, so time within recursion must not come twice. */
    bool recursive = profile->instructions.at[call->instruction].function == call->callee;
    if (home_of(profile, call->callee) != writer->file)
        write_name(writer->out, "cfi=", home_of(profile, call->callee));
    write_function_name(writer, "cfn=", call->callee);
    fprintf(writer->out, "calls=%" PRIu64 " %u\n%u %.0f", call->count,
            number_of(profile, profile->functions.at[call->callee].first_line), line_number,
            recursive ? 0 : spent_ns(call->total));
    for (Event event = EVENT_INSTRUCTIONS; event < writer->events; event++)
        fprintf(writer->out, " %.0f", writer->below_calls[event][index]);
    fputc('\n', writer->out);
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
            if (profile->calls.at[call].instruction == i)
                write_call(writer, call, number_of(profile, instruction->line));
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

void write_callgrind(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Callgrind writer = {profile, out,
                        .events = profile->method.memory ? EVENTS : EVENT_ALLOCATIONS};
    double *own = NEW_ARRAY(double, profile->functions.count);
    for (Event event = EVENT_INSTRUCTIONS; event < writer.events; event++) {
        for (size_t i = 0; i < profile->functions.count; i++)
            own[i] = amount(&profile->functions.at[i].totals, event);
        writer.below_calls[event] = estimate_call_amounts(profile, own);
    }
    free(own);

    write_header(&writer);
    write_code(&writer, view);
    write_outside(&writer, LABEL_COLLECTOR, (Totals){.self.collector_ns = profile->collector.ns});
    write_outside(&writer, LABEL_MACHINE,
                  (Totals){.self = profile->machine, .memory = profile->unplaced_memory});
    write_sums(&writer, "\ntotals:");
    for (Event event = 0; event < EVENTS; event++)
        free(writer.below_calls[event]);
}
