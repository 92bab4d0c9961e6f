/* Finding a host's addresses. A name is looked up by a thread of the host, since that may take
 * long. */
#pragma once

#include <netdb.h>
#include <stdbool.h>

typedef struct Lookup Lookup;

/* `address` is "host!service". With no host, or "*", it stands for every interface. */
Lookup *lookup_begin(const char *address, int socket_type);
/* -1 once the answer is there; until then a descriptor that becomes readable with it. */
int lookup_pending(const Lookup *lookup);
/* The addresses; or NULL, and why. */
const struct addrinfo *lookup_result(const Lookup *lookup, const char **cause);
/* At any time. It takes NULL. */
void lookup_end(Lookup *lookup);
