#include "exec/variant.h"

#include "exec/modes.h"

#define ALL_THREE(bits) MODE_SETS(bits, bits, bits)

/* In the units of MODE_COST. */
enum { DISPATCH_COST = 8, NO_VARIANT = UINT16_MAX };
typedef struct VariantNode {
    uint64_t modes; /* MODE_SETS, with one bit in each */
    uint8_t form, cost;
    uint16_t variant, first_child, child_count;
} VariantNode;

static const VariantNode tree[] = {
#define NODE(form, s, m, d, variant, first_child, child_count)                                     \
    {MODE_SETS(BIT(s), BIT(m), BIT(d)),                                                            \
     form,                                                                                         \
     MODE_COST(s) + MODE_COST(m) + MODE_COST(d),                                                   \
     variant,                                                                                      \
     first_child,                                                                                  \
     child_count},
#include "exec/variant_tree.inc"
#undef NODE
};

static bool matches(const VariantNode *node, const SlotNote *note, uint64_t possible)
{
    return !((node->form ^ note->form) | (node->modes & ~possible));
}

typedef struct Search {
    const Code *code;
    bool fusing;
    const uint32_t *cost_from; /* by pc, to the end of the straight code */
    uint32_t best_cost;
    bool found, best_needs_value;
    uint16_t best_variant;
    uint8_t best_length;
} Search;

typedef struct Path {
    uint32_t cost;
    uint8_t length;
    bool jumped;
    bool needs_value; /* from the handler before */
} Path;

static void search_children(Search *search, const VariantNode *parent, uint32_t pc, Known known,
                            Path path)
{
    const SlotNote *note = &search->code->notes[pc];
    uint64_t possible = possible_modes(&known, note);
    uint64_t from_before = path.length == 0   ? ALL_THREE(FROM_REGISTER)
                           : path.length == 1 ? ALL_THREE(BIT(MODE_Q))
                                              : 0;
    ControlFlow flow = info_of(note)->flow;
    bool goes_on = flow == FLOW_NEXT || flow == FLOW_BRANCH;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const VariantNode *node = &tree[parent->first_child + i];
        if (LIKELY(!matches(node, note, possible)))
            continue;
        /* Past a jump there is no cheaper way to compare with: each member saves a dispatch. */
        Path longer = {path.cost + node->cost - (path.jumped ? DISPATCH_COST + 4 : 0),
                       path.length + 1, path.jumped || flow == FLOW_JUMP,
                       path.needs_value || node->modes & from_before};
        uint32_t cost = longer.cost + (goes_on && !longer.jumped ? search->cost_from[pc + 1] : 0);
        if (node->variant != NO_VARIANT &&
            (!search->found || (int32_t)(cost - search->best_cost) < 0)) {
            search->best_cost = cost;
            search->found = true;
            search->best_needs_value = longer.needs_value;
            search->best_variant = node->variant;
            search->best_length = longer.length;
        }
        if (!search->fusing || !node->child_count)
            continue;
        Known after = known_after(known, note, node->modes);
        if (flow == FLOW_JUMP) {
            const Slot *target = search->code->slots[pc].target;
            search_children(search, node, (uint32_t)(target - search->code->slots), after, longer);
        } else if (pc + 1 < search->code->module->code_count) {
            search_children(search, node, pc + 1, after, longer);
        }
    }
}

void variant_choose_step(SlotNote *note)
{
    const VariantNode *root = &tree[note->form];
    const VariantNode *best = NULL;
    uint64_t possible = possible_modes(&(Known){0}, note);
    for (const VariantNode *node = &tree[root->first_child];
         node < &tree[root->first_child + root->child_count]; node++)
        if (matches(node, note, possible) && node->variant != NO_VARIANT &&
            (!best || node->cost < best->cost))
            best = node;
    note->step_variant = best ? best->variant : 0;
}

void variant_choose(Vm *vm, const Code *code)
{
    uint32_t count = code->module->code_count;
    Known *known = vm->config.no_fusion ? NEW_ARRAY(Known, count) : known_at_each_pc(code);
    uint32_t *cost_from = NEW_ARRAY(uint32_t, count + 1);
    for (uint32_t pc = count; pc-- > 0;) {
        Search search = {code, !vm->config.no_fusion, cost_from, .found = false};
        SlotNote *note = &code->notes[pc];
        search_children(&search, &tree[note->form], pc, known[pc], (Path){.cost = DISPATCH_COST});
        cost_from[pc] = search.best_cost;
        note->variant = search.best_variant;
        note->group_length = search.best_length;
        /* A branch hands on what it was given, so it cannot be entered afresh either. */
        bool hands_on = info_of(note)->flow == FLOW_BRANCH || note->form == OP_JMP;
        if (search.found && known[pc].result.mode != ADDRESS_NONE &&
            (hands_on || search.best_needs_value))
            note->marks |= MARK_NEEDS_VALUE;
        variant_choose_step(note);
    }
    free(cost_from);
    free(known);
}

static bool group_has_trap(const Slot *slot)
{
    for (uint32_t left = slot_note(slot)->group_length; left > 0; left--) {
        if (slot_note(slot)->marks & MARK_TRAP)
            return true;
        slot = slot_note(slot)->form == OP_JMP ? slot->target : slot + 1;
    }
    return false;
}

bool variant_still_trapped(Slot *slot)
{
    bool trapped = group_has_trap(slot);
    slot->handler = trapped ? main_loop.trap : main_loop.handlers[slot_note(slot)->variant];
    return trapped;
}

void variant_install(const Code *code)
{
    for (uint32_t pc = 0; pc < code->module->code_count; pc++)
        variant_still_trapped(&code->slots[pc]);
}

uint32_t code_group(const Code *code, uint32_t pc, uint32_t members[GROUP_MAX])
{
    uint32_t length = code->notes[pc].group_length;
    for (uint32_t i = 0; i < length; i++) {
        members[i] = pc + i;
        if (code->notes[pc + i].form == OP_JMP)
            return i + 1;
    }
    return length;
}
