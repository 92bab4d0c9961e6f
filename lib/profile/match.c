/*
 * Functions are matched by name. Lines are matched by their text, as in Heckel's algorithm: texts
 * that stand once on each side are anchors, wherever they moved, and matches spread from anchors to
 * their neighbours.
 */
#include "profile/match.h"

#include "base/buffer.h"
#include "profile/source.h"

#include <string.h>

typedef enum Side { BEFORE, AFTER, SIDES } Side;

/* A function or a line. */
typedef struct Item {
    Side side;
    uint32_t index;            /* in its profile */
    uint32_t module, function; /* numbered alike on both sides */
    uint32_t file, number;
    const char *text;
    struct Item *partner;
    bool edited;
} Item;

typedef VEC(Item) Items;

typedef struct Key {
    uint32_t scope;
    Item *item;
} Key;

static int compare_keys_alone(const Key *a, const Key *b)
{
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    return strcmp(a->item->text, b->item->text);
}

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left;
    const Key *b = right;
    int order = compare_keys_alone(a, b);
    return order ? order : COMPARE(a->item, b->item);
}

static void join(Item *old, Item *new)
{
    old->partner = new;
    new->partner = old;
}

typedef enum Scope { WITHIN_MODULE, WITHIN_FUNCTION } Scope;
typedef enum Repeats { SKIP_REPEATS, REPEATS_IN_ORDER } Repeats;

/* Joins unmatched items of equal text. The old side's items must come first. */
static void join_equal(Items *items, Scope scope, Repeats repeats)
{
    Key *keys = NEW_ARRAY(Key, items->count);
    size_t count = 0;
    VEC_EACH (item, items)
        if (!item->partner)
            keys[count++] = (Key){scope == WITHIN_MODULE ? item->module : item->function, item};
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t first_new = first;
        for (end = first; end < count && compare_keys_alone(&keys[first], &keys[end]) == 0; end++)
            first_new += keys[end].item->side == BEFORE;
        if (repeats == SKIP_REPEATS && end - first != 2)
            continue;
        for (size_t i = first, j = first_new; i < first_new && j < end; i++, j++)
            join(keys[i].item, keys[j].item);
    }
    free(keys);
}

static Item *unmatched_neighbour(Items *items, Item *item, int step)
{
    if (step < 0 ? item == items->at : item == &VEC_LAST(items))
        return NULL;
    Item *next = item + step;
    return next->side == item->side && next->function == item->function && !next->partner ? next
                                                                                          : NULL;
}

/* Joins the neighbours of matched lines, in one direction: if equal, or also as edited. */
static void spread(Items *items, int step, bool allow_edits)
{
    for (size_t i = 0; i < items->count; i++) {
        Item *item = &items->at[step > 0 ? i : items->count - 1 - i];
        if (item->side != BEFORE || !item->partner)
            continue;
        Item *old = unmatched_neighbour(items, item, step);
        Item *new = unmatched_neighbour(items, item->partner, step);
        if (old && new && (allow_edits || strcmp(old->text, new->text) == 0)) {
            join(old, new);
            old->edited = allow_edits;
        }
    }
}

static void gather_pairs(Pairs *pairs, const Items *items)
{
    VEC_EACH (item, items) {
        if (item->side == BEFORE) {
            uint32_t new = item->partner ? item->partner->index : NO_INDEX;
            VEC_PUSH(pairs, (Pair){item->index, new, item->edited});
        } else if (!item->partner) {
            VEC_PUSH(pairs, (Pair){NO_INDEX, item->index, false});
        }
    }
}

/* The old module that a new one stands for; or a number that no old one has. */
static uint32_t common_module(const Profile *old, const Profile *new, uint32_t index)
{
    const ProfileModule *module = &new->modules.at[index];
    uint32_t namesake = NO_INDEX;
    uint32_t program = NO_INDEX;
    for (uint32_t i = 0; i < old->modules.count; i++) {
        const ProfileModule *candidate = &old->modules.at[i];
        if (profile_same_module(candidate, module))
            return i;
        if (strcmp(candidate->name, module->name) == 0)
            namesake = i;
        if (candidate->is_program && module->is_program)
            program = i;
    }
    if (program != NO_INDEX)
        return program;
    return namesake != NO_INDEX ? namesake : (uint32_t)old->modules.count + index;
}

static void list_functions(Items *items, const Profile *const profiles[SIDES])
{
    uint32_t *modules = NEW_ARRAY(uint32_t, profiles[AFTER]->modules.count);
    for (uint32_t i = 0; i < profiles[AFTER]->modules.count; i++)
        modules[i] = common_module(profiles[BEFORE], profiles[AFTER], i);
    for (Side side = BEFORE; side < SIDES; side++) {
        for (uint32_t i = 0; i < profiles[side]->functions.count; i++) {
            const ProfileFunction *function = &profiles[side]->functions.at[i];
            uint32_t module = side == BEFORE ? function->module : modules[function->module];
            VEC_PUSH(items, (Item){side, i, module, .text = function->name});
        }
    }
    free(modules);
}

static int compare_places(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    if (a->side != b->side)
        return a->side == BEFORE ? -1 : 1;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return COMPARE(a->number, b->number);
}

/* `functions` are this side's items, and `all` the first of both sides'. */
static void list_lines(Items *items, const Profile *profile, const Item *functions, const Item *all,
                       const Sources *sources)
{
    for (uint32_t i = 0; i < profile->lines.count; i++) {
        const ProfileLine *line = &profile->lines.at[i];
        const Item *function = &functions[line->function];
        const Item *common =
            function->side == AFTER && function->partner ? function->partner : function;
        VEC_PUSH(items, (Item){function->side, i, function->module, (uint32_t)(common - all),
                               line->file, line->number, .text = sources->trimmed[i]});
    }
}

/* Where either side lacks a module's source, its lines are known by their opcodes. */
static void replace_missing_text(Items *items, const Profile *const profiles[SIDES], Arena *arena)
{
    bool *missing =
        NEW_ARRAY(bool, profiles[BEFORE]->modules.count + profiles[AFTER]->modules.count);
    VEC_EACH (item, items)
        missing[item->module] |= !profiles[item->side]->files.at[item->file].text;
    Buffer code = {0};
    VEC_EACH (item, items) {
        if (!missing[item->module])
            continue;
        const Profile *profile = profiles[item->side];
        buffer_clear(&code);
        for (uint32_t i = profile->lines.at[item->index].first_instruction; i != NO_INDEX;
             i = profile->instructions.at[i].next_in_line)
            buffer_printf(&code, "%s ", profile_op_name(profile, &profile->instructions.at[i]));
        item->text = arena_strdup(arena, buffer_text(&code));
    }
    buffer_free(&code);
    free(missing);
}

static void match_lines(Items *lines)
{
    if (lines->count == 0)
        return;
    qsort(lines->at, lines->count, sizeof(Item), compare_places);
    join_equal(lines, WITHIN_FUNCTION, SKIP_REPEATS);
    spread(lines, 1, false);
    spread(lines, -1, false);
    join_equal(lines, WITHIN_FUNCTION, REPEATS_IN_ORDER);
    join_equal(lines, WITHIN_MODULE, SKIP_REPEATS);
    spread(lines, 1, false);
    spread(lines, -1, false);
    spread(lines, 1, true);
    spread(lines, -1, true);
}

void matching_init(Matching *matching, const Profile *old, const Profile *new)
{
    const Profile *const profiles[SIDES] = {old, new};
    *matching = (Matching){0};
    Items functions = {0};
    list_functions(&functions, profiles);
    if (functions.count == 0)
        return;
    join_equal(&functions, WITHIN_MODULE, REPEATS_IN_ORDER);
    gather_pairs(&matching->functions, &functions);

    Sources sources[SIDES];
    Items lines = {0};
    sources_init(&sources[BEFORE], old);
    sources_init(&sources[AFTER], new);
    list_lines(&lines, old, functions.at, functions.at, &sources[BEFORE]);
    list_lines(&lines, new, functions.at + old->functions.count, functions.at, &sources[AFTER]);
    replace_missing_text(&lines, profiles, &sources[BEFORE].arena);
    match_lines(&lines);
    gather_pairs(&matching->lines, &lines);
    sources_free(&sources[BEFORE]);
    sources_free(&sources[AFTER]);
    VEC_FREE(&lines);
    VEC_FREE(&functions);
}

void matching_free(Matching *matching)
{
    VEC_FREE(&matching->functions);
    VEC_FREE(&matching->lines);
}
