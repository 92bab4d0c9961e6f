#include "report/terminal.h"

#include "base/clock.h"
#include "base/parse.h"
#include "report/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PROGRESS_DELAY_NS = 500000000, PROGRESS_PERIOD_NS = 100000000, PROGRESS_BAR = 20 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool locale_is_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *locale = variable(names[i]);
        if (*locale)
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8");
    }
    return false;
}

static int dimension(const char *name, int measured, int usual)
{
    int64_t asked = 0;
    Error ignored;
    if (parse_integer(variable(name), 1, 10000, &asked, &ignored))
        return (int)asked;
    return measured > 0 ? measured : usual;
}

static bool is_dumb(void)
{
    return strcmp(variable("TERM"), "dumb") == 0;
}

Terminal terminal_of(FILE *out)
{
    int descriptor = fileno(out);
    Terminal terminal = {.out = out, .is_tty = descriptor >= 0 && isatty(descriptor)};
    struct winsize size = {0};
    if (terminal.is_tty)
        ioctl(descriptor, TIOCGWINSZ, &size);
    terminal.colour = terminal.is_tty && !*variable("NO_COLOR") && !is_dumb();
    terminal.unicode = locale_is_utf8();
    terminal.width = dimension("COLUMNS", size.ws_col, 80);
    terminal.height = dimension("LINES", size.ws_row, 24);
    return terminal;
}

bool terminal_has_edge(const Terminal *terminal)
{
    return terminal->is_tty || *variable("COLUMNS");
}

const char *terminal_style(const Terminal *terminal, Style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",     [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m",   [STYLE_YELLOW] = "\033[33m",
        [STYLE_BLUE] = "\033[34m", [STYLE_MAGENTA] = "\033[35m", [STYLE_CYAN] = "\033[36m"};
    return terminal->colour ? sequences[style] : "";
}

void terminal_paragraph(const Terminal *terminal, const char *text)
{
    Buffer safe = {0};
    escape_add(&safe, ESCAPE_TERMINAL, text, strlen(text));
    const char *line = buffer_text(&safe), *end = line + safe.length;
    do {
        size_t length = text_fit(line, (size_t)(end - line), (size_t)terminal->width);
        if (line + length < end) {
            const char *space = memrchr(line, ' ', length + 1);
            length = space ? (size_t)(space - line) : strcspn(line, " ");
        }
        size_t shown = length;
        while (shown > 0 && line[shown - 1] == ' ')
            shown--;
        fprintf(terminal->out, "%.*s\n", (int)shown, line);
        line += length + strspn(line + length, " ");
    } while (line < end);
    buffer_free(&safe);
}

void terminal_printf(const Terminal *terminal, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    terminal_paragraph(terminal, buffer_text(&text));
    buffer_free(&text);
}

Progress progress_start(void)
{
    return (Progress){.terminal = terminal_of(stderr), .started_ns = clock_monotonic_ns()};
}

/* With no time spent, it gives no estimate. */
static void progress_draw(Progress *progress, double done, uint64_t spent, const char *label)
{
    if (!progress->terminal.is_tty || is_dumb())
        return;
    done = fmin(fmax(done, 0), 1);
    Buffer line = {0};
    buffer_add_byte(&line, '[');
    for (int i = 0; i < PROGRESS_BAR; i++)
        buffer_add_byte(&line, i < (int)(done * PROGRESS_BAR) ? '#' : '.');
    buffer_printf(&line, "] %3.0f%%  ", 100 * done);
    if (done >= 0.001 && spent > 0)
        buffer_printf(&line, "%.0f s left  ", ceil((double)spent / 1e9 * (1 - done) / done));
    escape_add(&line, ESCAPE_TERMINAL, label, strlen(label));
    size_t length = text_fit(line.bytes, line.length, (size_t)progress->terminal.width - 1);
    fprintf(progress->terminal.out, "\r%.*s\033[K", (int)length, line.bytes);
    buffer_free(&line);
    progress->shown_ns = clock_monotonic_ns();
    progress->visible = true;
}

void progress_update(Progress *progress, double done, const char *label)
{
    uint64_t now = clock_monotonic_ns(), spent = now - progress->started_ns;
    if (spent >= PROGRESS_DELAY_NS && now - progress->shown_ns >= PROGRESS_PERIOD_NS)
        progress_draw(progress, done, spent, label);
}

void progress_announce(Progress *progress, double done, const char *label)
{
    progress_draw(progress, done, 0, label);
}

void progress_clear(Progress *progress)
{
    if (progress->visible)
        fputs("\r\033[K", progress->terminal.out);
    progress->visible = false;
}
