#include "profile/schema.h"

#include "profile/saved.h"
#include "profile/times.h"

#include <string.h>

static const char *const source_state_names[] = {"present", "missing", "stale", NULL};
static const char *const share_source_names[] = {"sampled", "timed", NULL};
const char *const holder_kind_names[] = {"global", "thread", "module", "shared", "machine", NULL};
static const char *const phase_kind_names[] = {"bytecode", "running", "collector", "waiting", NULL};
const char *const slow_cause_names[] = {"",     "gc",      "free",  "fault", "blocked", "size",
                                        "load", "builtin", "raise", "host",  NULL};

static Computed text(const char *value)
{
    return (Computed){COMPUTED_TEXT, .text = value};
}

static Computed number(double value)
{
    return (Computed){COMPUTED_NUMBER, .number = value};
}

static Computed is_set(const Profile *profile, const void *string)
{
    (void)profile;
    return (Computed){COMPUTED_FLAG, .number = *(const char *const *)string != NULL};
}

static Computed sum_of(const Profile *profile, const void *spent)
{
    (void)profile;
    return number(spent_ns(*(const Spent *)spent));
}

static Computed percentile(const Times *times, double fraction)
{
    return times->bucket_count > 0 ? number(times_percentile(times, fraction)) : (Computed){0};
}

static Computed p50_of(const Profile *profile, const void *times)
{
    (void)profile;
    return percentile(times, 0.5);
}

static Computed p99_of(const Profile *profile, const void *times)
{
    (void)profile;
    return percentile(times, 0.99);
}

static Computed share_of(const Profile *profile, const void *sampled)
{
    return number(native_share(&profile->native, *(const Sampled *)sampled));
}

static Computed error_of(const Profile *profile, const void *sampled)
{
    return number(native_share_error(&profile->native, *(const Sampled *)sampled));
}

/* These are given an index, and find a name that saves a script from following it. */

static Computed module_name(const Profile *profile, const void *module)
{
    return text(profile->modules.at[*(const uint32_t *)module].name);
}

static Computed file_name(const Profile *profile, const void *file)
{
    return text(profile->files.at[*(const uint32_t *)file].name);
}

static Computed function_name(const Profile *profile, const void *function)
{
    return text(profile->functions.at[*(const uint32_t *)function].name);
}

static Computed function_module(const Profile *profile, const void *function)
{
    return module_name(profile, &profile->functions.at[*(const uint32_t *)function].module);
}

static Computed line_file(const Profile *profile, const void *line)
{
    uint32_t index = *(const uint32_t *)line;
    return index == NO_INDEX ? text("") : file_name(profile, &profile->lines.at[index].file);
}

static Computed line_number(const Profile *profile, const void *line)
{
    uint32_t index = *(const uint32_t *)line;
    return number(index == NO_INDEX ? 0 : profile->lines.at[index].number);
}

static const ProfileInstruction *place_at(const Profile *profile, const void *instruction)
{
    static const ProfileInstruction nowhere = {.function = NO_INDEX, .line = NO_INDEX};
    uint32_t index = *(const uint32_t *)instruction;
    return index == NO_INDEX ? &nowhere : &profile->instructions.at[index];
}

static Computed place_file(const Profile *profile, const void *instruction)
{
    return line_file(profile, &place_at(profile, instruction)->line);
}

static Computed place_line(const Profile *profile, const void *instruction)
{
    return line_number(profile, &place_at(profile, instruction)->line);
}

static Computed place_function(const Profile *profile, const void *instruction)
{
    const uint32_t *function = &place_at(profile, instruction)->function;
    return *function == NO_INDEX ? text("") : function_name(profile, function);
}

static Computed place_op(const Profile *profile, const void *instruction)
{
    return text(profile_op_name(profile, place_at(profile, instruction)));
}

static Computed holder_name(const Profile *profile, const void *holder)
{
    return text(profile->heap.holders.at[*(const uint32_t *)holder].name);
}

/* A row names a member of the type that RECORD stands for. FIELD knows the plain types. */
// clang-format off
#define ROW(name, member, ...) \
    {name, sizeof(name) - 1, offsetof(RECORD, member), .type = __VA_ARGS__}
#define FIELD(key, member, ...) \
    ROW(key, member, _Generic(((RECORD *)0)->member, uint64_t: FIELD_COUNT, uint32_t: FIELD_SMALL, \
        double: FIELD_NUMBER, bool: FIELD_FLAG, const char *: FIELD_TEXT), __VA_ARGS__)
#define INDEX(key, member, target, ...) ROW(key, member, FIELD_INDEX, .table = target, __VA_ARGS__)
#define CHOICE(key, member, list, ...) ROW(key, member, FIELD_CHOICE, .names = list, __VA_ARGS__)
#define COMPUTED(key, member, function) ROW(key, member, FIELD_COMPUTED, .compute = function)

#define REQUIRED .presence = PRESENT_REQUIRED
#define UNLESS_ZERO .presence = PRESENT_UNLESS_ZERO
#define NULL_IF_ZERO .presence = PRESENT_NULL_IF_ZERO
#define WITH_MEMORY .presence = PRESENT_WITH_MEMORY
#define WITH_NATIVE .presence = PRESENT_WITH_NATIVE

#define KEY .merge = MERGE_KEY
#define SUM .merge = MERGE_SUM
#define GREATEST .merge = MERGE_MAX
#define UNMERGED .merge = MERGE_NONE
#define WEIGHS(member) .merge = MERGE_TIMED, .times = offsetof(RECORD, member)

#define SPENT(spent, rule) \
    FIELD("running_ns", spent.running_ns, UNLESS_ZERO, rule), \
    FIELD("collector_ns", spent.collector_ns, UNLESS_ZERO, rule), \
    FIELD("waiting_ns", spent.waiting_ns, UNLESS_ZERO, rule)

#define TIMES(times) \
    FIELD("timed", times.timed, REQUIRED, UNMERGED), \
    FIELD("mean_ns", times.mean_ns, UNMERGED), \
    FIELD("mean_error_ns", times.mean_error_ns, UNMERGED), \
    FIELD("min_ns", times.min_ns, UNMERGED), \
    FIELD("max_ns", times.max_ns, UNMERGED), \
    FIELD("stddev_ns", times.stddev_ns, UNMERGED), \
    CHOICE("max_cause", times.max_cause, slow_cause_names, UNLESS_ZERO, UNMERGED), \
    FIELD("max_size", times.max_size, UNLESS_ZERO, UNMERGED), \
    COMPUTED("p50_ns", times, p50_of), \
    COMPUTED("p99_ns", times, p99_of), \
    ROW("histogram", times, FIELD_HISTOGRAM, UNLESS_ZERO, UNMERGED)

#define MEMORY(memory) \
    FIELD("allocations", memory.allocations, WITH_MEMORY, SUM), \
    FIELD("bytes", memory.bytes, WITH_MEMORY, SUM), \
    FIELD("live_bytes", memory.live_bytes, WITH_MEMORY, SUM), \
    FIELD("peak_bytes", memory.peak_bytes, WITH_MEMORY, GREATEST)

#define SAMPLED(sampled) \
    FIELD("samples", sampled.samples, WITH_NATIVE, SUM), \
    FIELD("ns", sampled.ns, WITH_NATIVE, SUM), \
    ROW("share", sampled, FIELD_COMPUTED, .compute = share_of, WITH_NATIVE), \
    ROW("error", sampled, FIELD_COMPUTED, .compute = error_of, WITH_NATIVE), \
    ROW("variance", sampled.squares, FIELD_SQUARE, WITH_NATIVE, SUM)

#define TOTALS \
    COMPUTED("self_ns", totals.self, sum_of), \
    COMPUTED("total_ns", totals.total, sum_of), \
    SPENT(totals.self, UNMERGED), \
    FIELD("executed", totals.executed, UNMERGED), \
    MEMORY(totals.memory)

#define RECORD ProfileModule
static const SchemaField module_fields[] = {
    FIELD("name", name, REQUIRED),
    FIELD("path", path, REQUIRED),
    FIELD("is_program", is_program, REQUIRED, GREATEST),
    FIELD("has_symbols", has_symbols, REQUIRED),
    TOTALS,
    {0}};
#undef RECORD

#define RECORD ProfileFile
static const SchemaField file_fields[] = {
    FIELD("name", name, REQUIRED, KEY),
    FIELD("path", path),
    INDEX("module_index", module, TABLE_MODULES, REQUIRED, KEY),
    CHOICE("state", state, source_state_names, REQUIRED),
    ROW("text", text, FIELD_SOURCE),
    {0}};
#undef RECORD

#define RECORD ProfileFunction
static const SchemaField function_fields[] = {
    COMPUTED("module", module, module_name),
    FIELD("name", name, REQUIRED),
    FIELD("calls", calls, REQUIRED, WEIGHS(times)),
    ROW("run_scatter", run_scatter, FIELD_SQUARE, SUM),
    TOTALS,
    INDEX("module_index", module, TABLE_MODULES, REQUIRED),
    TIMES(times),
    {0}};
#undef RECORD

#define RECORD ProfileLine
static const SchemaField line_fields[] = {
    COMPUTED("module", function, function_module),
    COMPUTED("file", file, file_name),
    FIELD("line", number, REQUIRED),
    COMPUTED("function", function, function_name),
    FIELD("count", count, REQUIRED, WEIGHS(times)),
    ROW("run_scatter", run_scatter, FIELD_SQUARE, SUM),
    TOTALS,
    INDEX("file_index", file, TABLE_FILES, REQUIRED),
    TIMES(times),
    {0}};
#undef RECORD

#define RECORD ProfileInstruction
static const SchemaField instruction_fields[] = {
    COMPUTED("module", function, function_module),
    FIELD("pc", pc, REQUIRED),
    ROW("op", op, FIELD_OPCODE, REQUIRED),
    COMPUTED("file", line, line_file),
    COMPUTED("line", line, line_number),
    COMPUTED("function", function, function_name),
    FIELD("count", count, REQUIRED, WEIGHS(times)),
    COMPUTED("self_ns", self, sum_of),
    SPENT(self, SUM),
    MEMORY(memory),
    FIELD("operands", operands, UNLESS_ZERO),
    ROW("self_variance", self_variance, FIELD_SQUARE, SUM),
    FIELD("allocated_bytes", work.allocated_bytes, SUM),
    FIELD("moved_bytes", work.moved_bytes, SUM),
    FIELD("names", names, UNLESS_ZERO),
    FIELD("builtin", builtin, UNLESS_ZERO),
    INDEX("function_index", function, TABLE_FUNCTIONS, REQUIRED),
    INDEX("line_index", line, TABLE_LINES),
    TIMES(times),
    {0}};
#undef RECORD

#define RECORD ProfileCall
static const SchemaField call_fields[] = {
    INDEX("instruction_index", instruction, TABLE_INSTRUCTIONS, REQUIRED, KEY),
    INDEX("callee_index", callee, TABLE_FUNCTIONS, REQUIRED, KEY),
    FIELD("count", count, REQUIRED, SUM),
    FIELD("spawns", spawns),
    COMPUTED("total_ns", total, sum_of),
    {0}};
#undef RECORD

#define RECORD ProfileThread
static const SchemaField thread_fields[] = {
    FIELD("id", id, REQUIRED, KEY),
    INDEX("function_index", function, TABLE_FUNCTIONS, KEY),
    FIELD("threads", threads, REQUIRED, SUM),
    SPENT(spent, UNMERGED),
    {0}};
#undef RECORD

#define RECORD ProfileFrame
static const SchemaField frame_fields[] = {
    INDEX("parent_index", parent, TABLE_FRAMES, KEY),
    INDEX("instruction_index", instruction, TABLE_INSTRUCTIONS, KEY),
    INDEX("thread_index", thread, TABLE_THREADS, KEY),
    SPENT(self, SUM),
    {0}};
#undef RECORD

#define PLACE(prefix, member, ...) \
    COMPUTED(prefix "file", member, place_file), \
    COMPUTED(prefix "line", member, place_line), \
    INDEX(prefix "instruction_index", member, TABLE_INSTRUCTIONS, __VA_ARGS__)

#define WAITED \
    FIELD("count", waited.count, REQUIRED, SUM), \
    FIELD("timed", waited.timed, SUM), \
    FIELD("blocked_ns", waited.ns, SUM), \
    FIELD("max_ns", waited.max_ns, GREATEST)

#define ORIGIN \
    COMPUTED("function", origin.entry, place_function), \
    INDEX("entry_instruction_index", origin.entry, TABLE_INSTRUCTIONS, KEY), \
    PLACE("spawn_", origin.spawn, KEY)

#define RECORD ProfileWait
static const SchemaField wait_fields[] = {
    PLACE("", instruction, REQUIRED, KEY),
    COMPUTED("op", instruction, place_op),
    WAITED,
    ROW("woken_by", wakers, FIELD_ROWS, .table = TABLE_WAKERS, UNMERGED),
    {0}};
#undef RECORD

#define RECORD ProfileWaker
static const SchemaField waker_fields[] = {
    PLACE("", waker, KEY),
    FIELD("ns", ns, SUM),
    INDEX("waiter_instruction_index", instruction, TABLE_INSTRUCTIONS, REQUIRED, KEY),
    {0}};
#undef RECORD

#define RECORD ProfileChannel
static const SchemaField channel_fields[] = {
    PLACE("", instruction, KEY),
    FIELD("made", made, SUM),
    WAITED,
    FIELD("capacity", capacity, GREATEST),
    FIELD("most_held", most_held, GREATEST),
    FIELD("buffered", buffered, SUM),
    FIELD("held_after", held_after, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileLives
static const SchemaField lives_fields[] = {
    FIELD("threads", threads, REQUIRED, SUM),
    ORIGIN,
    FIELD("running_ns", running_ns, SUM),
    FIELD("ready_ns", ready_ns, SUM),
    FIELD("blocked_ns", blocked_ns, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileLiveThreads
static const SchemaField live_thread_fields[] = {
    FIELD("threads", threads, REQUIRED, SUM),
    FIELD("state", state, REQUIRED, KEY),
    FIELD("leaked", leaked, KEY),
    PLACE("", instruction, KEY),
    ORIGIN,
    {0}};
#undef RECORD

#define RECORD ProfileDeadThreads
static const SchemaField dead_thread_fields[] = {
    FIELD("threads", threads, REQUIRED, SUM),
    FIELD("exception", exception, REQUIRED),
    PLACE("", instruction, KEY),
    ORIGIN,
    {0}};
#undef RECORD

#define RECORD ProfileHolder
static const SchemaField holder_fields[] = {
    CHOICE("kind", kind, holder_kind_names, REQUIRED, KEY),
    FIELD("name", name, REQUIRED, KEY),
    FIELD("objects", objects, REQUIRED, SUM),
    FIELD("bytes", bytes, REQUIRED, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileHolding
static const SchemaField holding_fields[] = {
    COMPUTED("holder", holder, holder_name),
    INDEX("holder_index", holder, TABLE_HOLDERS, REQUIRED, KEY),
    FIELD("type", type, REQUIRED, KEY),
    FIELD("path", path, REQUIRED),
    FIELD("objects", objects, REQUIRED, SUM),
    FIELD("bytes", bytes, REQUIRED, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileCycle
static const SchemaField cycle_fields[] = {
    PLACE("", instruction, REQUIRED, KEY),
    FIELD("objects", objects, REQUIRED, SUM),
    FIELD("bytes", bytes, REQUIRED, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileAllocation
static const SchemaField allocation_fields[] = {
    INDEX("parent_index", parent, TABLE_ALLOCATIONS, KEY),
    INDEX("instruction_index", instruction, TABLE_INSTRUCTIONS, KEY),
    FIELD("objects", objects, UNLESS_ZERO, SUM),
    FIELD("bytes", bytes, UNLESS_ZERO, SUM),
    FIELD("live_bytes", live_bytes, UNLESS_ZERO, SUM),
    {0}};
#undef RECORD

#define RECORD NativePart
static const SchemaField symbol_fields[] = {
    FIELD("name", name, REQUIRED, KEY),
    FIELD("library", library, KEY),
    SAMPLED(self),
    ROW("run_scatter", run_scatter, FIELD_SQUARE, UNLESS_ZERO, SUM),
    {0}};

static const SchemaField phase_fields[] = {
    FIELD("name", name, REQUIRED, KEY),
    CHOICE("kind", kind, phase_kind_names),
    SAMPLED(self),
    ROW("run_scatter", run_scatter, FIELD_SQUARE, UNLESS_ZERO, SUM),
    {0}};
#undef RECORD

#define RECORD ProfileTrigger
static const SchemaField trigger_fields[] = {
    FIELD("phase", phase, REQUIRED, KEY),
    FIELD("cause", cause, REQUIRED, KEY),
    FIELD("file", file, REQUIRED, KEY),
    FIELD("line", line, KEY),
    FIELD("function", function, REQUIRED, KEY),
    SAMPLED(self),
    {0}};
#undef RECORD

#define RECORD ProfileNativeFrame
static const SchemaField native_frame_fields[] = {
    INDEX("frame_index", frame, TABLE_FRAMES, KEY),
    INDEX("parent_index", parent, TABLE_NATIVE_FRAMES, KEY),
    INDEX("phase_index", phase, TABLE_PHASES, KEY),
    INDEX("symbol_index", symbol, TABLE_SYMBOLS, KEY),
    FIELD("samples", samples, UNLESS_ZERO, SUM),
    FIELD("ns", ns, UNLESS_ZERO, SUM),
    {0}};
#undef RECORD

#define RECORD Profile
static const SchemaField collector_fields[] = {
    FIELD("count", collector.steps, REQUIRED, WEIGHS(collector.times)),
    FIELD("self_ns", collector.ns, SUM),
    TIMES(collector.times),
    SAMPLED(native.collector),
    FIELD("timed_ns", native.collector_ns, WITH_NATIVE, SUM),
    FIELD("steps", collector.steps, WITH_NATIVE, UNMERGED),
    FIELD("cycles", native.cycles, WITH_NATIVE, SUM),
    {0}};

static const SchemaField machine_fields[] = {
    COMPUTED("self_ns", machine, sum_of),
    SPENT(machine, SUM),
    {0}};

const SchemaField schema_whole[] = {
    FIELD("command", method.command),
    FIELD("host", method.host),
    FIELD("clock", method.clock),
    FIELD("resolution_ns", method.resolution_ns, NULL_IF_ZERO, GREATEST),
    FIELD("floor_ns", method.floor_ns, NULL_IF_ZERO),
    FIELD("hz", method.hz, NULL_IF_ZERO),
    FIELD("gc", method.gc),
    FIELD("title", method.title),
    FIELD("exact", method.exact, REQUIRED, .merge = MERGE_ALL),
    FIELD("raw", method.raw, REQUIRED),
    FIELD("memory", method.memory, REQUIRED),
    CHOICE("shares", method.shares, share_source_names, REQUIRED),
    FIELD("frames_estimated", frames_estimated, REQUIRED, GREATEST),
    COMPUTED("partial", partial, is_set),
    FIELD("partial_reason", partial),
    ROW("notes", notes, FIELD_NOTES, REQUIRED),
    FIELD("is_hosted", method.is_hosted, GREATEST),
    FIELD("timed_means", method.timed_means, GREATEST),
    FIELD("runs", runs, REQUIRED, SUM),
    FIELD("batches", batches, SUM),
    ROW("run_scatter", run_scatter, FIELD_SQUARE, SUM),
    FIELD("samples", samples, REQUIRED, SUM),
    FIELD("elapsed_ns", elapsed_ns, SUM),
    FIELD("blocking_span_ns", threading.span_ns, SUM),
    FIELD("descheduled_ns", descheduled_ns, SUM),
    COMPUTED("total_ns", spent, sum_of),
    SPENT(spent, UNMERGED),
    FIELD("executed", executed, UNMERGED),
    MEMORY(memory),
    FIELD("text", native.text, WITH_NATIVE),
    FIELD("ktzero", native.ktzero, WITH_NATIVE),
    FIELD("tick_ns", native.tick_ns, WITH_NATIVE, GREATEST),
    FIELD("outside_ns", native.outside_ns, WITH_NATIVE, SUM),
    ROW("warnings", native.warnings, FIELD_NOTES, WITH_NATIVE, UNMERGED),
    ROW("collector", collector, FIELD_OBJECT, REQUIRED, .fields = collector_fields),
    ROW("machine", machine, FIELD_OBJECT, .fields = machine_fields),
    {0}};

#define TABLE(key, vec, list, ...) \
    {key, offsetof(Profile, vec), sizeof(*((Profile *)0)->vec.at), .fields = list, __VA_ARGS__}

const SchemaTable schema_tables[TABLE_IDS] = {
    [TABLE_MODULES] = TABLE("modules", modules, module_fields, REQUIRED),
    [TABLE_FILES] = TABLE("files", files, file_fields, REQUIRED),
    [TABLE_FUNCTIONS] = TABLE("functions", functions, function_fields, REQUIRED),
    [TABLE_LINES] = TABLE("lines", lines, line_fields, REQUIRED),
    [TABLE_INSTRUCTIONS] = TABLE("instructions", instructions, instruction_fields, REQUIRED),
    [TABLE_CALLS] = TABLE("calls", calls, call_fields, REQUIRED),
    [TABLE_THREADS] = TABLE("threads", threads, thread_fields, REQUIRED),
    [TABLE_FRAMES] = TABLE("frames", frames, frame_fields, REQUIRED),
    [TABLE_WAITS] = TABLE("blocking", threading.waits, wait_fields),
    [TABLE_WAKERS] = TABLE("wakers", threading.wakers, waker_fields),
    [TABLE_CHANNELS] = TABLE("channels", threading.channels, channel_fields),
    [TABLE_LIVES] = TABLE("thread_lives", threading.lives, lives_fields),
    [TABLE_LIVE_THREADS] = TABLE("live_threads", threading.live, live_thread_fields),
    [TABLE_DEAD_THREADS] = TABLE("dead_threads", threading.dead, dead_thread_fields),
    [TABLE_HOLDERS] = TABLE("holders", heap.holders, holder_fields),
    [TABLE_HOLDINGS] = TABLE("holdings", heap.holdings, holding_fields),
    [TABLE_CYCLES] = TABLE("cycles", heap.cycles, cycle_fields),
    [TABLE_ALLOCATIONS] = TABLE("allocation_stacks", heap.allocations, allocation_fields),
    [TABLE_SYMBOLS] = TABLE("symbols", native.symbols, symbol_fields, WITH_NATIVE),
    [TABLE_PHASES] = TABLE("phases", native.phases, phase_fields, WITH_NATIVE),
    [TABLE_TRIGGERS] = TABLE("collector_lines", native.triggers, trigger_fields, WITH_NATIVE),
    [TABLE_NATIVE_FRAMES] = TABLE("native_frames", native.frames, native_frame_fields, WITH_NATIVE),
};
// clang-format on

_Static_assert(COUNT_OF(schema_whole) <= SCHEMA_MOST_FIELDS, "the loader marks each field");

char *schema_add_row(Profile *profile, TableId table)
{
    SchemaRows *rows = schema_rows(profile, table);
    size_t size = schema_tables[table].row_size;
    if (rows->count == rows->capacity) {
        rows->capacity = rows->capacity ? 2 * rows->capacity : 8;
        rows->at = xrealloc(rows->at, rows->capacity, size);
    }
    return memset(rows->at + size * rows->count++, 0, size);
}
