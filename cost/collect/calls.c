#include "cost/collect/calls.h"

#include <math.h>

enum { FITTING_ROUNDS = 50 };

static void add_call(Profile *profile, const Atlas *atlas, CodeAddress site, uint32_t callee,
                     uint64_t count)
{
    VEC_PUSH(&profile->calls, (ProfileCall){.instruction = atlas->sites.at[site].instruction,
                                            .callee = callee,
                                            .count = count,
                                            .spawns = atlas->sites.at[site].op == OP_SPAWN ||
                                                      atlas->sites.at[site].op == OP_MSPAWN});
}

/* `unexplained` is, for each function, its calls that did not come from `call` or `spawn`. */
static void add_direct_calls(Profile *profile, const Ledger *ledger, double *unexplained)
{
    const Atlas *atlas = ledger->atlas;
    for (size_t i = 0; i < profile->functions.count; i++)
        unexplained[i] = (double)profile->functions.at[i].calls;
    for (CodeAddress at = 0; at < atlas->sites.count; at++) {
        const Site *site = &atlas->sites.at[at];
        if ((site->op != OP_CALL && site->op != OP_SPAWN) || ledger->counts.at[at] <= 0)
            continue;
        uint32_t callee = atlas->sites.at[site->target].function;
        add_call(profile, atlas, at, callee, (uint64_t)ledger->counts.at[at]);
        unexplained[callee] -= (double)ledger->counts.at[at];
    }
}

/*
 * An mcall's callee is not counted, only seen now and then. But how often each mcall ran and each
 * function was called is known, so the sightings are scaled to the one and the other by turns.
 */
static void fit(const Ledger *ledger, const double *unexplained, double *counts)
{
    const Sighting *seen = ledger->sightings.at;
    size_t count = ledger->sightings.count;
    double *by_site = NEW_ARRAY(double, ledger->counts.count);
    double *by_callee = NEW_ARRAY(double, ledger->functions.count);
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            by_site[seen[i].site] = by_callee[seen[i].callee] = 0;
        for (size_t i = 0; i < count; i++)
            by_callee[seen[i].callee] += counts[i];
        for (size_t i = 0; i < count; i++) {
            counts[i] *= fmax(unexplained[seen[i].callee], 1) / by_callee[seen[i].callee];
            by_site[seen[i].site] += counts[i];
        }
        for (size_t i = 0; i < count; i++)
            counts[i] *= fmax((double)ledger->counts.at[seen[i].site], 1) / by_site[seen[i].site];
    }
    free(by_callee);
    free(by_site);
}

/* With one callee a site's count is the answer, and with one site a callee's is. */
static bool is_determined(const Ledger *ledger)
{
    uint32_t *callees = NEW_ARRAY(uint32_t, ledger->counts.count);
    uint32_t *varied_sites = NEW_ARRAY(uint32_t, ledger->functions.count);
    VEC_EACH (seen, &ledger->sightings)
        callees[seen->site]++;
    bool determined = true;
    VEC_EACH (seen, &ledger->sightings)
        if (callees[seen->site] > 1 && ++varied_sites[seen->callee] > 1)
            determined = false;
    free(varied_sites);
    free(callees);
    return determined;
}

bool calls_fill(Profile *profile, const Ledger *ledger)
{
    double *unexplained = NEW_ARRAY(double, profile->functions.count);
    double *counts = NEW_ARRAY(double, ledger->sightings.count);
    add_direct_calls(profile, ledger, unexplained);
    for (size_t i = 0; i < ledger->sightings.count; i++)
        counts[i] = ledger->sightings.at[i].weight;
    fit(ledger, unexplained, counts);
    for (size_t i = 0; i < ledger->sightings.count; i++) {
        const Sighting *seen = &ledger->sightings.at[i];
        double count = round(fmin(counts[i], unexplained[seen->callee]));
        if (count > 0 && ledger->counts.at[seen->site] > 0)
            add_call(profile, ledger->atlas, seen->site, seen->callee, (uint64_t)count);
    }
    free(counts);
    free(unexplained);
    return is_determined(ledger);
}
