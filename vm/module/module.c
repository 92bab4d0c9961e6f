#include "module/module.h"

#include "base/alloc.h"

#include <stdlib.h>

Module *module_new(void)
{
    Module *module = NEW(Module);
    module->entry_pc = module->entry_type = -1;
    return module;
}

void module_free(Module *module)
{
    if (module)
        arena_free(&module->arena);
    free(module);
}
