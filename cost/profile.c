#include "cost/profile.h"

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
