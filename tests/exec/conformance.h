/* Runs a check on each conformance program that goes the same way every time. */
#pragma once

#include <stdint.h>

#include "base/file.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct StandardFiles {
    int saved[3];
} StandardFiles;

static inline StandardFiles standard_files_silence(void)
{
    StandardFiles files;
    int nothing = open("/dev/null", O_RDWR);
    fflush(NULL);
    for (int fd = 0; fd < 3; fd++) {
        files.saved[fd] = dup(fd);
        dup2(nothing, fd);
    }
    close(nothing);
    return files;
}

static inline void standard_files_restore(StandardFiles files)
{
    for (int fd = 0; fd < 3; fd++) {
        dup2(files.saved[fd], fd);
        close(files.saved[fd]);
    }
}

/* One that sleeps is scheduled by the clock, and one that makes files cannot run where it lies. */
static inline bool repeats_exactly(const char *path)
{
    Buffer text = {0};
    Error error;
    assert_true(file_read(path, SIZE_MAX, &text, &error));
    bool repeats = !strstr(text.bytes, "sleep") && !strstr(text.bytes, "create");
    buffer_free(&text);
    return repeats;
}

/* `check` is called in the program's folder. */
static inline void each_repeatable_program(void (*check)(const char *folder, char *path))
{
    char *pattern = xsprintf("%s/tests/conformance/run/*/", getenv("top_srcdir"));
    char path[] = "main.b";
    glob_t folders;
    assert_int_equal(glob(pattern, 0, NULL, &folders), 0);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        assert_int_equal(chdir(folders.gl_pathv[i]), 0);
        if (repeats_exactly(path))
            check(folders.gl_pathv[i], path);
    }
    globfree(&folders);
    free(pattern);
}
