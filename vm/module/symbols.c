#include "module/symbols.h"

#include "base/text.h"

#include <string.h>

static const SourceSpan *span_at(const Module *module, uint32_t pc)
{
    return module->symbols && pc < module->code_count ? &module->symbols->spans[pc] : NULL;
}

const FunctionSymbol *symbols_function_at(const Module *module, uint32_t pc)
{
    if (!span_at(module, pc))
        return NULL;
    const FunctionSymbol *functions = module->symbols->functions;
    uint32_t low = 0;
    uint32_t high = module->symbols->function_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (functions[middle].pc <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &functions[low - 1] : NULL;
}

const SourceFile *symbols_file_at(const Module *module, uint32_t pc)
{
    const SourceSpan *span = span_at(module, pc);
    return span ? &module->symbols->files[span->start.file] : NULL;
}

uint32_t symbols_line_at(const Module *module, uint32_t pc)
{
    const SourceSpan *span = span_at(module, pc);
    return span ? span->start.line : 0;
}

const char *module_function_name(const Module *module, uint32_t first_pc)
{
    const FunctionSymbol *function = symbols_function_at(module, first_pc);
    if (function)
        return function->name;
    for (uint32_t i = 0; i < module->export_count; i++)
        if (module->exports[i].pc == (int32_t)first_pc)
            return module->exports[i].name;
    return NULL;
}

uint64_t symbols_digest(const char *text, size_t length)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325); /* FNV-1a */
    TextLines lines = text_split_lines(text, length);
    VEC_EACH (line, &lines)
        for (size_t i = 0; i <= line->length; i++)
            hash = (hash ^ (i < line->length ? (uint8_t)line->start[i] : '\n')) * 0x100000001B3;
    VEC_FREE(&lines);
    return hash ? hash : 1;
}

static bool landmark_exists(const Landmark *landmark, uint32_t file, const TextLines *lines)
{
    if (landmark->point.file != file || landmark->point.line == 0)
        return true;
    if (landmark->point.line > lines->count)
        return false;
    const TextLine *line = &lines->at[landmark->point.line - 1];
    return memmem(line->start, line->length, landmark->name, strlen(landmark->name)) != NULL;
}

/* Columns count characters, so a line's length in bytes is an upper bound. */
static bool point_exists(SourcePoint point, uint32_t file, const TextLines *lines)
{
    enum { SLACK = 2 }; /* for a BOM, a CR, or an end just past the last character */
    if (point.file != file || point.line == 0)
        return true;
    return point.line <= lines->count && point.column <= lines->at[point.line - 1].length + SLACK;
}

bool symbols_fit_source(const Module *module, uint32_t file, const char *text, size_t length)
{
    const Symbols *symbols = module->symbols;
    if (symbols->files[file].digest)
        return symbols->files[file].digest == symbols_digest(text, length);
    TextLines lines = text_split_lines(text, length);
    bool fits = true;
    for (uint32_t i = 0; i < symbols->landmark_count && fits; i++)
        fits = landmark_exists(&symbols->landmarks[i], file, &lines);
    for (uint32_t pc = 0; pc < module->code_count && fits; pc++) {
        const SourceSpan *span = &module->symbols->spans[pc];
        fits = point_exists(span->start, file, &lines) && point_exists(span->end, file, &lines);
    }
    VEC_FREE(&lines);
    return fits;
}
