#include "base/stats_verdict.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

Contrast contrast_of_ranks(const double *a, size_t a_count, const double *b, size_t b_count)
{
    return (Contrast){.p = stats_rank_test(a, a_count, b, b_count),
                      .least_p = stats_rank_test_least_p(a_count, b_count)};
}

Contrast contrast_of_pairs(const double *differences, size_t count)
{
    size_t above = 0, below = 0;
    for (size_t i = 0; i < count; i++) {
        above += differences[i] > 0;
        below += differences[i] < 0;
    }
    return (Contrast){.p = stats_sign_test(above, below), .least_p = stats_sign_test(count, 0)};
}

void contrasts_judge(Contrast *contrasts, size_t count, double level)
{
    if (count == 0)
        return;
    double *p = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        p[i] = contrasts[i].p;
    stats_holm(p, count);
    for (size_t i = 0; i < count; i++) {
        Contrast *contrast = &contrasts[i];
        contrast->p = p[i];
        contrast->underpowered = contrast->least_p * (double)count >= level;
        if (contrast->p >= level)
            contrast->verdict = contrast->underpowered ? VERDICT_TOO_FEW : VERDICT_SAME;
        else if (contrast->gain == 0 || fabs(contrast->gain) < contrast->least_gain)
            contrast->verdict = VERDICT_NEGLIGIBLE;
        else
            contrast->verdict = contrast->gain > 0 ? VERDICT_BETTER : VERDICT_WORSE;
    }
    free(p);
}
