/* Any bytes, as the replies to one 9P request of each kind, end every request and leak nothing. */
#include "builtin/session.h"
#include "launch/launch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In pieces, so that messages arrive split. */
static void answer(Process *process, File *server, const uint8_t *data, size_t size)
{
    enum { PIECE = 23 };
    Transfer *transfer = transfer_of(process);
    for (size_t at = 0; at < size; at += PIECE) {
        transfer_prepare(transfer, server, (uint8_t *)data + at, LEAST(PIECE, size - at),
                         TRANSFER_WRITE);
        if (transfer_now(transfer) < 0)
            return;
    }
}

static void read_statuses(const NinepReply *reply)
{
    Status status;
    for (size_t at = 0, used = 0; at < reply->length; at += used) {
        used = ninep_decode_status(reply->data + at, reply->length - at, &status);
        if (used == 0)
            return;
        status_free(&status);
    }
}

static void converse(Process *process, const uint8_t *data, size_t size)
{
    File *ends[2];
    pipe_open(process, ends);
    Session *session = session_of(process, ends[0]);
    VEC(Rpc *) asked = {0};
    VEC_PUSH(&asked, session_negotiate(session, SESSION_USUAL_SIZE, NINEP_VERSION));
    VEC_PUSH(&asked, session_send(session, (NinepRequest){.type = NINEP_ATTACH}, NULL));
    Fid *root = asked.at[1]->fid;
    for (NinepType type = NINEP_WALK; type <= NINEP_WSTAT; type += 2) {
        NinepRequest request = {.type = type,
                                .count = type == NINEP_READ ? 200 : 2,
                                .name = "/a/b",
                                .data = (const uint8_t *)"xy",
                                .changes = &(Status){0}};
        VEC_PUSH(&asked, session_send(session, request, root));
    }
    rpc_release(session_send(session, (NinepRequest){.type = NINEP_WALK, .name = ""}, root));
    answer(process, ends[1], data, size);
    file_release(process->system, ends[1]);
    VEC_EACH (rpc, &asked) {
        if (!(*rpc)->is_over)
            abort();
        if (!(*rpc)->error)
            read_statuses(&(*rpc)->reply);
        rpc_release(*rpc);
    }
    VEC_FREE(&asked);
    file_release(process->system, ends[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LaunchOptions options = launch_options_default();
    Launch *launch = launch_open("fuzz", &options);
    System *system = launch_vm(launch)->system;
    converse(system->origin, data, size);
    if (!LIST_EMPTY(&system->sessions))
        abort();
    launch_close(launch);
    return 0;
}
