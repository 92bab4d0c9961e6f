/* The code of an ELF file of any class and byte order: where it lies, and its symbols. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

typedef struct TextSymbol {
    uint64_t address, end;
    const char *name; /* a clone has its parent's */
    int rank;         /* of several at one address, the highest is kept */
    bool indirect;    /* the dynamic linker calls it, to choose the code that has this name */
} TextSymbol;

/* Addresses are those of the file. A zeroed Image is empty. */
typedef struct Image {
    Arena arena;
    VEC(TextSymbol) symbols; /* by address */
    uint64_t start, end;     /* of all its code */
    uint64_t ktzero;
    uint64_t etext; /* the symbol's value, or else `end` */
    bool stripped;  /* it has at most its exported symbols, and no file of debugging data */
} Image;

/* The error begins with the path. */
bool image_read(Image *image, const char *path, Error *error);
/* Much quicker, but right only at these addresses, which must be sorted. */
bool image_read_some(Image *image, const char *path, const uint64_t *addresses, size_t count,
                     Error *error);
/* The same for a file's bytes, which libelf may change. The error does not name the file. */
bool image_parse(Image *image, char *bytes, size_t length, Error *error);
void image_free(Image *image);

/* Copies the name. Call image_sort before the next search. */
void image_add_symbol(Image *image, TextSymbol symbol);
void image_sort(Image *image);
/* NULL if no symbol covers the address. */
const TextSymbol *image_symbol_at(const Image *image, uint64_t address);

/* The length of "markheap" in "markheap.part.0.cold". */
size_t parent_name_length(const char *name);
