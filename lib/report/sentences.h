/* Sentences for a report. Each way of writing them also frees them. */
#pragma once

#include "base/vec.h"
#include "report/terminal.h"

#include <jansson.h>

typedef VEC(char *) Sentences;

#define SAY(sentences, ...) VEC_PUSH(sentences, xsprintf(__VA_ARGS__))

void sentences_free(Sentences sentences);
/* A paragraph each. */
void sentences_print(Sentences sentences, const Terminal *terminal);
void sentences_write_html(Sentences sentences, const char *tag, FILE *out);
json_t *sentences_json(Sentences sentences);
