/* The code of an executable or a library: where it lies, and its symbols. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#include <elfutils/libdwfl.h>
#include <stdint.h>

/* A function, or a section of code. */
typedef struct TextRange {
    uint64_t address, end;
    const char *name; /* a clone has its parent's */
    int rank;         /* of several symbols at one address, the highest is kept */
    bool indirect;    /* the dynamic linker calls it, to choose the code that has this name */
} TextRange;

typedef VEC(TextRange) TextRanges;

/* Addresses are those of the file. A zeroed Image is empty. */
typedef struct Image {
    Arena arena;
    TextRanges symbols, sections; /* by address */
    uint64_t start, end;          /* of all its code */
    uint64_t etext;               /* the symbol's value, or else `end` */
    bool stripped; /* it has at most its exported symbols, and no file of debugging data */
} Image;

/* An ELF file of any class and byte order, or Plan 9's a.out. The error begins with the path. */
bool image_read(Image *image, const char *path, Error *error);
void image_free(Image *image);
/* NULL if none covers the address. */
const TextRange *image_find(const TextRanges *ranges, uint64_t address);

/* The rest is for the readers of each format, whose errors do not name the file. */
/* `merged` takes the place of the symbols in its span of the module, which may be empty. */
bool image_read_elf(Image *image, Dwfl_Module *module, TextRange merged, Error *error);
bool image_is_aout(const uint8_t magic[4]);
bool image_read_aout(Image *image, const uint8_t *bytes, size_t length, Error *error);

/* Copies the name. Call image_sort before the next search. */
void image_add(Image *image, TextRanges *ranges, TextRange range);
void image_sort(Image *image);

/* For Dwfl_Callbacks. Unlike libdwfl's own, it never asks a debuginfod server. */
int image_find_debuginfo(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word crc, char **found);
