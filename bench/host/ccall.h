/* A call of a C function through libffi, with its arguments made from text. */
#pragma once

#include "base/buffer.h"
#include "bench/host/prototype.h"

#include <ffi.h>

typedef void CFunction(void);

typedef union CValue {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    ffi_arg widened; /* how libffi returns an integer */
    float f;
    double d;
    long double ld;
    void *pointer;
} CValue;

/* It points into itself: do not copy or move it. */
typedef struct CCall {
    CPrototype prototype;
    ffi_cif interface;
    ffi_type *types[PROTOTYPE_MAX_PARAMETERS];
    CValue arguments[PROTOTYPE_MAX_PARAMETERS];
    void *addresses[PROTOTYPE_MAX_PARAMETERS];
    void *blocks[PROTOTYPE_MAX_PARAMETERS]; /* what pointers point at */
    CValue result;
    CFunction *function;
    CFunction *empty; /* does nothing, and can be called in the same way */
} CCall;

/* Whether it succeeds or not, end with ccall_free. A pointer's argument is NULL, @SIZE for so
 * many zero bytes, or text. */
bool ccall_prepare(CCall *call, const char *prototype, char *const *arguments, unsigned count,
                   Error *error);
/* Loads the library, for good, and finds the function in it. */
bool ccall_bind(CCall *call, const char *library, Error *error);
void ccall_free(CCall *call);

static inline void ccall_invoke(CCall *call, CFunction *function)
{
    ffi_call(&call->interface, function, &call->result, call->addresses);
}

/* Appends nothing for void, and the address of what a pointer points at. */
void ccall_describe(CType type, const CValue *result, Buffer *text);
