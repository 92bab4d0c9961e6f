#include "builtin/ninep.h"

#include <string.h>

enum { QID_FOLDER = 0x80, QID_BYTES = 13 };

static void store(char *place, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        place[i] = (char)(value >> 8 * i);
}

static void put(Buffer *out, uint64_t value, size_t size)
{
    char bytes[sizeof value];
    store(bytes, value, size);
    buffer_add(out, bytes, size);
}

static void put_part(Buffer *out, const char *text, size_t length)
{
    put(out, length, 2);
    buffer_add(out, text, length);
}

static void put_text(Buffer *out, const char *text)
{
    put_part(out, text ? text : "", text ? strlen(text) : 0);
}

/* All ones, or an empty text, leaves a member as it is. */
static void put_changes(Buffer *out, const Status *changes)
{
    size_t start = out->length;
    put(out, 0, 4);
    for (size_t i = 0; i < 2 + 4 + QID_BYTES; i++)
        buffer_add_byte(out, UINT8_MAX);
    put(out, changes->mode, 4);
    put(out, changes->accessed, 4);
    put(out, changes->modified, 4);
    put(out, (uint64_t)changes->length, 8);
    put_text(out, changes->name);
    put_text(out, changes->owner);
    put_text(out, changes->group);
    put_text(out, NULL);
    store(out->bytes + start, out->length - start - 2, 2);
    store(out->bytes + start + 2, out->length - start - 4, 2);
}

static void put_walk(Buffer *out, const NinepRequest *request)
{
    put(out, request->new_fid, 4);
    put(out, request->count, 2);
    const char *at = request->name;
    for (uint32_t i = 0; i < request->count; i++) {
        size_t length = strcspn(++at, "/");
        put_part(out, at, length);
        at += length;
    }
}

static void put_after_fid(Buffer *out, const NinepRequest *request)
{
    switch (request->type) {
    case NINEP_WALK:
        put_walk(out, request);
        break;
    case NINEP_CREATE:
        put_text(out, request->name);
        put(out, request->permissions, 4);
        put(out, request->mode, 1);
        break;
    case NINEP_OPEN:
        put(out, request->mode, 1);
        break;
    case NINEP_READ:
    case NINEP_WRITE:
        put(out, request->offset, 8);
        put(out, request->count, 4);
        if (request->type == NINEP_WRITE && request->count > 0)
            buffer_add(out, request->data, request->count);
        break;
    case NINEP_WSTAT:
        put_changes(out, request->changes);
        break;
    default:
        break;
    }
}

void ninep_encode(const NinepRequest *request, Buffer *out)
{
    size_t start = out->length;
    put(out, 0, 4);
    put(out, request->type, 1);
    put(out, request->tag, 2);
    if (request->type == NINEP_NEGOTIATE) {
        put(out, request->count, 4);
        put_text(out, request->name);
    } else if (request->type == NINEP_FLUSH) {
        put(out, request->old_tag, 2);
    } else if (request->type == NINEP_ATTACH) {
        put(out, request->new_fid, 4);
        put(out, NINEP_NO_FID, 4);
        put_text(out, request->user);
        put_text(out, request->name);
    } else {
        put(out, request->fid, 4);
        put_after_fid(out, request);
    }
    store(out->bytes + start, out->length - start, 4);
}

/* Reading past the end gives zeros, and is found out afterwards. */
typedef struct MessageReader {
    const uint8_t *at;
    size_t left;
    bool is_short;
} MessageReader;

static const uint8_t *take(MessageReader *reader, size_t size)
{
    reader->is_short |= size > reader->left;
    if (reader->is_short)
        return NULL;
    reader->at += size;
    reader->left -= size;
    return reader->at - size;
}

static uint64_t get(MessageReader *reader, size_t size)
{
    const uint8_t *bytes = take(reader, size);
    uint64_t value = 0;
    while (bytes && size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

static void get_data(MessageReader *reader, size_t size_of_length, NinepReply *reply)
{
    reply->length = get(reader, size_of_length);
    reply->data = take(reader, reply->length);
}

static void get_qid(MessageReader *reader, NinepReply *reply)
{
    reply->is_folder = get(reader, 1) & QID_FOLDER;
    take(reader, QID_BYTES - 1);
}

uint32_t ninep_size(const uint8_t *bytes)
{
    return (uint32_t)get(&(MessageReader){bytes, 4, false}, 4);
}

bool ninep_decode(const uint8_t *bytes, size_t size, NinepReply *reply)
{
    MessageReader reader = {bytes, size, false};
    if (get(&reader, 4) != size)
        return false;
    *reply = (NinepReply){.type = (NinepType)(get(&reader, 1) - 1)};
    reply->tag = (uint16_t)get(&reader, 2);
    switch (reply->type) {
    case NINEP_NEGOTIATE:
        reply->count = (uint32_t)get(&reader, 4);
        get_data(&reader, 2, reply);
        break;
    case NINEP_ERROR:
    case NINEP_STAT:
        get_data(&reader, 2, reply);
        break;
    case NINEP_ATTACH:
        get_qid(&reader, reply);
        break;
    case NINEP_WALK:
        reply->count = (uint32_t)get(&reader, 2);
        take(&reader, (size_t)reply->count * QID_BYTES);
        break;
    case NINEP_OPEN:
    case NINEP_CREATE:
        get_qid(&reader, reply);
        reply->count = (uint32_t)get(&reader, 4);
        break;
    case NINEP_READ:
        get_data(&reader, 4, reply);
        reply->count = (uint32_t)reply->length;
        break;
    case NINEP_WRITE:
        reply->count = (uint32_t)get(&reader, 4);
        break;
    case NINEP_FLUSH:
    case NINEP_CLUNK:
    case NINEP_REMOVE:
    case NINEP_WSTAT:
        break;
    default:
        return false;
    }
    return !reader.is_short && reader.left == 0;
}

static char *get_text(MessageReader *reader)
{
    size_t length = get(reader, 2);
    const uint8_t *text = take(reader, length);
    return text ? xstrndup((const char *)text, length) : NULL;
}

size_t ninep_decode_status(const uint8_t *bytes, size_t size, Status *status)
{
    MessageReader outer = {bytes, size, false};
    size_t length = get(&outer, 2);
    MessageReader reader = {take(&outer, length), length, false};
    if (outer.is_short)
        return 0;
    take(&reader, 2 + 4); /* the server's own device */
    *status = (Status){.mode = (uint32_t)get(&reader, 1) << 24};
    status->version = (uint32_t)get(&reader, 4);
    status->path = get(&reader, 8);
    status->mode |= (uint32_t)get(&reader, 4);
    status->accessed = (uint32_t)get(&reader, 4);
    status->modified = (uint32_t)get(&reader, 4);
    status->length = (int64_t)get(&reader, 8);
    status->name = get_text(&reader);
    status->owner = get_text(&reader);
    status->group = get_text(&reader);
    status->modifier = get_text(&reader);
    if (reader.is_short)
        status_free(status);
    return reader.is_short ? 0 : length + 2;
}
