/* What the tests of a family of comparisons come to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum Verdict {
    VERDICT_SAME,       /* the test finds no difference */
    VERDICT_NEGLIGIBLE, /* it finds one, but that is too small to matter */
    VERDICT_TOO_FEW,    /* with so few values it could not find any */
    VERDICT_BETTER,
    VERDICT_WORSE,
} Verdict;

/* One figure held against another. */
typedef struct Contrast {
    double p;          /* of its own test; contrasts_judge corrects it */
    double least_p;    /* that the test could give for so many values */
    double gain;       /* by how much the figure is better; negative if it is worse */
    double least_gain; /* a smaller difference, either way, does not matter */

    Verdict verdict;
    bool underpowered; /* the values are so few that no corrected p could pass */
} Contrast;

/* By the rank test of two sorted samples. The caller sets the gains. */
Contrast contrast_of_ranks(const double *a, size_t a_count, const double *b, size_t b_count);
/* By the sign test of the differences within pairs. The caller sets the gains. */
Contrast contrast_of_pairs(const double *differences, size_t count);
/* `level` is the chance that any verdict is better or worse when nothing differs. */
void contrasts_judge(Contrast *contrasts, size_t count, double level);

static inline bool verdict_differs(Verdict verdict)
{
    return verdict == VERDICT_BETTER || verdict == VERDICT_WORSE;
}
