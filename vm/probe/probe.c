#include "probe/probe.h"

void probe_listen(Probe *probe, Listener *listener)
{
    listener->next = probe->listeners;
    probe->listeners = listener;
    probe->wanted |= listener->wanted;
}

void probe_unlisten(Probe *probe, Listener *listener)
{
    probe->wanted = 0;
    for (Listener **link = &probe->listeners; *link;) {
        if (*link == listener) {
            *link = listener->next;
        } else {
            probe->wanted |= (*link)->wanted;
            link = &(*link)->next;
        }
    }
}

void probe_announce(Probe *probe, EventKind kind, uint32_t subject, uint64_t amount)
{
    const Event event = {kind, subject, amount};
    for (Listener *listener = probe->listeners; listener; listener = listener->next)
        if (listener->wanted & EVENT_BIT(kind))
            listener->notice(listener, &event);
}
