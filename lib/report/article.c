#include "report/article.h"

#include "report/html.h"

enum { CHART_ROWS = 14 };

static const char style[] =
    "p{max-width:48rem;overflow-wrap:anywhere}figure{margin:1rem 0}.rows{overflow-x:auto}\n"
    ".rows .left{white-space:nowrap}.red{color:var(--hot)}.green{color:var(--good)}\n"
    ".dim{color:var(--muted)}.bold,.red,.green{font-weight:600}\n"
    ".yellow{color:#8a6100}@media(prefers-color-scheme:dark){.yellow{color:#e3b341}}\n";

Article article_begin_text(FILE *out)
{
    return (Article){.terminal = terminal_of(out)};
}

Article article_begin_html(FILE *out, const char *title, const char *subtitle)
{
    html_begin(out, title, style);
    html_element(out, "p class=muted", subtitle);
    return (Article){.terminal.out = out, .is_html = true};
}

void article_end(const Article *article)
{
    if (article->is_html)
        html_end(article->terminal.out, NULL);
}

void article_summary(const Article *article, Sentences sentences)
{
    if (article->is_html)
        sentences_write_html(sentences, "p", article->terminal.out);
    else
        sentences_print(sentences, &article->terminal);
}

void article_table(const Article *article, const char *heading, Table table)
{
    const Terminal *terminal = &article->terminal;
    if (table.cells.count > 0 && article->is_html) {
        html_element(terminal->out, "h2", heading);
        fputs("<div class=\"rows\">", terminal->out);
        table_write_html(&table, terminal->out);
        fputs("</div>\n", terminal->out);
    } else if (table.cells.count > 0) {
        fprintf(terminal->out, "\n%s%s%s\n", terminal_style(terminal, STYLE_BOLD), heading,
                terminal_style(terminal, STYLE_PLAIN));
        table_write_text(&table, terminal);
    }
    table_free(&table);
}

void article_notes(const Article *article, Sentences sentences)
{
    FILE *out = article->terminal.out;
    if (article->is_html) {
        html_element(out, "h2", "How it was measured");
        sentences_write_html(sentences, "p class=muted", out);
    } else {
        fputc('\n', out);
        sentences_print(sentences, &article->terminal);
    }
}

void article_chart(const Article *article, const Chart *chart)
{
    if (article->is_html) {
        chart_write_html(chart, article->terminal.out);
    } else {
        fputc('\n', article->terminal.out);
        chart_write_text(chart, &article->terminal, CHART_ROWS);
    }
}
