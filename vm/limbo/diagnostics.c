/* Error messages: the place, the text, the source line and a caret. */
#include "base/text.h"
#include "base/utf8.h"
#include "limbo/compiler.h"
#include "limbo/lex.h"

/* How many characters of a long line are shown on each side of the caret. */
enum { CONTEXT = 120 };

static TextLine find_line(const Source *source, uint32_t line)
{
    const char *start = source->text + text_mark_length(source->text, source->length);
    const char *end = source->text + source->length;
    const char *newline = memchr(start, '\n', (size_t)(end - start));
    for (; newline && line > 1; line--) {
        start = newline + 1;
        newline = memchr(start, '\n', (size_t)(end - start));
    }
    if (newline)
        end = newline;
    return (TextLine){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

/* Adds the blanks that stand under the bytes of `out` from `from` on. */
static void add_blanks(Buffer *blanks, const Buffer *out, size_t from)
{
    for (size_t i = from; i < out->length; i++)
        if ((out->bytes[i] & 0xC0) != 0x80)
            buffer_add_byte(blanks, out->bytes[i] == '\t' ? '\t' : ' ');
}

static void add_excerpt(Buffer *out, TextLine line, size_t caret)
{
    Buffer blanks = {0};
    size_t at = 0;
    for (size_t column = 0; at < line.length && column < caret + CONTEXT; column++) {
        Rune rune;
        size_t length = utf8_decode(line.start + at, line.length - at, &rune);
        size_t from = out->length;
        if (column + CONTEXT >= caret)
            text_add_printable(out, line.start + at, length);
        else if (column == 0)
            buffer_add_text(out, "...");
        if (column < caret)
            add_blanks(&blanks, out, from);
        at += length;
    }
    buffer_printf(out, "%s\n%s^\n", at < line.length ? "..." : "", buffer_text(&blanks));
    buffer_free(&blanks);
}

static void report(Compiler *compiler, const char *kind, TextPosition at, const char *format,
                   va_list arguments) PRINTF_LIKE(4, 0);

static void report(Compiler *compiler, const char *kind, TextPosition at, const char *format,
                   va_list arguments)
{
    if (at.line == 0)
        at = (TextPosition){.line = 1};
    const Source *source = &compiler->sources.at[at.file];
    Buffer message = {0};
    buffer_printf(&message, "%s:%u:%u: %s: ", source->path, (unsigned)at.line,
                  (unsigned)at.column + 1, kind);
    buffer_vprintf(&message, format, arguments);
    for (size_t i = 0; i < message.length; i++)
        if (message.bytes[i] == '\n')
            message.bytes[i] = ' ';
    text_add_printable(compiler->diagnostics, message.bytes, message.length);
    buffer_add_byte(compiler->diagnostics, '\n');
    buffer_free(&message);
    add_excerpt(compiler->diagnostics, find_line(source, at.line), at.column);
}

void compiler_verror(Compiler *compiler, TextPosition at, const char *format, va_list arguments)
{
    if (compiler->error_count == LIMIT_ERRORS)
        compiler_fatal(compiler, at, "too many errors; stopping after %d", LIMIT_ERRORS);
    report(compiler, "error", at, format, arguments);
    compiler->error_count++;
}

void compiler_error(Compiler *compiler, TextPosition at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compiler_verror(compiler, at, format, arguments);
    va_end(arguments);
}

void compiler_warn(Compiler *compiler, TextPosition at, const char *format, ...)
{
    if (compiler->warning_count == LIMIT_WARNINGS)
        buffer_printf(compiler->diagnostics, "only the first %d warnings are shown\n",
                      LIMIT_WARNINGS);
    if (compiler->warning_count++ >= LIMIT_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    report(compiler, "warning", at, format, arguments);
    va_end(arguments);
}

void compiler_fatal(Compiler *compiler, TextPosition at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(compiler, "error", at, format, arguments);
    compiler->error_count++;
    va_end(arguments);
    longjmp(compiler->give_up, 1);
}

void compiler_enter(Compiler *compiler, TextPosition at)
{
    compiler->here = at;
    if (++compiler->depth > LIMIT_NESTING)
        compiler_fatal(compiler, at,
                       "this is nested, or its operators are chained, more than %d deep",
                       LIMIT_NESTING);
    if (++compiler->steps > LIMIT_STEPS + 8 * compiler->source_bytes)
        compiler_fatal(compiler, at, "types or constants here expand without a practical end");
}
