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

bool numbering_chooses(const Numbering *numbering, uint32_t instruction)
{
    const View *view = numbering->view;
    if (instruction == NO_INDEX)
        return !view_is_filtered(view);
    return view->chosen_functions[view->profile->instructions.at[instruction].function];
}

uint32_t extra_function(ExtraFunctions *extras, const char *name, const char *kind)
{
    for (uint64_t key = map_text_key(name, strlen(name));; key++) {
        uint32_t found = map_get(&extras->by_name, key);
        if (found == MAP_ABSENT) {
            found = (uint32_t)extras->list.count;
            map_put(&extras->by_name, key, found);
            VEC_PUSH(&extras->list, (ExtraFunction){arena_strdup(&extras->arena, name), kind});
        }
        if (strcmp(extras->list.at[found].name, name) == 0)
            return extras->first + found;
    }
}

void extra_functions_free(ExtraFunctions *extras)
{
    VEC_FREE(&extras->list);
    map_free(&extras->by_name);
    arena_free(&extras->arena);
}
