/* Rows of any of a profile's tables, the weightiest first. */
#pragma once

#include "profile/format/text.h"

typedef struct Ranked {
    uint32_t index;
    double weight;
} Ranked;

typedef VEC(Ranked) Ranking;

static inline int ranked_compare(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

static inline void ranking_sort(Ranking *ranking)
{
    if (ranking->count > 0)
        qsort(ranking->at, ranking->count, sizeof(Ranked), ranked_compare);
}

/* Writes the table of the first `most`, unless there are none. It frees both. */
static inline void ranking_write(Ranking *ranking, size_t most, Table *table,
                                 const Terminal *terminal)
{
    if (ranking->count > 0)
        text_table(table, terminal);
    else
        table_free(table);
    if (ranking->count > most)
        fprintf(terminal->out, "(%zu more; see --top)\n", ranking->count - most);
    VEC_FREE(ranking);
}
