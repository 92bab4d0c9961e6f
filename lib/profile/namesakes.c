#include "profile/namesakes.h"

#include "base/file.h"

#include <string.h>

/* Adds to the count of a name with a text, and gives the sum. */
static uint32_t count_of(Map *counts, const char *name, const char *text, uint32_t added)
{
    uint64_t key = map_text_key(name, strlen(name)) * 31 + map_text_key(text, strlen(text));
    uint32_t count = map_get(counts, key);
    count = (count == MAP_ABSENT ? 0 : count) + added;
    map_put(counts, key, count);
    return count;
}

/* The ends of "a/b/c" are "", "c", "b/c" and the whole. After the whole comes NULL. */
static const char *longer_end(const char *path, const char *end)
{
    if (end == path)
        return NULL;
    for (end--; end > path && end[-1] != '/';)
        end--;
    return end;
}

typedef struct PathCounts {
    Map uses; /* of each name with each path */
    Map ends; /* for each name, how many different paths have each end */
} PathCounts;

/* Gives how often this name has now been seen with this path. */
static uint32_t add_path(PathCounts *counts, const char *name, const char *path)
{
    uint32_t uses = count_of(&counts->uses, name, path, 1);
    for (const char *end = strchr(path, '\0'); uses == 1 && end; end = longer_end(path, end))
        count_of(&counts->ends, name, end, 1);
    return uses;
}

/* The shortest end of the path that no other path of this name has. */
static const char *telling_end(PathCounts *counts, const char *name, const char *path)
{
    const char *end = strchr(path, '\0');
    while (end > path && count_of(&counts->ends, name, end, 0) > 1)
        end = longer_end(path, end);
    return end;
}

static const char *take_text(Profile *profile, Buffer *text)
{
    const char *kept = arena_strdup(&profile->arena, buffer_text(text));
    buffer_clear(text);
    return kept;
}

/* `versions` gets each module's number among those of its name and path, or 0 if it is alone. */
static void label_modules(Profile *profile, uint32_t *versions)
{
    PathCounts counts = {0};
    Buffer label = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        char *path = path_with_ending(profile->modules.at[i].path, "");
        versions[i] = add_path(&counts, profile->modules.at[i].name, path);
        free(path);
    }
    for (size_t i = 0; i < profile->modules.count; i++) {
        ProfileModule *module = &profile->modules.at[i];
        char *path = path_with_ending(module->path, "");
        const char *end = telling_end(&counts, module->name, path);
        if (count_of(&counts.uses, module->name, path, 0) == 1)
            versions[i] = 0;
        buffer_printf(&label, *end ? "%s[%s]" : "%s%s", module->name, end);
        if (versions[i])
            buffer_printf(&label, "#%u", versions[i]);
        module->label = take_text(profile, &label);
        free(path);
    }
    buffer_free(&label);
    map_free(&counts.uses);
    map_free(&counts.ends);
}

/* It is made of what the user typed, since a label must not show where the user works. */
static char *spelled_path(const Profile *profile, const ProfileFile *file)
{
    return strchr(file->name, '/')
               ? xstrdup(file->name)
               : path_beside(profile->modules.at[file->module].path, file->name);
}

static void label_files(Profile *profile, const uint32_t *versions)
{
    PathCounts counts = {0};
    Buffer label = {0};
    VEC_EACH (file, &profile->files) {
        char *path = spelled_path(profile, file);
        add_path(&counts, path_base(file->name), path);
        free(path);
    }
    VEC_EACH (file, &profile->files) {
        char *path = spelled_path(profile, file);
        const char *end = telling_end(&counts, path_base(file->name), path);
        buffer_add_text(&label, *end ? end : path_base(file->name));
        if (versions[file->module])
            buffer_printf(&label, "#%u", versions[file->module]);
        file->label = take_text(profile, &label);
        free(path);
    }
    buffer_free(&label);
    map_free(&counts.uses);
    map_free(&counts.ends);
}

void namesakes_label(Profile *profile)
{
    uint32_t *versions = NEW_ARRAY(uint32_t, profile->modules.count);
    label_modules(profile, versions);
    label_files(profile, versions);
    free(versions);
}
