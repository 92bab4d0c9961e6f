/*
 * A small stack machine, with libdevbench's hooks in it. It runs a file of words, as in fib.toy.
 *
 *     cc -O2 -o toy toy.c $(pkg-config --cflags --libs devbench)
 *     cost exec -s ./toy fib.toy
 *
 * ": NAME ... ;" defines a function, and the last one is run. A number or a function's name pushes
 * or calls it. "if ... then" skips its words unless the top of the stack is true, and "begin ...
 * until" repeats its words until it is. A backslash begins a comment.
 */
#include <devbench.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FUNCTIONS = 64, MOST_CODE = 4096, MOST_DEPTH = 4096, LONGEST_LINE = 1024 };

typedef enum Op {
    PUSH,
    CALL,
    RETURN,
    UNLESS,
    ADD,
    SUB,
    MUL,
    DIV,
    LESS,
    DUP,
    DROP,
    SWAP,
    PRINT,
    OPS
} Op;

static const char *const op_names[OPS] = {"push", "call", "return", "unless", "add",  "sub",  "mul",
                                          "div",  "less", "dup",    "drop",   "swap", "print"};

typedef struct Instruction {
    Op op;
    long operand; /* a number, a function, or where to jump */
} Instruction;

typedef struct Program {
    Instruction code[MOST_CODE];
    size_t length;
    size_t starts[MOST_FUNCTIONS];
    /* The profiler's view of the same code. */
    DevbenchInstruction described[MOST_CODE];
    DevbenchFunction functions[MOST_FUNCTIONS];
    uint32_t function_count;
} Program;

typedef struct Frame {
    long function;
    size_t pc;
} Frame;

static _Noreturn void fail(const char *message, const char *word)
{
    fprintf(stderr, "toy: %s%s\n", message, word);
    exit(1);
}

static void emit(Program *program, Op op, long operand, uint32_t line)
{
    if (program->function_count == 0 || program->length == MOST_CODE)
        fail("code must lie in a function, and be short", "");
    program->described[program->length] = (DevbenchInstruction){op_names[op], NULL, line};
    program->code[program->length++] = (Instruction){op, operand};
    program->functions[program->function_count - 1].instruction_count++;
}

static void define(Program *program, const char *name)
{
    if (!name || program->function_count == MOST_FUNCTIONS)
        fail("a function needs a name, and room", "");
    program->starts[program->function_count] = program->length;
    program->functions[program->function_count++] =
        (DevbenchFunction){strdup(name), &program->described[program->length], 0, NULL};
}

static void compile_name(Program *program, const char *word, uint32_t line)
{
    for (Op op = RETURN; op < OPS; op++)
        if (op != UNLESS && strcmp(word, op_names[op]) == 0)
            return emit(program, op, 0, line);
    for (uint32_t i = 0; i < program->function_count; i++)
        if (strcmp(word, program->functions[i].name) == 0)
            return emit(program, CALL, i, line);
    char *end = NULL;
    long number = strtol(word, &end, 10);
    if (*end)
        fail("unknown word: ", word);
    emit(program, PUSH, number, line);
}

static void compile(Program *program, FILE *source)
{
    static const char spaces[] = " \t\r\n";
    char text[LONGEST_LINE];
    size_t open[MOST_DEPTH] = {0}; /* the place of each "if" and "begin" that is not closed */
    size_t depth = 0;
    for (uint32_t line = 1; fgets(text, sizeof text, source); line++) {
        for (char *word = strtok(text, spaces); word && *word != '\\';
             word = strtok(NULL, spaces)) {
            if (strcmp(word, ":") == 0) {
                define(program, strtok(NULL, spaces));
            } else if (strcmp(word, ";") == 0) {
                emit(program, RETURN, 0, line);
            } else if (depth < MOST_DEPTH && (!strcmp(word, "if") || !strcmp(word, "begin"))) {
                open[depth++] = program->length;
                if (*word == 'i')
                    emit(program, UNLESS, 0, line);
            } else if (depth > 0 && strcmp(word, "then") == 0) {
                program->code[open[--depth]].operand = (long)program->length;
            } else if (depth > 0 && strcmp(word, "until") == 0) {
                emit(program, UNLESS, (long)open[--depth], line);
            } else {
                compile_name(program, word, line);
            }
        }
    }
    if (depth > 0 || program->length == 0 || program->code[program->length - 1].op != RETURN)
        fail("the program is not complete", "");
}

static long calculate(Op op, long a, long b)
{
    if (op == DIV && b <= 0)
        fail("div needs a positive divisor", "");
    unsigned long x = (unsigned long)a, y = (unsigned long)b;
    return op == DIV    ? a / b
           : op == LESS ? a < b
                        : (long)(op == ADD   ? x + y
                                 : op == SUB ? x - y
                                             : x * y);
}

static void run(const Program *program)
{
    /* The stack has room to spare at both ends, so that it is checked once for each instruction. */
    static long stack[MOST_DEPTH + 2];
    static Frame frames[MOST_DEPTH];
    long *top = stack + 1;
    size_t depth = 0;
    Frame now = {program->function_count - 1, program->starts[program->function_count - 1]};
    DEVBENCH_CALL(program->functions[now.function].code);
    for (;;) {
        if (top < stack + 1 || top > stack + MOST_DEPTH || depth == MOST_DEPTH)
            fail("a stack is empty, or full", "");
        DEVBENCH_STEP(program->functions[now.function].code,
                      now.pc - program->starts[now.function]);
        Instruction instruction = program->code[now.pc++];
        long value = *top;
        switch (instruction.op) {
        case PUSH:
            *++top = instruction.operand;
            break;
        case CALL:
            frames[depth++] = now;
            now = (Frame){instruction.operand, program->starts[instruction.operand]};
            DEVBENCH_CALL(program->functions[now.function].code);
            break;
        case RETURN:
            DEVBENCH_RETURN();
            if (depth == 0)
                return;
            now = frames[--depth];
            break;
        case UNLESS:
            now.pc = *top-- ? now.pc : (size_t)instruction.operand;
            break;
        case DUP:
            *++top = value;
            break;
        case DROP:
            top--;
            break;
        case SWAP:
            top[0] = top[-1];
            top[-1] = value;
            break;
        case PRINT:
            printf("%ld\n", *top--);
            break;
        default:
            top--;
            *top = calculate(instruction.op, *top, value);
        }
    }
}

int main(int argc, char **argv)
{
    static Program program;
    FILE *source = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!source)
        fail("name a file to run", "");
    compile(&program, source);
    fclose(source);

    const char *error = devbench_open();
    if (!error)
        error = devbench_describe(&(DevbenchModule){.name = "toy",
                                                    .file = argv[1],
                                                    .functions = program.functions,
                                                    .function_count = program.function_count});
    if (error)
        fprintf(stderr, "%s\n", error);
    run(&program);
    return 0;
}
