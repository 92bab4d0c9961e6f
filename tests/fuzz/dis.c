/* Any bytes are refused or read; what is read prints, and is written back without loss. */
#include "module/format.h"
#include "module/print.h"
#include "module/verify.h"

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
    Verified verified;
    module_verify(module, &verified, &error);
    module_free(module);
    return 0;
}
