/* 9P2000's messages, as a client writes and reads them. */
#pragma once

#include "builtin/file.h"

#define NINEP_VERSION "9P2000"
#define NINEP_NO_FID UINT32_MAX

enum {
    NINEP_NO_TAG = UINT16_MAX,
    NINEP_HEADER = 7,     /* size, type and tag */
    NINEP_IO_HEADER = 24, /* what a message needs beside the data of a read or write */
    NINEP_WALK_MAX = 16,
};

/* Requests. The type of the reply is one more. */
typedef enum NinepType {
    NINEP_NEGOTIATE = 100,
    NINEP_ATTACH = 104,
    NINEP_ERROR = 106, /* only its reply exists */
    NINEP_FLUSH = 108,
    NINEP_WALK = 110,
    NINEP_OPEN = 112,
    NINEP_CREATE = 114,
    NINEP_READ = 116,
    NINEP_WRITE = 118,
    NINEP_CLUNK = 120,
    NINEP_REMOVE = 122,
    NINEP_STAT = 124,
    NINEP_WSTAT = 126,
} NinepType;

/* Each type uses the members that it needs. */
typedef struct NinepRequest {
    NinepType type;
    uint16_t tag, old_tag;
    uint32_t fid, new_fid;
    uint32_t count; /* bytes to move, the largest message, or elements of `name` to walk */
    uint64_t offset;
    uint32_t mode, permissions;
    const char *name; /* the version, the tree, a path such as "/a/b", or the new file */
    const char *user;
    const uint8_t *data;
    const Status *changes;
} NinepRequest;

typedef struct NinepReply {
    NinepType type; /* of the request, or NINEP_ERROR */
    uint16_t tag;
    uint32_t count; /* bytes moved, the largest message, elements walked, or an open's iounit */
    bool is_folder;
    /* In the message: the error, the version, what was read, or a file's status. */
    const uint8_t *data;
    size_t length;
} NinepReply;

/* Appends a message. A text too long for its field makes one larger than any size agreed. */
void ninep_encode(const NinepRequest *request, Buffer *out);
/* The size of the message that begins with these four bytes. */
uint32_t ninep_size(const uint8_t *bytes);
/* Takes one whole message. False if it is malformed. */
bool ninep_decode(const uint8_t *bytes, size_t size, NinepReply *reply);
/* Reads one file's status, and gives how many bytes that took; 0 if it is malformed. */
size_t ninep_decode_status(const uint8_t *bytes, size_t size, Status *status);
