/* A flame graph: callers below, callees above in order of name, each as wide as its total. */
#include "report/escape.h"
#include "report/html.h"
#include "report/stacks.h"
#include "report/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 1200, ROW = 18, TOP = 62, BOTTOM = 64, LABEL_MARGIN = 6 };

static const double letter_width = 7.25;

/* A frame with a smaller share of the whole is left out, and so is all above it. */
static const double narrowest = 0.0002;

static const char style[] =
    "<style>.flame{font:12px ui-monospace,Menlo,Consolas,monospace;background:#fff}"
    ".flame .caption{fill:#1f2328;color:#1f2328}"
    ".flame svg{cursor:pointer;overflow:hidden}.flame svg text{fill:#111;pointer-events:none}"
    ".flame svg rect{stroke:#fff;stroke-width:1}.flame svg:focus{outline:none}"
    ".flame .match rect{fill:#f08fd0}#controls{display:none}"
    ".flame input,.flame button{font:inherit;color-scheme:light dark}"
    ".flame svg:focus rect,.flame svg:hover rect{stroke:#000;stroke-width:3}"
    "@media(prefers-color-scheme:dark){.flame{background:#14171c}"
    ".flame .caption{fill:#e2e6ec;color:#e2e6ec}"
    ".flame svg rect{stroke:#14171c}}</style>\n";

/* The build makes it from flame.js. */
extern const char flame_script[];

typedef struct Box {
    const StackFunction *function; /* NULL for the root */
    uint32_t parent, depth;
    double left, total;
    uint32_t place; /* among the frames that are drawn */
    double filled;  /* by the children placed so far */
} Box;

/* Parents come before their children. */
static int by_depth_and_name(const void *left, const void *right)
{
    const Box *a = *(const Box *const *)left, *b = *(const Box *const *)right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    int order = strcmp(a->function->name, b->function->name);
    return order ? order : COMPARE(a, b);
}

static Box *lay_out(const Stacks *stacks)
{
    size_t count = stacks->nodes.count;
    Box *boxes = NEW_ARRAY(Box, count);
    Box **order = NEW_ARRAY(Box *, count);
    for (size_t i = 1; i < count; i++) {
        const StacksNode *node = &stacks->nodes.at[i];
        int64_t own = stacks_value(stacks, i, 0);
        boxes[i] = (Box){.function = &stacks->functions.at[node->function],
                         .parent = node->parent,
                         .depth = boxes[node->parent].depth + 1,
                         .total = own > 0 ? (double)own : 0};
        order[i - 1] = &boxes[i];
    }
    for (size_t i = count - 1; i > 0; i--)
        boxes[boxes[i].parent].total += boxes[i].total;
    qsort((void *)order, count - 1, sizeof(Box *), by_depth_and_name);
    for (size_t i = 0; i + 1 < count; i++) {
        Box *parent = &boxes[order[i]->parent];
        order[i]->left = parent->left + parent->filled;
        parent->filled += order[i]->total;
    }
    free((void *)order);
    return boxes;
}

static Figure amount(double value, StackMetric metric)
{
    if (strcmp(metric.unit, "nanoseconds") == 0)
        return units_time(value);
    if (strcmp(metric.unit, "bytes") == 0)
        return units_bytes(value);
    return units_in(value, metric.name);
}

/* The kind gives the hue, and the name a shade that tells neighbours apart. */
static void write_colour(const StackFunction *function, FILE *out)
{
    static const unsigned colours[][3] = {[FRAME_KIND_BYTECODE] = {215, 150, 60},
                                          [FRAME_KIND_NATIVE] = {110, 165, 215},
                                          [FRAME_KIND_COLLECTOR] = {185, 135, 210},
                                          [FRAME_KIND_WAITING] = {175, 178, 182}};
    const unsigned *base = colours[function ? function->kind : FRAME_KIND_WAITING];
    unsigned shade = 0;
    for (const char *c = function ? function->name : ""; *c; c++)
        shade = (shade * 17 + (uint8_t)*c) % 41;
    fprintf(out, "#%02x%02x%02x", base[0] + shade, base[1] + shade, base[2] + shade);
}

/* What fits of a name. Its module goes first, since that says the least; a stump is left out. */
static void fit_name(const char *name, double pixels, FILE *out)
{
    size_t room = (size_t)fmax(0, (pixels - LABEL_MARGIN) / letter_width);
    const char *shown = name;
    for (const char *c = name; text_width(name, strlen(name)) > room && *c; c++)
        if (c[0] == '.' && (isalpha((uint8_t)c[1]) || c[1] == '_'))
            shown = c + 1;
    size_t length = strlen(shown);
    if (text_width(shown, length) <= room) {
        escape_write(out, ESCAPE_MARKUP, shown);
    } else if (room > 3) {
        escape_write_bytes(out, ESCAPE_MARKUP, shown, text_fit(shown, length, room - 1));
        fputs("&#8230;", out);
    }
}

static void write_box(const Box *boxes, const Box *box, unsigned y, StackMetric metric, FILE *out)
{
    const char *name = box->function ? box->function->name : "all";
    double whole = boxes[STACKS_ROOT].total, share = box->total / whole;
    fprintf(out, "<svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\"",
            100 * box->left / whole, y, 100 * share, ROW);
    if (box->function)
        fprintf(out, " data-parent=\"%u\"", boxes[box->parent].place);
    fputs(" data-name=\"", out);
    escape_write(out, ESCAPE_MARKUP, name);
    fputs("\">", out);
    char *hint =
        xsprintf("%s (%s, %s)", name, amount(box->total, metric).text, units_percent(share).text);
    html_element(out, "title", hint);
    free(hint);
    fputs("<rect width=\"100%\" height=\"100%\" fill=\"", out);
    write_colour(box->function, out);
    fputs("\"/><text x=\"4\" y=\"13\">", out);
    fit_name(name, WIDTH * share, out);
    fputs("</text></svg>\n", out);
}

/* A search adds up every frame, also those that are too narrow to draw. */
static void write_search(const Stacks *stacks, const Box *boxes, FILE *out)
{
    fputs("<foreignObject id=\"controls\" x=\"4\" y=\"32\" width=\"100%\" height=\"28\">"
          "<div xmlns=\"http://www.w3.org/1999/xhtml\" class=\"caption\">"
          "<input size=\"16\" aria-label=\"Search\" placeholder=\"Search (/)\"/> "
          "<button id=\"reset\">Reset zoom</button> <span id=\"found\"/></div></foreignObject>\n"
          "<metadata id=\"stacks\">{\"names\":[",
          out);
    VEC_EACH (function, &stacks->functions) {
        fputs(function == stacks->functions.at ? "\"" : ",\"", out);
        escape_write(out, ESCAPE_SCRIPT, function->name);
        fputc('"', out);
    }
    fprintf(out, "],\"nodes\":[[0,0,%.0f]", boxes[STACKS_ROOT].total);
    for (size_t i = 1; i < stacks->nodes.count; i++)
        fprintf(out, ",[%u,%u,%.0f]", boxes[i].parent, stacks->nodes.at[i].function,
                boxes[i].total);
    fputs("]}</metadata>\n", out);
}

static bool is_visible(const Box *box, double whole)
{
    return box->total > 0 && box->total >= narrowest * whole;
}

void stacks_write_flame(const Stacks *stacks, const char *title, FILE *out)
{
    Box *boxes = lay_out(stacks);
    double whole = boxes[STACKS_ROOT].total;
    unsigned deepest = 0;
    for (size_t i = 0; i < stacks->nodes.count; i++)
        if (is_visible(&boxes[i], whole) && boxes[i].depth > deepest)
            deepest = boxes[i].depth;
    unsigned height = TOP + (deepest + 1) * ROW + BOTTOM;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\">\n%s",
            WIDTH, height, WIDTH, height, style);
    html_element(out, "text class=\"caption\" x=\"4\" y=\"22\" font-size=\"16\"", title);
    uint32_t drawn = 0;
    for (Box *box = boxes; box < boxes + stacks->nodes.count; box++) {
        if (!is_visible(box, whole))
            continue;
        box->place = drawn++;
        write_box(boxes, box, TOP + (deepest - box->depth) * ROW, stacks->metrics[0], out);
    }
    write_search(stacks, boxes, out);
    fprintf(out,
            "<text id=\"details\" class=\"caption\" x=\"4\" y=\"%u\"/>\n"
            "<text class=\"caption\" x=\"4\" y=\"%u\">%s</text>\n"
            "<text class=\"caption\" x=\"4\" y=\"%u\">Arrows move; Enter or a click zooms; Esc "
            "resets.</text>\n<script>//<![CDATA[\n%s//]]></script>\n</svg>\n",
            height - 45, height - 27,
            whole > 0 ? "Orange: bytecode. Blue: native code. Purple: the collector. Grey: waiting."
                      : "Nothing was recorded.",
            height - 9, flame_script);
    free(boxes);
}
