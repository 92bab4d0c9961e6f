/* The JSON documents of all tools: their common header, writing, and reading back. */
#pragma once

#include "base/error.h"
#include "report/units.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* How a result was measured. What is NULL or 0 does not apply, and is written as null. */
typedef struct DocumentHeader {
    const char *format; /* "devbench-cost", "devbench-noise", ... */
    int version;
    const char *command; /* see document_command */
    const char *clock;   /* clock_name */
    double resolution_ns, floor_ns;
    uint32_t hz;      /* the sampling rate */
    const char *gc;   /* as --gc takes it */
    const char *host; /* NULL for this one */
} DocumentHeader;

/* An object with those fields, and `tool` and `date`. Add the rest to it. */
json_t *document_new(const DocumentHeader *header);
/* The present moment, in UTC. */
Figure document_date(void);
/* `name` (may be NULL) and the arguments, quoted for a shell. The caller frees it. */
char *document_command(const char *name, int argc, char *const *argv);
/* What pages show of such a command: "..." stands for its last `argc` words. The caller frees it.
 */
char *document_command_without(const char *command, int argc, char *const *argv);
/* "AMD EPYC, 2 CPUs, Linux 6.1.0 x86_64". The caller frees it. */
char *document_host(void);

/* A JSON string from text in any encoding (see ESCAPE_UTF8); null for NULL. */
json_t *document_text(const char *text);
json_t *document_bytes(const char *text, size_t length);
/* An integer if the value is whole, null if it is not finite. Read it with json_number_value. */
json_t *document_number(double value);
void document_set_text(json_t *object, const char *key, const char *text);
void document_set_number(json_t *object, const char *key, double value);
void document_set_flag(json_t *object, const char *key, bool flag);

/* Each field, and each object in a field's array, gets a line. Errors are left in the stream. */
void document_write(const json_t *document, FILE *out);

/* Whether the file `name`, which says that it is `found` (or NULL), is fit for document_parse. */
bool document_check_format(const char *name, const char *found, int64_t found_version,
                           const char *format, int version, Error *error);
/* Parses the bytes of the file `name`; a BOM is allowed. Unless `format` is NULL the document
 * must have it, and a version up to `version`. NULL with an error that names file and place. */
json_t *document_parse(const char *name, const char *bytes, size_t length, const char *format,
                       int version, Error *error);
