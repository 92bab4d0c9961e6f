/* The formats of print and its like, against their arguments. */
#include "limbo/check.h"

typedef struct PrintFormat {
    Checker *checker;
    CodeSpan span;
    const char *start, *at, *end; /* `start` is the % of the current conversion */
    Expr *const *arguments;
    size_t left;
} PrintFormat;

static bool take_one_of(PrintFormat *format, const char *characters)
{
    bool found = format->at < format->end && *format->at && strchr(characters, *format->at);
    format->at += found;
    return found;
}

static int shown_length(const PrintFormat *format)
{
    enum { LONGEST = 40 };
    return format->at - format->start > LONGEST ? LONGEST : (int)(format->at - format->start);
}

/* TYPE_NIL stands for any pointer. */
static bool take_argument(PrintFormat *format, TypeKind wanted, bool or_pointer)
{
    Checker *checker = format->checker;
    if (format->left == 0) {
        check_fail(checker, format->span, "the format has no argument for %.*s",
                   shown_length(format), format->start);
        return false;
    }
    const Expr *argument = *format->arguments++;
    format->left--;
    if (type_accepts(checker->compiler, basic(checker, wanted), argument->type) ||
        (or_pointer && type_is_pointer(argument->type)))
        return true;
    check_fail(
        checker, argument->span, "%.*s takes %s, not %s", shown_length(format), format->start,
        wanted == TYPE_NIL ? "a reference" : type_text(checker->compiler, basic(checker, wanted)),
        type_text(checker->compiler, argument->type));
    return true;
}

/* conversion: "%" {flag | digit | "." | "*"} verb */
static bool take_conversion(PrintFormat *format)
{
    bool is_big = false;
    while (take_one_of(format, "+-#,bu0123456789.*")) {
        is_big |= format->at[-1] == 'b';
        if (format->at[-1] == '*' && !take_argument(format, TYPE_INT, false))
            return false;
    }
    if (take_one_of(format, "%r"))
        return true;
    if (take_one_of(format, "do"))
        return take_argument(format, is_big ? TYPE_BIG : TYPE_INT, false);
    if (take_one_of(format, "xX"))
        return take_argument(format, is_big ? TYPE_BIG : TYPE_INT, !is_big);
    if (take_one_of(format, "c"))
        return take_argument(format, TYPE_INT, false);
    if (take_one_of(format, "efgEG"))
        return take_argument(format, TYPE_REAL, false);
    if (take_one_of(format, "sq"))
        return take_argument(format, TYPE_STRING, false);
    if (take_one_of(format, "H"))
        return take_argument(format, TYPE_NIL, true);
    format->at += format->at < format->end;
    check_fail(format->checker, format->span, "the format has no conversion %.*s",
               shown_length(format), format->start);
    return false;
}

void check_format(Checker *checker, const Expr *text, Expr *const *arguments, size_t count)
{
    if (text->kind != EXPR_STRING) {
        if (text->type->kind == TYPE_STRING || text->type->kind == TYPE_NIL)
            check_fail(checker, text->span, "a format must be a constant string");
        return;
    }
    const char *end = text->text.bytes + text->text.length;
    PrintFormat format = {checker, text->span, NULL, text->text.bytes, end, arguments, count};
    while ((format.start = memchr(format.at, '%', (size_t)(end - format.at)))) {
        format.at = format.start + 1;
        if (!take_conversion(&format))
            return;
    }
    if (format.left > 0)
        check_fail(checker, (*format.arguments)->span, "the format has no place for this argument");
}
