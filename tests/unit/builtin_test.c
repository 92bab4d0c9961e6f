/* The builtins' tables against the library's declarations, paths as text, and #x's experiments. */
#include "builtin/modules.h"
#include "builtin/name_space.h"
#include "heap/settings.h"
#include "launch/launch.h"
#include "tests/limbo/compiling.h"
#include "tests/unit.h"

#include <string.h>

/* A module that goes to code that we cannot see is loaded with all its functions. */
static void check_table(const NativeModule *native, const char *header)
{
    const char *name = native->name + 1;
    char *source = xsprintf("implement T; include \"%s\"; T: module { f: fn(): %s; };"
                            "f(): %s { return load %s %s->PATH; }",
                            header, name, name, name, name);
    Buffer diagnostics = {0};
    Module *module = compile_text(source, strlen(source), false, &diagnostics);
    assert_string_equal(buffer_text(&diagnostics), "");
    assert_int_equal(module->import_count, 1);
    assert_int_equal(module->imports[0].count, native->count);
    for (size_t i = 0; i < native->count; i++) {
        const Import *import = &module->imports[0].functions[i];
        uint32_t signature = 0;
        for (size_t j = 0; j < native->count; j++)
            if (strcmp(native->functions[j].name, import->name) == 0)
                signature = native->functions[j].signature;
        if (signature != import->signature)
            fail_msg("%s->%s should have the signature 0x%08x", name, import->name,
                     import->signature);
    }
    module_free(module);
    buffer_free(&diagnostics);
    free(source);
}

TEST(signatures_are_those_of_the_declarations)
{
    check_table(&sys_module, "sys.m");
    check_table(&math_module, "math.m");
    check_table(&keyring_module, "keyring.m");
    check_table(&bench_module, "bench.m");
}

TEST(paths_are_made_absolute_and_clean)
{
    static const char *const cases[][3] = {
        {"/a/b", "c", "/a/b/c"},     {"/a/b", ".", "/a/b"},
        {"/a/b", "../../..", ""},    {"/a", "//x/./y//", "/x/y"},
        {"", "..a/...", "/..a/..."}, {"/a", "#c/../cons", "#c/cons"},
        {"#p/1", "../../2", "#p/2"}, {"/a", "#//..", "#/"},
        {"/a", "./#c", "/a/#c"},     {"/a", "#", "#"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NameSpace space = {.folder = xstrdup(cases[i][0])};
        char *name = name_absolute(&space, cases[i][1]);
        assert_string_equal(name, cases[i][2]);
        free(name);
        free(space.folder);
    }
}

static uint64_t steps_in_acquiring(uint64_t ns_per_read)
{
    static const char source[] =
        "implement T; include \"sys.m\"; include \"draw.m\";"
        "T: module { init: fn(nil: ref Draw->Context, nil: list of string); };"
        "init(nil: ref Draw->Context, nil: list of string) { sys := load Sys Sys->PATH;"
        "sys->fprint(sys->open(\"#x/bctl\", Sys->OWRITE), \"gc acquire 50\"); }";
    Error error;
    LaunchOptions options = launch_options_default();
    assert_true(gc_parse_settings(&options.config.gc, "idle=yield,tick=1s", &error));
    Launch *launch = launch_open("test", &options);
    Vm *vm = launch_vm(launch);
    ClockScript script = {.step = ns_per_read};
    clock_open_script(&vm->clock, &script);
    Buffer diagnostics = {0};
    Module *module = compile_text(source, strlen(source), false, &diagnostics);
    assert_non_null(launch_start_module(launch, module, (char *[]){"t"}, 1));
    assert_int_equal(launch_run(launch), VM_FINISHED);
    uint64_t steps = vm->heap.collector.steps;
    launch_close(launch);
    buffer_free(&diagnostics);
    return steps;
}

TEST(acquiring_waits_for_the_collector_only_after_a_tick)
{
    /* open and fprint release the interpreter too. */
    assert_int_equal(steps_in_acquiring(1000000000), steps_in_acquiring(1) + 50 + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_are_those_of_the_declarations),
        cmocka_unit_test(acquiring_waits_for_the_collector_only_after_a_tick),
        cmocka_unit_test(paths_are_made_absolute_and_clean)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
