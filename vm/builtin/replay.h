/*
 * Lets a builtin ask a mounted server for something as if the answer came at once. Where it has
 * not come, the request fails, and so do all later ones. The builtin then blocks, and is run again
 * from its start; its earlier requests now get the replies that were kept for them. So it must
 * change nothing before its last request has been answered.
 */
#pragma once

#include "builtin/session.h"

/* A request that has succeeded, and lasts until the replay settles; or NULL, with the error set. */
const Rpc *replay_ask(Process *process, Session *session, NinepRequest request, Fid *fid);
const Rpc *replay_negotiate(Process *process, Session *session, uint32_t size, const char *version);

bool replay_is_waiting(const Process *process);
/* Ends a run of the builtin. If it gives false, the results mean nothing: call replay_wait. */
bool replay_settle(Process *process);
/* Blocks the thread, which then runs `again`. */
NativeStatus replay_wait(NativeCall *call, NativeBody again);
/* Flushes the request that is still open, if there is one. */
void replay_end(Process *process);

static inline NativeStatus replay_later(NativeCall *call)
{
    return replay_wait(call, call->function->body);
}
