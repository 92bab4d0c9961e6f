#include "profile/export.h"

#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

/* Other tools open the source by this path, so it leads there from the folder of the run. */
static const char *path_as_given(const Profile *profile, const ProfileFile *file, Arena *arena)
{
    const char *module = profile->modules.at[file->module].path;
    if (!file->path || file->name[0] == '/' || module[0] == '/')
        return file->path;
    bool is_folder_of_run = access(module, F_OK) == 0;
    if (!is_folder_of_run || file_is_same(file->name, file->path))
        return file->name;
    char *relative = path_from_here(file->path);
    const char *kept = relative[0] == '/' ? file->name : arena_strdup(arena, relative);
    free(relative);
    return kept;
}

Profile profile_for_export(const Profile *profile, Arena *arena)
{
    Profile copy = *profile;
    copy.method.command = profile->method.title;
    copy.files.at = ARENA_ARRAY(arena, ProfileFile, profile->files.count);
    for (size_t i = 0; i < profile->files.count; i++) {
        copy.files.at[i] = profile->files.at[i];
        copy.files.at[i].path = path_as_given(profile, &profile->files.at[i], arena);
    }
    return copy;
}

bool export_bundled_sources(const View *view, Profile *copy, const char *tracefile, Arena *arena,
                            Error *error)
{
    struct stat status;
    /* Nothing can lie beside a pipe, or a link such as /dev/stdout. */
    if (lstat(tracefile, &status) == 0 && !S_ISREG(status.st_mode))
        return true;
    char *folder = xsprintf("%s.sources", tracefile);
    bool written = true;
    for (uint32_t i = 0; written && i < copy->files.count; i++) {
        ProfileFile *file = &copy->files.at[i];
        if (!profile_file_is_bundled(file) || !view_covers_file(view, i))
            continue;
        char *path = xsprintf("%s/%s", folder, path_base(file->name));
        /* If the folder cannot be made, writing into it says why. */
        mkdir(folder, 0777);
        written = file_write(path, file->text, file->length, error);
        file->path = arena_strdup(arena, path);
        free(path);
    }
    free(folder);
    return written;
}
