#include "builtin/conversation.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union SocketAddress {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

/* What comes before a datagram after `headers`. IPv4 addresses are mapped into IPv6. */
typedef struct DatagramHeader {
    struct in6_addr remote, local, interface;
    in_port_t remote_port, local_port;
} DatagramHeader;

enum { MAPPED_PREFIX = 12, WORDS_MAX = 3 };

/* A reader that wakes may close its end, so this is the last use of either. */
static void leave_peer(Conversation *conversation)
{
    Conversation *peer = conversation->peer;
    if (!peer)
        return;
    conversation->peer = peer->peer = NULL;
    Waiting woken = TAILQ_HEAD_INITIALIZER(woken);
    waiting_move(&woken, &conversation->readers);
    waiting_move(&woken, &peer->readers);
    waiting_wake_all(&woken);
}

void conversation_close(Conversation *conversation)
{
    if (conversation->socket >= 0)
        close(conversation->socket);
    leave_peer(conversation);
    lookup_end(conversation->local);
    lookup_end(conversation->remote);
    conversation->socket = -1;
    conversation->local = conversation->remote = NULL;
    conversation->next_remote = NULL;
    conversation->state = CONVERSATION_CLOSED;
}

static int64_t fail_errno(Request *request, int cause)
{
    if (cause == EPIPE)
        return request_fail(request, ERROR_HUNG_UP);
    process_fail_errno(request_process(request), cause);
    return IO_FAILED;
}

static void set_option(int socket, int level, int option)
{
    setsockopt(socket, level, option, &(int){1}, sizeof(int));
}

/* Request and reply are small messages, which must not wait for more to come. */
static int prepared(int socket, int type)
{
    socket = host_above_standard(socket);
    if (socket >= 0 && type == SOCK_STREAM)
        set_option(socket, IPPROTO_TCP, TCP_NODELAY);
    return socket;
}

/* Binds it to the local address of that family, if one was asked for. On failure errno says why. */
static bool open_socket(Conversation *conversation, int family, const struct addrinfo *local)
{
    int type = conversation->socket_type;
    if (conversation->socket >= 0)
        close(conversation->socket);
    conversation->socket = prepared(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), type);
    if (conversation->socket < 0 || !local)
        return conversation->socket >= 0;
    while (local->ai_family != family && local->ai_next)
        local = local->ai_next;
    if (type == SOCK_STREAM)
        set_option(conversation->socket, SOL_SOCKET, SO_REUSEADDR);
    return bind(conversation->socket, local->ai_addr, local->ai_addrlen) == 0;
}

/* Of a name's addresses it takes one of IPv4, which every client can reach. 0, or the cause. */
static int announce(Conversation *conversation, const struct addrinfo *local)
{
    const struct addrinfo *chosen = local;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    if (!open_socket(conversation, chosen->ai_family, chosen) ||
        (conversation->socket_type == SOCK_STREAM && listen(conversation->socket, SOMAXCONN) != 0))
        return errno;
    conversation->state = CONVERSATION_ANNOUNCED;
    return 0;
}

static int connection_progress(int socket)
{
    struct pollfd wanted = {.fd = socket, .events = POLLOUT};
    int cause = EINPROGRESS;
    if (poll(&wanted, 1, 0) > 0)
        getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return cause;
}

/* Tries each address in turn. 0, EINPROGRESS, or the cause of the last failure. */
static int connect_next(Conversation *conversation, const struct addrinfo *local,
                        const struct addrinfo *remote)
{
    int cause = ENOTCONN;
    if (conversation->socket >= 0)
        cause = connection_progress(conversation->socket);
    else
        conversation->next_remote = remote;
    while (cause != 0 && cause != EINPROGRESS && (remote = conversation->next_remote)) {
        conversation->next_remote = remote->ai_next;
        bool is_connected = open_socket(conversation, remote->ai_family, local) &&
                            connect(conversation->socket, remote->ai_addr, remote->ai_addrlen) == 0;
        cause = is_connected ? 0 : errno;
    }
    if (cause == 0)
        conversation->state = CONVERSATION_ESTABLISHED;
    return cause;
}

/* Called again after each wait. */
static int64_t go_on_connecting(Request *request, Conversation *conversation)
{
    const Lookup *lookups[] = {conversation->local, conversation->remote};
    const struct addrinfo *found[] = {NULL, NULL};
    for (size_t i = 0; i < COUNT_OF(lookups); i++) {
        const char *cause;
        int pending = lookups[i] ? lookup_pending(lookups[i]) : -1;
        if (pending >= 0)
            return request_poll(request, pending, POLLIN);
        if (lookups[i] && !(found[i] = lookup_result(lookups[i], &cause))) {
            conversation_close(conversation);
            return request_fail(request, "cannot translate address: %s", cause);
        }
    }
    int cause = found[1]   ? connect_next(conversation, found[0], found[1])
                : found[0] ? announce(conversation, found[0])
                           : EINVAL;
    if (cause == EINPROGRESS)
        return request_poll(request, conversation->socket, POLLOUT);
    if (cause == 0)
        return (int64_t)request->count;
    conversation_close(conversation);
    return fail_errno(request, cause);
}

static int64_t set_up(Request *request, Conversation *conversation, const char *verb,
                      const char *address, const char *local)
{
    bool connects = strcmp(verb, "connect") == 0;
    if (conversation->state != CONVERSATION_CLOSED)
        return request_fail(request, "connection in use");
    if (!address || (connects && (!strchr(address, '!') || *address == '*')))
        return request_fail(request, "malformed address: it needs a host and a service");
    if (connects)
        conversation->remote = lookup_begin(address, conversation->socket_type);
    if (!connects || local) {
        lookup_end(conversation->local);
        conversation->local = lookup_begin(connects ? local : address, conversation->socket_type);
    }
    if (strcmp(verb, "bind") == 0)
        return (int64_t)request->count;
    conversation->state = CONVERSATION_CONNECTING;
    return go_on_connecting(request, conversation);
}

static int64_t obey(Request *request, Conversation *conversation, char *const words[WORDS_MAX])
{
    const char *verb = words[0] ? words[0] : "";
    if (strcmp(verb, "hangup") == 0 || strcmp(verb, "reject") == 0) {
        /* The socket stays open, since other threads may be polling it. This wakes them. */
        shutdown(conversation->socket, SHUT_RDWR);
        conversation->state = CONVERSATION_HUNG_UP;
        leave_peer(conversation);
    } else if (strcmp(verb, "connect") == 0 || strcmp(verb, "announce") == 0 ||
               strcmp(verb, "bind") == 0) {
        return conversation->state == CONVERSATION_CONNECTING
                   ? go_on_connecting(request, conversation)
                   : set_up(request, conversation, verb, words[1], words[2]);
    } else if (strcmp(verb, "keepalive") == 0) {
        set_option(conversation->socket, SOL_SOCKET, SO_KEEPALIVE);
    } else if (strcmp(verb, "headers") == 0 && conversation->socket_type == SOCK_DGRAM) {
        conversation->has_headers = true;
    } else if (strcmp(verb, "accept") != 0 && strcmp(verb, "ignoreadvice") != 0) {
        return request_fail(request, "unknown control request");
    }
    return (int64_t)request->count;
}

int64_t conversation_control(Request *request, Conversation *conversation)
{
    char *command = xstrndup((const char *)request->bytes, request->count), *rest;
    char *words[WORDS_MAX];
    for (size_t i = 0; i < WORDS_MAX; i++)
        words[i] = strtok_r(i == 0 ? command : NULL, " \t\n", &rest);
    int64_t result = obey(request, conversation, words);
    free(command);
    return result;
}

int conversation_accept(Process *process, const Conversation *listener)
{
    if (listener->state != CONVERSATION_ANNOUNCED || listener->socket_type != SOCK_STREAM) {
        process_fail(process,
                     listener->socket_type == SOCK_STREAM ? "not announced" : "udp has no calls");
        return -1;
    }
    int socket =
        prepared(accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), SOCK_STREAM);
    if (socket >= 0)
        return socket;
    if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) {
        process->open_retry = RETRY_WHEN_CALLED;
        process->retry_descriptor = listener->socket;
        return -1;
    }
    process->open_retry = errno == EMFILE ? RETRY_WHEN_FILES_CLOSE : RETRY_NEVER;
    process_fail_errno(process, errno);
    return -1;
}

static SocketAddress end_of(int socket, bool is_remote)
{
    SocketAddress address = {.v6 = {.sin6_family = AF_INET}};
    socklen_t size = sizeof address;
    if (is_remote)
        getpeername(socket, &address.any, &size);
    else
        getsockname(socket, &address.any, &size);
    return address;
}

uint16_t conversation_port(const Conversation *conversation, bool is_remote)
{
    return ntohs(end_of(conversation->socket, is_remote).v4.sin_port);
}

static bool leads_to(const Conversation *from, const Conversation *to)
{
    SocketAddress remote = end_of(from->socket, true), local = end_of(to->socket, false);
    return remote.v4.sin_port != 0 &&
           memcmp(&remote.v6, &local.v6, sizeof(struct sockaddr_in6)) == 0;
}

void conversation_pair(Conversation *one, Conversation *other)
{
    if (other->state != CONVERSATION_HUNG_UP && leads_to(one, other) && leads_to(other, one)) {
        one->peer = other;
        other->peer = one;
    }
}

void conversation_describe_end(const Conversation *conversation, bool is_remote, Buffer *text)
{
    SocketAddress address = end_of(conversation->socket, is_remote);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(&address.any, sizeof address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(text, "%s!%s\n", host, port);
}

static struct in6_addr mapped(const SocketAddress *address)
{
    if (address->any.sa_family == AF_INET6)
        return address->v6.sin6_addr;
    struct in6_addr wide = {.s6_addr = {[MAPPED_PREFIX - 2] = 0xFF, 0xFF}};
    memcpy(wide.s6_addr + MAPPED_PREFIX, &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return wide;
}

static SocketAddress destination(int socket, const uint8_t *bytes)
{
    DatagramHeader header;
    memcpy(&header, bytes, sizeof header);
    SocketAddress address = {.v6 = {.sin6_family = AF_INET6,
                                    .sin6_port = header.remote_port,
                                    .sin6_addr = header.remote}};
    if (end_of(socket, false).any.sa_family == AF_INET && IN6_IS_ADDR_V4MAPPED(&header.remote)) {
        address.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = header.remote_port};
        memcpy(&address.v4.sin_addr, header.remote.s6_addr + MAPPED_PREFIX,
               sizeof address.v4.sin_addr);
    }
    return address;
}

/* The size of the header, or IO_FAILED. */
static int64_t check_transfer(Request *request, const Conversation *conversation)
{
    size_t header = conversation->has_headers ? sizeof(DatagramHeader) : 0;
    if (conversation->socket < 0 || conversation->state == CONVERSATION_HUNG_UP)
        return request_fail(request, ERROR_HUNG_UP);
    return request->count < header ? request_fail(request, "no room for the datagram's header")
                                   : (int64_t)header;
}

static int64_t wait_or_fail(Request *request, const Conversation *conversation, short events)
{
    return errno == EAGAIN || errno == EINTR ? request_poll(request, conversation->socket, events)
                                             : fail_errno(request, errno);
}

int64_t conversation_read(Request *request, Conversation *conversation)
{
    int64_t header = check_transfer(request, conversation);
    if (header < 0)
        return IO_FAILED;
    if (conversation->peer && conversation->peer->sent == conversation->received &&
        request->count > 0)
        return request_wait(request, &conversation->readers, "reading a connection");
    SocketAddress from = {0};
    ssize_t moved =
        recvfrom(conversation->socket, request->bytes + header, request->count - (size_t)header, 0,
                 &from.any, &(socklen_t){sizeof from});
    if (moved < 0)
        return wait_or_fail(request, conversation, POLLIN);
    conversation->received += (uint64_t)moved;
    if (header > 0) {
        SocketAddress own = end_of(conversation->socket, false);
        DatagramHeader ends = {mapped(&from), mapped(&own), mapped(&own), from.v4.sin_port,
                               own.v4.sin_port};
        memcpy(request->bytes, &ends, sizeof ends);
    }
    return header + moved;
}

int64_t conversation_write(Request *request, Conversation *conversation)
{
    int64_t header = check_transfer(request, conversation);
    if (header < 0)
        return IO_FAILED;
    SocketAddress to =
        header > 0 ? destination(conversation->socket, request->bytes) : (SocketAddress){0};
    ssize_t moved =
        sendto(conversation->socket, request->bytes + header, request->count - (size_t)header,
               MSG_NOSIGNAL, header > 0 ? &to.any : NULL, header > 0 ? sizeof to : 0);
    if (moved < 0)
        return wait_or_fail(request, conversation, POLLOUT);
    conversation->sent += (uint64_t)moved;
    if (conversation->peer)
        waiting_wake_all(&conversation->peer->readers);
    return header + moved;
}
