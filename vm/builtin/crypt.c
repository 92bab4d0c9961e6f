/* Of $Crypt, only md5: Inferno's Limbo compiler makes its signatures with it. */
#include "builtin/call.h"
#include "builtin/modules.h"

#include <nettle/md5.h>

/* Limbo sees only the first member. */
typedef struct DigestState {
    int32_t unused;
    struct md5_ctx md5;
} DigestState;

static NativeStatus crypt_md5(NativeCall *call)
{
    static const ObjectClass state_class = {0};
    ARGUMENTS(call, Ptr bytes; int32_t count; Ptr digest, state);
    Heap *heap = call_heap(call);
    TypeId type = heap_type(heap, sizeof(DigestState), NULL, 0, &state_class);
    if (in->count < 0 || (in->digest != NIL && call_length(call, in->digest) < MD5_DIGEST_SIZE))
        return native_raise(call, ERROR_BOUNDS);
    if (in->state != NIL && heap_type_of(heap, in->state) != type)
        return native_raise(call, "md5: the state is not one that md5 gave");
    Ptr state = in->state != NIL ? heap_retain(heap, in->state) : heap_new(heap, type);
    if (state == NIL)
        return native_out_of_memory(call);
    struct md5_ctx *md5 = &HEAP_AT(heap, DigestState, state)->md5;
    if (in->state == NIL)
        md5_init(md5);
    uint32_t room = call_length(call, in->bytes);
    md5_update(md5, LEAST((uint32_t)in->count, room), ELEMENTS(call, uint8_t, in->bytes));
    if (in->digest != NIL)
        md5_digest(md5, MD5_DIGEST_SIZE, ELEMENTS(call, uint8_t, in->digest));
    return return_pointer(call, state);
}

static const NativeFunction functions[] = {{"md5", 0x07656377, "pipp", crypt_md5, false}};

const NativeModule crypt_module = {"$Crypt", functions, COUNT_OF(functions)};
