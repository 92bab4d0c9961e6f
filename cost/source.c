#include "cost/source.h"

#include "base/utf8.h"

#include <string.h>

void source_add_clean_text(Buffer *out, const ProfileFile *file)
{
    const char *at = file->text;
    const char *end = at + file->length;
    if (file->length >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0)
        at += 3;
    while (at < end) {
        Rune rune;
        size_t length = utf8_decode(at, (size_t)(end - at), &rune);
        if (length == 1)
            rune = *at ? (uint8_t)*at : RUNE_ERROR;
        at += length;
        if (rune == '\r' && (at == end || *at == '\n'))
            continue;
        char bytes[UTF8_MAX_BYTES];
        buffer_add(out, bytes, utf8_encode(bytes, rune));
    }
}

static void split(Arena *arena, const ProfileFile *file, SourceLines *lines)
{
    Buffer clean = {0};
    source_add_clean_text(&clean, file);
    for (char *at = arena_strdup(arena, buffer_text(&clean)); *at;) {
        VEC_PUSH(lines, (SourceLine){at, NO_INDEX, (uint32_t)lines->count + 1});
        at = strchrnul(at, '\n');
        if (*at)
            *at++ = '\0';
    }
    buffer_free(&clean);
}

static int compare_numbers(const void *left, const void *right)
{
    const SourceLine *a = left;
    const SourceLine *b = right;
    return (a->number > b->number) - (a->number < b->number);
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
