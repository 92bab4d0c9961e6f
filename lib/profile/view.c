#include "profile/view.h"

#include "base/file.h"
#include "base/text.h"
#include "profile/times.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

const char *const row_kind_names[] = {"line", "function", "instruction", "opcode", "module", NULL};
const char *const sort_key_names[] = {"self", "total",  "count",       "instructions", "mean",
                                      "max",  "stddev", "allocations", "bytes",        "live",
                                      "peak", "source", NULL};

/* Whether what the user typed names the file, module or function with this index. */
typedef bool Matcher(const Profile *profile, uint32_t index, const char *wanted);

/* "b.b" is the end of "a/b.b", but not of "ab.b". */
static bool path_ends_with(const char *path, const char *end)
{
    size_t length = strlen(path);
    size_t end_length = strlen(end);
    return end_length <= length && strcmp(path + length - end_length, end) == 0 &&
           (end_length == length || path[length - end_length - 1] == '/');
}

/* x.b, x.src, x.dis and x all name the same source. */
static char *without_ending(const char *path)
{
    const char *ending = path_ending(path);
    bool known = !strcmp(ending, ".b") || !strcmp(ending, ".src") || !strcmp(ending, ".dis");
    return xstrndup(path, strlen(path) - (known ? strlen(ending) : 0));
}

/* The user may type more folders than the profile has, unless those could name a namesake. */
static bool names_path(const char *wanted, const char *path, bool has_namesakes)
{
    while (strncmp(wanted, "./", 2) == 0 || strncmp(wanted, "../", 3) == 0)
        wanted = strchr(wanted, '/') + 1;
    char *a = without_ending(wanted);
    char *b = without_ending(path);
    bool same = path_ends_with(b, a) || (!has_namesakes && path_ends_with(a, b));
    free(a);
    free(b);
    return same;
}

static bool file_matches(const Profile *profile, uint32_t index, const char *wanted)
{
    const ProfileFile *file = &profile->files.at[index];
    bool has_namesakes = false;
    VEC_EACH (other, &profile->files)
        has_namesakes |= other != file && path_ends_with(other->label, file->label);
    return strcmp(file->label, wanted) == 0 || names_path(wanted, file->name, has_namesakes) ||
           (file->path && names_path(wanted, file->path, false));
}

static bool module_matches(const Profile *profile, uint32_t index, const char *wanted)
{
    const ProfileModule *module = &profile->modules.at[index];
    return strcmp(module->name, wanted) == 0 || strcmp(module->label, wanted) == 0 ||
           names_path(wanted, module->path, strchr(module->label, '[') != NULL);
}

static bool names_member(const char *wanted, const char *module, const char *function)
{
    size_t length = strlen(module);
    return strncmp(wanted, module, length) == 0 && wanted[length] == '.' &&
           fnmatch(wanted + length + 1, function, 0) == 0;
}

static bool function_matches(const Profile *profile, uint32_t index, const char *wanted)
{
    const ProfileFunction *function = &profile->functions.at[index];
    const ProfileModule *module = &profile->modules.at[function->module];
    return fnmatch(wanted, function->name, 0) == 0 ||
           names_member(wanted, module->name, function->name) ||
           names_member(wanted, module->label, function->name);
}

static bool any_matches(const Profile *profile, const Names *names, Matcher *matches,
                        uint32_t index)
{
    VEC_EACH (name, names)
        if (matches(profile, index, *name))
            return true;
    return false;
}

void view_init(View *view, const Profile *profile, const ViewOptions *options)
{
    *view = (View){.profile = profile, .options = options, .whole_ns = spent_ns(profile->spent)};
    sources_init(&view->sources, profile);
    view->arena = NEW(Arena);
    view->chosen_functions = NEW_ARRAY(bool, profile->functions.count);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        uint32_t module = profile->functions.at[i].module;
        view->chosen_functions[i] =
            (!options->modules.count ||
             any_matches(profile, &options->modules, module_matches, module)) &&
            (!options->functions.count ||
             any_matches(profile, &options->functions, function_matches, i));
    }
}

void view_free(View *view)
{
    arena_free(view->arena);
    free(view->arena);
    sources_free(&view->sources);
    free(view->chosen_functions);
}

bool view_is_filtered(const View *view)
{
    return view->options->modules.count > 0 || view->options->functions.count > 0;
}

bool view_chooses_instruction(const View *view, uint32_t instruction)
{
    if (instruction == NO_INDEX)
        return !view_is_filtered(view);
    return view->chosen_functions[view->profile->instructions.at[instruction].function];
}

bool view_chooses_line(const View *view, const SourceLine *line)
{
    const Profile *profile = view->profile;
    if (line->measured == NO_INDEX)
        return false;
    uint32_t at = profile->lines.at[line->measured].first_instruction;
    while (at != NO_INDEX && !view_chooses_instruction(view, at))
        at = profile->instructions.at[at].next_in_line;
    return at != NO_INDEX;
}

static bool has_chosen_line(const View *view, uint32_t file)
{
    VEC_EACH (line, &view->sources.files[file])
        if (view_chooses_line(view, line))
            return true;
    return false;
}

bool view_lists_code(const View *view, uint32_t module)
{
    const Profile *profile = view->profile;
    const ProfileModule *own = &profile->modules.at[module];
    bool chosen = false;
    for (uint32_t i = 0; !own->has_symbols && !chosen && i < own->totals.instructions; i++)
        chosen =
            view->chosen_functions[profile->instructions.at[own->first_instruction + i].function];
    if (view->options->files.count > 0)
        return chosen && any_matches(profile, &view->options->files, module_matches, module);
    return chosen && (view_is_filtered(view) || own->is_program);
}

bool view_lists_file(const View *view, uint32_t file)
{
    const Profile *profile = view->profile;
    if (!has_chosen_line(view, file))
        return false;
    if (view->options->files.count > 0)
        return any_matches(profile, &view->options->files, file_matches, file);
    return view_is_filtered(view) || profile->modules.at[profile->files.at[file].module].is_program;
}

bool view_covers_file(const View *view, uint32_t file)
{
    bool bundled = profile_file_is_bundled(&view->profile->files.at[file]);
    return view_lists_file(view, file) ||
           (view->options->files.count == 0 && !bundled && has_chosen_line(view, file));
}

typedef struct NameChoice {
    const char *what;
    const Names *names;
    size_t count;
    Matcher *matches;
    const char *(*name)(const Profile *profile, uint32_t index);
} NameChoice;

static const char *file_name(const Profile *profile, uint32_t index)
{
    return path_base(profile->files.at[index].name);
}

static const char *module_name(const Profile *profile, uint32_t index)
{
    return profile->modules.at[index].name;
}

static const char *function_name(const Profile *profile, uint32_t index)
{
    return profile->functions.at[index].name;
}

static void check_choice(const Profile *profile, NameChoice choice, Sentences *sentences)
{
    VEC_EACH (wanted, choice.names) {
        NearestName nearest = {.wanted = *wanted};
        uint32_t i = 0;
        for (; i < choice.count && !choice.matches(profile, i, *wanted); i++)
            nearest_name_offer(&nearest, choice.name(profile, i));
        if (i < choice.count)
            continue;
        SAY(sentences, "the profile has no %s %s%s%s%s", choice.what, *wanted,
            nearest.best ? "; did you mean " : "", nearest.best ? nearest.best : "",
            nearest.best ? "?" : "");
    }
}

Sentences view_unmatched(const View *view)
{
    const Profile *profile = view->profile;
    const ViewOptions *options = view->options;
    const NameChoice choices[] = {
        {"lines from", &options->files, profile->files.count, file_matches, file_name},
        {"module", &options->modules, profile->modules.count, module_matches, module_name},
        {"function", &options->functions, profile->functions.count, function_matches,
         function_name},
    };
    Sentences sentences = {0};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        check_choice(profile, choices[i], &sentences);
    return sentences;
}

double view_share(const View *view, double ns)
{
    return view->whole_ns >= 1 ? ns / view->whole_ns : 0;
}

Row view_row(const View *view, RowKind kind, uint32_t index)
{
    const Profile *profile = view->profile;
    Row row = {.kind = kind, .index = index};
    if (kind == ROW_LINE) {
        const ProfileLine *line = &profile->lines.at[index];
        return (Row){kind, index, line->count, line->times, .totals = line->totals};
    }
    if (kind == ROW_FUNCTION) {
        const ProfileFunction *function = &profile->functions.at[index];
        return (Row){kind, index, function->calls, function->times, .totals = function->totals};
    }
    if (kind == ROW_MODULE) {
        row.totals = profile->modules.at[index].totals;
        row.count = row.totals.executed;
    } else if (kind == ROW_INSTRUCTION) {
        const ProfileInstruction *instruction = &profile->instructions.at[index];
        row.count = row.totals.executed = instruction->count;
        row.times = instruction->times;
        row.totals.self = instruction->self;
        row.totals.total = instruction->total;
        row.totals.memory = instruction->memory;
    }
    return row;
}

static void add_if_run(Rows *rows, Row row)
{
    if (row.totals.executed > 0 || spent_ns(row.totals.total) > 0)
        VEC_PUSH(rows, row);
}

static void gather_opcodes(const View *view, Rows *rows)
{
    Row *sums = NEW_ARRAY(Row, view->profile->opcodes.count);
    VEC_EACH (instruction, &view->profile->instructions) {
        if (!view->chosen_functions[instruction->function])
            continue;
        Row *sum = &sums[instruction->op];
        times_merge(view->arena, &sum->times, sum->count, &instruction->times, instruction->count);
        sum->totals.executed = sum->count += instruction->count;
        spent_add(&sum->totals.self, instruction->self);
        sum->totals.total = sum->totals.self;
        sum->totals.memory.allocations += instruction->memory.allocations;
        sum->totals.memory.bytes += instruction->memory.bytes;
        sum->totals.memory.live_bytes += instruction->memory.live_bytes;
    }
    for (uint32_t op = 0; op < view->profile->opcodes.count; op++) {
        sums[op].kind = ROW_OPCODE;
        sums[op].index = op;
        add_if_run(rows, sums[op]);
    }
    free(sums);
}

static void gather_by_instruction(const View *view, RowKind kind, Rows *rows)
{
    const Profile *profile = view->profile;
    uint32_t last_module = NO_INDEX;
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        const ProfileFunction *function = &profile->functions.at[instruction->function];
        if (!view->chosen_functions[instruction->function])
            continue;
        if (kind == ROW_INSTRUCTION || (kind == ROW_LINE && instruction->line == NO_INDEX))
            add_if_run(rows, view_row(view, ROW_INSTRUCTION, i));
        else if (kind == ROW_LINE && profile->lines.at[instruction->line].first_instruction == i)
            add_if_run(rows, view_row(view, kind, instruction->line));
        else if (kind == ROW_FUNCTION && function->first_instruction == i)
            add_if_run(rows, view_row(view, kind, instruction->function));
        else if (kind == ROW_MODULE && function->module != last_module)
            add_if_run(rows, view_row(view, kind, function->module));
        last_module = function->module;
    }
}

/* Greater keys come first. */
static double key_of(const Profile *profile, const Row *row, SortKey sort, size_t place)
{
    switch (sort) {
    case SORT_SELF:
        return spent_ns(row->totals.self);
    case SORT_TOTAL:
        return spent_ns(row->totals.total);
    case SORT_COUNT:
        return (double)row->count;
    case SORT_INSTRUCTIONS:
        return (double)row->totals.executed;
    case SORT_MEAN:
        return row->kind == ROW_FUNCTION && row->count
                   ? spent_ns(row->totals.total) / (double)row->count
                   : row->times.mean_ns;
    case SORT_MAX:
        return row->times.max_ns;
    case SORT_STDDEV:
        return row->times.stddev_ns;
    case SORT_ALLOCATIONS:
        return (double)row->totals.memory.allocations;
    case SORT_BYTES:
        return (double)row->totals.memory.bytes;
    case SORT_LIVE:
        return (double)row->totals.memory.live_bytes;
    case SORT_PEAK:
        return (double)row->totals.memory.peak_bytes;
    case SORT_SOURCE:
        break;
    }
    if (row->kind != ROW_LINE)
        return -(double)place;
    const ProfileLine *line = &profile->lines.at[row->index];
    return -(line->file * 0x1p32 + line->number);
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    if (a->totals.executed != b->totals.executed)
        return a->totals.executed > b->totals.executed ? -1 : 1;
    return COMPARE(a->index, b->index);
}

Rows view_rows(const View *view, RowKind kind, SortKey usual)
{
    Rows rows = {0};
    if (kind == ROW_OPCODE)
        gather_opcodes(view, &rows);
    else
        gather_by_instruction(view, kind, &rows);
    SortKey sort = view->options->has_sort ? view->options->sort : usual;
    /* Rounded, so that equal times stay equal however they were added up or saved. */
    for (size_t i = 0; i < rows.count; i++)
        rows.at[i].key = round(1024 * key_of(view->profile, &rows.at[i], sort, i));
    if (rows.count > 0)
        qsort(rows.at, rows.count, sizeof(Row), compare_rows);
    return rows;
}
