#include "builtin/lookup.h"

#include "base/alloc.h"
#include "base/macros.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { RESOLVER_STACK_BYTES = 1 << 20 };

struct Lookup {
    atomic_int references;
    atomic_bool is_done;
    int event; /* or -1 */
    char *host, *service;
    struct addrinfo hints, *found;
    int status;
};

/* The ports of 9P, which the host's list of services lacks. */
static const char *host_service(const char *name)
{
    static const char *const ports[][2] = {{"styx", "6666"}, {"9fs", "564"}, {"*", "0"}};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        if (strcmp(name, ports[i][0]) == 0)
            return ports[i][1];
    return name;
}

void lookup_end(Lookup *lookup)
{
    if (!lookup || --lookup->references > 0)
        return;
    if (lookup->found)
        freeaddrinfo(lookup->found);
    if (lookup->event >= 0)
        close(lookup->event);
    free(lookup->host);
    free(lookup->service);
    free(lookup);
}

static void *resolve(void *argument)
{
    Lookup *lookup = argument;
    lookup->status = getaddrinfo(lookup->host, lookup->service, &lookup->hints, &lookup->found);
    lookup->is_done = true;
    eventfd_write(lookup->event, 1);
    lookup_end(lookup);
    return NULL;
}

/* The thread takes no signals, since their handlers expect the machine's own thread. */
static bool start_resolver(Lookup *lookup)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, RESOLVER_STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    lookup->event = eventfd(0, EFD_CLOEXEC);
    lookup->references = 2;
    bool started = lookup->event >= 0 && pthread_create(&thread, &attributes, resolve, lookup) == 0;
    if (!started)
        lookup->references = 1;
    pthread_attr_destroy(&attributes);
    return started;
}

/* The C library would take a port past the last one modulo 65,536, and no port for port 0. */
static bool is_bad_port(const char *service)
{
    char *end;
    unsigned long port = strtoul(service, &end, 10);
    return !*end && (!isdigit((uint8_t)*service) || port > UINT16_MAX);
}

Lookup *lookup_begin(const char *address, int socket_type)
{
    Lookup *lookup = NEW(Lookup);
    const char *mark = strchr(address, '!');
    bool is_anywhere = !mark || strncmp(address, "*!", 2) == 0;
    lookup->references = 1;
    lookup->event = -1;
    lookup->host = is_anywhere ? NULL : xstrndup(address, (size_t)(mark - address));
    lookup->service = xstrdup(host_service(mark ? mark + 1 : address));
    lookup->hints = (struct addrinfo){.ai_flags = AI_PASSIVE, .ai_socktype = socket_type};
    struct addrinfo numeric = lookup->hints;
    numeric.ai_flags |= AI_NUMERICHOST;
    lookup->status = is_bad_port(lookup->service)
                         ? EAI_SERVICE
                         : getaddrinfo(lookup->host, lookup->service, &numeric, &lookup->found);
    if (lookup->status == EAI_NONAME && lookup->host && *lookup->host) {
        if (start_resolver(lookup))
            return lookup;
        lookup->status = EAI_MEMORY;
    }
    lookup->is_done = true;
    return lookup;
}

int lookup_pending(const Lookup *lookup)
{
    return lookup->is_done ? -1 : lookup->event;
}

const struct addrinfo *lookup_result(const Lookup *lookup, const char **cause)
{
    *cause = lookup->status == EAI_SERVICE ? "unknown service" : gai_strerror(lookup->status);
    return lookup->found;
}
