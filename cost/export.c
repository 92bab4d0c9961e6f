#include "cost/export.h"

#include "base/file.h"
#include "launch/options.h"

#include <string.h>
#include <unistd.h>

/* `word` is the start of a word that is quoted for a shell. */
static const char *word_end(const char *word)
{
    for (bool quoted = false; *word && (quoted || *word != ' '); word++) {
        if (!quoted && word[0] == '\\' && word[1])
            word++;
        else if (*word == '\'')
            quoted = !quoted;
    }
    return word;
}

static const char *next_word(const char *word)
{
    const char *end = word_end(word);
    return *end ? end + 1 : end;
}

static const CliOption *vm_option_at(const char *word)
{
    static const CliOption options[] = {LAUNCH_OPTIONS};
    for (const CliOption *option = options; option < options + COUNT_OF(options); option++) {
        size_t length = strlen(option->name);
        if (strncmp(word, "--", 2) == 0 && strncmp(word + 2, option->name, length) == 0 &&
            word[2 + length] == ' ')
            return option;
    }
    return NULL;
}

/* A profile's command is the VM options by their long names, the program, and its arguments. */
static const char *without_arguments(const char *command, Arena *arena)
{
    const char *word = command;
    for (const CliOption *option; (option = vm_option_at(word));)
        word = option->argument ? next_word(next_word(word)) : next_word(word);
    const char *end = word_end(word);
    char *text = xsprintf("%.*s%s", (int)(end - command), command, *end ? " ..." : "");
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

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
    copy.method.command = without_arguments(profile->method.command, arena);
    copy.files.at = ARENA_ARRAY(arena, ProfileFile, profile->files.count);
    for (size_t i = 0; i < profile->files.count; i++) {
        copy.files.at[i] = profile->files.at[i];
        copy.files.at[i].path = path_as_given(profile, &profile->files.at[i], arena);
    }
    return copy;
}
