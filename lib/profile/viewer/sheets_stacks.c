/* The sheets of stacks and of calls. */
#include "profile/format/label.h"
#include "profile/viewer/sheets.h"

#include <math.h>

typedef struct Frames {
    Sheet *sheet;
    const Numbering *numbering;
    StackColumns columns;
} Frames;

static uint32_t add_frame(const Frames *frames, uint32_t parent, uint32_t function, uint32_t line)
{
    uint32_t row = sheet_row(frames->sheet);
    sheet_index(frames->sheet, "parent", parent);
    sheet_index(frames->sheet, "function", function);
    sheet_index(frames->sheet, "line", line);
    return row;
}

static uint32_t add_extra(const Frames *frames, uint32_t parent, const char *name, const char *kind)
{
    return add_frame(frames, parent, extra_function(frames->numbering->extras, name, kind),
                     NO_INDEX);
}

static uint32_t add_code(const Frames *frames, uint32_t parent, uint32_t instruction)
{
    if (instruction == NO_INDEX)
        return add_extra(frames, parent, "(frames left out)", KIND_NATIVE);
    return add_frame(frames, parent, numbering_function_at(frames->numbering, instruction),
                     numbering_line_at(frames->numbering, instruction));
}

/* Gives the last frame its own amount. `change` is a second column for it, or NULL. */
static void add_amount(const Frames *frames, double amount, const char *change)
{
    const StackColumns *columns = &frames->columns;
    if (amount > 0)
        sheet_value(frames->sheet, columns->key, columns->scale * amount);
    if (amount > 0 && change)
        sheet_value(frames->sheet, change, columns->sign * columns->scale * amount);
}

/* Gives the last frame its time. The collector and waiting stand below it as frames. */
static void add_spent(const Frames *frames, Spent spent, const char *change)
{
    uint32_t frame = frames->sheet->length - 1;
    add_amount(frames, spent.running_ns, change);
    if (spent.collector_ns > 0) {
        add_extra(frames, frame, "(collector)", KIND_COLLECTOR);
        add_amount(frames, spent.collector_ns, change);
    }
    if (spent.waiting_ns > 0) {
        add_extra(frames, frame, "(waiting)", KIND_WAITING);
        add_amount(frames, spent.waiting_ns, change);
    }
}

static void add_outside(const Frames *frames)
{
    const Profile *profile = frames->numbering->view->profile;
    if (profile->collector.ns > 0) {
        add_extra(frames, NO_INDEX, LABEL_COLLECTOR, KIND_COLLECTOR);
        add_amount(frames, profile->collector.ns, NULL);
    }
    if (spent_ns(profile->machine) > 0) {
        add_extra(frames, NO_INDEX, LABEL_MACHINE, KIND_NATIVE);
        add_spent(frames, profile->machine, NULL);
    }
}

static void add_native_frames(const Frames *frames)
{
    const Profile *profile = frames->numbering->view->profile;
    const ProfileNative *native = &profile->native;
    uint32_t first = frames->sheet->length;
    VEC_EACH (frame, &profile->frames)
        add_code(frames, frame->parent == NO_INDEX ? NO_INDEX : first + frame->parent,
                 frame->instruction);
    uint32_t first_native = frames->sheet->length;
    VEC_EACH (frame, &native->frames) {
        uint32_t parent = frame->frame == NO_INDEX ? NO_INDEX : first + frame->frame;
        bool has_symbol = frame->symbol != NO_INDEX;
        const NativePart *part = has_symbol
                                     ? &native->symbols.at[frame->symbol]
                                     : &(NativePart){.name = native_frame_name(native, frame)};
        add_frame(frames, frame->parent == NO_INDEX ? parent : first_native + frame->parent,
                  sheets_native_function(frames->numbering->extras, part,
                                         has_symbol ? PHASE_KIND_RUNNING
                                                    : native_frame_kind(native, frame)),
                  NO_INDEX);
        const char **changes = frames->columns.changes;
        add_amount(frames, frame->ns, changes && has_symbol ? changes[frame->symbol] : NULL);
    }
}

/* With -m or --function, only the stacks that pass through what was chosen count. */
void sheets_add_frames(Sheet *stacks, const Numbering *numbering, StackColumns columns)
{
    const View *view = numbering->view;
    const Profile *profile = view->profile;
    const Frames frames = {stacks, numbering, columns};
    if (columns.is_native) {
        add_native_frames(&frames);
        return;
    }
    uint32_t *rows = NEW_ARRAY(uint32_t, profile->frames.count);
    bool *chosen = NEW_ARRAY(bool, profile->frames.count);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const ProfileFrame *frame = &profile->frames.at[i];
        uint32_t parent = frame->parent == NO_INDEX ? NO_INDEX : rows[frame->parent];
        chosen[i] = frame->parent != NO_INDEX && chosen[frame->parent];
        rows[i] = add_code(&frames, parent, frame->instruction);
        if (frame->instruction == NO_INDEX)
            continue;
        const ProfileInstruction *instruction = &profile->instructions.at[frame->instruction];
        chosen[i] |= view->chosen_functions[instruction->function];
        if (!chosen[i] || spent_ns(frame->self) <= 0)
            continue;
        if (instruction->builtin)
            add_extra(&frames, rows[i], instruction->builtin, KIND_NATIVE);
        add_spent(&frames, frame->self,
                  columns.changes ? columns.changes[instruction->function] : NULL);
    }
    free(chosen);
    free(rows);
    if (!view_is_filtered(view))
        add_outside(&frames);
}

static void add_allocations(const Frames *frames)
{
    const Numbering *numbering = frames->numbering;
    const Profile *profile = numbering->view->profile;
    uint32_t first = frames->sheet->length;
    bool *chosen = NEW_ARRAY(bool, profile->heap.allocations.count);
    for (size_t i = 0; i < profile->heap.allocations.count; i++) {
        const ProfileAllocation *node = &profile->heap.allocations.at[i];
        uint32_t parent = node->parent == NO_INDEX ? NO_INDEX : first + node->parent;
        add_code(frames, parent, node->instruction);
        chosen[i] = (node->parent != NO_INDEX && chosen[node->parent]) ||
                    numbering_chooses(numbering, node->instruction);
        if (chosen[i] && node->bytes > 0)
            add_amount(frames, (double)node->bytes, NULL);
    }
    free(chosen);
    /* A profile of an earlier release knows its allocations only by instruction. */
    for (uint32_t i = 0; !profile->heap.allocations.count && i < profile->instructions.count; i++) {
        if (profile->instructions.at[i].memory.bytes > 0 && numbering_chooses(numbering, i)) {
            add_code(frames, NO_INDEX, i);
            add_amount(frames, (double)profile->instructions.at[i].memory.bytes, NULL);
        }
    }
    if (profile->unplaced_memory.bytes > 0 && !view_is_filtered(numbering->view)) {
        add_extra(frames, NO_INDEX, LABEL_MACHINE, KIND_NATIVE);
        add_amount(frames, (double)profile->unplaced_memory.bytes, NULL);
    }
}

/* Waits have no stacks. Below the function that waited stands the one that ended the wait. */
static void add_waits(const Frames *frames)
{
    const Numbering *numbering = frames->numbering;
    const Profile *profile = numbering->view->profile;
    Buffer name = {0};
    VEC_EACH (wait, &profile->threading.waits) {
        if (!numbering_chooses(numbering, wait->instruction))
            continue;
        const ProfileWaker *wakers = profile->threading.wakers.at;
        uint32_t end = wait->wakers.first + wait->wakers.count;
        double rest_ns = wait->waited.ns;
        for (uint32_t i = wait->wakers.first; i < end; i++)
            rest_ns -= wakers[i].ns;
        uint32_t frame = add_code(frames, NO_INDEX, wait->instruction);
        add_amount(frames, round(rest_ns), NULL);
        for (uint32_t i = wait->wakers.first; i < end; i++) {
            buffer_clear(&name);
            buffer_add_text(&name, "ended by ");
            if (wakers[i].waker == NO_INDEX)
                buffer_add_text(&name, "the host");
            else
                label_location(&name, profile, wakers[i].waker);
            add_frame(frames, frame, extra_function(numbering->extras, name.bytes, KIND_WAITING),
                      numbering_line_at(numbering, wakers[i].waker));
            add_amount(frames, wakers[i].ns, NULL);
        }
    }
    buffer_free(&name);
}

void sheets_add_stacks(const Numbering *numbering, Buffer *part)
{
    Sheet stacks = {0};
    sheets_add_frames(
        &stacks, numbering,
        (StackColumns){.key = "time", .scale = 1, .is_native = numbering->view->options->native});
    add_allocations(&(Frames){&stacks, numbering, {.key = "bytes", .scale = 1}});
    add_waits(&(Frames){&stacks, numbering, {.key = "blocked", .scale = 1}});
    sheet_finish(&stacks, "stacks", part);
}

static void add_call(Sheet *sheet, const Numbering *numbering, const ProfileCall *call)
{
    const View *view = numbering->view;
    uint32_t caller = view->profile->instructions.at[call->instruction].function;
    uint32_t row = sheet_row(sheet);
    bool is_extra = call->callee >= view->profile->functions.count;
    if (view->chosen_functions[caller] || (!is_extra && view->chosen_functions[call->callee]))
        sheet_index(sheet, "rank", row);
    sheet_index(sheet, "function", caller);
    sheet_index(sheet, "line", numbering->lines[call->instruction]);
    sheet_index(sheet, "callee", call->callee);
    sheet_count(sheet, "count", call->count);
    sheet_text(sheet, "how", call->spawns ? "spawn" : NULL);
    double ns = spent_ns(call->total);
    if (ns <= 0)
        return;
    /* A builtin's time is its instruction's own, and so no estimate. */
    Totals totals = {.total = call->total, .self = is_extra ? call->total : (Spent){0}};
    sheet_figure(sheet, "total", ns, label_total_share(view, &totals));
    sheet_time(sheet, "total_time", ns);
}

void sheets_add_calls(const Numbering *numbering, Buffer *part)
{
    const Profile *profile = numbering->view->profile;
    Sheet sheet = {0};
    /* An instruction may call a builtin at one time and a function at another. */
    uint64_t *called = NEW_ARRAY(uint64_t, profile->instructions.count);
    VEC_EACH (call, &profile->calls) {
        add_call(&sheet, numbering, call);
        called[call->instruction] += call->count;
    }
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (!instruction->builtin || instruction->count <= called[i])
            continue;
        uint32_t callee = extra_function(numbering->extras, instruction->builtin, KIND_NATIVE);
        add_call(&sheet, numbering,
                 &(ProfileCall){.instruction = i,
                                .callee = callee,
                                .count = instruction->count - called[i],
                                .total = instruction->self});
    }
    free(called);
    sheet_finish(&sheet, "calls", part);
}
