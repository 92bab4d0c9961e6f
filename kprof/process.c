#include "kprof/process.h"

#include "base/file.h"
#include "probe/native_text.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* The head of .eh_frame_hdr, as every linker writes it: a sorted row for each function follows. */
typedef struct UnwindTable {
    uint8_t format[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, frame; /* from the start of the table */
    } rows[];
} UnwindTable;

static const uint8_t usual_format[] = {1, 0x1B, 0x03, 0x3B};

static int list_file(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    Process *process = data;
    LoadedFile file = {
        .path = arena_strdup(&process->arena, process->files.count ? info->dlpi_name : ""),
        .bias = info->dlpi_addr,
        .start = UINTPTR_MAX};
    file.name = file.path[0] ? path_base(file.path) : program_invocation_short_name;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = file.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            file.unwind_table = start;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            file.start = start < file.start ? start : file.start;
            file.end = start + segment->p_memsz;
        }
    }
    VEC_PUSH(&process->files, file);
    return 0;
}

void process_open(Process *process)
{
    *process = (Process){0};
    dl_iterate_phdr(list_file, process);
}

void process_close(Process *process)
{
    VEC_EACH (file, &process->files)
        image_free(&file->image);
    VEC_FREE(&process->files);
    arena_free(&process->arena);
}

/* Where the next function begins, or else `address` itself. */
static uintptr_t function_end(const LoadedFile *file, uintptr_t address)
{
    const UnwindTable *table = (const UnwindTable *)file->unwind_table;
    if (!table || memcmp(table->format, usual_format, sizeof usual_format) != 0)
        return address;
    for (uint32_t i = 0; i < table->count; i++) {
        uintptr_t start = file->unwind_table + (uintptr_t)(intptr_t)table->rows[i].start;
        if (start > address)
            return start;
    }
    return address;
}

/* A stripped library still exports `memmove`, and the dynamic linker knows which code it chose. */
static void name_chosen_code(LoadedFile *file)
{
    void *library = dlopen(file->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    for (size_t i = file->image.symbols.count; i-- > 0;) {
        TextSymbol symbol = file->image.symbols.at[i];
        uintptr_t code = symbol.indirect ? (uintptr_t)dlsym(library, symbol.name) : 0;
        if (code < file->start || code >= file->end)
            continue;
        symbol.address = code - file->bias;
        symbol.end = function_end(file, code) - file->bias;
        image_add_symbol(&file->image, symbol);
    }
    image_sort(&file->image);
    dlclose(library);
}

/* One that cannot be read, such as the kernel's vDSO, is left without symbols. */
static LoadedFile *with_symbols(LoadedFile *file)
{
    if (file->was_read)
        return file;
    file->was_read = true;
    Error error;
    image_read(&file->image, file->path[0] ? file->path : OWN_EXECUTABLE, &error);
    if (file->image.stripped && file->path[0])
        name_chosen_code(file);
    return file;
}

const LoadedFile *process_executable(Process *process)
{
    return with_symbols(&process->files.at[0]);
}

NativePlace process_find(Process *process, uintptr_t address)
{
    VEC_EACH (file, &process->files) {
        if (address < file->start || address >= file->end)
            continue;
        const TextSymbol *symbol =
            image_symbol_at(&with_symbols(file)->image, address - file->bias);
        if (symbol)
            return (NativePlace){file, symbol->name};
        return (NativePlace){file, file->start == getauxval(AT_SYSINFO_EHDR) ? "[vdso]" : NULL};
    }
    return (NativePlace){0};
}
