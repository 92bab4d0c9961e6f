#include "profile/profile.h"

#include "profile/schema.h"

#include <string.h>

Profile *profile_new(void)
{
    Profile *profile = NEW(Profile);
    profile->runs = profile->batches = 1;
    profile->method = (Method){.command = "", .title = "", .host = "", .clock = "", .gc = ""};
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    VEC_FREE(&profile->notes);
    VEC_FREE(&profile->native.warnings);
    VEC_FREE(&profile->opcodes);
    map_free(&profile->opcode_index);
    for (TableId table = 0; table < TABLE_IDS; table++)
        VEC_FREE(schema_rows(profile, table));
    threading_free(&profile->threading);
    profile_heap_free(&profile->heap);
    arena_free(&profile->arena);
    free(profile);
}

const char *profile_keep(Profile *profile, char *text)
{
    const char *kept = arena_strdup(&profile->arena, text);
    free(text);
    return kept;
}

uint32_t profile_opcode(Profile *profile, const char *name)
{
    uint64_t key = map_text_key(name, strlen(name));
    uint32_t index;
    MAP_SEARCH(&profile->opcode_index, key, index, strcmp(profile->opcodes.at[index], name) == 0);
    if (index != MAP_ABSENT)
        return index;
    VEC_PUSH(&profile->opcodes, arena_strdup(&profile->arena, name));
    return map_intern(&profile->opcode_index, key);
}

#define COPY_TABLE(to, from, table)                                                                \
    VEC_EACH (row, &(from)->table)                                                                 \
    VEC_PUSH(&(to)->table, *row)

Profile *profile_copy_code(const Profile *from)
{
    Profile *copy = profile_new();
    copy->method = from->method;
    copy->partial = from->partial;
    VEC_EACH (name, &from->opcodes)
        profile_opcode(copy, *name);
    COPY_TABLE(copy, from, modules);
    COPY_TABLE(copy, from, files);
    COPY_TABLE(copy, from, lines);
    COPY_TABLE(copy, from, functions);
    COPY_TABLE(copy, from, instructions);
    COPY_TABLE(copy, from, calls);
    return copy;
}
