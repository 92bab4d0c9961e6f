#include "profile/viewer/numbering.h"

#include <string.h>

Numbering numbering_new(const View *view, ExtraFunctions *extras)
{
    return (Numbering){view, NEW_ARRAY(uint32_t, view->profile->functions.count),
                       NEW_ARRAY(uint32_t, view->profile->instructions.count), extras};
}

void numbering_free(Numbering *numbering)
{
    free(numbering->functions);
    free(numbering->lines);
}

uint32_t numbering_function_at(const Numbering *numbering, uint32_t instruction)
{
    if (instruction == NO_INDEX)
        return NO_INDEX;
    return numbering->functions[numbering->view->profile->instructions.at[instruction].function];
}

uint32_t numbering_line_at(const Numbering *numbering, uint32_t instruction)
{
    return instruction == NO_INDEX ? NO_INDEX : numbering->lines[instruction];
}

uint32_t extra_function(ExtraFunctions *extras, const char *name, const char *kind)
{
    uint64_t key = map_text_key(name, strlen(name));
    uint32_t found;
    MAP_SEARCH(&extras->by_name, key, found, strcmp(extras->list.at[found].name, name) == 0);
    if (found == MAP_ABSENT)
        VEC_PUSH(&extras->list, (ExtraFunction){arena_strdup(&extras->arena, name), kind});
    return extras->first + map_intern(&extras->by_name, key);
}

void extra_functions_free(ExtraFunctions *extras)
{
    VEC_FREE(&extras->list);
    map_free(&extras->by_name);
    arena_free(&extras->arena);
}
