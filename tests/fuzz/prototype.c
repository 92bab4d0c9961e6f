/* A prototype that parses must be one that libffi can call. Nothing is called. */
#include "bench/host/ccall.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size), *arguments[PROTOTYPE_MAX_PARAMETERS];
    CPrototype prototype;
    Error error;
    if (prototype_parse(text, &prototype, &error)) {
        CCall call;
        for (size_t i = 0; i < prototype.count; i++)
            arguments[i] = "1";
        if (!ccall_prepare(&call, text, arguments, prototype.count, &error))
            abort();
        ccall_free(&call);
    }
    free(text);
    return 0;
}
