#include "report/sentences.h"

#include "report/document.h"
#include "report/html.h"

void sentences_free(Sentences sentences)
{
    VEC_EACH (sentence, &sentences)
        free(*sentence);
    VEC_FREE(&sentences);
}

void sentences_print(Sentences sentences, const Terminal *terminal)
{
    VEC_EACH (sentence, &sentences)
        terminal_paragraph(terminal, *sentence);
    sentences_free(sentences);
}

void sentences_write_html(Sentences sentences, const char *tag, FILE *out)
{
    VEC_EACH (sentence, &sentences)
        html_element(out, tag, *sentence);
    sentences_free(sentences);
}

json_t *sentences_json(Sentences sentences)
{
    json_t *array = json_array();
    VEC_EACH (sentence, &sentences)
        json_array_append_new(array, document_text(*sentence));
    sentences_free(sentences);
    return array;
}
