/* Of $Keyring and $Crypt, the digests and HMACs. Their other functions link, and raise if called.
 */
#include "builtin/crypt.h"

#include "builtin/call.h"
#include "builtin/modules.h"
#include "probe/moved.h"

#include <nettle/hmac.h>
#include <nettle/md4.h>
#include <nettle/nettle-meta.h>

typedef union HashState {
    struct md4_ctx md4;
    struct md5_ctx md5;
    struct sha1_ctx sha1;
    struct sha256_ctx sha256;
    struct sha512_ctx sha512;
} HashState;

/* Limbo sees only the first member. */
typedef struct DigestState {
    int32_t unused;
    uint32_t function; /* the index of the one that made it */
    HashState hash, inner, outer;
} DigestState;

static NativeStatus digest(NativeCall *call);
static NativeStatus hmac(NativeCall *call);
static NativeStatus copy_state(NativeCall *call);

enum { DIGEST_SIGNATURE = 0x07656377, HMAC_SIGNATURE = 0xec9ac159, COPY_SIGNATURE = 0x491fbd11 };

static const struct nettle_hash *const hashes[] = {&nettle_md4,    &nettle_md5,    &nettle_sha1,
                                                   &nettle_sha224, &nettle_sha256, &nettle_sha384,
                                                   &nettle_sha512, &nettle_md5,    &nettle_sha1};

/* In the order of `hashes`. */
static const NativeFunction functions[] = {
    {"md4", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"md5", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"sha1", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"sha224", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"sha256", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"sha384", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"sha512", DIGEST_SIGNATURE, "pipp", digest, NATIVE_HOLDS},
    {"hmac_md5", HMAC_SIGNATURE, "pippp", hmac, NATIVE_HOLDS},
    {"hmac_sha1", HMAC_SIGNATURE, "pippp", hmac, NATIVE_HOLDS},
    {"DigestState.copy", COPY_SIGNATURE, "p", copy_state, NATIVE_HOLDS},
};

const NativeModule keyring_module = {"$Keyring", functions, COUNT_OF(functions)};
const NativeModule crypt_module = {"$Crypt", functions, COUNT_OF(functions)};

static TypeId state_type(Heap *heap)
{
    static const ObjectClass distinct = {0};
    return heap_type(heap, sizeof(DigestState), NULL, 0, &distinct);
}

/* A module with functions that we lack has copies of these, so only the name says which it is. */
static uint32_t function_index(const NativeCall *call)
{
    uint32_t index = 0;
    while (functions[index].name != call->function->name)
        index++;
    return index;
}

static NativeStatus add_bytes(NativeCall *call, const Ptr *key, Ptr result, Ptr old)
{
    ARGUMENTS(call, Ptr bytes; int32_t count);
    Heap *heap = call_heap(call);
    uint32_t index = function_index(call);
    const struct nettle_hash *hash = hashes[index];
    if (in->count < 0 || (result != NIL && call_length(call, result) < hash->digest_size))
        return native_raise(call, ERROR_BOUNDS);
    if (old != NIL && (heap_type_of(heap, old) != state_type(heap) ||
                       HEAP_AT(heap, DigestState, old)->function != index))
        return native_raise(call, "the DigestState is not one that this function gave");
    Ptr object = old != NIL ? heap_retain(heap, old) : heap_new(heap, state_type(heap));
    if (object == NIL)
        return native_out_of_memory(call);
    DigestState *state = HEAP_AT(heap, DigestState, object);
    state->function = index;
    if (old == NIL && key)
        hmac_set_key(&state->outer, &state->inner, &state->hash, hash, call_length(call, *key),
                     ELEMENTS(call, uint8_t, *key));
    else if (old == NIL)
        hash->init(&state->hash);
    uint32_t count = LEAST((uint32_t)in->count, call_length(call, in->bytes));
    hash->update(&state->hash, count, ELEMENTS(call, uint8_t, in->bytes));
    probe_moved(&call->vm->probe, count);
    if (result != NIL && key)
        hmac_digest(&state->outer, &state->inner, &state->hash, hash, hash->digest_size,
                    ELEMENTS(call, uint8_t, result));
    else if (result != NIL)
        hash->digest(&state->hash, hash->digest_size, ELEMENTS(call, uint8_t, result));
    return return_pointer(call, object);
}

static NativeStatus digest(NativeCall *call)
{
    ARGUMENTS(call, Ptr bytes; int32_t count; Ptr digest, state);
    return add_bytes(call, NULL, in->digest, in->state);
}

static NativeStatus hmac(NativeCall *call)
{
    ARGUMENTS(call, Ptr bytes; int32_t count; Ptr key, digest, state);
    return add_bytes(call, &in->key, in->digest, in->state);
}

static NativeStatus copy_state(NativeCall *call)
{
    ARGUMENTS(call, Ptr state);
    Heap *heap = call_heap(call);
    if (in->state == NIL)
        return return_pointer(call, NIL);
    if (heap_type_of(heap, in->state) != state_type(heap))
        return native_raise(call, "the DigestState is not one that a digest gave");
    Ptr copy = heap_new(heap, state_type(heap));
    if (copy == NIL)
        return native_out_of_memory(call);
    *HEAP_AT(heap, DigestState, copy) = *HEAP_AT(heap, DigestState, in->state);
    return return_pointer(call, copy);
}

static NativeStatus not_provided(NativeCall *call)
{
    Error error;
    error_set(&error, "%s: public keys, ciphers and authentication are not provided",
              call->function->name);
    return native_raise(call, error.text);
}

struct PartialModule {
    NativeModule native;
    NativeFunction *functions;
    Arena names;
};

static const NativeFunction *find(const NativeModule *module, const Import *import)
{
    for (size_t i = 0; i < module->count; i++)
        if (strcmp(module->functions[i].name, import->name) == 0 &&
            module->functions[i].signature == import->signature)
            return &module->functions[i];
    return NULL;
}

static bool has_all(const NativeModule *module, const ImportTable *imports)
{
    for (uint32_t i = 0; imports && i < imports->count; i++)
        if (!find(module, &imports->functions[i]))
            return false;
    return true;
}

const NativeModule *crypt_load(System *system, const NativeModule *module,
                               const ImportTable *imports)
{
    if (has_all(module, imports))
        return module;
    VEC_EACH (known, &system->partial_modules)
        if ((*known)->native.name == module->name && has_all(&(*known)->native, imports))
            return &(*known)->native;
    PartialModule *partial = NEW(PartialModule);
    partial->functions = NEW_ARRAY(NativeFunction, imports->count);
    partial->native = (NativeModule){module->name, partial->functions, imports->count};
    for (uint32_t i = 0; i < imports->count; i++) {
        const Import *import = &imports->functions[i];
        const NativeFunction *provided = find(module, import);
        partial->functions[i] =
            provided ? *provided
                     : (NativeFunction){arena_strdup(&partial->names, import->name),
                                        import->signature, "?", not_provided, NATIVE_HOLDS};
    }
    VEC_PUSH(&system->partial_modules, partial);
    return &partial->native;
}

void crypt_free(PartialModule *module)
{
    arena_free(&module->names);
    free(module->functions);
    free(module);
}
