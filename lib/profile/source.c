#include "profile/source.h"

#include "base/text.h"

#include <string.h>

static void split(Arena *arena, const ProfileFile *file, SourceLines *lines)
{
    TextLines raw = text_split_lines(file->text, file->length);
    Buffer clean = {0};
    VEC_EACH (line, &raw) {
        buffer_clear(&clean);
        text_add_printable(&clean, line->start, line->length);
        const char *text = arena_strdup(arena, buffer_text(&clean));
        VEC_PUSH(lines, (SourceLine){text, NO_INDEX, (uint32_t)lines->count + 1});
    }
    buffer_free(&clean);
    VEC_FREE(&raw);
}

static int compare_numbers(const void *left, const void *right)
{
    const SourceLine *a = left;
    const SourceLine *b = right;
    return COMPARE(a->number, b->number);
}

void sources_init(Sources *sources, const Profile *profile)
{
    *sources = (Sources){.file_count = profile->files.count};
    sources->files = ARENA_ARRAY(&sources->arena, SourceLines, profile->files.count);
    sources->trimmed = ARENA_ARRAY(&sources->arena, const char *, profile->lines.count);
    for (size_t i = 0; i < profile->files.count; i++)
        if (profile->files.at[i].text)
            split(&sources->arena, &profile->files.at[i], &sources->files[i]);

    for (uint32_t i = 0; i < profile->lines.count; i++) {
        const ProfileLine *line = &profile->lines.at[i];
        SourceLines *lines = &sources->files[line->file];
        uint32_t place = line->number - 1;
        if (place < lines->count && lines->at[place].text) {
            const char *text = lines->at[place].text;
            lines->at[place].measured = i;
            sources->trimmed[i] = text + strspn(text, " \t");
        } else {
            VEC_PUSH(lines, (SourceLine){NULL, i, line->number});
            sources->trimmed[i] = "";
        }
    }
    for (size_t i = 0; i < profile->files.count; i++) {
        SourceLines *lines = &sources->files[i];
        if (lines->count > 0 && !VEC_LAST(lines).text)
            qsort(lines->at, lines->count, sizeof(SourceLine), compare_numbers);
    }
}

void sources_free(Sources *sources)
{
    for (size_t i = 0; i < sources->file_count; i++)
        VEC_FREE(&sources->files[i]);
    arena_free(&sources->arena);
}

bool source_same_text(const ProfileFile *file, const char *text, size_t length)
{
    Arena arena = {0};
    SourceLines saved = {0};
    SourceLines other = {0};
    split(&arena, file, &saved);
    split(&arena, &(ProfileFile){.text = text, .length = length}, &other);
    bool same = saved.count == other.count;
    for (size_t i = 0; same && i < saved.count; i++)
        same = strcmp(saved.at[i].text, other.at[i].text) == 0;
    VEC_FREE(&saved);
    VEC_FREE(&other);
    arena_free(&arena);
    return same;
}
