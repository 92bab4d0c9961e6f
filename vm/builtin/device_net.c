/* #I, which is bound on /net: cs, and for tcp and udp a clone file and a folder for each
 * conversation. */
#include "base/file.h"
#include "base/map.h"
#include "builtin/conversation.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef enum Entry {
    ENTRY_CONTROL,
    ENTRY_DATA,
    ENTRY_LISTEN,
    ENTRY_LOCAL,
    ENTRY_REMOTE,
    ENTRY_STATUS,
    ENTRY_CONVERSATION, /* the folder of those above */
    ENTRY_CLONE,
    ENTRY_PROTOCOL,
    ENTRY_TRANSLATOR,
    ENTRY_TOP,
    ENTRY_NONE,
} Entry;

static const char *const conversation_files[ENTRY_CONVERSATION] = {"ctl",   "data",   "listen",
                                                                   "local", "remote", "status"};

typedef struct Protocol {
    const char *name;
    int socket_type;
    VEC(Conversation *) conversations; /* NULL where the number is free */
    VEC(uint32_t) free_numbers;
    Map callers; /* from a local port to the number of the last conversation that dialled from it */
} Protocol;

typedef struct Network {
    DeviceState state;
    Protocol protocols[2];
} Network;

typedef struct Found {
    Entry entry;
    Protocol *protocol;
    Conversation *conversation;
} Found;

static void network_close(DeviceState *state, Vm *vm)
{
    (void)vm;
    Network *network = CONTAINER_OF(state, Network, state);
    for (size_t i = 0; i < COUNT_OF(network->protocols); i++) {
        VEC_FREE(&network->protocols[i].conversations);
        VEC_FREE(&network->protocols[i].free_numbers);
        map_free(&network->protocols[i].callers);
    }
    free(network);
}

static Network *network_of(const System *system)
{
    DeviceState **state = device_state(system->vm, &net_device);
    if (!*state) {
        Network *network = NEW(Network);
        *network = (Network){{network_close},
                             {{.name = "tcp", .socket_type = SOCK_STREAM},
                              {.name = "udp", .socket_type = SOCK_DGRAM}}};
        *state = &network->state;
    }
    return CONTAINER_OF(*state, Network, state);
}

static Protocol *protocol_named(const System *system, const char *name, size_t length)
{
    Network *network = network_of(system);
    for (size_t i = 0; i < COUNT_OF(network->protocols); i++)
        if (strlen(network->protocols[i].name) == length &&
            strncmp(network->protocols[i].name, name, length) == 0)
            return &network->protocols[i];
    return NULL;
}

static Found find_in_protocol(Protocol *protocol, const char *path)
{
    if (!*path || strcmp(path, "/clone") == 0)
        return (Found){*path ? ENTRY_CLONE : ENTRY_PROTOCOL, protocol, NULL};
    char *rest = NULL;
    size_t number = isdigit((uint8_t)path[1]) ? strtoul(path + 1, &rest, 10) : SIZE_MAX;
    if (number >= protocol->conversations.count || !protocol->conversations.at[number])
        return (Found){.entry = ENTRY_NONE};
    Found found = {*rest ? ENTRY_NONE : ENTRY_CONVERSATION, protocol,
                   protocol->conversations.at[number]};
    for (Entry entry = 0; *rest == '/' && entry < ENTRY_CONVERSATION; entry++)
        if (strcmp(rest + 1, conversation_files[entry]) == 0)
            found.entry = entry;
    return found;
}

static Found find(const System *system, const Node *node)
{
    const char *path = node->path;
    if (!*path || strcmp(path, "/cs") == 0)
        return (Found){.entry = *path ? ENTRY_TRANSLATOR : ENTRY_TOP};
    size_t length = strcspn(path + 1, "/");
    Protocol *protocol = protocol_named(system, path + 1, length);
    return protocol ? find_in_protocol(protocol, path + 1 + length) : (Found){.entry = ENTRY_NONE};
}

static bool net_status(Process *process, const Node *node, Status *status)
{
    Entry entry = find(process->system, node).entry;
    if (entry == ENTRY_NONE)
        return process_fail(process, ERROR_MISSING);
    bool is_folder = entry == ENTRY_TOP || entry == ENTRY_PROTOCOL || entry == ENTRY_CONVERSATION;
    bool is_fact = entry == ENTRY_LOCAL || entry == ENTRY_REMOTE || entry == ENTRY_STATUS;
    *status = status_made_up(process, node, entry == ENTRY_TOP ? "net" : path_base(node->path),
                             is_folder ? MODE_FOLDER | 0555
                             : is_fact ? 0444
                                       : 0666);
    return true;
}

static bool net_list(Process *process, const Node *node, Listing *listing)
{
    Found found = find(process->system, node);
    if (found.entry == ENTRY_TOP) {
        const Network *network = network_of(process->system);
        listing_add(process, node, "cs", listing);
        for (size_t i = 0; i < COUNT_OF(network->protocols); i++)
            listing_add(process, node, network->protocols[i].name, listing);
    } else if (found.entry == ENTRY_PROTOCOL) {
        listing_add(process, node, "clone", listing);
        for (size_t number = 0; number < found.protocol->conversations.count; number++) {
            char name[24];
            (void)snprintf(name, sizeof name, "%zu", number);
            listing_add(process, node, name, listing);
        }
    } else {
        for (size_t i = 0; i < COUNT_OF(conversation_files); i++)
            listing_add(process, node, conversation_files[i], listing);
    }
    return true;
}

static Conversation *conversation_new(Protocol *protocol, int socket)
{
    if (protocol->free_numbers.count == 0) {
        VEC_PUSH(&protocol->free_numbers, (uint32_t)protocol->conversations.count);
        VEC_PUSH(&protocol->conversations, NULL);
    }
    Conversation *conversation = NEW(Conversation);
    *conversation =
        (Conversation){.number = VEC_POP(&protocol->free_numbers),
                       .socket_type = protocol->socket_type,
                       .socket = socket,
                       .state = socket >= 0 ? CONVERSATION_ESTABLISHED : CONVERSATION_CLOSED};
    TAILQ_INIT(&conversation->readers);
    uint32_t caller = socket >= 0
                          ? map_get(&protocol->callers, conversation_port(conversation, true))
                          : MAP_ABSENT;
    if (caller != MAP_ABSENT && protocol->conversations.at[caller])
        conversation_pair(conversation, protocol->conversations.at[caller]);
    return protocol->conversations.at[conversation->number] = conversation;
}

/* Opening clone or listen gives the ctl file of a new conversation. */
static File *open_new(Process *process, Found found, uint32_t mode)
{
    int socket = found.conversation ? conversation_accept(process, found.conversation) : -1;
    if (found.conversation && socket < 0)
        return NULL;
    Conversation *conversation = conversation_new(found.protocol, socket);
    Node node = {.device = &net_device,
                 .path = xsprintf("/%s/%u/ctl", found.protocol->name, conversation->number)};
    File *file = file_new(&node, mode);
    free(node.path);
    file->net.conversation = conversation;
    file->net.entry = ENTRY_CONTROL;
    conversation->opens++;
    return file;
}

static File *net_open(Process *process, const Node *node, uint32_t mode)
{
    Found found = find(process->system, node);
    if (found.entry == ENTRY_CLONE || found.entry == ENTRY_LISTEN)
        return open_new(process, found, mode);
    File *file = file_open_checked(process, node, mode);
    if (!file)
        return NULL;
    file->net.entry = found.entry;
    if (found.entry < ENTRY_CONVERSATION)
        (file->net.conversation = found.conversation)->opens++;
    return file;
}

static bool fact_contents(Request *request, Buffer *contents)
{
    static const char *const states[] = {[CONVERSATION_CLOSED] = "Closed",
                                         [CONVERSATION_CONNECTING] = "Connecting",
                                         [CONVERSATION_ANNOUNCED] = "Announced",
                                         [CONVERSATION_ESTABLISHED] = "Established",
                                         [CONVERSATION_HUNG_UP] = "Hungup"};
    const Conversation *conversation = request->file->net.conversation;
    Entry entry = request->file->net.entry;
    if (entry == ENTRY_CONTROL)
        buffer_printf(contents, "%u", conversation->number);
    else if (entry == ENTRY_STATUS)
        buffer_printf(contents, "%s\n", states[conversation->state]);
    else
        conversation_describe_end(conversation, entry == ENTRY_REMOTE, contents);
    return true;
}

static int64_t net_read(Request *request)
{
    const File *file = request->file;
    if (file->net.entry == ENTRY_DATA)
        return conversation_read(request, file->net.conversation);
    if (file->net.entry == ENTRY_TRANSLATOR)
        return request_answer(request, file->contents.bytes, file->contents.length);
    return request_snapshot(request, fact_contents);
}

/* Names stay as they are, since the ctl file looks them up. */
static int64_t translate(Request *request)
{
    const char *address = request_command(request);
    size_t length = strcspn(address, "!");
    const Protocol *protocol = strncmp(address, "net!", 4) == 0
                                   ? protocol_named(request->vm->system, "tcp", length)
                                   : protocol_named(request->vm->system, address, length);
    buffer_clear(&request->file->contents);
    if (!protocol || !address[length])
        return request_fail(request, "cannot translate address: no such network");
    buffer_printf(&request->file->contents, "/net/%s/clone %s", protocol->name,
                  address + length + 1);
    return (int64_t)request->count;
}

static int64_t net_write(Request *request)
{
    const File *file = request->file;
    if (file->net.entry == ENTRY_TRANSLATOR)
        return translate(request);
    Conversation *conversation = file->net.conversation;
    if (file->net.entry == ENTRY_DATA)
        return conversation_write(request, conversation);
    int64_t result = conversation_control(request, conversation);
    if (conversation->remote && conversation->socket >= 0)
        map_put(&find(request->vm->system, &file->node).protocol->callers,
                conversation_port(conversation, false), conversation->number);
    return result;
}

static void net_close(System *system, File *file)
{
    Conversation *conversation = file->net.conversation;
    if (!conversation || --conversation->opens > 0)
        return;
    Protocol *protocol = find(system, &file->node).protocol;
    protocol->conversations.at[conversation->number] = NULL;
    VEC_PUSH(&protocol->free_numbers, conversation->number);
    conversation_close(conversation);
    free(conversation);
}

static const FileSystem net_file_system = {.status = net_status,
                                           .list = net_list,
                                           .open = net_open,
                                           .read = net_read,
                                           .write = net_write,
                                           .close = net_close};

const Device net_device = {.letter = 'I', .name = "net", .file_system = &net_file_system};
