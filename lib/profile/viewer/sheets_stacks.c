/* The sheets of stacks and of calls. */
#include "profile/format/label.h"
#include "profile/format/stacks.h"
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

/* Gives the last frame its own amount. `change` is a second column for it, or NULL. */
static void add_amount(const Frames *frames, double amount, const char *change)
{
    const StackColumns *columns = &frames->columns;
    if (amount > 0)
        sheet_value(frames->sheet, columns->key, columns->scale * amount);
    if (amount > 0 && change)
        sheet_value(frames->sheet, change, columns->sign * columns->scale * amount);
}

static void add_stacks(const Frames *frames, StackMeasure measure)
{
    static const char *const kinds[] = {[FRAME_KIND_NATIVE] = KIND_NATIVE,
                                        [FRAME_KIND_COLLECTOR] = KIND_COLLECTOR,
                                        [FRAME_KIND_WAITING] = KIND_WAITING};
    const Numbering *numbering = frames->numbering;
    const Profile *profile = numbering->view->profile;
    const char **changes = frames->columns.changes;
    Stacks *stacks = stacks_of(numbering->view, measure, STACKS_BY_INDEX);
    const char **columns = NEW_ARRAY(const char *, stacks->nodes.count);
    uint32_t first = frames->sheet->length;
    bool is_native = measure == STACKS_OF_NATIVE_TIME;
    for (uint32_t i = 1; i < stacks->nodes.count; i++) {
        const StacksNode *node = &stacks->nodes.at[i];
        const StackFunction *named = &stacks->functions.at[node->function];
        uint32_t index = node->place - 1, function, line = NO_INDEX;
        if (index == NO_INDEX) {
            function = extra_function(numbering->extras, named->name, kinds[named->kind]);
            columns[i] = is_native ? NULL : columns[node->parent];
        } else if (named->kind == FRAME_KIND_BYTECODE) {
            function = numbering_function_at(numbering, index);
            line = numbering_line_at(numbering, index);
            if (changes && !is_native)
                columns[i] = changes[profile->instructions.at[index].function];
        } else {
            function = sheets_native_function(numbering->extras, &profile->native.symbols.at[index],
                                              PHASE_KIND_RUNNING);
            columns[i] = changes ? changes[index] : NULL;
        }
        add_frame(frames, node->parent == STACKS_ROOT ? NO_INDEX : first + node->parent - 1,
                  function, line);
        add_amount(frames, (double)stacks_value(stacks, i, 0), columns[i]);
    }
    free((void *)columns);
    stacks_free(stacks);
}

void sheets_add_frames(Sheet *stacks, const Numbering *numbering, StackColumns columns)
{
    add_stacks(&(Frames){stacks, numbering, columns},
               columns.is_native ? STACKS_OF_NATIVE_TIME : STACKS_OF_TIME);
}

/* Waits have no stacks. Below the function that waited stands the one that ended the wait. */
static void add_waits(const Frames *frames)
{
    const Numbering *numbering = frames->numbering;
    const Profile *profile = numbering->view->profile;
    Buffer name = {0};
    VEC_EACH (wait, &profile->threading.waits) {
        if (!view_chooses_instruction(numbering->view, wait->instruction))
            continue;
        const ProfileWaker *wakers = profile->threading.wakers.at;
        uint32_t end = wait->wakers.first + wait->wakers.count;
        double rest_ns = wait->waited.ns;
        for (uint32_t i = wait->wakers.first; i < end; i++)
            rest_ns -= wakers[i].ns;
        uint32_t function = wait->instruction == NO_INDEX
                                ? extra_function(numbering->extras, LABEL_LEFT_OUT, KIND_NATIVE)
                                : numbering_function_at(numbering, wait->instruction);
        uint32_t frame =
            add_frame(frames, NO_INDEX, function, numbering_line_at(numbering, wait->instruction));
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
    add_stacks(&(Frames){&stacks, numbering, {.key = "bytes", .scale = 1}}, STACKS_OF_BYTES);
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
