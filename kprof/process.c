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

static bool holds(const LoadedFile *file, uint64_t address)
{
    return address >= file->start && address < file->end;
}

static int compare_addresses(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return COMPARE(a, b);
}

/* A file that cannot be read, such as the kernel's vDSO, is left without symbols. */
static void read_names(LoadedFile *file, const uint64_t *addresses, size_t count)
{
    bool is_library = file->path[0] != '\0';
    uint64_t *own = NEW_ARRAY(uint64_t, count + 1);
    size_t own_count = 0;
    for (size_t i = 0; i < count; i++)
        if (holds(file, addresses[i]))
            own[own_count++] = addresses[i] - file->bias;
    qsort(own, own_count, sizeof *own, compare_addresses);
    Error error;
    if (own_count > 0 || !is_library)
        image_read_some(&file->image, is_library ? file->path : OWN_EXECUTABLE, own, own_count,
                        &error);
    if (file->image.stripped && is_library)
        name_chosen_code(file);
    free(own);
}

void process_open(Process *process, const uint64_t *addresses, size_t count)
{
    *process = (Process){0};
    dl_iterate_phdr(list_file, process);
    VEC_EACH (file, &process->files)
        read_names(file, addresses, count);
}

NativePlace process_find(const Process *process, uintptr_t address)
{
    VEC_EACH (file, &process->files) {
        if (!holds(file, address))
            continue;
        const TextSymbol *symbol = image_symbol_at(&file->image, address - file->bias);
        if (symbol)
            return (NativePlace){file, symbol->name};
        return (NativePlace){file, file->start == getauxval(AT_SYSINFO_EHDR) ? "[vdso]" : NULL};
    }
    return (NativePlace){0};
}
