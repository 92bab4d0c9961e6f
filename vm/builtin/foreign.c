#include "builtin/foreign.h"

#include "builtin/call.h"
#include "builtin/foreign_guard.h"
#include "builtin/foreign_type.h"
#include "record/ticker.h"

#include <dlfcn.h>
#include <errno.h>
#include <ffi.h>
#include <stdio.h>
#include <stdio_ext.h>

typedef struct ForeignFunction {
    void (*address)(void);
    ffi_cif interface;
    ForeignType type;
    ffi_type *host_types[FOREIGN_ARGUMENT_LIMIT];
    uint16_t offsets[FOREIGN_ARGUMENT_LIMIT]; /* in the frame */
    char letters[FOREIGN_ARGUMENT_LIMIT + 1];
    CallHistory history;
} ForeignFunction;

struct ForeignModule {
    NativeModule native;
    char *path;
    NativeFunction *functions;
    ForeignFunction *targets;
};

static const struct {
    ffi_type *host;
    char letter;
    uint16_t size;
} crossings[] = {
    [CROSS_INT] = {&ffi_type_sint32, 'i', 4},     [CROSS_REAL] = {&ffi_type_double, 'r', 8},
    [CROSS_STRING] = {&ffi_type_pointer, 'p', 4}, [CROSS_BIG] = {&ffi_type_sint64, 'l', 8},
    [CROSS_BYTE] = {&ffi_type_uint8, 'b', 1},     [CROSS_BYTES] = {&ffi_type_pointer, 'p', 4},
    [CROSS_NOTHING] = {&ffi_type_void, '\0', 0}};

typedef union HostValue {
    ffi_arg word;
    int64_t big;
    double real;
    const char *text;
} HostValue;

/* Numbers are passed from where they lie; strings are copied into vm->scratch. */
static void gather(const NativeCall *call, const ForeignFunction *target, char **pointers,
                   void **values)
{
    Buffer *texts = &call->vm->scratch;
    size_t starts[FOREIGN_ARGUMENT_LIMIT];
    uint32_t count = target->type.count;
    buffer_clear(texts);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = call->frame + target->offsets[i];
        starts[i] = texts->length;
        if (target->type.arguments[i] == CROSS_STRING) {
            string_to_utf8(call_heap(call), *(const Ptr *)values[i], texts);
            buffer_add_byte(texts, 0);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (target->host_types[i] != &ffi_type_pointer)
            continue;
        Ptr object = *(const Ptr *)values[i];
        if (target->type.arguments[i] == CROSS_STRING)
            pointers[i] = texts->bytes + starts[i];
        else
            pointers[i] = object == NIL ? NULL : ELEMENTS(call, char, object);
        values[i] = (void *)&pointers[i];
    }
}

static NativeStatus deliver(NativeCall *call, Crossing crossing, HostValue result)
{
    switch (crossing) {
    case CROSS_INT:
        return return_int(call, (int32_t)result.word);
    case CROSS_REAL:
        return return_real(call, result.real);
    case CROSS_BIG:
        return return_big(call, result.big);
    case CROSS_BYTE:
        *native_result(call) = (uint8_t)result.word;
        return NATIVE_DONE;
    case CROSS_STRING:
        return result.text ? return_text(call, result.text, strlen(result.text))
                           : return_pointer(call, NIL);
    default:
        return NATIVE_DONE;
    }
}

typedef struct HostCall {
    GuardedCall guarded;
    ForeignFunction *target;
    void **values;
    HostValue result;
} HostCall;

static void call_host(GuardedCall *guarded)
{
    HostCall *host = CONTAINER_OF(guarded, HostCall, guarded);
    ffi_call(&host->target->interface, host->target->address, &host->result, host->values);
}

static NativeStatus call_foreign(NativeCall *call)
{
    /* The table of NativeFunctions has no room for more, but its letters lead back here. */
    ForeignFunction *target = CONTAINER_OF(call->function->arguments, ForeignFunction, letters);
    char *pointers[FOREIGN_ARGUMENT_LIMIT];
    void *values[FOREIGN_ARGUMENT_LIMIT];
    gather(call, target, pointers, values);
    HostCall host = {{call_host}, target, values, {0}};
    /* A profiler's signal would end a sleep or a poll early. */
    ticker_enter_call(&target->history);
    errno = 0;
    if (!foreign_guard_call(&host.guarded))
        vm_interrupt(call->vm);
    int cause = errno;
    ticker_leave_call(&target->history);
    if (cause)
        process_fail_errno(call_process(call), cause);
    /* What C printed must not wait in a buffer while Limbo prints. */
    if (__fpending(stdout) > 0)
        (void)fflush(stdout);
    return deliver(call, target->type.result, host.result);
}

static bool bind_function(void *library, const Import *import, ForeignFunction *target,
                          Error *error)
{
    if (strcmp(import->name, ".mp") == 0)
        return error_set(error, "a C library gives only functions, not data");
    void *symbol = foreign_guard_find(library, import->name);
    if (!symbol)
        return error_set(error, "it has no symbol %s", import->name);
    if (!foreign_type_of(import, &target->type, error))
        return false;
    target->address = FFI_FN(symbol);
    uint32_t offset = FRAME_ARGUMENTS;
    for (uint32_t i = 0; i < target->type.count; i++) {
        Crossing crossing = target->type.arguments[i];
        uint32_t size = crossings[crossing].size;
        offset = (offset + size - 1) & ~(size - 1);
        target->offsets[i] = (uint16_t)offset;
        target->host_types[i] = crossings[crossing].host;
        target->letters[i] = crossings[crossing].letter;
        offset += size;
    }
    if (ffi_prep_cif(&target->interface, FFI_DEFAULT_ABI, target->type.count,
                     crossings[target->type.result].host, target->host_types) != FFI_OK)
        return error_set(error, "%s: libffi cannot make this call", import->name);
    return true;
}

void foreign_free(ForeignModule *module)
{
    for (size_t i = 0; i < module->native.count; i++)
        free((char *)module->functions[i].name);
    free(module->functions);
    free(module->targets);
    free(module->path);
    free(module);
}

static ForeignModule *bind_module(void *library, const char *path, const ImportTable *imports,
                                  Error *error)
{
    uint32_t count = imports ? imports->count : 0;
    ForeignModule *module = NEW(ForeignModule);
    module->path = xstrdup(path);
    module->functions = NEW_ARRAY(NativeFunction, count);
    module->targets = NEW_ARRAY(ForeignFunction, count);
    module->native = (NativeModule){module->path, module->functions, count};
    for (uint32_t i = 0; i < count; i++) {
        const Import *import = &imports->functions[i];
        ForeignFunction *target = &module->targets[i];
        if (!bind_function(library, import, target, error)) {
            foreign_free(module);
            return NULL;
        }
        module->functions[i] = (NativeFunction){xstrdup(import->name), import->signature,
                                                target->letters, call_foreign, false};
    }
    return module;
}

/* The importer may be unloaded, so a module is known by what it offers. */
static bool offers(const NativeModule *module, const ImportTable *imports)
{
    bool alike = module->count == (imports ? imports->count : 0);
    for (size_t i = 0; alike && i < module->count; i++)
        alike = module->functions[i].signature == imports->functions[i].signature &&
                strcmp(module->functions[i].name, imports->functions[i].name) == 0;
    return alike;
}

const NativeModule *foreign_load(System *system, const char *path, const ImportTable *imports,
                                 Error *error)
{
    VEC_EACH (known, &system->foreign_modules)
        if (strcmp((*known)->path, path) == 0 && offers(&(*known)->native, imports))
            return &(*known)->native;
    /* It stays loaded to the end, so that a profiler can still name its addresses. */
    void *library = foreign_guard_open(path + strlen(FOREIGN_PREFIX));
    if (!library) {
        error_set(error, "%s", dlerror());
        return NULL;
    }
    ForeignModule *module = bind_module(library, path, imports, error);
    if (!module) {
        error_set(error, "%s: %s", path, error->text);
        dlclose(library);
        return NULL;
    }
    VEC_PUSH(&system->foreign_modules, module);
    return &module->native;
}
