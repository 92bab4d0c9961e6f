#include "base/overwrite.h"

#include "base/map.h"
#include "base/vec.h"

#include <string.h>
#include <unistd.h>

static VEC(char *) planned;
static Map protected;

static uint64_t identity_of(const struct stat *file)
{
    return file->st_ino + file->st_dev * UINT64_C(0x9E3779B97F4A7C15);
}

void overwrite_plan(const char *output)
{
    VEC_PUSH(&planned, xstrdup(output));
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0)
        overwrite_protect(&input);
}

void overwrite_protect(const struct stat *file)
{
    if (planned.count > 0 && S_ISREG(file->st_mode))
        map_put(&protected, identity_of(file), true);
}

void overwrite_protect_path(const char *path)
{
    struct stat file;
    if (planned.count > 0 && stat(path, &file) == 0)
        overwrite_protect(&file);
}

void overwrite_allow(const char *path)
{
    struct stat file;
    if (protected.count > 0 && stat(path, &file) == 0)
        map_remove(&protected, identity_of(&file));
}

bool overwrite_check(const char *output, Error *error)
{
    struct stat file;
    if (stat(output, &file) != 0 || map_get(&protected, identity_of(&file)) == MAP_ABSENT)
        return true;
    return error_set(error, "%s: the output would replace a file that this command uses", output);
}

bool overwrite_check_plans(Error *error)
{
    VEC_EACH (output, &planned)
        if (!overwrite_check(*output, error))
            return false;
    return true;
}
