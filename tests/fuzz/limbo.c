/* Any text is refused with a message, or gives a module that verifies and can be written. */
#include "tests/limbo/compiling.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Buffer diagnostics = {0};
    Error error;
    Module *module = compile_text((const char *)data, size, size % 4 == 0, &diagnostics);
    const char *fault = module               ? module_fault(module, &error)
                        : diagnostics.length ? NULL
                                             : "it was refused without a message";
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
    if (module)
        module_free(module);
    buffer_free(&diagnostics);
    return 0;
}
