/*
 * Functions are matched by name. Lines are matched by their text, as in Heckel's algorithm: texts
 * that stand once on each side are anchors, wherever they moved, and matches spread from anchors to
 * their neighbours.
 */
#include "profile/match.h"

#include "base/file.h"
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

typedef struct MatchKey {
    uint32_t scope;
    Item *item;
} MatchKey;

static int compare_keys_alone(const MatchKey *a, const MatchKey *b)
{
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    return strcmp(a->item->text, b->item->text);
}

static int compare_keys(const void *left, const void *right)
{
    const MatchKey *a = left;
    const MatchKey *b = right;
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
    MatchKey *keys = NEW_ARRAY(MatchKey, items->count);
    size_t count = 0;
    VEC_EACH (item, items)
        if (!item->partner)
            keys[count++] =
                (MatchKey){scope == WITHIN_MODULE ? item->module : item->function, item};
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

/* What two modules may have in common. */
typedef enum Trait {
    SAME_NAME,
    SAME_CODE,
    SAME_SOURCE,
    SAME_PATH,
    SAME_STEM,
    SAME_ROLE,
    TRAITS
} Trait;

typedef struct Traits {
    uint64_t hashes[TRAITS];
} Traits;

static uint64_t hash_more(uint64_t hash, const char *text, size_t length)
{
    return ((hash << 5 | hash >> 59) ^ map_text_key(text, length)) * UINT64_C(0x9E3779B97F4A7C15);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_more(hash, text, text ? strlen(text) : 0);
}

/* x.b and x.dis are the same module, and ./x.b is too. */
static uint64_t hash_path(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return hash_more(0, path, (size_t)(path_ending(path) - path));
}

static Traits *traits_of(const Profile *profile)
{
    Traits *all = NEW_ARRAY(Traits, profile->modules.count);
    VEC_EACH (module, &profile->modules) {
        uint64_t *hashes = all[module - profile->modules.at].hashes;
        hashes[SAME_NAME] = hash_text(0, module->name);
        hashes[SAME_SOURCE] = hashes[SAME_PATH] = hash_path(module->path);
        hashes[SAME_STEM] = hash_path(path_base(module->path));
        hashes[SAME_ROLE] = module->is_program ? 0 : (uintptr_t)module;
    }
    for (size_t i = profile->files.count; i-- > 0;)
        if (profile->files.at[i].path)
            all[profile->files.at[i].module].hashes[SAME_SOURCE] =
                hash_path(profile->files.at[i].path);
    VEC_EACH (at, &profile->instructions) {
        const ProfileFunction *function = &profile->functions.at[at->function];
        uint64_t *code = &all[function->module].hashes[SAME_CODE];
        *code += at->line == NO_INDEX ? 0 : 1 + (uint64_t)profile->lines.at[at->line].number;
        *code = hash_text(hash_text(*code, profile_op_name(profile, at)), at->operands);
        if (at == &profile->instructions.at[function->first_instruction])
            *code = hash_text(*code, function->name);
    }
    return all;
}

static uint64_t hash_traits(const Traits *traits, unsigned chosen)
{
    uint64_t hash = 0;
    for (Trait trait = 0; trait < TRAITS; trait++)
        if (chosen & 1U << trait)
            hash = hash_more(hash, (const char *)&traits->hashes[trait], sizeof hash);
    return hash;
}

ModuleMatch *match_modules(const Profile *old, const Profile *new)
{
    enum { NAME = 1 << SAME_NAME, CODE = NAME | 1 << SAME_CODE };
    /* The surest likeness comes first. Among modules that are alike, the order of loading decides.
     */
    static const unsigned rounds[] = {CODE | 1 << SAME_SOURCE, CODE | 1 << SAME_PATH,
                                      NAME | 1 << SAME_SOURCE, NAME | 1 << SAME_PATH,
                                      CODE | 1 << SAME_STEM,   NAME | 1 << SAME_STEM,
                                      1 << SAME_ROLE,          NAME};
    Traits *before = traits_of(old), *after = traits_of(new);
    ModuleMatch *matches = NEW_ARRAY(ModuleMatch, new->modules.count);
    bool *taken = NEW_ARRAY(bool, old->modules.count);
    uint32_t *next_alike = NEW_ARRAY(uint32_t, old->modules.count);
    for (size_t i = 0; i < new->modules.count; i++)
        matches[i].old = NO_INDEX;
    for (size_t round = 0; round < COUNT_OF(rounds); round++) {
        Map first = {0};
        for (uint32_t i = (uint32_t)old->modules.count; i-- > 0;) {
            uint64_t key = hash_traits(&before[i], rounds[round]);
            next_alike[i] = map_get(&first, key);
            if (!taken[i])
                map_put(&first, key, i);
        }
        for (uint32_t i = 0; i < new->modules.count; i++) {
            uint64_t key = hash_traits(&after[i], rounds[round]);
            uint32_t found = map_get(&first, key);
            if (matches[i].old != NO_INDEX || found == MAP_ABSENT || taken[found])
                continue;
            taken[found] = true;
            if (next_alike[found] != MAP_ABSENT)
                map_put(&first, key, next_alike[found]);
            bool same_code =
                (rounds[round] & CODE) == CODE && old->modules.at[found].totals.instructions ==
                                                      new->modules.at[i].totals.instructions;
            matches[i] = (ModuleMatch){found, same_code,
                                       rounds[round] & (1 << SAME_SOURCE | 1 << SAME_PATH)};
        }
        map_free(&first);
    }
    free(next_alike);
    free(taken);
    free(after);
    free(before);
    return matches;
}

static void list_functions(Items *items, const Profile *const profiles[SIDES])
{
    ModuleMatch *matches = match_modules(profiles[BEFORE], profiles[AFTER]);
    for (Side side = BEFORE; side < SIDES; side++) {
        for (uint32_t i = 0; i < profiles[side]->functions.count; i++) {
            const ProfileFunction *function = &profiles[side]->functions.at[i];
            uint32_t module = function->module;
            if (side == AFTER)
                module = matches[module].old != NO_INDEX
                             ? matches[module].old
                             : (uint32_t)profiles[BEFORE]->modules.count + module;
            VEC_PUSH(items, (Item){side, i, module, .text = function->name});
        }
    }
    free(matches);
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
