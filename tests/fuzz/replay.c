/*
 * Stands in for libFuzzer's main, so that `make check` replays a target's saved cases with any
 * compiler: those in tests/fuzz/cases/NAME, or the files given as arguments.
 */
#include "base/file.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool replay(const char *path)
{
    Buffer contents = {0};
    Error error;
    if (!file_read(path, 1 << 24, &contents, &error)) {
        fprintf(stderr, "%s\n", error.text);
        buffer_free(&contents);
        return false;
    }
    fprintf(stderr, "%s\n", path);
    /* A block of the exact size, so that a sanitizer sees a read past its end. */
    uint8_t *exact = xmalloc(contents.length);
    memcpy(exact, contents.bytes, contents.length);
    LLVMFuzzerTestOneInput(exact, contents.length);
    free(exact);
    buffer_free(&contents);
    return true;
}

static int replay_all(char *const *paths)
{
    for (; *paths; paths++)
        if (!replay(*paths))
            return STATUS_FAILED;
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return replay_all(argv + 1);
    const char *top = getenv("top_srcdir");
    char *pattern = xsprintf("%s/tests/fuzz/cases/%s/*", top ? top : ".", path_base(argv[0]));
    glob_t found;
    int status = STATUS_FAILED;
    if (glob(pattern, 0, NULL, &found) == 0)
        status = replay_all(found.gl_pathv);
    else
        fprintf(stderr, "no cases match %s\n", pattern);
    globfree(&found);
    free(pattern);
    return status;
}
