/* Any bytes are refused or read; what is read prints, and is written back without loss,
 * and is refused by the verifier or translated. */
#include "exec/vm.h"
#include "module/format.h"
#include "module/print.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(const Module *module)
{
    Error error;
    Buffer first = {0};
    Buffer second = {0};
    if (!module_write(module, &first, &error))
        abort();
    Module *again = module_read("again", first.bytes, first.length, &error);
    if (!again || !module_write(again, &second, &error) || first.length != second.length ||
        memcmp(first.bytes, second.bytes, first.length) != 0)
        abort();
    module_free(again);
    buffer_free(&first);
    buffer_free(&second);
}

static void translate(Module *module)
{
    VmConfig config = {.gc = gc_default_settings(), .heap_limit = 4 << 20};
    VmHost host = {0};
    Error error;
    Vm *vm = vm_open(&config, &host, &error);
    if (!vm)
        abort();
    vm_add_module(vm, module, "input", &error);
    vm_close(vm);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Module *module = module_read("input", data, size, &error);
    if (!module)
        return 0;
    Buffer text = {0};
    module_print(module, &text);
    buffer_free(&text);
    check_round_trip(module);
    translate(module);
    return 0;
}
