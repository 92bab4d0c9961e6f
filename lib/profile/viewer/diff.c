/* The page of a comparison. Its functions and its lines are pairs of the old and the new. */
#include "profile/format/diff.h"

#include "profile/format/label.h"
#include "profile/format/notes.h"
#include "profile/viewer/sheets.h"
#include "profile/viewer/shell.h"
#include "report/html.h"

#include <math.h>
#include <string.h>

typedef struct VersionKeys {
    const char *title, *time, *file, *number, *count, *executed, *self;
} VersionKeys;

static const VersionKeys version_keys[VERSIONS] = {
    {"Old", "old_time", "old_file", "old_number", "old_count", "old_executed", "old_self"},
    {"New", "time", "new_file", "new_number", "new_count", "new_executed", "new_self"}};

typedef struct Side {
    const Profile *profile;
    Numbering numbering;
    uint32_t *line_rows; /* for each of the profile's lines */
    uint32_t first_file; /* in the sheet of both versions' files */
} Side;

typedef struct Comparison {
    const Diff *diff;
    Side sides[VERSIONS];
    ExtraFunctions extras;
} Comparison;

static uint32_t index_in(Pair pair, Version version)
{
    return version == VERSION_OLD ? pair.old : pair.new;
}

static void number_side(Comparison *comparison, Version version)
{
    const View *view = comparison->diff->views[version];
    const Matching *matching = &comparison->diff->matching;
    Side *side = &comparison->sides[version];
    *side = (Side){view->profile, numbering_new(view, &comparison->extras),
                   .line_rows = NEW_ARRAY(uint32_t, view->profile->lines.count)};
    if (version == VERSION_NEW)
        side->first_file = (uint32_t)comparison->sides[VERSION_OLD].profile->files.count;
    for (uint32_t row = 0; row < matching->functions.count; row++)
        if (index_in(matching->functions.at[row], version) != NO_INDEX)
            side->numbering.functions[index_in(matching->functions.at[row], version)] = row;
    for (uint32_t row = 0; row < matching->lines.count; row++)
        if (index_in(matching->lines.at[row], version) != NO_INDEX)
            side->line_rows[index_in(matching->lines.at[row], version)] = row;
    for (size_t i = 0; i < view->profile->instructions.count; i++) {
        uint32_t line = view->profile->instructions.at[i].line;
        side->numbering.lines[i] = line == NO_INDEX ? NO_INDEX : side->line_rows[line];
    }
}

/* The change of the counter that changed by the greatest part of its whole, as that part. */
static double signed_weight(const Diff *diff, const Change *change)
{
    double greatest = 0;
    for (Counter counter = 0; counter < diff->counters; counter++) {
        const double *work = change->work[counter], *whole = diff->whole.work[counter];
        double part = (work[VERSION_NEW] - work[VERSION_OLD]) / fmax(1, fmax(whole[0], whole[1]));
        greatest = fabs(part) > fabs(greatest) ? part : greatest;
    }
    return greatest;
}

static void add_difference(Sheet *sheet, const char *key, const double counts[VERSIONS])
{
    if (counts[VERSION_OLD] != counts[VERSION_NEW])
        sheet_figure(sheet, key, counts[VERSION_NEW] - counts[VERSION_OLD],
                     diff_label_change(counts));
}

static void add_change(Sheet *sheet, const Diff *diff, const Change *change)
{
    static const char *const keys[COUNTERS] = {"executed_change", "allocated_change",
                                               "moved_change"};
    for (Counter counter = 0; counter < COUNTERS; counter++)
        add_difference(sheet, keys[counter], change->work[counter]);
    add_difference(sheet, "count_change", change->count);
    const double *executed = change->work[COUNTER_EXECUTED];
    if (executed[VERSION_OLD] != executed[VERSION_NEW])
        sheet_figure(sheet, "growth", fmin(diff_growth(executed), 0x1p100),
                     diff_label_growth(executed));
    double ns = change->self_ns[VERSION_NEW] - change->self_ns[VERSION_OLD];
    sheet_figure(sheet, "time_change", change->time == TIME_WITHIN_NOISE ? 0 : ns,
                 diff_label_time(change));
    sheet_value(sheet, "weight", signed_weight(diff, change));
}

/* What makes a version's figures those of one run, if the versions have different numbers. */
static double scale_of(const Diff *diff, Version version)
{
    return diff->per_run ? 1.0 / diff->views[version]->profile->runs : 1;
}

/* From each changed pair to its place in the list. Use map_free. */
static Map rank_changes(const Changes *changes)
{
    Map ranks = {0};
    for (uint32_t i = 0; i < changes->count; i++)
        map_put(&ranks, map_pair(changes->at[i].index[0], changes->at[i].index[1]), i);
    return ranks;
}

/* Begins the pair's row, and returns the version that names it. */
static Version add_pair(Sheet *sheet, const Diff *diff, RowKind kind, Pair pair, const Map *ranks)
{
    sheet_row(sheet);
    for (Version version = 0; version < VERSIONS; version++) {
        if (index_in(pair, version) == NO_INDEX)
            continue;
        const VersionKeys *keys = &version_keys[version];
        double scale = scale_of(diff, version);
        Row row = view_row(diff->views[version], kind, index_in(pair, version));
        if (diff->views[version]->profile->executed > 0) {
            double count = scale * (double)row.count,
                   executed = scale * (double)row.totals.executed;
            sheet_figure(sheet, keys->count, count, diff_label_count(count));
            sheet_figure(sheet, keys->executed, executed, diff_label_count(executed));
        }
        if (spent_ns(row.totals.self) > 0)
            sheet_time(sheet, keys->self, scale * spent_ns(row.totals.self));
    }
    Change bare = {.index = {pair.old, pair.new}, .edited = pair.edited};
    sheet_text(sheet, "status", change_status(&bare));
    uint32_t rank = map_get(ranks, map_pair(pair.old, pair.new));
    if (rank != MAP_ABSENT) {
        sheet_index(sheet, "rank", rank);
        add_change(sheet, diff, &(kind == ROW_LINE ? &diff->lines : &diff->functions)->at[rank]);
    }
    return change_side(&bare);
}

static void add_functions(const Comparison *comparison, Buffer *part)
{
    Map ranks = rank_changes(&comparison->diff->functions);
    Sheet sheet = {0};
    Buffer name = {0};
    VEC_EACH (pair, &comparison->diff->matching.functions) {
        Version version = add_pair(&sheet, comparison->diff, ROW_FUNCTION, *pair, &ranks);
        const Side *side = &comparison->sides[version];
        buffer_clear(&name);
        label_function(&name, side->profile, index_in(*pair, version));
        sheet_text(&sheet, "name", buffer_text(&name));
        uint32_t line = side->profile->functions.at[index_in(*pair, version)].first_line;
        if (line != NO_INDEX)
            sheet_index(&sheet, "line", side->line_rows[line]);
    }
    sheets_add_extras(&sheet, &comparison->extras);
    sheet_finish(&sheet, "functions", part);
    buffer_free(&name);
    map_free(&ranks);
}

static void add_lines(const Comparison *comparison, Buffer *part)
{
    Map ranks = rank_changes(&comparison->diff->lines);
    Sheet sheet = {0};
    Buffer name = {0};
    VEC_EACH (pair, &comparison->diff->matching.lines) {
        Version naming = add_pair(&sheet, comparison->diff, ROW_LINE, *pair, &ranks);
        for (Version version = 0; version < VERSIONS; version++) {
            if (index_in(*pair, version) == NO_INDEX)
                continue;
            const Side *side = &comparison->sides[version];
            const ProfileLine *line = &side->profile->lines.at[index_in(*pair, version)];
            sheet_index(&sheet, version_keys[version].file, side->first_file + line->file);
            sheet_value(&sheet, version_keys[version].number, line->number);
            if (version != naming)
                continue;
            buffer_clear(&name);
            label_location(&name, side->profile, line->first_instruction);
            sheet_text(&sheet, "name", buffer_text(&name));
            sheet_index(&sheet, "file", side->first_file + line->file);
            sheet_value(&sheet, "number", line->number);
            sheet_index(&sheet, "function", side->numbering.functions[line->function]);
        }
    }
    sheet_finish(&sheet, "lines", part);
    buffer_free(&name);
    map_free(&ranks);
}

/* Files that share a line are counterparts. Those of one name have the first choice. */
static Map pair_files(const Comparison *comparison)
{
    const Side *old = &comparison->sides[VERSION_OLD], *new = &comparison->sides[VERSION_NEW];
    Map counterparts = {0};
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (pair, &comparison->diff->matching.lines) {
            if (pair->old == NO_INDEX || pair->new == NO_INDEX)
                continue;
            uint32_t a = old->profile->lines.at[pair->old].file;
            uint32_t b = new->profile->lines.at[pair->new].file;
            bool is_free = map_get(&counterparts, a) == MAP_ABSENT &&
                           map_get(&counterparts, new->first_file + b) == MAP_ABSENT;
            if (is_free && (pass > 0 || strcmp(old->profile->files.at[a].label,
                                               new->profile->files.at[b].label) == 0)) {
                map_put(&counterparts, a, new->first_file + b);
                map_put(&counterparts, new->first_file + b, a);
            }
        }
    }
    return counterparts;
}

static void add_files(const Comparison *comparison, Buffer *part)
{
    Map counterparts = pair_files(comparison);
    Sheet sheet = {0};
    for (Version version = 0; version < VERSIONS; version++) {
        for (uint32_t i = 0; i < comparison->sides[version].profile->files.count; i++) {
            sheets_add_file(&sheet, comparison->diff->views[version], i);
            sheet_index(&sheet, "counterpart", map_get(&counterparts, sheet.length - 1));
            sheet_value(&sheet, "old", version == VERSION_OLD);
        }
    }
    sheet_finish(&sheet, "files", part);
    map_free(&counterparts);
}

static bool is_native(const Diff *diff)
{
    return diff->views[VERSION_OLD]->profile->native.text &&
           diff->views[VERSION_NEW]->profile->native.text;
}

static void add_native(Comparison *comparison, const Changes *changes, const char *name,
                       Buffer *part)
{
    Sheet sheet = {0};
    VEC_EACH (change, changes) {
        sheet_index(&sheet, "rank", sheet_row(&sheet));
        if (changes == &comparison->diff->symbols)
            sheet_index(
                &sheet, "function",
                sheets_native_function(&comparison->extras, change->part, PHASE_KIND_RUNNING));
        else
            sheet_text(&sheet, "name", change->part->name);
        add_change(&sheet, comparison->diff, change);
        for (Version version = 0; version < VERSIONS; version++)
            sheet_time(&sheet, version_keys[version].self, change->self_ns[version]);
    }
    sheet_finish(&sheet, name, part);
}

/* Only the functions whose time changed beyond noise give the graph its colours. */
static void add_stacks(const Comparison *comparison, Buffer *part)
{
    const Diff *diff = comparison->diff;
    Sheet sheet = {0};
    for (Version version = 0; version < VERSIONS; version++) {
        const Side *side = &comparison->sides[version];
        const Changes *changes = is_native(diff) ? &diff->symbols : &diff->functions;
        size_t count =
            is_native(diff) ? side->profile->native.symbols.count : side->profile->functions.count;
        StackColumns columns = {version_keys[version].time, scale_of(diff, version),
                                is_native(diff), NEW_ARRAY(const char *, count),
                                version == VERSION_NEW ? 1 : -1};
        VEC_EACH (change, changes)
            if (change->time != TIME_WITHIN_NOISE && change->index[version] != NO_INDEX)
                columns.changes[change->index[version]] =
                    change->time == TIME_DIFFERS ? "change" : "unsure_change";
        sheets_add_frames(&sheet, &side->numbering, columns);
        free((void *)columns.changes);
    }
    sheet_finish(&sheet, "stacks", part);
}

static void write_sentences(const Diff *diff, FILE *out)
{
    const char *old = diff->views[VERSION_OLD]->profile->method.title;
    const char *new = diff->views[VERSION_NEW]->profile->method.title;
    char *title =
        strcmp(old, new) == 0 ? xsprintf("%s, old and new", new) : xsprintf("%s -> %s", old, new);
    shell_begin(out, title);
    free(title);
    sentences_write_html(diff_headlines(diff), "p class=\"headline\"", out);
    if (diff_mismatch(diff))
        shell_element(out, "p class=\"note\"", xsprintf("The %s.", diff_mismatch(diff)));
    VEC_EACH (dead, &diff->deaths)
        shell_element(out, "p class=\"note\"",
                      diff_describe_death(diff->views[VERSION_NEW]->profile, *dead));
    for (Version version = 0; version < VERSIONS; version++) {
        Sentences warnings = notes_warnings(diff->views[version]);
        VEC_EACH (warning, &warnings)
            shell_element(out, "p class=\"note\"",
                          xsprintf("%s: %s", version_keys[version].title, *warning));
        sentences_free(warnings);
    }
    shell_begin_summary(out);
    fputs("<div id=\"costliest\"></div>\n", out);
    sentences_write_html(diff_legend(diff), "p", out);
    shell_end_summary(out);
}

void write_diff_html(const Diff *diff, FILE *out)
{
    write_sentences(diff, out);
    Comparison comparison = {.diff = diff};
    comparison.extras.first = (uint32_t)diff->matching.functions.count;
    Buffer part = {0};
    Sheet about = {0};
    sheet_row(&about);
    for (Version version = 0; version < VERSIONS; version++) {
        number_side(&comparison, version);
        sheet_value(&about, version_keys[version].time,
                    scale_of(diff, version) * diff->views[version]->whole_ns);
    }
    sheet_finish(&about, "about", &part);
    add_files(&comparison, &part);
    add_lines(&comparison, &part);
    add_stacks(&comparison, &part);
    const Numbering *const numberings[] = {&comparison.sides[VERSION_OLD].numbering,
                                           &comparison.sides[VERSION_NEW].numbering};
    sheets_add_growth(diff, numberings, &part);
    add_native(&comparison, &diff->symbols, "symbols", &part);
    add_native(&comparison, &diff->phases, "phases", &part);
    add_functions(&comparison, &part);
    shell_part(out, "profile", &part);
    shell_end(out);

    for (Version version = 0; version < VERSIONS; version++) {
        numbering_free(&comparison.sides[version].numbering);
        free(comparison.sides[version].line_rows);
    }
    extra_functions_free(&comparison.extras);
}
