/* The meanings of the instructions that jump. */
#pragma once

#include "exec/cases.h"
#include "exec/registers.h"

// clang-format off
MEANING(nop) { return GO_ON; }
MEANING(runt) { return GO_ON; }
MEANING(eclr) { return GO_ON; }
MEANING(jmp) { return jump(r); }
// clang-format on

/* The processor guesses these tests, and so need not wait for the value. Most picks come here. */
MEANING(case_few)
{
    uint32_t index = UNSIGNED(s) - HERE(r)->span.low;
    Slot *const *targets = HERE(r)->targets;
    return jump_to(r, index == 0   ? REMEMBERED(targets[0])
                      : index == 1 ? REMEMBERED(targets[1])
                      : index == 2 ? REMEMBERED(targets[2])
                                   : REMEMBERED(targets[FEW_CASES]));
}

MEANING(case_dense)
{
    uint32_t index = LEAST(UNSIGNED(s) - HERE(r)->span.low, HERE(r)->span.count);
    return jump_to(r, HERE(r)->targets[index]);
}

MEANING(case)
{
    const CaseRange *range = HERE(r)->ranges;
    for (uint32_t count = HERE(r)->span.count; count > 1; count -= count / 2)
        range += WORD(s) >= range[count / 2].low ? count / 2 : 0;
    bool inside = UNSIGNED(s) - (uint32_t)range->low < range->width;
    return jump_to(r, inside ? range->target : HERE(r)->ranges[HERE(r)->span.count].target);
}

MEANING(goto)
{
    return do_case_dense(r, s, m, d);
}

/* A program could have overwritten the table that the pc came from. */
INLINE Outcome jump_to_pc(Registers *r, uint32_t pc)
{
    const Code *code = HERE(r)->code;
    if (UNLIKELY(pc >= code->module->code_count) ||
        UNLIKELY(!(slot_note(code->slots + pc)->marks & MARK_LEADER)))
        return FAULT_BAD_JUMP;
    return jump_to(r, code->slots + pc);
}

// clang-format off
MEANING(casel) { save_position(r); return jump_to_pc(r, case_of_big(d, BIG(s))); }
MEANING(casec) { save_position(r); return jump_to_pc(r, case_of_string(HEAP(r), d, PTR(s))); }
// clang-format on

MEANING(exit)
{
    return LEFT_THREAD_DONE;
}

MEANING(raise)
{
    if (PTR(s) == NIL)
        return FAULT_NIL;
    VM(r)->fault_value = heap_retain(HEAP(r), PTR(s));
    return FAULT_RAISED;
}
