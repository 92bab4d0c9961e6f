#include "cost/profile.h"

#include <string.h>

Profile *profile_new(void)
{
    Profile *profile = NEW(Profile);
    profile->runs = 1;
    profile->method = (Method){.command = "", .host = "", .clock = "", .gc = ""};
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    VEC_FREE(&profile->notes);
    VEC_FREE(&profile->modules);
    VEC_FREE(&profile->files);
    VEC_FREE(&profile->lines);
    VEC_FREE(&profile->functions);
    VEC_FREE(&profile->instructions);
    VEC_FREE(&profile->calls);
    VEC_FREE(&profile->threads);
    VEC_FREE(&profile->frames);
    arena_free(&profile->arena);
    free(profile);
}

bool profile_same_module(const ProfileModule *a, const ProfileModule *b)
{
    const char *a_file = basename(a->path);
    const char *b_file = basename(b->path);
    size_t stem = strcspn(a_file, ".");
    return strcmp(a->name, b->name) == 0 && stem == strcspn(b_file, ".") &&
           memcmp(a_file, b_file, stem) == 0;
}
