/*
 * The search of --tune. It goes along one key at a time, from the best setting so far. Its runs
 * only choose a candidate, since the best of many owes part of its lead to luck.
 */
#include "bench/sweep/sweep.h"

#include <math.h>
#include <string.h>

typedef enum TunedKey { TUNED_PACE, TUNED_BUDGET, TUNED_GROWTH, TUNED_KEYS } TunedKey;

enum { RUNGS = 7, PASSES = 2, MORE_ROUNDS = 2 };
/* The search holds pointers to its settings, so it makes room for all of them at once. */
enum { MOST_SEARCHED = 2 + (1 + PASSES * TUNED_KEYS) * RUNGS };

/* Without --max-heap, the limit is so many times the baseline's peak. */
#define HEAP_ALLOWANCE 1.5
/* Differences of score: of one that gets no more rounds, and of one that is worth a move. */
#define HOPELESS 3.0
#define WORTH_A_MOVE 0.1
/* The second pass tries only values this near to the best. */
#define SECOND_REACH 2.6

static const struct {
    const char *name;
    uint32_t values[RUNGS]; /* up to the first 0 */
} ladders[TUNED_KEYS] = {
    [TUNED_PACE] = {"pace", {12, 25, 35, 50, 100, 200}},
    [TUNED_BUDGET] = {"budget", {25, 100, 250, 1000}},
    [TUNED_GROWTH] = {"growth", {5, 12, 25, 50, 100, 200, 400}},
};

typedef struct SettingSearch {
    Sweep *sweep;
    Measurer *measurer;
    const Setting *start;
    Setting *best;
} SettingSearch;

static uint32_t value_of(const GcSettings *gc, TunedKey key)
{
    return key == TUNED_PACE ? gc->pace : key == TUNED_BUDGET ? gc->budget : gc->growth;
}

static Setting *find_or_add(Sweep *sweep, const char *option)
{
    VEC_EACH (known, &sweep->searched)
        if (strcmp(known->option, option) == 0)
            return known;
    VEC_PUSH(&sweep->searched, setting_make(option, option, NULL));
    return &VEC_LAST(&sweep->searched);
}

/* The best so far, with one key changed. */
static Setting *neighbour(const SettingSearch *search, TunedKey changed, uint32_t value)
{
    Buffer option = {0};
    buffer_add_text(&option, search->start->option);
    for (TunedKey key = 0; key < TUNED_KEYS; key++) {
        uint32_t chosen = key == changed ? value : value_of(&search->best->gc, key);
        if (chosen != value_of(&search->start->gc, key))
            buffer_printf(&option, ",%s=%u", ladders[key].name, chosen);
    }
    Setting *setting = find_or_add(search->sweep, option.bytes);
    buffer_free(&option);
    return setting;
}

static bool is_fit(const Setting *setting)
{
    return setting->rounds.count > 0 && setting->objection == OBJECTION_NONE;
}

static void measure(const SettingSearch *search, Setting *const *settings, size_t count,
                    size_t rounds)
{
    search->measurer->run(search->measurer, settings, count, rounds);
    for (size_t i = 0; i < count; i++)
        if (settings[i]->rounds.count > 0)
            sweep_estimate(search->sweep, settings[i]);
}

/* The host's stalls only ever add to a score, and can spoil most of a few rounds. */
static double best_score(const Setting *setting)
{
    double best = INFINITY;
    VEC_EACH (round, &setting->rounds)
        best = fmin(best, sweep_score(round->metrics) + log1p(round->strained_p99_ns) / 2);
    return best;
}

/* Until one is fit, a smaller heap is the way there. */
static bool is_better(const Setting *a, const Setting *b, double margin)
{
    if (a->rounds.count == 0 || b->rounds.count == 0)
        return a->rounds.count > 0;
    if (is_fit(a) != is_fit(b))
        return is_fit(a);
    return is_fit(a)
               ? best_score(a) + margin < best_score(b)
               : a->estimates[METRIC_PEAK_HEAP].median < b->estimates[METRIC_PEAK_HEAP].median;
}

/*
 * Each new value within a factor of `reach` gets one round. Those with a chance get more, in turns
 * with the best so far.
 */
static void search_key(SettingSearch *search, TunedKey key, double reach)
{
    Setting *fresh[RUNGS], *rivals[RUNGS + 1] = {search->best};
    size_t fresh_count = 0, rival_count = 1;
    for (size_t i = 0; i < RUNGS && ladders[key].values[i]; i++) {
        double factor = (double)ladders[key].values[i] / value_of(&search->best->gc, key);
        if (factor > reach || factor < 1 / reach)
            continue;
        Setting *setting = neighbour(search, key, ladders[key].values[i]);
        if (setting->rounds.count == 0 && !setting->failure)
            fresh[fresh_count++] = setting;
    }
    measure(search, fresh, fresh_count, 1);
    for (size_t i = 0; i < fresh_count; i++)
        if (is_fit(fresh[i]) && is_better(fresh[i], search->best, -HOPELESS))
            rivals[rival_count++] = fresh[i];
    if (rival_count > 1)
        measure(search, rivals, rival_count, MORE_ROUNDS);
    for (size_t i = 0; i < fresh_count; i++)
        if (is_better(fresh[i], search->best, search->best == rivals[0] ? WORTH_A_MOVE : 0))
            search->best = fresh[i];
}

static void search_keys(SettingSearch *search)
{
    if (search->best->rounds.count == 0)
        measure(search, &search->best, 1, 1);
    if (!is_fit(search->best))
        search_key(search, TUNED_GROWTH, INFINITY);
    /* The keys cannot matter to a program whose steady state has no pause. */
    else if (search->best->utilisation[0] == 1)
        return;
    for (int step = 0; step < PASSES * TUNED_KEYS && !search->sweep->interrupted; step++)
        search_key(search, (TunedKey)(step % TUNED_KEYS),
                   step < TUNED_KEYS ? INFINITY : SECOND_REACH);
}

bool sweep_search(Sweep *sweep, Measurer *measurer)
{
    VEC_RESERVE(&sweep->searched, MOST_SEARCHED);
    Setting *baseline = find_or_add(sweep, sweep->settings.at->option);
    Setting *start = baseline->gc.policy == GC_PACED ? baseline : find_or_add(sweep, "default");
    SettingSearch search = {sweep, measurer, start, start};
    measure(&search, &baseline, 1, 1);
    if (!sweep->has_own_limit && baseline->rounds.count > 0)
        sweep->max_heap = HEAP_ALLOWANCE * baseline->estimates[METRIC_PEAK_HEAP].median;
    bool can_search = baseline->rounds.count > 0 && baseline->objection != OBJECTION_UNSETTLED;
    if (can_search)
        search_keys(&search);

    if (!can_search || sweep->interrupted) {
        Setting unmeasured = sweep->settings.at[0];
        sweep->settings.at[0] = *baseline;
        *baseline = unmeasured;
        return false;
    }
    if (search.best != baseline && is_fit(search.best))
        VEC_PUSH(&sweep->settings, setting_make(search.best->option, search.best->option, NULL));
    return true;
}
