/* The recorder, on samples made by hand and on copies of this process's own stack. */
#include "base/file.h"
#include "native/process.h"
#include "native/recorder.h"
#include "profile/format/formats.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

enum { RUNNING, MARKING, WAITING };
enum { MS = 1000000 };

static const NativePart phases[] = {{.name = "running", .kind = PHASE_KIND_BYTECODE},
                                    {.name = "marking", .kind = PHASE_KIND_COLLECTOR},
                                    {.name = "waiting", .kind = PHASE_KIND_WAITING}};

static const char *name_at(NativeProcess *process, uintptr_t address)
{
    const LoadedFile *file = process_file_at(process, address);
    const TextRange *symbol = file ? image_find(&file->image.symbols, address - file->bias) : NULL;
    return symbol ? symbol->name : "";
}

TEST(addresses_of_this_process_get_names)
{
    NativeProcess process = {0};
    char *map = process_own_map();
    process_set_map(&process, map);
    uintptr_t shared = (uintptr_t)dlsym(RTLD_NEXT, "_cmocka_run_group_tests");
    assert_string_equal(name_at(&process, (uintptr_t)kpdata_decode + 1), "kpdata_decode");
    assert_string_equal(name_at(&process, shared), "_cmocka_run_group_tests");
    assert_non_null(strstr(process_file_at(&process, shared)->path, "libcmocka"));
    assert_null(process_file_at(&process, 1));

    /* Reading the files has mapped them again, often right beside the loader's copies. */
    char *later = process_own_map();
    assert_string_equal(later, map);
    free(later);
    process_close(&process);
    free(map);
}

/* The positions 1 and 2 are the only instructions of the functions `outer` and `inner`. */
static char *folded_stacks(const uint8_t *samples, size_t length, NativeText interpreter)
{
    NativeRecorder *recorder = native_recorder_new(&(NativeMachine){.phases = phases,
                                                                    .phase_count = COUNT_OF(phases),
                                                                    .entry = getauxval(AT_ENTRY),
                                                                    .interpreter = interpreter,
                                                                    .tick_ns = MS});
    char *map = process_own_map();
    native_recorder_add(recorder, map, samples, length);
    Profile *profile = profile_new();
    VEC_PUSH(&profile->modules, (ProfileModule){.name = "M", .path = "m"});
    for (uint32_t i = 0; i < 2; i++) {
        VEC_PUSH(&profile->functions, (ProfileFunction){.name = i ? "inner" : "outer"});
        VEC_PUSH(&profile->instructions, (ProfileInstruction){.function = i,
                                                              .line = NO_INDEX,
                                                              .pc = i,
                                                              .op = profile_opcode(profile, "op")});
    }
    native_recorder_fill(recorder, profile, (const uint32_t[]){NO_INDEX, 0, 1}, 3);
    profile_derive(profile);
    assert_true(spent_ns(profile->spent) == profile->native.listed.ns);
    const ViewOptions options = {.native = true};
    View view;
    view_init(&view, profile, &options);
    OutputFile output;
    write_folded(&view, output_begin(&output));
    fflush(output.stream);
    char *text = xstrdup(output.bytes);
    output_discard(&output);
    view_free(&view);
    profile_free(profile);
    free(map);
    native_recorder_free(recorder);
    return text;
}

static void add_sample(Buffer *samples, NativeSample sample, uintptr_t pc, uint32_t innermost)
{
    const uint32_t positions[] = {innermost, 1};
    sample.stack.at.pc = pc;
    sample.depth = innermost;
    buffer_add(samples, &sample, sizeof sample);
    buffer_add(samples, positions, innermost ? sizeof positions : 0);
}

static void expect_line(const char *stacks, const char *line)
{
    const char *found = strstr(stacks, line);
    if (!found || (found > stacks && found[-1] != '\n'))
        fail_msg("expected '%s' in:\n%s", line, stacks);
}

TEST(a_held_tick_borrows_only_from_a_call_by_the_same_instruction)
{
    uintptr_t callee = (uintptr_t)kpdata_decode, release = (uintptr_t)image_read;
    Buffer samples = {0};
    add_sample(&samples, (NativeSample){.kind = TICK_WHILE_HELD}, callee, 2);
    add_sample(&samples, (NativeSample){.kind = TICK_RELEASED, .running_ns = 5}, release, 2);
    add_sample(&samples, (NativeSample){.kind = TICK_RELEASED, .running_ns = 7, .absent_ns = 11},
               release, 1);
    add_sample(&samples, (NativeSample){.phase = MARKING, .running_ns = 13}, callee, 0);
    char *stacks = folded_stacks((uint8_t *)samples.bytes, samples.length, (NativeText){0});
    expect_line(stacks, "M.outer;M.inner;kpdata_decode 5\n");
    expect_line(stacks, "M.outer;[in a C call] 7\n");
    expect_line(stacks, "M.outer;[waiting];[off the CPU] 11\n");
    expect_line(stacks, "[marking];kpdata_decode 13\n");
    assert_null(strstr(stacks, "image_read"));
    free(stacks);
    buffer_free(&samples);
}

static NativeSampler sampler;
static volatile bool is_spinning;

static bool locate(NativeSampler *own, const ucontext_t *context, NativeSample *sample,
                   uint32_t *positions)
{
    (void)context;
    positions[sample->depth++] = 1;
    /* That is more than the sampler has room for at first. */
    is_spinning &= own->length < 3 << 20;
    return false;
}

static __attribute__((noinline)) int spin(void)
{
    for (is_spinning = true; is_spinning;) {
    }
    return is_spinning;
}

static __attribute__((noinline)) int call_spin(void)
{
    volatile int padding[2000] = {0};
    return spin() + padding[is_spinning];
}

TEST(a_copy_of_the_stack_gives_the_native_callers)
{
    Error error;
    sampler.locate = locate;
    assert_true(native_sampler_open(&sampler, TICKER_MAX_HZ, &error));
    native_sampler_resume(&sampler);
    assert_int_equal(call_spin(), 0);
    native_sampler_pause(&sampler);
    char *stacks = folded_stacks(sampler.bytes, sampler.length, (NativeText){0});
    assert_non_null(strstr(stacks, "native_callers;call_spin;spin "));
    free(stacks);
    NativeText interpreter = {(uintptr_t)call_spin, 0};
    stacks = folded_stacks(sampler.bytes, sampler.length, interpreter);
    expect_line(stacks, "M.outer;call_spin;spin ");
    free(stacks);
    native_sampler_close(&sampler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_of_this_process_get_names),
        cmocka_unit_test(a_held_tick_borrows_only_from_a_call_by_the_same_instruction),
        cmocka_unit_test(a_copy_of_the_stack_gives_the_native_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
