/*
 * A random program prints the same, and its instructions have the same counts, however it is run.
 * `agreement_test FIRST COUNT` tries other seeds, and `agreement_test SEED` prints one program.
 */
#include <stdint.h>

#include "base/file.h"
#include "base/random.h"
#include "exec/run.h"
#include "launch/launch.h"
#include "module/format.h"
#include "module/symbols.h"
#include "tests/limbo/compiling.h"
#include "tests/limbo/generator.h"
#include "tests/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { USUAL_SEEDS = 40, BURST = 64 };

typedef struct Way {
    const char *name, *gc;
    bool no_folding, no_fusion, timed, from_file;
} Way;

static const Way ways[] = {
    {"the counting loop", .gc = "default"},
    {"the timed loop", "default", .timed = true},
    {"no fusion", "default", .no_fusion = true},
    {"no folding", "default", .no_folding = true},
    {"a module read back", "default", .from_file = true},
    {"Inferno's collector", .gc = "inferno"},
    {"no collector", .gc = "policy=off"},
    {"the stress preset", .gc = "stress"},
    {"stress with a short quantum", .gc = "stress,policy=paced,quantum=7"},
};

typedef struct Seeds {
    uint64_t first, count;
} Seeds;

typedef struct Result {
    Buffer output;
    int64_t *counts;
    uint32_t code_count;
    uint64_t executed, calls_digest;
} Result;

static Module *read_back(Module *module)
{
    Buffer object = {0};
    Error error;
    assert_true(module_write(module, &object, &error));
    module_free(module);
    module = module_read("t.dis", object.bytes, object.length, &error);
    buffer_free(&object);
    return module;
}

static Module *compile_for(const Way *way, const Buffer *source)
{
    Buffer diagnostics = {0};
    Error error;
    Module *module = compile_text(source->bytes, source->length, way->no_folding, &diagnostics);
    assert_string_equal(buffer_text(&diagnostics), "");
    const char *fault = way->from_file ? module_fault(module, &error) : NULL;
    if (fault)
        fail_msg("%s", fault);
    return way->from_file ? read_back(module) : module;
}

static void drive_timed(Driver *driver, Vm *vm)
{
    (void)driver;
    Stamp stamps[BURST + 1];
    size_t count;
    while (run_burst(vm, stamps, BURST, &count) != RUN_OVER)
        continue;
}

static VmOutcome run_capturing(Launch *launch, Buffer *output)
{
    int saved = dup(STDOUT_FILENO), file = memfd_create("output", 0);
    fflush(stdout);
    dup2(file, STDOUT_FILENO);
    VmOutcome outcome = launch_run(launch);
    dup2(saved, STDOUT_FILENO);
    Error error;
    lseek(file, 0, SEEK_SET);
    assert_true(file_read_descriptor(file, "output", SIZE_MAX, output, &error));
    close(file);
    close(saved);
    return outcome;
}

/* Of how often each line calls, spawns, communicates or raises, which folding must not change. */
static uint64_t digest_calls(const Module *module, const int64_t *counts)
{
    static const Opcode kept[] = {OP_CALL, OP_MCALL, OP_SPAWN, OP_SEND,
                                  OP_RECV, OP_NBALT, OP_RAISE};
    uint64_t digest = 0;
    for (uint32_t pc = 0; pc < module->code_count; pc++) {
        Random place = {(uint64_t)symbols_line_at(module, pc) * OPCODE_COUNT + module->code[pc].op};
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            if (module->code[pc].op == kept[i])
                digest += (uint64_t)counts[pc] * random_next(&place);
    }
    return digest;
}

static Result run(const Way *way, const Buffer *source)
{
    LaunchOptions options = launch_options_default();
    Error error;
    assert_true(gc_parse_settings(&options.config.gc, way->gc, &error));
    options.config.no_fusion = way->no_fusion;
    Launch *launch = launch_open("test", &options);
    Vm *vm = launch_vm(launch);
    Driver timed = {.run = drive_timed};
    vm->driver = way->timed ? &timed : NULL;
    char name[] = "t.b";
    const Code *code = launch_start_module(launch, compile_for(way, source), &(char *){name}, 1);
    assert_non_null(code);

    Result result = {.code_count = code->module->code_count};
    assert_int_equal(run_capturing(launch, &result.output), VM_FINISHED);
    result.executed = run_executed(vm);
    result.counts = NEW_ARRAY(int64_t, result.code_count);
    code_counts(vm, code, result.counts);
    result.calls_digest = digest_calls(code->module, result.counts);
    launch_close(launch);
    launch_options_free(&options);
    return result;
}

static void result_free(Result *result)
{
    buffer_free(&result->output);
    free(result->counts);
}

/* Unfolded code has more instructions. */
static const char *difference(const Way *way, const Result *result, const Result *first)
{
    if (strcmp(buffer_text(&result->output), buffer_text(&first->output)) != 0)
        return "the output";
    if (way->no_folding && result->calls_digest != first->calls_digest)
        return "the calls of some line";
    if (way->no_folding)
        return result->code_count > first->code_count ? NULL : "nothing";
    if (result->executed != first->executed)
        return "the number of instructions run";
    size_t size = first->code_count * sizeof *first->counts;
    return memcmp(result->counts, first->counts, size) == 0 ? NULL : "the counts";
}

static void all_ways_agree(void **state)
{
    const Seeds *seeds = *state;
    for (uint64_t seed = seeds->first; seed < seeds->first + seeds->count; seed++) {
        Buffer source = {0};
        generate_program(seed, &source);
        Result first = run(&ways[0], &source);
        assert_true(first.output.length > 0);
        for (const Way *way = ways + 1; way < ways + COUNT_OF(ways); way++) {
            Result result = run(way, &source);
            const char *differs = difference(way, &result, &first);
            if (differs)
                fail_msg("seed %llu: %s changes %s", (unsigned long long)seed, way->name, differs);
            result_free(&result);
        }
        result_free(&first);
        buffer_free(&source);
    }
}

int main(int argc, char **argv)
{
    Seeds seeds = {argc > 1 ? strtoull(argv[1], NULL, 10) : 1,
                   argc > 2 ? strtoull(argv[2], NULL, 10) : USUAL_SEEDS};
    if (argc == 2) {
        Buffer source = {0};
        generate_program(seeds.first, &source);
        fputs(buffer_text(&source), stdout);
        buffer_free(&source);
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(all_ways_agree, &seeds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
