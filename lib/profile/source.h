/* A profile's source files, as lines of text. */
#pragma once

#include "profile/profile.h"

typedef struct SourceLine {
    const char *text;  /* printable UTF-8 and tabs; NULL if the source is not at hand */
    uint32_t measured; /* an index into the profile's lines, or NO_INDEX if it has no code */
    uint32_t number;
} SourceLine;

/* Every line of a file in order; or without its text, only those that have code. */
typedef VEC(SourceLine) SourceLines;

typedef struct Sources {
    Arena arena;
    SourceLines *files; /* one for each of the profile's */
    size_t file_count;
    const char **trimmed; /* for each of the profile's lines its text without indentation, or "" */
} Sources;

void sources_init(Sources *sources, const Profile *profile);
void sources_free(Sources *sources);

/* Whether `text` has the lines of the file's, whatever the encoding and the line ends of each. */
bool source_same_text(const ProfileFile *file, const char *text, size_t length);
