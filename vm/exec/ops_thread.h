/* The meanings of the instructions on threads and channels. */
#pragma once

#include "exec/alt.h"
#include "exec/channel.h"
#include "exec/ops_call.h"
#include "heap/gc.h"

MEANING(spawn)
{
    show_progress(r);
    Slot *entry = HERE(r)->target;
    return thread_spawn(VM(r), MEMORY(r) + UNSIGNED(s), entry, VM(r)->current->data);
}

MEANING(mspawn)
{
    const Link *link = find_link(r, PTR(d), WORD(m));
    if (!link)
        return link_fault(r, PTR(d));
    uint8_t *frame = MEMORY(r) + UNSIGNED(s);
    Ptr data = instance_at(VM(r), PTR(d))->data;
    if (data == NIL) {
        VM(r)->fault_text = "spawn a builtin module";
        return FAULT_RAISED;
    }
    if (frame_header(frame)->type != link->frame.type)
        return FAULT_BAD_LINK;
    show_progress(r);
    return thread_spawn(VM(r), frame, slot_from_offset(VM(r), link->entry), data);
}

/* decode.c leaves the element's type in the slot. */
MEANING(newcmp)
{
    if (WORD(m) < 0)
        return FAULT_NEGATIVE_SIZE;
    save_position(r);
    gc_safe_point(HEAP(r));
    return put_new(r, d, channel_new(VM(r), HERE(r)->type, UNSIGNED(m)));
}

MEANING(send)
{
    /* The value must stay where it is while the thread waits. */
    Place value = r->source_mode == 'I' ? (Place)&NOTE(r)->s : s;
    show_progress(r);
    return go_on_or_switch(r, channel_send(VM(r), PTR(d), value));
}

// clang-format off
MEANING(newcb) { return do_newcmp(r, s, m, d); }
MEANING(newcw) { return do_newcmp(r, s, m, d); }
MEANING(newcl) { return do_newcmp(r, s, m, d); }
MEANING(newcf) { return do_newcmp(r, s, m, d); }
MEANING(newcp) { return do_newcmp(r, s, m, d); }
MEANING(newcm) { return do_newcmp(r, s, m, d); }

MEANING(recv) { show_progress(r); return go_on_or_switch(r, channel_receive(VM(r), PTR(s), d)); }
MEANING(alt) { show_progress(r); return go_on_or_switch(r, alt_choose(VM(r), s, d, true)); }
MEANING(nbalt) { show_progress(r); return alt_choose(VM(r), s, d, false); }
// clang-format on
