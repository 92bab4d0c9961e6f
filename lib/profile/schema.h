/*
 * What a profile holds, field by field. Saving, loading and merging all follow these tables, so a
 * new field is a member in profile.h and a row in schema.c.
 */
#pragma once

#include "profile/profile.h"

/* A table's rows may refer to earlier tables, and to its own earlier rows. */
typedef enum TableId {
    TABLE_MODULES,
    TABLE_FILES,
    TABLE_FUNCTIONS,
    TABLE_LINES,
    TABLE_INSTRUCTIONS,
    TABLE_CALLS,
    TABLE_THREADS,
    TABLE_FRAMES,
    TABLE_WAITS,
    TABLE_WAKERS,
    TABLE_CHANNELS,
    TABLE_LIVES,
    TABLE_LIVE_THREADS,
    TABLE_DEAD_THREADS,
    TABLE_HOLDERS,
    TABLE_HOLDINGS,
    TABLE_CYCLES,
    TABLE_ALLOCATIONS,
    TABLE_SYMBOLS,
    TABLE_PHASES,
    TABLE_TRIGGERS,
    TABLE_NATIVE_FRAMES,
    TABLE_IDS
} TableId;

typedef enum FieldType {
    FIELD_COUNT,     /* uint64_t */
    FIELD_SMALL,     /* uint32_t */
    FIELD_NUMBER,    /* a double, not below 0 */
    FIELD_SQUARE,    /* the square of such a number */
    FIELD_FLAG,      /* bool */
    FIELD_TEXT,      /* a string, or NULL */
    FIELD_CHOICE,    /* an enum, saved as one of `names` */
    FIELD_INDEX,     /* a row of `table`, or NO_INDEX */
    FIELD_OPCODE,    /* an index into `opcodes`, saved as the name */
    FIELD_SOURCE,    /* the text of a ProfileFile */
    FIELD_HISTOGRAM, /* the buckets of a Times */
    FIELD_NOTES,     /* a VEC of strings */
    FIELD_OBJECT,    /* more `fields` of the same record, under a key of their own */
    FIELD_ROWS,      /* a RowRange of `table`, repeated for scripts, and never read */
    FIELD_COMPUTED,  /* what `compute` gives; it is saved for scripts, and never read */
} FieldType;

typedef enum Presence {
    PRESENT_OPTIONAL, /* always saved; a file without it gives 0, NULL or NO_INDEX */
    PRESENT_REQUIRED,
    PRESENT_UNLESS_ZERO,
    PRESENT_NULL_IF_ZERO,
    PRESENT_WITH_MEMORY, /* with Method.memory, and then required */
    PRESENT_WITH_NATIVE, /* in kprof's profiles */
} Presence;

typedef enum MergeRule {
    MERGE_FIRST, /* the first profile's value, unless that is NULL */
    MERGE_KEY,   /* rows that agree in all their keys become one */
    MERGE_SUM,
    MERGE_MAX,   /* for a flag: set if either is */
    MERGE_ALL,   /* a flag that is set if both are */
    MERGE_TIMED, /* a count that is added, and weighs the Times at the offset `times` */
    MERGE_NONE,  /* it is derived, or merged with another field */
} MergeRule;

typedef struct Computed {
    enum { COMPUTED_NOTHING, COMPUTED_TEXT, COMPUTED_NUMBER, COMPUTED_FLAG } kind;
    const char *text;
    double number;
} Computed;

/* A list of fields ends with one that has no key. */
typedef struct SchemaField {
    const char *key;
    size_t key_length;
    size_t offset; /* in the record */
    FieldType type;
    Presence presence;
    MergeRule merge;
    union {
        TableId table;
        size_t times;
        const char *const *names; /* ends with NULL */
        const struct SchemaField *fields;
        Computed (*compute)(const Profile *profile, const void *member);
    };
} SchemaField;

typedef struct SchemaTable {
    const char *key;
    size_t offset; /* of its VEC in a Profile */
    size_t row_size;
    const SchemaField *fields;
    Presence presence; /* optional, required, or left out when it has no rows */
} SchemaTable;

enum { SCHEMA_MOST_FIELDS = 128 };

/* The fields of the Profile itself. */
extern const SchemaField schema_whole[];
extern const SchemaTable schema_tables[TABLE_IDS];

typedef VEC(const char *) SchemaNotes;

/* A table of any type. Its `count` and `capacity` are in rows. */
typedef VEC(char) SchemaRows;

static inline SchemaRows *schema_rows(const Profile *profile, TableId table)
{
    return (SchemaRows *)((const char *)profile + schema_tables[table].offset);
}

static inline char *schema_row(const Profile *profile, TableId table, size_t index)
{
    return schema_rows(profile, table)->at + index * schema_tables[table].row_size;
}

/* Appends a zeroed row. */
char *schema_add_row(Profile *profile, TableId table);

/* The field of a record, as the type that it has. */
#define SCHEMA_MEMBER(Type, record, field) (*(Type *)((record) + (field)->offset))
