/*
 * Two walks of the heap. The first gives each object the set of holders that reach it, and the
 * second goes by breadth, for types and shortest paths. A module's variables hold for themselves,
 * so neither goes from an instance into its data.
 */
#include "instrument/holders.h"

#include "exec/instance.h"
#include "instrument/owners.h"
#include "instrument/roots.h"

#include <string.h>

/* A set stops growing past this size, which bounds how often the first walk visits an object. */
enum { MOST_NAMED = 3, LONGEST_PATH = 12 };

#define NO_STEP UINT32_MAX

typedef struct HolderSet {
    uint32_t members[MOST_NAMED]; /* rising */
    uint32_t count;               /* one more than there are members, if it has further ones */
} HolderSet;

/* How the second walk came to an object. A first step has no `before`, and `place` is its root. */
typedef struct PathStep {
    uint32_t before;
    Address place;
    const SymbolType *type;
} PathStep;

typedef struct HolderGroup {
    uint32_t set, first_step;
    const char *type;
    uint64_t objects, bytes;
} HolderGroup;

typedef struct HolderWalk {
    const Vm *vm;
    Holders *result;
    Roots roots;
    Visited live;
    Owners set_of; /* 0, the empty set, until a holder reaches the object */
    VEC(HolderSet) sets;
    Map set_index, joins;
    VEC(Ptr) pending;
    VEC(PathStep) steps;
    VEC(const char *) types;
    Map type_by_key, type_by_name;
    VEC(HolderGroup) groups;
    Map group_index;
} HolderWalk;

/* Constants and the machine's own roots are left with only what nobody else has. */
static bool yields(const HolderWalk *walk, uint32_t holder)
{
    HolderKind kind = walk->roots.holders.at[holder].kind;
    return kind == HOLDER_MODULE || kind == HOLDER_MACHINE;
}

static HolderSet set_with(const HolderWalk *walk, HolderSet set, uint32_t holder)
{
    if (set.count > 0 && yields(walk, holder))
        return set;
    if (set.count == 0 || yields(walk, set.members[0]))
        return (HolderSet){{holder}, 1};
    for (uint32_t i = 0; i < set.count; i++)
        if (i == MOST_NAMED || set.members[i] == holder)
            return set;
    uint32_t at = set.count++;
    if (at == MOST_NAMED)
        return set;
    for (; at > 0 && set.members[at - 1] > holder; at--)
        set.members[at] = set.members[at - 1];
    set.members[at] = holder;
    return set;
}

static uint32_t join(HolderWalk *walk, uint32_t set, uint32_t holder)
{
    uint32_t index = map_get(&walk->joins, map_pair(set, holder));
    if (index != MAP_ABSENT)
        return index;
    HolderSet joined = set_with(walk, walk->sets.at[set], holder);
    uint64_t key = map_text_key((const char *)&joined, sizeof joined);
    while ((index = map_get(&walk->set_index, key)) != MAP_ABSENT &&
           memcmp(&walk->sets.at[index], &joined, sizeof joined) != 0)
        key++;
    if (index == MAP_ABSENT) {
        map_put(&walk->set_index, key, index = (uint32_t)walk->sets.count);
        VEC_PUSH(&walk->sets, joined);
    }
    map_put(&walk->joins, map_pair(set, holder), index);
    return index;
}

/* Says whether that is news. */
static bool claim(HolderWalk *walk, Ptr object, uint32_t holder)
{
    uint32_t *set = owners_at(&walk->set_of, object);
    uint32_t before = *set;
    *set = join(walk, before, holder);
    return *set != before;
}

static bool is_instance(const Vm *vm, Ptr object)
{
    return heap_type_of(&vm->heap, object) == vm->instance_type;
}

static void claim_all(HolderWalk *walk, Root root)
{
    const Vm *vm = walk->vm;
    if (claim(walk, root.object, root.holder) && root.kind == ROOT_POINTER)
        VEC_PUSH(&walk->pending, root.object);
    while (walk->pending.count > 0) {
        Ptr object = VEC_POP(&walk->pending);
        if (is_instance(vm, object)) {
            const Instance *instance = instance_at(vm, object);
            roots_add_data(&walk->roots, instance->data, vm->codes_by_id.at[instance->code_id]);
            continue;
        }
        Pointers pointers = pointers_in_object(&vm->heap, object);
        for (Address place; (place = pointers_next(&vm->heap, &pointers));)
            if (claim(walk, *HEAP_AT(&vm->heap, Ptr, place), root.holder))
                VEC_PUSH(&walk->pending, *HEAP_AT(&vm->heap, Ptr, place));
    }
}

static const Root *root_of(const HolderWalk *walk, PathStep step)
{
    return step.before == NO_STEP ? &walk->roots.all.at[step.place] : NULL;
}

static Typed reached_by(const HolderWalk *walk, PathStep step)
{
    const Root *root = root_of(walk, step);
    return (Typed){root ? root->object : *HEAP_AT(&walk->vm->heap, Ptr, step.place), step.type};
}

static uint32_t type_index(HolderWalk *walk, Typed typed, bool is_data)
{
    uint64_t key = is_data ? 0 : names_type_key(walk->vm, typed);
    uint32_t index = map_get(&walk->type_by_key, key);
    if (index != MAP_ABSENT)
        return index;
    Buffer name = {0};
    if (is_data)
        buffer_add_text(&name, "(module data)");
    else
        names_add_type(walk->vm, typed, &name);
    uint64_t name_key = map_text_key(name.bytes, name.length);
    while ((index = map_get(&walk->type_by_name, name_key)) != MAP_ABSENT &&
           strcmp(walk->types.at[index], buffer_text(&name)) != 0)
        name_key++;
    if (index == MAP_ABSENT) {
        map_put(&walk->type_by_name, name_key, index = (uint32_t)walk->types.count);
        VEC_PUSH(&walk->types, arena_strdup(&walk->result->arena, buffer_text(&name)));
    }
    map_put(&walk->type_by_key, key, index);
    buffer_free(&name);
    return index;
}

/* `from` is the set of what holds the pointer, or of the root's holder alone. */
static void take_step(HolderWalk *walk, PathStep step, uint32_t from)
{
    Typed typed = reached_by(walk, step);
    uint32_t set = *owners_at(&walk->set_of, typed.object);
    bool is_overruled = yields(walk, walk->sets.at[from].members[0]) &&
                        !yields(walk, walk->sets.at[set].members[0]);
    if (is_overruled || !visited_add(walk->live, typed.object))
        return;
    const Root *root = root_of(walk, step);
    uint32_t type = type_index(walk, typed, root && root->kind == ROOT_DATA);
    uint32_t index = map_get(&walk->group_index, map_pair(set, type));
    if (index == MAP_ABSENT) {
        map_put(&walk->group_index, map_pair(set, type), index = (uint32_t)walk->groups.count);
        VEC_PUSH(&walk->groups,
                 (HolderGroup){set, (uint32_t)walk->steps.count, walk->types.at[type], 0, 0});
    }
    walk->groups.at[index].objects++;
    walk->groups.at[index].bytes +=
        heap_capacity(&walk->vm->heap, typed.object) + sizeof(ObjectHeader);
    VEC_PUSH(&walk->steps, step);
}

static void step_from_roots(HolderWalk *walk, bool named)
{
    for (uint32_t i = 0; i < walk->roots.all.count; i++) {
        const Root *root = &walk->roots.all.at[i];
        if ((root->variable != NULL) != named)
            continue;
        const SymbolType *type =
            named ? names_follow_variable(walk->vm, root->variable, root->base, root->place, NULL)
                        .type
                  : NULL;
        take_step(walk, (PathStep){NO_STEP, i, type}, join(walk, 0, root->holder));
    }
}

/* What variables lead to comes first, since a temporary knows neither a name nor a type. */
static void step_from(HolderWalk *walk, bool named)
{
    const Vm *vm = walk->vm;
    uint32_t next = (uint32_t)walk->steps.count;
    step_from_roots(walk, named);
    for (; next < walk->steps.count; next++) {
        const Root *root = root_of(walk, walk->steps.at[next]);
        Typed from = reached_by(walk, walk->steps.at[next]);
        if ((root && root->kind != ROOT_POINTER) || is_instance(vm, from.object))
            continue;
        uint32_t set = *owners_at(&walk->set_of, from.object);
        Pointers pointers = pointers_in_object(&vm->heap, from.object);
        for (Address place; (place = pointers_next(&vm->heap, &pointers));)
            take_step(walk, (PathStep){next, place, names_follow(vm, from, place, NULL).type}, set);
    }
}

static void add_root_name(const HolderWalk *walk, const Root *root, Buffer *path)
{
    const Holder *holder = &walk->roots.holders.at[root->holder];
    if (*root->owner && (root->variable || holder->kind == HOLDER_THREAD))
        buffer_printf(path, holder->kind == HOLDER_THREAD ? "%s: " : "%s.", root->owner);
    if (root->variable)
        names_follow_variable(walk->vm, root->variable, root->base, root->place, path);
    else if (holder->kind == HOLDER_GLOBAL)
        buffer_add_text(path, holder->name);
    else if (root->kind == ROOT_POINTER && holder->kind != HOLDER_MACHINE)
        buffer_add_text(path, holder->kind == HOLDER_THREAD ? "(temporary)" : "(constant)");
}

/* A long path keeps its two ends. */
static const char *path_to(const HolderWalk *walk, uint32_t last)
{
    VEC(PathStep) steps = {0};
    for (uint32_t at = last; at != NO_STEP; at = walk->steps.at[at].before)
        VEC_PUSH(&steps, walk->steps.at[at]);
    Buffer path = {0};
    for (size_t i = steps.count; i-- > 0;) {
        if (i + 1 == steps.count) {
            add_root_name(walk, root_of(walk, steps.at[i]), &path);
        } else if (i >= LONGEST_PATH / 2 && steps.count - i > LONGEST_PATH / 2 + 1) {
            buffer_printf(&path, ".(%zu more)", i + 1 - LONGEST_PATH / 2);
            i = LONGEST_PATH / 2;
        } else {
            names_follow(walk->vm, reached_by(walk, steps.at[i + 1]), steps.at[i].place, &path);
        }
    }
    const char *kept = arena_strdup(&walk->result->arena, buffer_text(&path));
    buffer_free(&path);
    VEC_FREE(&steps);
    return kept;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* In an order that is the same in every run, so that profiles can be merged and compared. */
static const char *set_name(const HolderWalk *walk, const HolderSet *set)
{
    const char *names[MOST_NAMED + 1] = {[MOST_NAMED] = "others"};
    uint32_t named = LEAST(set->count, MOST_NAMED);
    for (uint32_t i = 0; i < named; i++)
        names[i] = walk->roots.holders.at[set->members[i]].name;
    qsort((void *)names, named, sizeof *names, by_text);
    Buffer text = {0};
    for (uint32_t i = 0; i < set->count; i++)
        buffer_printf(&text, "%s%s", i == 0 ? "" : i + 1 < set->count ? ", " : " and ", names[i]);
    const char *kept = arena_strdup(&walk->result->arena, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

typedef struct SetTotal {
    uint32_t set;
    uint64_t objects, bytes;
} SetTotal;

static int by_bytes(const void *left, const void *right)
{
    const SetTotal *a = left;
    const SetTotal *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->set, b->set);
}

static void add_results(HolderWalk *walk)
{
    Holders *result = walk->result;
    SetTotal *totals = NEW_ARRAY(SetTotal, walk->sets.count);
    uint32_t *rows = NEW_ARRAY(uint32_t, walk->sets.count);
    VEC_EACH (group, &walk->groups) {
        totals[group->set].set = group->set;
        totals[group->set].objects += group->objects;
        totals[group->set].bytes += group->bytes;
        result->bytes += group->bytes;
    }
    qsort(totals, walk->sets.count, sizeof *totals, by_bytes);
    for (uint32_t i = 0; i < walk->sets.count && totals[i].objects > 0; i++) {
        const HolderSet *set = &walk->sets.at[totals[i].set];
        HolderKind kind =
            set->count > 1 ? HOLDER_SHARED : walk->roots.holders.at[set->members[0]].kind;
        rows[totals[i].set] = i;
        VEC_PUSH(&result->all,
                 (ProfileHolder){kind, set_name(walk, set), totals[i].objects, totals[i].bytes});
    }
    VEC_EACH (group, &walk->groups)
        VEC_PUSH(&result->holdings,
                 (ProfileHolding){rows[group->set], group->type, path_to(walk, group->first_step),
                                  group->objects, group->bytes});
    free(rows);
    free(totals);
}

Visited holders_find(Holders *holders, const Vm *vm)
{
    *holders = (Holders){0};
    HolderWalk walk = {.vm = vm, .result = holders, .live = visited_new(&vm->heap)};
    roots_open(&walk.roots, vm);
    VEC_PUSH(&walk.sets, (HolderSet){0});
    for (size_t i = 0; i < walk.roots.all.count; i++)
        claim_all(&walk, walk.roots.all.at[i]);
    VEC_FREE(&walk.pending);
    step_from(&walk, true);
    step_from(&walk, false);
    add_results(&walk);
    roots_close(&walk.roots);
    owners_free(&walk.set_of);
    VEC_FREE(&walk.sets);
    VEC_FREE(&walk.steps);
    VEC_FREE(&walk.types);
    VEC_FREE(&walk.groups);
    Map *maps[] = {&walk.set_index, &walk.joins, &walk.type_by_key, &walk.type_by_name,
                   &walk.group_index};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    return walk.live;
}

static uint64_t key_of(const char *name, uint32_t number)
{
    return map_text_key(name, strlen(name)) + map_pair(number, 0);
}

/* Two names are taken to be the same if their 64-bit keys are. */
void holders_add(Holders *sum, const Holders *part)
{
    Map holders = {0};
    Map holdings = {0};
    for (uint32_t i = 0; i < sum->all.count; i++)
        map_put(&holders, key_of(sum->all.at[i].name, sum->all.at[i].kind), i);
    for (uint32_t i = 0; i < sum->holdings.count; i++)
        map_put(&holdings, key_of(sum->holdings.at[i].type, sum->holdings.at[i].holder), i);
    VEC_EACH (holder, &part->all)
        if (map_get(&holders, key_of(holder->name, holder->kind)) == MAP_ABSENT) {
            map_put(&holders, key_of(holder->name, holder->kind), (uint32_t)sum->all.count);
            VEC_PUSH(&sum->all,
                     (ProfileHolder){holder->kind, arena_strdup(&sum->arena, holder->name), 0, 0});
        }
    VEC_EACH (holding, &part->holdings) {
        const ProfileHolder *own = &part->all.at[holding->holder];
        uint32_t holder = map_get(&holders, key_of(own->name, own->kind));
        uint64_t key = key_of(holding->type, holder);
        if (map_get(&holdings, key) == MAP_ABSENT) {
            map_put(&holdings, key, (uint32_t)sum->holdings.count);
            VEC_PUSH(&sum->holdings,
                     (ProfileHolding){holder, arena_strdup(&sum->arena, holding->type),
                                      arena_strdup(&sum->arena, holding->path), 0, 0});
        }
        ProfileHolding *row = &sum->holdings.at[map_get(&holdings, key)];
        row->objects += holding->objects;
        row->bytes += holding->bytes;
        sum->all.at[holder].objects += holding->objects;
        sum->all.at[holder].bytes += holding->bytes;
    }
    sum->bytes += part->bytes;
    map_free(&holders);
    map_free(&holdings);
}

void holders_free(Holders *holders)
{
    arena_free(&holders->arena);
    VEC_FREE(&holders->all);
    VEC_FREE(&holders->holdings);
    *holders = (Holders){0};
}
