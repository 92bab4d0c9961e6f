#include "report/document.h"

#include "base/text.h"
#include "config.h"
#include "report/escape.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

json_t *document_bytes(const char *text, size_t length)
{
    Buffer mended = {0};
    escape_add(&mended, ESCAPE_UTF8, text, length);
    json_t *string = json_stringn(buffer_text(&mended), mended.length);
    buffer_free(&mended);
    return string;
}

json_t *document_text(const char *text)
{
    return text ? document_bytes(text, strlen(text)) : json_null();
}

json_t *document_number(double value)
{
    if (!isfinite(value))
        return json_null();
    bool whole = fabs(value) <= 0x1p62 && value == floor(value);
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

void document_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, document_text(text));
}

void document_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, document_number(value));
}

void document_set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

static void add_shell_word(Buffer *command, const char *word)
{
    bool plain = *word != '\0';
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((uint8_t)*c) || strchr("%+,-./:=@_", *c));
    if (plain) {
        buffer_add_text(command, word);
        return;
    }
    buffer_add_byte(command, '\'');
    for (const char *c = word; *c; c++)
        if (*c == '\'')
            buffer_add_text(command, "'\\''");
        else
            buffer_add_byte(command, (uint8_t)*c);
    buffer_add_byte(command, '\'');
}

char *document_command(const char *name, int argc, char *const *argv)
{
    Buffer command = {0};
    buffer_add_text(&command, name ? name : "");
    for (int i = 0; i < argc && argv[i]; i++) {
        buffer_add_text(&command, command.length ? " " : "");
        add_shell_word(&command, argv[i]);
    }
    char *text = xstrdup(buffer_text(&command));
    buffer_free(&command);
    return text;
}

char *document_command_without(const char *command, int argc, char *const *argv)
{
    char *last = document_command(NULL, argc, argv);
    char *text =
        xsprintf("%.*s%s", (int)(strlen(command) - strlen(last)), command, argc > 0 ? "..." : "");
    free(last);
    return text;
}

char *document_host(void)
{
    char model[128] = "", line[256];
    FILE *processors = fopen("/proc/cpuinfo", "re");
    while (processors && !*model && fgets(line, sizeof line, processors))
        if (sscanf(line, "model name : %127[^\n]", model) != 1)
            *model = '\0';
    if (processors)
        fclose(processors);
    struct utsname system = {0};
    uname(&system);
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return xsprintf("%s%s%ld CPU%s, %s %s %s", model, *model ? ", " : "", cpus,
                    units_plural((uint64_t)cpus), system.sysname, system.release, system.machine);
}

static void set_unless_zero(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, value != 0 ? document_number(value) : json_null());
}

Figure document_date(void)
{
    Figure date = {""};
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts))
        strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return date;
}

json_t *document_new(const DocumentHeader *header)
{
    char *host = header->host ? xstrdup(header->host) : document_host();

    json_t *document = json_object();
    document_set_text(document, "format", header->format);
    document_set_number(document, "version", header->version);
    document_set_text(document, "tool", PACKAGE_STRING);
    document_set_text(document, "date", document_date().text);
    document_set_text(document, "command", header->command);
    document_set_text(document, "host", host);
    document_set_text(document, "clock", header->clock);
    set_unless_zero(document, "resolution_ns", header->resolution_ns);
    set_unless_zero(document, "floor_ns", header->floor_ns);
    set_unless_zero(document, "hz", header->hz);
    document_set_text(document, "gc", header->gc);
    free(host);
    return document;
}

static void write_value(const json_t *value, FILE *out)
{
    json_dumpf(value, out, JSON_ENCODE_ANY | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15));
}

static void write_field(const char *key, const json_t *value, FILE *out)
{
    fputs("\n  \"", out);
    escape_write(out, ESCAPE_SCRIPT, key);
    fputs("\": ", out);
    if (!json_is_object(json_array_get(value, 0))) {
        write_value(value, out);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? ",\n    " : "[\n    ", out);
        write_value(json_array_get(value, i), out);
    }
    fputs("\n  ]", out);
}

void document_write(const json_t *document, FILE *out)
{
    const char *key = NULL, *separator = "";
    json_t *value = NULL;
    fputc('{', out);
    json_object_foreach((json_t *)document, key, value)
    {
        fputs(separator, out);
        write_field(key, value, out);
        separator = ",";
    }
    fputs("\n}\n", out);
}

bool document_check_format(const char *name, const char *found, int64_t found_version,
                           const char *format, int version, Error *error)
{
    if (!found)
        return error_set(error, "%s: not a saved result: it has no \"format\"", name);
    if (format && strcmp(found, format) != 0)
        return error_set(error, "%s: its format is %s, not %s", name, found, format);
    if (found_version < 1)
        return error_set(error, "%s: \"version\" is missing or not a positive integer", name);
    if (format && found_version > version)
        return error_set(error, "%s: version %lld is newer than this program reads (%d)", name,
                         (long long)found_version, version);
    return true;
}

json_t *document_parse(const char *name, const char *bytes, size_t length, const char *format,
                       int version, Error *error)
{
    size_t start = text_mark_length(bytes, length);
    if (length == start) {
        error_set(error, "%s: the file is empty", name);
        return NULL;
    }
    if (text_is_utf16(bytes, length)) {
        error_set(error, "%s: " ERROR_UTF16, name);
        return NULL;
    }
    json_error_t problem;
    json_t *document = json_loadb(bytes + start, length - start, JSON_ALLOW_NUL, &problem);
    if (!document) {
        error_set(error, "%s:%d:%d: not valid JSON: %s", name, problem.line, problem.column,
                  problem.text);
        return NULL;
    }
    if (document_check_format(name, json_string_value(json_object_get(document, "format")),
                              json_integer_value(json_object_get(document, "version")), format,
                              version, error))
        return document;
    json_decref(document);
    return NULL;
}
