/* The lexer: source text to tokens. */
#pragma once

#include "limbo/compiler.h"

typedef enum TokenKind {
#define TOKEN(NAME, ...) TOKEN_##NAME,
#define KEYWORD TOKEN
#define SIGN TOKEN
#include "limbo/tokens.def"
#undef TOKEN
#undef KEYWORD
#undef SIGN
    TOKEN_KIND_COUNT
} TokenKind;

typedef struct TokenInfo {
    const char *text;
    uint8_t precedence;
    bool is_keyword;
} TokenInfo;

extern const TokenInfo token_table[TOKEN_KIND_COUNT];

static inline bool token_compares(TokenKind op)
{
    return op >= TOKEN_EQUAL && op <= TOKEN_GREATER_EQUAL;
}

typedef struct Token {
    TokenKind kind;
    CodeSpan span;
    union {
        Name *name; /* also a string's contents */
        int64_t integer;
        double real;
        TokenKind operation; /* of TOKEN_UPDATE */
    };
} Token;

typedef struct Lexer {
    Compiler *compiler;
    const char *at, *end;  /* the text is followed by a NUL */
    const char *line_base; /* at - line_base is the column; it moves on after a wide character */
    uint32_t file, line;
    bool lost_place; /* a string was left open, so the tokens that follow it mean little */
} Lexer;

void lex_define_keywords(Compiler *compiler);
/* Adds a copy of the text to the compiler's sources. `from` is where it is included. */
Lexer lex_open(Compiler *compiler, const char *path, const char *text, size_t length,
               TextPosition from);
void lex_next(Lexer *lexer, Token *token);
/* The keyword that comes next, or else TOKEN_NAME. Reports no errors. */
TokenKind lex_peek_word(Lexer lexer);
