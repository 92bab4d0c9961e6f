/* A sweep's result for programs: CSV and JSON. */
#include "bench/sweep/sweep.h"

#include "bench/series.h"
#include "report/document.h"

#include <math.h>

static const char *const verdict_names[] = {[VERDICT_SAME] = "same",
                                            [VERDICT_NEGLIGIBLE] = "same",
                                            [VERDICT_TOO_FEW] = "too few rounds",
                                            [VERDICT_BETTER] = "better",
                                            [VERDICT_WORSE] = "worse"};

static void add_csv_column(Table *table, const char *name, const char *suffix)
{
    char *heading = xsprintf("%s%s", name, suffix);
    table_column(table, heading, ALIGN_RIGHT);
    free(heading);
}

static void add_csv_row(Table *table, const Setting *setting)
{
    table_text(table, setting->label);
    table_text(table, setting->option);
    table_count(table, setting->rounds.count);
    table_count(table, setting->unbeaten);
    table_text(table, setting->failure ? setting->failure : "");
    for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++) {
        const MetricEstimate *estimate = &setting->estimates[metric];
        const double figures[] = {estimate->median, estimate->interval.low, estimate->interval.high,
                                  estimate->p};
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_number(table, figures[i], "");
        table_text(table, verdict_names[setting->estimates[metric].verdict]);
    }
    for (Cause cause = 0; setting->rounds.count > 0 && cause < CAUSE_COUNT; cause++)
        table_percent(table, setting->shares[cause]);
    if (setting->rounds.count > 0)
        table_text(table, objection_name(setting->objection));
    while (table->cells.count % table->columns.count != 0)
        table_text(table, "");
}

void sweep_write_csv(const Sweep *sweep, FILE *out)
{
    static const char *const first[] = {"setting", "gc", "rounds", "unbeaten", "failure"};
    static const char *const suffixes[] = {"", "_low", "_high", "_p", "_verdict"};
    Table table = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        add_csv_column(&table, first[i], "");
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            add_csv_column(&table, metric_table[metric].key, suffixes[i]);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_csv_column(&table, cause_name(cause), "_share");
    add_csv_column(&table, "objection", "");
    VEC_EACH (setting, &sweep->settings)
        add_csv_row(&table, setting);
    table_write_csv(&table, out);
    table_free(&table);
}

static json_t *estimate_json(const MetricEstimate *estimate)
{
    json_t *object = json_object();
    document_set_number(object, "value", estimate->median);
    document_set_number(object, "low", estimate->interval.low);
    document_set_number(object, "high", estimate->interval.high);
    document_set_number(object, "p", estimate->p);
    document_set_text(object, "verdict", verdict_names[estimate->verdict]);
    return object;
}

static void save_rounds(json_t *document, const Sweep *sweep, const Setting *setting,
                        SweepMetric metric)
{
    const MetricInfo *info = &metric_table[metric];
    char *name = xsprintf("%s: %s", setting->label, info->name);
    double *values = NEW_ARRAY(double, setting->rounds.count);
    for (size_t i = 0; i < setting->rounds.count; i++)
        values[i] = setting->rounds.at[i].metrics[metric];
    series_save(document, &(SavedSeries){name, info->unit, values, setting->rounds.count,
                                         metric <= METRIC_MAX ? sweep->resolution_ns : 0,
                                         info->higher_is_better});
    free(values);
    free(name);
}

static void set_course(json_t *object, const Setting *setting)
{
    static const char *const trends[] = {
        [HEAP_STEADY] = "steady", [HEAP_UNSETTLED] = "unsettled", [HEAP_GROWING] = "growing"};
    const Round *round = setting->rounds.at;
    json_t *utilisation = json_array(), *bytes = json_array();
    for (size_t i = 0; i < UTILISATION_WINDOWS && !isnan(setting->utilisation[i]); i++)
        json_array_append_new(utilisation,
                              json_pack("{s:o, s:o}", "window_ns",
                                        document_number(utilisation_window_ns(i)), "least",
                                        document_number(setting->utilisation[i])));
    for (size_t i = 0; i < round->checkpoint_count; i++)
        json_array_append_new(bytes, document_number(round->heap_bytes[i]));
    json_object_set_new(object, "utilisation", utilisation);
    json_object_set_new(object, "heap",
                        json_pack("{s:s, s:I, s:o}", "trend", trends[setting->trend], "stride",
                                  (json_int_t)round->stride, "bytes", bytes));
    json_object_set_new(object, "steady",
                        json_pack("{s:I, s:I}", "first", (json_int_t)round->steady.first, "end",
                                  (json_int_t)round->steady.end));
}

static json_t *setting_json(const Sweep *sweep, const Setting *setting)
{
    json_t *object = json_object();
    document_set_text(object, "label", setting->label);
    document_set_text(object, "gc", setting->option);
    document_set_text(object, "test", setting->test);
    document_set_number(object, "rounds", (double)setting->rounds.count);
    document_set_text(object, "failure", setting->failure);
    document_set_flag(object, "baseline", setting == sweep->baseline);
    document_set_flag(object, "unbeaten", setting->unbeaten);
    if (setting->rounds.count == 0)
        return object;
    json_t *shares = json_object();
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(object, metric_table[metric].key,
                            estimate_json(&setting->estimates[metric]));
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        document_set_number(shares, cause_name(cause), setting->shares[cause]);
    json_object_set_new(object, "causes", shares);
    document_set_text(object, "objection",
                      setting->objection ? objection_name(setting->objection) : NULL);
    document_set_text(object, "against", setting->reference ? setting->reference->label : NULL);
    document_set_number(object, "drift", setting->drift);
    set_course(object, setting);
    return object;
}

static json_t *searched_json(const Setting *setting)
{
    json_t *object = json_object();
    document_set_text(object, "gc", setting->option);
    document_set_number(object, "rounds", (double)setting->rounds.count);
    document_set_text(object, "failure", setting->failure);
    document_set_text(object, "objection",
                      setting->objection ? objection_name(setting->objection) : NULL);
    for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++)
        document_set_number(object, metric_table[metric].key, setting->estimates[metric].median);
    return object;
}

void sweep_write_json(const Sweep *sweep, FILE *out)
{
    Clock clock;
    clock_open(&clock);
    json_t *document = document_new(&(DocumentHeader){.format = "devbench-sweep",
                                                      .version = 1,
                                                      .command = sweep->command,
                                                      .clock = clock_name(&clock),
                                                      .resolution_ns = sweep->resolution_ns,
                                                      .gc = sweep->baseline->option});
    json_t *settings = json_array(), *searched = json_array();
    document_set_flag(document, "partial", sweep->interrupted);
    json_object_set_new(document, "summary", sentences_json(sweep_conclusion(sweep)));
    json_object_set_new(document, "notes", sentences_json(sweep_notes(sweep)));
    document_set_text(document, "recommended",
                      sweep->recommended ? sweep->recommended->option : NULL);
    document_set_number(document, "rate_per_s", sweep->rate);
    document_set_number(document, "max_heap_bytes", sweep->max_heap > 0 ? sweep->max_heap : NAN);
    document_set_number(document, "level", SWEEP_LEVEL);
    document_set_number(document, "comparisons", (double)sweep->comparisons);
    json_object_set_new(document, "settings", settings);
    VEC_EACH (setting, &sweep->settings) {
        json_array_append_new(settings, setting_json(sweep, setting));
        for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++)
            save_rounds(document, sweep, setting, metric);
    }
    VEC_EACH (setting, &sweep->searched)
        if (setting->rounds.count > 0 || setting->failure)
            json_array_append_new(searched, searched_json(setting));
    json_object_set_new(document, "searched", searched);
    document_write(document, out);
    json_decref(document);
}
