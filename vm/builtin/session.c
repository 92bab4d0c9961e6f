#include "builtin/session.h"

#include <poll.h>
#include <string.h>

enum { TAG_BUCKETS = 256, TAG_COUNT = NINEP_NO_TAG, SMALLEST_SIZE = 256 };

struct Session {
    File *connection; /* which owns the session */
    LIST_ENTRY(Session) in_system;
    char *failure; /* once it is set, every request gets it */
    Rpc *version;
    uint32_t size;

    LIST_HEAD(, Rpc) in_flight[TAG_BUCKETS];
    uint32_t in_flight_count;
    uint16_t next_tag;
    /* Some servers answer a request after its flush. Such a reply is passed over. */
    uint8_t was_flushed[TAG_COUNT / 8 + 1];
    uint32_t last_fid;
    VEC(uint32_t) free_fids;

    Process process; /* only for the errors of the two transfers */
    Transfer reading, writing;
    Buffer input, output;
    size_t sent, message_end; /* in `output` */
    int descriptor;           /* to poll; -1 if another thread will wake the transfers */
    bool is_pumping, is_due;
};

static void drop(Rpc *rpc)
{
    if (--rpc->references > 0)
        return;
    fid_release(rpc->fid);
    free(rpc->error);
    free(rpc->message);
    free(rpc);
}

static Rpc *find(const Session *session, uint16_t tag)
{
    Rpc *rpc = LIST_FIRST(&session->in_flight[tag % TAG_BUCKETS]);
    while (rpc && rpc->tag != tag)
        rpc = LIST_NEXT(rpc, in_flight);
    return rpc;
}

/*
 * A pipe stays open until the server has answered, or its write would raise an exception. Nobody
 * would wait for such an answer on the host's descriptors.
 */
static bool requests_hold_connection(const Session *session)
{
    return session->connection->node.device == &pipe_device;
}

static void set_over(Rpc *rpc, const char *error)
{
    if (!rpc->is_over && error)
        rpc->error = xstrdup(error);
    rpc->is_over = true;
    waiting_wake_all(&rpc->waiting);
}

/* The caller holds the connection. */
static void retire(Rpc *rpc)
{
    Session *session = rpc->session;
    LIST_REMOVE(rpc, in_flight);
    session->in_flight_count--;
    drop(rpc);
    if (requests_hold_connection(session))
        file_release(session->process.system, session->connection);
}

static void fail(Session *session, const char *cause)
{
    if (session->failure)
        return;
    session->failure = xstrdup(cause);
    transfer_stop_waiting(&session->reading);
    transfer_stop_waiting(&session->writing);
    for (size_t i = 0; i < TAG_BUCKETS; i++)
        for (Rpc *rpc = LIST_FIRST(&session->in_flight[i]), *next; rpc; rpc = next) {
            next = LIST_NEXT(rpc, in_flight);
            set_over(rpc, cause);
            retire(rpc);
        }
}

static void pump_for_reading(Transfer *transfer)
{
    session_pump(CONTAINER_OF(transfer, Session, reading));
}

static void pump_for_writing(Transfer *transfer)
{
    session_pump(CONTAINER_OF(transfer, Session, writing));
}

Session *session_of(Process *process, File *connection)
{
    if (connection->session)
        return connection->session;
    const Device *device = connection->node.device;
    if (connection->is_folder || (connection->mode & OPEN_ACCESS) != OPEN_BOTH ||
        (device != &pipe_device && device != &net_device && device != &host_device)) {
        process_fail(process, "9P needs a pipe, a network connection or a file of the host, "
                              "open for reading and writing");
        return NULL;
    }
    Session *session = connection->session = NEW(Session);
    session->connection = connection;
    session->descriptor = -1;
    session->process.system = process->system;
    Transfer transfer = {.request = {.vm = process->system->vm, .file = connection},
                         .process = &session->process};
    transfer.poll_descriptor = -1;
    session->reading = session->writing = transfer;
    session->reading.wake = pump_for_reading;
    session->writing.wake = pump_for_writing;
    LIST_INSERT_HEAD(&process->system->sessions, session, in_system);
    return session;
}

File *session_connection(const Session *session)
{
    return session->connection;
}

bool session_is_sound(Process *process, const Session *session)
{
    return !session->failure || process_fail(process, "%s", session->failure);
}

uint32_t session_size(const Session *session)
{
    return session->size;
}

void session_free(Session *session)
{
    fail(session, ERROR_HUNG_UP);
    if (session->version)
        drop(session->version);
    LIST_REMOVE(session, in_system);
    VEC_FREE(&session->free_fids);
    buffer_free(&session->input);
    buffer_free(&session->output);
    free(session->process.error);
    free(session->failure);
    free(session);
}

void sessions_end(System *system)
{
    VEC(File *) connections = {0};
    for (Session *session = LIST_FIRST(&system->sessions); session;
         session = LIST_NEXT(session, in_system))
        VEC_PUSH(&connections, file_retain(session->connection));
    VEC_EACH (connection, &connections) {
        fail((*connection)->session, ERROR_HUNG_UP);
        file_release(system, *connection);
    }
    VEC_FREE(&connections);
}

/* Gives how many bytes moved; 0 if the connection has to be waited for, or has failed. */
static size_t move(Session *session, Transfer *transfer, char *bytes, size_t count)
{
    const FileSystem *file_system = session->connection->file_system;
    transfer_stop_waiting(transfer);
    transfer->request.bytes = (uint8_t *)bytes;
    transfer->request.count = count;
    transfer->poll_descriptor = -1;
    int64_t moved = transfer == &session->reading ? file_system->read(&transfer->request)
                                                  : file_system->write(&transfer->request);
    if (moved <= 0 && moved != IO_BLOCKED)
        fail(session, moved == 0 || transfer->pipe_closed ? ERROR_HUNG_UP
                                                          : process_error(&session->process));
    return moved > 0 ? (size_t)moved : 0;
}

/* A message to each write, since a server on a pipe may expect one from each read. */
static void send_output(Session *session)
{
    Buffer *output = &session->output;
    while (session->sent < output->length && !session->failure) {
        if (session->sent == session->message_end)
            session->message_end += ninep_size((const uint8_t *)output->bytes + session->sent);
        size_t moved = move(session, &session->writing, output->bytes + session->sent,
                            session->message_end - session->sent);
        if (moved == 0)
            break;
        session->sent += moved;
    }
    if (session->sent > 0 && session->sent >= output->length / 2) {
        output->length -= session->sent;
        memmove(output->bytes, output->bytes + session->sent, output->length);
        session->message_end -= session->sent;
        session->sent = 0;
    }
}

static bool fits(const Rpc *rpc, const NinepReply *reply)
{
    if (reply->type != rpc->type)
        return reply->type == NINEP_ERROR;
    return rpc->type == NINEP_OPEN || rpc->type == NINEP_CREATE || reply->count <= rpc->count;
}

static void agree_on_version(Session *session, const Rpc *rpc)
{
    const NinepReply *reply = &rpc->reply;
    if (rpc->error)
        fail(session, rpc->error);
    else if (reply->length != strlen(NINEP_VERSION) ||
             memcmp(reply->data, NINEP_VERSION, reply->length) != 0)
        fail(session, "the server does not speak " NINEP_VERSION);
    else if (reply->count < SMALLEST_SIZE)
        fail(session, "the 9P server's messages are too small");
    else
        session->size = reply->count;
}

static void end_flush(Session *session, Rpc *flushed)
{
    session->was_flushed[flushed->tag / 8] |= (uint8_t)(1 << flushed->tag % 8);
    retire(flushed);
}

static void accept_reply(Session *session, Rpc *rpc, const uint8_t *bytes, size_t size)
{
    rpc->message = memcpy(xmalloc(size), bytes, size);
    ninep_decode(rpc->message, size, &rpc->reply);
    if (rpc->reply.type == NINEP_ERROR)
        rpc->error = xstrndup((const char *)rpc->reply.data, rpc->reply.length);
    else if (rpc->type == NINEP_WALK && rpc->reply.count < rpc->count)
        rpc->error = xstrdup(ERROR_MISSING);
    else if (rpc->type == NINEP_WALK || rpc->type == NINEP_ATTACH)
        rpc->fid->is_known = true;
    set_over(rpc, NULL);
    if (rpc->flushed)
        end_flush(session, rpc->flushed);
    /* The tag of a flushed request stays taken until the flush is answered. */
    if (!rpc->is_flushed)
        retire(rpc);
}

static void deliver(Session *session, const uint8_t *bytes, size_t size)
{
    NinepReply reply;
    if (!ninep_decode(bytes, size, &reply)) {
        fail(session, "the 9P server sent a malformed message");
        return;
    }
    Rpc *rpc = find(session, reply.tag);
    if (!rpc && session->was_flushed[reply.tag / 8] & 1 << reply.tag % 8)
        return;
    if (!rpc || rpc->is_over || !fits(rpc, &reply)) {
        fail(session, "the 9P server sent a reply that fits no request");
        return;
    }
    accept_reply(session, rpc, bytes, size);
    if (session->version->tag == reply.tag)
        agree_on_version(session, session->version);
}

static void deliver_input(Session *session)
{
    Buffer *input = &session->input;
    size_t taken = 0;
    while (!session->failure && input->length - taken >= sizeof(uint32_t)) {
        const uint8_t *bytes = (const uint8_t *)input->bytes + taken;
        uint32_t size = ninep_size(bytes);
        if (size < NINEP_HEADER || size > session->size) {
            fail(session, "the 9P server sent a message of a bad size");
        } else if (size <= input->length - taken) {
            deliver(session, bytes, size);
            taken += size;
        } else {
            break;
        }
    }
    input->length -= taken;
    memmove(input->bytes, input->bytes + taken, input->length);
}

static void receive_input(Session *session)
{
    while (session->in_flight_count > 0) {
        char *room = buffer_reserve(&session->input, session->size);
        size_t moved = move(session, &session->reading, room, session->size);
        if (moved == 0)
            return;
        session->input.length += moved;
        deliver_input(session);
    }
}

/* If a descriptor has to be polled from now on, those who wait must begin to do that. */
static void choose_descriptor(Session *session)
{
    bool was_polled = session->descriptor >= 0;
    int reading = session->reading.poll_descriptor;
    session->descriptor = reading >= 0 ? reading : session->writing.poll_descriptor;
    for (size_t i = 0; !was_polled && session->descriptor >= 0 && i < TAG_BUCKETS; i++)
        for (Rpc *rpc = LIST_FIRST(&session->in_flight[i]); rpc; rpc = LIST_NEXT(rpc, in_flight))
            waiting_wake_all(&rpc->waiting);
}

/* A reply can end a fid, whose clunk comes back here. */
void session_pump(Session *session)
{
    session->is_due = true;
    if (session->is_pumping || session->failure)
        return;
    File *connection = file_retain(session->connection);
    session->is_pumping = true;
    while (session->is_due) {
        session->is_due = false;
        send_output(session);
        receive_input(session);
    }
    choose_descriptor(session);
    session->is_pumping = false;
    file_release(session->process.system, connection);
}

static uint16_t take_tag(Session *session)
{
    while (session->next_tag == NINEP_NO_TAG || find(session, session->next_tag))
        session->next_tag++;
    session->was_flushed[session->next_tag / 8] &= (uint8_t) ~(1 << session->next_tag % 8);
    return session->next_tag++;
}

static Fid *fid_new(Session *session)
{
    Fid *fid = NEW(Fid);
    uint32_t number = session->free_fids.count ? VEC_POP(&session->free_fids) : ++session->last_fid;
    *fid = (Fid){.references = 1, .number = number, .session = session};
    return fid;
}

/* Queues the message. If that cannot be done, the request is over at once. */
static Rpc *begin(Session *session, NinepRequest request, Fid *fid)
{
    Rpc *rpc = NEW(Rpc);
    *rpc = (Rpc){.references = 1, .session = session, .type = request.type, .count = request.count};
    TAILQ_INIT(&rpc->waiting);
    if (session->failure || session->in_flight_count >= TAG_COUNT) {
        set_over(rpc, session->failure ? session->failure : "too many 9P requests in flight");
        return rpc;
    }
    request.tag = rpc->tag = request.type == NINEP_NEGOTIATE ? NINEP_NO_TAG : take_tag(session);
    request.fid = fid ? fid->number : NINEP_NO_FID;
    if (request.type == NINEP_ATTACH || request.type == NINEP_WALK)
        request.new_fid = (rpc->fid = fid_new(session))->number;
    size_t start = session->output.length;
    ninep_encode(&request, &session->output);
    if (session->output.length - start > session->size) {
        session->output.length = start;
        set_over(rpc, "too long for a 9P message");
        return rpc;
    }
    /* Its number must not be used again before the server has let go of it. */
    if (fid && (request.type == NINEP_CLUNK || request.type == NINEP_REMOVE))
        (rpc->fid = fid_retain(fid))->is_known = false;
    LIST_INSERT_HEAD(&session->in_flight[rpc->tag % TAG_BUCKETS], rpc, in_flight);
    session->in_flight_count++;
    rpc->references++;
    if (requests_hold_connection(session))
        file_retain(session->connection);
    return rpc;
}

Rpc *session_send(Session *session, NinepRequest request, Fid *fid)
{
    Rpc *rpc = begin(session, request, fid);
    session_pump(session);
    return rpc;
}

Rpc *session_negotiate(Session *session, uint32_t size, const char *version)
{
    if (!session->version) {
        session->size = size < SMALLEST_SIZE ? SMALLEST_SIZE : LEAST(size, SESSION_LARGEST_SIZE);
        NinepRequest request = {.type = NINEP_NEGOTIATE, .count = session->size, .name = version};
        session->version = begin(session, request, NULL);
        session_pump(session);
    }
    session->version->references++;
    return session->version;
}

NativeStatus session_wait(NativeCall *call, Transfer *transfer, Rpc *rpc, NativeBody resume)
{
    const Session *session = rpc->session;
    if (rpc->is_over)
        return native_yield(call, resume);
    request_wait(&transfer->request, &rpc->waiting, NULL);
    if (session->descriptor < 0)
        return native_wait(call, "waiting for a mounted server", resume);
    bool has_output = session->sent < session->output.length;
    return native_poll(call, session->descriptor, has_output ? POLLIN | POLLOUT : POLLIN, resume);
}

void rpc_release(Rpc *rpc)
{
    Session *session = rpc->session;
    bool wants_flush = !rpc->is_over && rpc != session->version && rpc->type != NINEP_REMOVE;
    if (wants_flush) {
        Rpc *flush = begin(session, (NinepRequest){.type = NINEP_FLUSH, .old_tag = rpc->tag}, NULL);
        rpc->is_flushed = !flush->is_over;
        flush->flushed = rpc;
        drop(flush);
    }
    drop(rpc);
    if (wants_flush)
        session_pump(session);
}

Fid *fid_retain(Fid *fid)
{
    fid->references++;
    return fid;
}

void fid_release(Fid *fid)
{
    if (!fid || --fid->references > 0)
        return;
    Session *session = fid->session;
    if (fid->is_known && !session->failure) {
        Rpc *clunk = begin(session, (NinepRequest){.type = NINEP_CLUNK}, fid);
        bool is_sent = clunk->fid != NULL;
        drop(clunk);
        if (is_sent) {
            session_pump(session);
            return;
        }
    }
    if (!fid->is_known)
        VEC_PUSH(&session->free_fids, fid->number);
    free(fid);
}
