#include "profile/profile.h"

#include "profile/schema.h"

#include <string.h>

Profile *profile_new(void)
{
    Profile *profile = NEW(Profile);
    profile->runs = 1;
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
