#include "limbo/lex.h"

#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"

#include <math.h>

const TokenInfo token_table[TOKEN_KIND_COUNT] = {
#define TOKEN(NAME, description) {description, 0, false},
#define KEYWORD(NAME, text) {text, 0, true},
#define SIGN(NAME, text, precedence) {text, precedence, false},
#include "limbo/tokens.def"
#undef TOKEN
#undef KEYWORD
#undef SIGN
};

enum { NOT_A_DIGIT = 36, LAST_LATIN1_BLANK = 0xA0 };

void lex_define_keywords(Compiler *compiler)
{
    for (int kind = 0; kind < TOKEN_KIND_COUNT; kind++) {
        const char *text = token_table[kind].text;
        if (token_table[kind].is_keyword)
            name_intern(compiler, text, strlen(text))->token = (uint8_t)kind;
    }
}

/* Names what is wrong with a file that is not lines of text, to spare a page of lesser errors. */
static const char *encoding_fault(const Source *source)
{
    if (text_is_utf16(source->text, source->length))
        return ERROR_UTF16;
    if (memchr(source->text, '\0', source->length < 16 ? source->length : 16))
        return "the file holds NUL bytes; it is not Limbo source in UTF-8";
    if (!memchr(source->text, '\n', source->length) && memchr(source->text, '\r', source->length))
        return "the lines end in a bare CR; save the file with LF or CRLF";
    return NULL;
}

Lexer lex_open(Compiler *compiler, const char *path, const char *text, size_t length,
               TextPosition from)
{
    if (compiler->sources.count == LIMIT_FILES)
        compiler_fatal(compiler, from, "more than %d files are included", LIMIT_FILES);
    bool too_long = length > LIMIT_FILE_BYTES;
    Arena *kept = &compiler->module->arena;
    Source source = {.path = arena_strdup(kept, path), .length = too_long ? 0 : length};
    source.text = arena_strndup(kept, text, source.length);
    uint32_t file = (uint32_t)compiler->sources.count;
    APPEND(compiler, &compiler->sources, source);
    compiler->source_bytes += length;

    TextPosition start = {.file = file, .line = 1};
    if (too_long)
        compiler_fatal(compiler, start, "the file is larger than %d MB", LIMIT_FILE_BYTES >> 20);
    if (compiler->source_bytes > LIMIT_SOURCE_BYTES)
        compiler_fatal(compiler, from, "the program and what it includes are larger than %d MB",
                       LIMIT_SOURCE_BYTES >> 20);
    const char *fault = encoding_fault(&source);
    if (fault)
        compiler_fatal(compiler, start, "%s", fault);
    const char *at = source.text + text_mark_length(source.text, source.length);
    return (Lexer){compiler, at, source.text + length, at, file, 1, false};
}

static TextPosition position(const Lexer *lexer)
{
    return (TextPosition){lexer->file, lexer->line, (uint32_t)(lexer->at - lexer->line_base)};
}

static void begin_line(Lexer *lexer)
{
    lexer->line++;
    lexer->line_base = lexer->at;
}

static bool accept(Lexer *lexer, char wanted)
{
    if (*lexer->at != wanted)
        return false;
    lexer->at++;
    return true;
}

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    c |= 0x20;
    return c >= 'a' && c <= 'z' ? (unsigned)(c - 'a' + 10) : NOT_A_DIGIT;
}

static Rune peek_rune(const Lexer *lexer, size_t *length)
{
    Rune rune;
    *length = utf8_decode(lexer->at, (size_t)(lexer->end - lexer->at), &rune);
    return rune;
}

static Rune take_rune(Lexer *lexer)
{
    size_t length;
    Rune rune = peek_rune(lexer, &length);
    if (rune == RUNE_ERROR && length == 1)
        compiler_error(lexer->compiler, position(lexer),
                       "byte 0x%02X is not UTF-8; save the file as UTF-8", (uint8_t)*lexer->at);
    lexer->at += length;
    lexer->line_base += length - 1;
    return rune;
}

static bool at_wide_letter(const Lexer *lexer)
{
    size_t length;
    return (uint8_t)*lexer->at >= 0x80 && peek_rune(lexer, &length) > LAST_LATIN1_BLANK;
}

static void lex_name(Lexer *lexer, Token *token)
{
    const char *start = lexer->at;
    for (;;) {
        while (digit_value(*lexer->at) != NOT_A_DIGIT || *lexer->at == '_')
            lexer->at++;
        if (!at_wide_letter(lexer))
            break;
        take_rune(lexer);
    }
    token->name = name_intern(lexer->compiler, start, (size_t)(lexer->at - start));
    token->kind = token->name->token;
}

typedef struct Digits {
    uint64_t value;
    double real;
    int count;
    bool overflow;
} Digits;

/* Takes digits below `scanned`; those not below `radix` are errors. */
static void take_digits(Lexer *lexer, unsigned radix, unsigned scanned, Digits *digits)
{
    for (unsigned digit; (digit = digit_value(*lexer->at)) < scanned; lexer->at++) {
        if (digit >= radix)
            compiler_error(lexer->compiler, position(lexer), "%c is not a digit in radix %u",
                           *lexer->at, radix);
        digits->overflow |= __builtin_mul_overflow(digits->value, radix, &digits->value);
        digits->overflow |= __builtin_add_overflow(digits->value, digit, &digits->value);
        digits->real = digits->real * radix + digit;
        digits->count++;
    }
}

static void set_integer(Lexer *lexer, Token *token, const Digits *digits)
{
    if (digits->overflow)
        compiler_error(lexer->compiler, token->span.start, "the number does not fit in 64 bits");
    token->kind = TOKEN_INTEGER_LITERAL;
    token->integer = (int64_t)digits->value;
}

/* radix-number: decimal ("r" | "R") digits ["." digits] */
static void lex_radix_number(Lexer *lexer, Token *token, uint64_t radix)
{
    if (radix < 2 || radix > NOT_A_DIGIT) {
        compiler_error(lexer->compiler, token->span.start, "a radix must be from 2 to 36");
        radix = NOT_A_DIGIT;
    }
    Digits digits = {0};
    take_digits(lexer, (unsigned)radix, NOT_A_DIGIT, &digits);
    int whole_count = digits.count;
    if (accept(lexer, '.')) {
        take_digits(lexer, (unsigned)radix, NOT_A_DIGIT, &digits);
        token->kind = TOKEN_REAL_LITERAL;
        token->real = digits.real / pow((double)radix, digits.count - whole_count);
    } else {
        set_integer(lexer, token, &digits);
    }
    if (digits.count == 0)
        compiler_error(lexer->compiler, position(lexer), "expected digits after the radix");
}

/* number: radix-number | decimal ["." [decimal]] [exponent] | "." decimal [exponent] */
static void lex_number(Lexer *lexer, Token *token)
{
    const char *start = lexer->at;
    Digits digits = {0};
    take_digits(lexer, 10, 10, &digits);
    if (accept(lexer, 'r') || accept(lexer, 'R')) {
        lex_radix_number(lexer, token, digits.value);
        return;
    }
    const char *whole_end = lexer->at;
    if (accept(lexer, '.'))
        take_digits(lexer, 10, 10, &(Digits){0});
    if (accept(lexer, 'e') || accept(lexer, 'E')) {
        if (!accept(lexer, '-'))
            accept(lexer, '+');
        if (digit_value(*lexer->at) >= 10)
            compiler_error(lexer->compiler, position(lexer), "expected digits in the exponent");
        take_digits(lexer, 10, 10, &(Digits){0});
    }
    if (lexer->at == whole_end) {
        set_integer(lexer, token, &digits);
        return;
    }
    token->kind = TOKEN_REAL_LITERAL;
    token->real = number_read_real(start, (size_t)(lexer->at - start));
}

static bool at_line_end(const Lexer *lexer)
{
    return lexer->at == lexer->end || *lexer->at == '\n' ||
           (*lexer->at == '\r' && lexer->at[1] == '\n');
}

/* character: rune | "\" letter | "\u" hex hex hex hex */
static Rune take_character(Lexer *lexer)
{
    static const char letters[] = "'\"\\abfnrtv0", meanings[] = "'\"\\\a\b\f\n\r\t\v";
    TextPosition start = position(lexer);
    if (!accept(lexer, '\\'))
        return take_rune(lexer);
    const char *letter = *lexer->at ? strchr(letters, *lexer->at) : NULL;
    if (letter) {
        lexer->at++;
        return (Rune)meanings[letter - letters];
    }
    if (!accept(lexer, 'u')) {
        compiler_error(lexer->compiler, start, "unknown escape sequence");
        return '\\';
    }
    Rune rune = 0;
    for (int i = 0; i < 4; i++, lexer->at++) {
        if (digit_value(*lexer->at) >= 16) {
            compiler_error(lexer->compiler, start, "\\u needs four hexadecimal digits");
            break;
        }
        rune = rune * 16 + digit_value(*lexer->at);
    }
    return rune;
}

/* A raw string has no escapes and may span lines, whose ends it holds as LF. */
static void lex_string(Lexer *lexer, Token *token, char quote)
{
    bool raw = quote == '`';
    Buffer *text = &lexer->compiler->text;
    buffer_clear(text);
    while (!accept(lexer, quote)) {
        if (!at_line_end(lexer)) {
            Rune rune = raw ? take_rune(lexer) : take_character(lexer);
            char bytes[UTF8_MAX_BYTES];
            buffer_add(text, bytes, utf8_encode(bytes, rune));
        } else if (raw && lexer->at < lexer->end) {
            lexer->at += *lexer->at == '\r' ? 2 : 1;
            begin_line(lexer);
            buffer_add_byte(text, '\n');
        } else {
            compiler_error(lexer->compiler, token->span.start, "the string has no closing %c",
                           quote);
            lexer->lost_place = true;
            break;
        }
    }
    token->kind = TOKEN_STRING_LITERAL;
    token->name = name_intern(lexer->compiler, buffer_text(text), text->length);
}

static void lex_character(Lexer *lexer, Token *token)
{
    token->kind = TOKEN_INTEGER_LITERAL;
    token->integer = at_line_end(lexer) ? 0 : take_character(lexer);
    if (accept(lexer, '\''))
        return;
    compiler_error(lexer->compiler, token->span.start, "expected one character and a closing '");
    while (!at_line_end(lexer) && *lexer->at++ != '\'')
        continue;
    lexer->lost_place = true;
}

/* An operator, or the assignment made of it and "=". */
static TokenKind updating(Lexer *lexer, Token *token, TokenKind operation)
{
    token->operation = operation;
    return accept(lexer, '=') ? TOKEN_UPDATE : operation;
}

/* Returns TOKEN_NAME if `first`, which has been taken, begins no sign. */
static TokenKind lex_sign(Lexer *lexer, Token *token, char first)
{
    // clang-format off
    switch (first) {
    case '(': return TOKEN_OPEN_PAREN;
    case ')': return TOKEN_CLOSE_PAREN;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case '{': return TOKEN_OPEN_BRACE;
    case '}': return TOKEN_CLOSE_BRACE;
    case ',': return TOKEN_COMMA;
    case ';': return TOKEN_SEMICOLON;
    case '.': return TOKEN_DOT;
    case '~': return TOKEN_COMPLEMENT;
    case '^': return updating(lexer, token, TOKEN_BIT_XOR);
    case '/': return updating(lexer, token, TOKEN_DIVIDE);
    case '%': return updating(lexer, token, TOKEN_REMAINDER);
    case '*': return updating(lexer, token, accept(lexer, '*') ? TOKEN_POWER : TOKEN_TIMES);
    case '!': return accept(lexer, '=') ? TOKEN_UNEQUAL : TOKEN_NOT;
    case '|': return accept(lexer, '|') ? TOKEN_EITHER : updating(lexer, token, TOKEN_BIT_OR);
    case '&': return accept(lexer, '&') ? TOKEN_BOTH : updating(lexer, token, TOKEN_BIT_AND);
    case '+': return accept(lexer, '+') ? TOKEN_INCREMENT : updating(lexer, token, TOKEN_PLUS);
    case ':': return accept(lexer, ':') ? TOKEN_CONS
                   : accept(lexer, '=') ? TOKEN_DECLARE : TOKEN_COLON;
    case '=': return accept(lexer, '=') ? TOKEN_EQUAL
                   : accept(lexer, '>') ? TOKEN_LABELS : TOKEN_ASSIGN;
    case '-': return accept(lexer, '-') ? TOKEN_DECREMENT
                   : accept(lexer, '>') ? TOKEN_ARROW : updating(lexer, token, TOKEN_MINUS);
    case '>': return accept(lexer, '>') ? updating(lexer, token, TOKEN_SHIFT_RIGHT)
                   : accept(lexer, '=') ? TOKEN_GREATER_EQUAL : TOKEN_GREATER;
    case '<': return accept(lexer, '<') ? updating(lexer, token, TOKEN_SHIFT_LEFT)
                   : accept(lexer, '-') ? TOKEN_COMMUNICATE
                   : accept(lexer, '=') ? TOKEN_LESS_EQUAL : TOKEN_LESS;
    default: return TOKEN_NAME;
    }
    // clang-format on
}

static void skip_blanks(Lexer *lexer)
{
    for (;;) {
        char c = *lexer->at;
        if (c == '\n') {
            lexer->at++;
            begin_line(lexer);
        } else if (c == ' ' || (c >= '\t' && c <= '\r')) {
            lexer->at++;
        } else if (c == '#') {
            const char *newline = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
            lexer->at = newline ? newline : lexer->end;
        } else {
            return;
        }
    }
}

/* Returns false after an error for a character that begins no token. */
static bool lex_token(Lexer *lexer, Token *token)
{
    char c = *lexer->at;
    if (lexer->at == lexer->end) {
        token->kind = TOKEN_END;
    } else if (digit_value(c) < 10 || (c == '.' && digit_value(lexer->at[1]) < 10)) {
        lex_number(lexer, token);
    } else if (digit_value(c) != NOT_A_DIGIT || c == '_' || at_wide_letter(lexer)) {
        lex_name(lexer, token);
    } else if (accept(lexer, '"') || accept(lexer, '`')) {
        lex_string(lexer, token, c);
    } else if (accept(lexer, '\'')) {
        lex_character(lexer, token);
    } else {
        lexer->at++;
        token->kind = lex_sign(lexer, token, c);
        if (token->kind != TOKEN_NAME)
            return true;
        lexer->at--;
        compiler_error(lexer->compiler, token->span.start, "unexpected character U+%04X",
                       take_rune(lexer));
        lexer->lost_place = true;
        return false;
    }
    return true;
}

void lex_next(Lexer *lexer, Token *token)
{
    do {
        skip_blanks(lexer);
        token->span.start = position(lexer);
    } while (!lex_token(lexer, token));
    token->span.end = position(lexer);
}

TokenKind lex_peek_word(Lexer lexer)
{
    skip_blanks(&lexer);
    size_t length = strspn(lexer.at, "abcdefghijklmnopqrstuvwxyz");
    char after = lexer.at[length];
    if (digit_value(after) != NOT_A_DIGIT || after == '_' || (uint8_t)after >= 0x80)
        return TOKEN_NAME;
    return name_intern(lexer.compiler, lexer.at, length)->token;
}
