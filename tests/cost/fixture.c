#include "tests/cost/fixture.h"

#include "profile/format/formats.h"
#include "profile/times.h"

#include <regex.h>
#include <string.h>

void fixture_module(Profile *profile, const char *name, const char *path, const char *source)
{
    uint32_t index = (uint32_t)profile->modules.count;
    VEC_PUSH(&profile->modules, (ProfileModule){.name = name,
                                                .path = path,
                                                .is_program = index == 0,
                                                .has_symbols = source != NULL});
    if (source)
        VEC_PUSH(&profile->files, (ProfileFile){index, path, path, SOURCE_PRESENT, .text = source,
                                                .length = strlen(source)});
}

uint32_t fixture_function(Profile *profile, const char *name, uint64_t calls)
{
    uint32_t module = (uint32_t)profile->modules.count - 1;
    VEC_PUSH(&profile->functions,
             (ProfileFunction){.module = module, .name = name, .calls = calls});
    return (uint32_t)profile->functions.count - 1;
}

static uint32_t find_line(Profile *profile, uint32_t number, uint64_t count)
{
    if (!VEC_LAST(&profile->modules).has_symbols)
        return NO_INDEX;
    uint32_t file = (uint32_t)profile->files.count - 1;
    for (uint32_t i = 0; i < profile->lines.count; i++)
        if (profile->lines.at[i].file == file && profile->lines.at[i].number == number)
            return i;
    VEC_PUSH(&profile->lines, (ProfileLine){.file = file, .number = number, .count = count});
    return (uint32_t)profile->lines.count - 1;
}

uint32_t fixture_op(Profile *profile, uint32_t line_number, const char *op, uint64_t count)
{
    ProfileInstruction instruction = {.function = (uint32_t)profile->functions.count - 1,
                                      .line = find_line(profile, line_number, count),
                                      .pc = VEC_LAST(&profile->modules).totals.instructions++,
                                      .op = profile_opcode(profile, op),
                                      .count = count};
    VEC_PUSH(&profile->instructions, instruction);
    return (uint32_t)profile->instructions.count - 1;
}

uint32_t fixture_frame(Profile *profile, uint32_t parent, uint32_t instruction, Spent self)
{
    uint32_t thread = parent == NO_INDEX ? (uint32_t)profile->threads.count - 1
                                         : profile->frames.at[parent].thread;
    VEC_PUSH(&profile->frames, (ProfileFrame){parent, instruction, thread, self});
    if (instruction != NO_INDEX)
        spent_add(&profile->instructions.at[instruction].self, self);
    return (uint32_t)profile->frames.count - 1;
}

void fixture_call(Profile *profile, uint32_t instruction, uint32_t callee, uint64_t count)
{
    VEC_PUSH(&profile->calls,
             (ProfileCall){.instruction = instruction, .callee = callee, .count = count});
}

static const char demo_source[] = "implement Demo;\n"
                                  "init()\n"
                                  "{\n"
                                  "\tspawn worker();\n"
                                  "\tfib(20);\n"
                                  "\tsys->sleep(200);\n"
                                  "\tif(bad) unused();\n"
                                  "}\n"
                                  "fib(n: int): int\n"
                                  "{\n"
                                  "\tif(n < 2)\n"
                                  "\t\treturn n;\n"
                                  "\treturn fib(n-1) + fib(n-2);\n"
                                  "}\n"
                                  "worker()\n"
                                  "{\n"
                                  "=cmd(); l = \"</script>\x1b[2J\xe9\" :: l; lib->put();\n"
                                  "}\n"
                                  "unused()\n"
                                  "{\n"
                                  "\texit;\n"
                                  "}\n";

static void add_demo_times(Profile *profile, uint32_t branch, uint32_t cons, uint32_t sleep)
{
    static const TimeBucket fast[] = {{0, 10, 900}, {10, 20, 100}};
    static const TimeBucket stalled[] = {{100, 200, 99}, {40e6, 41e6, 1}};
    ProfileInstruction *code = profile->instructions.at;
    code[branch].times = (Times){.timed = 50,
                                 .mean_ns = 2.5,
                                 .min_ns = 0,
                                 .max_ns = 20,
                                 .stddev_ns = 4,
                                 .buckets = arena_copy(&profile->arena, fast, sizeof fast),
                                 .bucket_count = COUNT_OF(fast)};
    code[cons].times = (Times){.timed = 20,
                               .mean_ns = 400150,
                               .min_ns = 100,
                               .max_ns = 40 * MS,
                               .stddev_ns = 3980000,
                               .buckets = arena_copy(&profile->arena, stalled, sizeof stalled),
                               .bucket_count = COUNT_OF(stalled)};
    code[sleep].times =
        (Times){.timed = 1, .mean_ns = 200 * MS, .min_ns = 200 * MS, .max_ns = 200 * MS};
    code[sleep].builtin = "Sys.sleep";
    code[sleep].operands = "48(fp), $1, 8(mp)";
    times_merge(&profile->arena, &profile->lines.at[code[cons].line].times, 0, &code[cons].times,
                100);
    code[cons].memory = (Memory){100, 3200, 640, 1280};
    profile->lines.at[code[cons].line].totals.memory.peak_bytes = 1280;
    profile->functions.at[DEMO_WORKER].totals.memory.peak_bytes = 1280;
    profile->modules.at[0].totals.memory.peak_bytes = 1280;
    profile->memory = (Memory){104, 3328, 768, 1408};
}

Profile *fixture_demo(void)
{
    Profile *profile = profile_new();
    profile->method =
        (Method){"demo.b 20",         "demo.b ...",   "a host",   "tsc",         "policy=paced",
                 .resolution_ns = 10, .floor_ns = 15, .hz = 1000, .memory = true};
    profile->samples = 1000;
    profile->elapsed_ns = 1020 * MS;
    fixture_module(profile, "Demo", "demo.b", demo_source);
    fixture_function(profile, "init", 1);
    uint32_t spawn = fixture_op(profile, 4, "spawn", 1);
    uint32_t start = fixture_op(profile, 5, "call", 1);
    uint32_t sleep = fixture_op(profile, 6, "mcall", 1);
    fixture_op(profile, 7, "beqw", 1);
    fixture_op(profile, 7, "call", 0);
    fixture_function(profile, "fib", 1000);
    uint32_t branch = fixture_op(profile, 11, "blew", 1000);
    fixture_op(profile, 12, "ret", 500);
    uint32_t again = fixture_op(profile, 13, "call", 999);
    uint32_t sum = fixture_op(profile, 13, "addw", 500);
    fixture_function(profile, "worker", 1);
    uint32_t cons = fixture_op(profile, 17, "consp", 100);
    uint32_t put = fixture_op(profile, 17, "mcall", 100);
    fixture_function(profile, "unused", 0);
    fixture_op(profile, 21, "exit", 0);
    fixture_module(profile, "Lib", "lib.dis", NULL);
    fixture_function(profile, "put", 100);
    uint32_t leave = fixture_op(profile, 0, "ret", 100);

    fixture_call(profile, again, DEMO_FIB, 999);
    fixture_call(profile, spawn, DEMO_WORKER, 1);
    VEC_LAST(&profile->calls).spawns = true;
    fixture_call(profile, start, DEMO_FIB, 1);
    fixture_call(profile, put, DEMO_PUT, 100);
    VEC_PUSH(&profile->threads, (ProfileThread){.id = 1, .function = DEMO_INIT, .threads = 1});
    fixture_frame(profile, NO_INDEX, sleep, (Spent){.waiting_ns = 200 * MS});
    uint32_t frame = fixture_frame(profile, NO_INDEX, start, (Spent){0});
    frame = fixture_frame(profile, frame, again, (Spent){.running_ns = 50 * MS});
    fixture_frame(profile, frame, branch, (Spent){.running_ns = 300 * MS});
    frame = fixture_frame(profile, frame, again, (Spent){.running_ns = 50 * MS});
    fixture_frame(profile, frame, sum, (Spent){.running_ns = 100 * MS});
    VEC_PUSH(&profile->threads, (ProfileThread){.id = 2, .function = DEMO_WORKER, .threads = 1});
    fixture_frame(profile, NO_INDEX, cons, (Spent){110 * MS, 40 * MS, 0});
    frame = fixture_frame(profile, NO_INDEX, put, (Spent){0});
    fixture_frame(profile, frame, leave, (Spent){.running_ns = 80 * MS});
    profile->collector.ns = 60 * MS;
    profile->collector.steps = 600;
    profile->collector.times =
        (Times){.timed = 600, .mean_ns = 1e5, .min_ns = 5e4, .max_ns = 2e5, .stddev_ns = 1e4};
    profile->machine.running_ns = 10 * MS;
    add_demo_times(profile, branch, cons, sleep);
    profile_derive(profile);
    return profile;
}

char *fixture_render(const Profile *profile, const ViewOptions *options, Format format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    const ViewOptions usual = {0};
    View view;
    view_init(&view, profile, options ? options : &usual);
    formats_write(format, &view, out);
    view_free(&view);
    assert_int_equal(fclose(out), 0);
    return text;
}

bool has_line(const char *text, const char *pattern)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void assert_line(const char *text, const char *pattern)
{
    if (has_line(text, pattern))
        return;
    fputs(text, stderr);
    fail_msg("no line above matches /%s/", pattern);
}
