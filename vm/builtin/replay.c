#include "builtin/replay.h"

#include "base/map.h"

#include <string.h>

typedef struct ReplayStep {
    Rpc *rpc;
    File *connection;
    uint64_t key; /* tells whether a later run asks the same */
} ReplayStep;

struct Replay {
    VEC(ReplayStep) steps;
    size_t next;
    Rpc *awaited; /* the last step's, or NULL */
};

static void forget_from(Process *process, size_t first)
{
    Replay *replay = process->replay;
    while (replay->steps.count > first) {
        ReplayStep step = VEC_POP(&replay->steps);
        rpc_release(step.rpc);
        file_release(process->system, step.connection);
    }
}

/* NULL if this is a new request. Other threads may have changed the name space between runs. */
static Rpc *recall(Process *process, const Session *session, uint64_t key)
{
    if (!process->replay)
        process->replay = NEW(Replay);
    Replay *replay = process->replay;
    if (replay->next < replay->steps.count) {
        const ReplayStep *step = &replay->steps.at[replay->next];
        if (step->rpc->session == session && step->key == key)
            return step->rpc;
    }
    forget_from(process, replay->next);
    return NULL;
}

static Rpc *remember(Process *process, Rpc *rpc, uint64_t key)
{
    VEC_PUSH(&process->replay->steps,
             (ReplayStep){rpc, file_retain(session_connection(rpc->session)), key});
    return rpc;
}

static const Rpc *outcome(Process *process, Rpc *rpc)
{
    process->replay->next++;
    if (!rpc->is_over)
        session_pump(rpc->session);
    if (!rpc->is_over)
        process->replay->awaited = rpc;
    else if (rpc->error)
        process_fail(process, "%s", rpc->error);
    return rpc->is_over && !rpc->error ? rpc : NULL;
}

/* A thread that polled is still in the list of its request. */
static bool may_ask(Process *process)
{
    if (process->transfer)
        transfer_stop_waiting(process->transfer);
    return !replay_is_waiting(process);
}

const Rpc *replay_ask(Process *process, Session *session, NinepRequest request, Fid *fid)
{
    if (!may_ask(process))
        return NULL;
    uint64_t key = map_pair(request.type, fid ? fid->number : 0) ^
                   (request.name ? map_text_key(request.name, strlen(request.name)) : 0);
    Rpc *rpc = recall(process, session, key);
    return outcome(process,
                   rpc ? rpc : remember(process, session_send(session, request, fid), key));
}

const Rpc *replay_negotiate(Process *process, Session *session, uint32_t size, const char *version)
{
    if (!may_ask(process))
        return NULL;
    Rpc *rpc = recall(process, session, 0);
    return outcome(process,
                   rpc ? rpc : remember(process, session_negotiate(session, size, version), 0));
}

bool replay_is_waiting(const Process *process)
{
    return process->replay && process->replay->awaited;
}

void replay_end(Process *process)
{
    if (!process->replay)
        return;
    if (process->transfer)
        transfer_stop_waiting(process->transfer);
    forget_from(process, 0);
    VEC_FREE(&process->replay->steps);
    free(process->replay);
    process->replay = NULL;
}

bool replay_settle(Process *process)
{
    if (replay_is_waiting(process))
        return false;
    replay_end(process);
    return true;
}

static void cancel(NativeCall *call)
{
    Process *process = call->thread->process;
    replay_end(process);
    transfer_abandon(process->transfer);
}

NativeStatus replay_wait(NativeCall *call, NativeBody again)
{
    Process *process = call->thread->process;
    Rpc *awaited = process->replay->awaited;
    process->replay->awaited = NULL;
    process->replay->next = 0;
    call->cancel = cancel;
    return session_wait(call, transfer_of(process), awaited, again);
}
