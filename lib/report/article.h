/* A report for people: sentences, tables and charts, written once for a terminal and for a page. */
#pragma once

#include "report/chart.h"
#include "report/sentences.h"
#include "report/table.h"

typedef struct Article {
    Terminal terminal;
    bool is_html;
} Article;

Article article_begin_text(FILE *out);
Article article_begin_html(FILE *out, const char *title, const char *subtitle);
void article_end(const Article *article);

/* These free what they are given. A table without rows is left out, with its heading. */
void article_summary(const Article *article, Sentences sentences);
void article_table(const Article *article, const char *heading, Table table);
void article_notes(const Article *article, Sentences sentences);

void article_chart(const Article *article, const Chart *chart);
