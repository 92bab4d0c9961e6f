/* The prototype of a C function, as a manual page gives it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { PROTOTYPE_MAX_PARAMETERS = 32, PROTOTYPE_MAX_NAME = 255 };

typedef enum CKind {
    C_VOID,
    C_SIGNED,
    C_UNSIGNED,
    C_REAL,
    C_STRING, /* a pointer to char */
    C_POINTER,
} CKind;

typedef struct CType {
    CKind kind;
    uint8_t size;
} CType;

typedef struct CPrototype {
    char name[PROTOTYPE_MAX_NAME + 1];
    CType result;
    CType parameters[PROTOTYPE_MAX_PARAMETERS];
    unsigned count;
    bool variadic;
    unsigned fixed; /* how many stand before the "..."; the types after it are this call's */
} CPrototype;

/* The error names the column and what was expected there. */
bool prototype_parse(const char *text, CPrototype *prototype, Error *error);
