#include "native/process.h"

#include "base/file.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define VDSO "[vdso]"

/* The numbers that DWARF gives the registers. x86-64 has no link register, and takes any. */
#if defined(__aarch64__)
enum { DWARF_FP = 29, DWARF_LINK = 30, DWARF_SP = 31 };
#else
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_LINK = 16 };
#endif
enum { THREAD_ID = 1 };

/* The kernel gives every process the same vDSO, so ours serves. */
static int find_elf(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf)
{
    Dwarf_Addr end = 0;
    dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    if (strcmp(name, VDSO) != 0)
        return dwfl_linux_proc_find_elf(module, user, name, base, path, elf);
    char *own = (char *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    *elf = own ? elf_memory(own, end - base) : NULL;
    return -1;
}

static pid_t next_thread(Dwfl *session, void *process, void **thread)
{
    (void)session;
    pid_t id = *thread ? 0 : THREAD_ID;
    *thread = process;
    return id;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *process)
{
    (void)session;
    const StackCopy *stack = ((const NativeProcess *)process)->stack;
    uint64_t index = (address - stack->start) / sizeof *word;
    *word = index < stack->word_count ? stack->words[index] : 0;
    return index < stack->word_count;
}

static bool set_registers(Dwfl_Thread *thread, void *process)
{
    const StackCopy *stack = ((const NativeProcess *)process)->stack;
    dwfl_thread_state_register_pc(thread, stack->at.pc);
    return dwfl_thread_state_registers(thread, DWARF_FP, 1, &stack->at.fp) &&
           dwfl_thread_state_registers(thread, DWARF_SP, 1, &stack->at.sp) &&
           dwfl_thread_state_registers(thread, DWARF_LINK, 1, &stack->at.link);
}

static void report_vdso(Dwfl *session, const char *map)
{
    const char *line = strstr(map, " " VDSO "\n");
    while (line && line > map && line[-1] != '\n')
        line--;
    char *dash = NULL;
    uint64_t start = line ? strtoull(line, &dash, 16) : 0;
    if (start)
        dwfl_report_module(session, VDSO, start, strtoull(dash + 1, NULL, 16));
}

void process_set_map(NativeProcess *process, const char *map)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf,
                                         .find_debuginfo = image_find_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    if (!process->session)
        process->session = dwfl_begin(&files);
    dwfl_report_begin(process->session);
    FILE *text = fmemopen((char *)map, strlen(map), "r");
    if (text) {
        dwfl_linux_proc_maps_report(process->session, text);
        fclose(text);
    }
    report_vdso(process->session, map);
    dwfl_report_end(process->session, NULL, NULL);
    if (dwfl_pid(process->session) < 0)
        dwfl_attach_state(process->session, NULL, THREAD_ID, &threads, process);
}

char *process_own_map(void)
{
    Buffer all = {0}, loaded = {0};
    Error error;
    file_read(OWN_MAP, SIZE_MAX, &all, &error);
    buffer_add_text(&loaded, "");
    const char *last_path = "";
    bool is_loaded = false;
    for (char *rest = all.bytes, *line = NULL; (line = strsep(&rest, "\n"));) {
        /* dladdr goes through all of a file's symbols, so it is asked once for each file. */
        const char *path = line + strcspn(line, "/[");
        Dl_info unused;
        void *start = (void *)strtoul(line, NULL, 16); // NOLINT(performance-no-int-to-ptr)
        bool is_next_segment =
            is_loaded && *path && strcmp(path, last_path) == 0 && !strstr(line, " 00000000 ");
        is_loaded = is_next_segment || dladdr(start, &unused);
        last_path = path;
        if (is_loaded)
            buffer_printf(&loaded, "%s\n", line);
    }
    buffer_free(&all);
    return loaded.bytes;
}

void process_close(NativeProcess *process)
{
    VEC_EACH (file, &process->files) {
        image_free(&(*file)->image);
        free(*file);
    }
    VEC_FREE(&process->files);
    dwfl_end(process->session);
}

/*
 * An address up to which a function certainly lasts. Its unwinding rules come in rows, and a row
 * with the stack as it was on entry may be the first of the next function.
 */
static uint64_t sure_end(Dwarf_CFI *rules, uint64_t start)
{
    Dwarf_Op on_entry = {0};
    uint64_t end = start;
    bool is_own = true;
    for (Dwarf_Frame *row = NULL; is_own && dwarf_cfi_addrframe(rules, end, &row) == 0; free(row)) {
        Dwarf_Op *rule = NULL;
        size_t length = 0;
        is_own = dwarf_frame_cfa(row, &rule, &length) == 0 && length == 1 &&
                 (rule->number != on_entry.number || rule->number2 != on_entry.number2);
        if (is_own && end == start)
            on_entry = *rule;
        if (is_own)
            dwarf_frame_info(row, NULL, &end, NULL);
    }
    return end;
}

/*
 * A stripped library still exports `memmove`. If we have loaded that library too, the dynamic
 * linker knows which code it chose on this processor.
 */
static void name_chosen_code(LoadedFile *file, Dwfl_Module *module)
{
    void *library = dlopen(file->path, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *loaded = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) != 0)
        return;
    Dwarf_Addr bias = 0;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(module, &bias);
    for (size_t i = file->image.symbols.count; i-- > 0;) {
        TextRange symbol = file->image.symbols.at[i];
        if (!symbol.indirect)
            continue;
        symbol.address = (uintptr_t)dlsym(library, symbol.name) - loaded->l_addr;
        symbol.end = sure_end(rules, symbol.address);
        image_add(&file->image, &file->image.symbols, symbol);
    }
    image_sort(&file->image);
    dlclose(library);
}

const LoadedFile *process_file_at(NativeProcess *process, uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(process->session, address);
    void **known = NULL;
    Dwarf_Addr end = 0;
    const char *path = dwfl_module_info(module, &known, NULL, &end, NULL, NULL, NULL, NULL);
    if (!module || address >= end)
        return NULL;
    if (*known)
        return *known;
    LoadedFile *file = *known = NEW(LoadedFile);
    VEC_PUSH(&process->files, file);
    Error error;
    dwfl_module_getelf(module, &file->bias);
    bool is_read = image_read_elf(&file->image, module, process->merged, &error);
    file->path = arena_strdup(&file->image.arena, path);
    if (strcmp(path, VDSO) == 0) {
        file->path = "linux-vdso.so.1";
        file->image.stripped = false;
        file->image.symbols.count = 0;
        image_add(&file->image, &file->image.symbols, (TextRange){.end = end, .name = VDSO});
    } else if (is_read && file->image.stripped) {
        name_chosen_code(file, module);
    }
    return file;
}

typedef struct NativeWalk {
    TextRange last;
    uint64_t *addresses;
    size_t count, most;
} NativeWalk;

static int visit_frame(Dwfl_Frame *frame, void *data)
{
    NativeWalk *walk = data;
    Dwarf_Addr pc = 0;
    if (!dwfl_frame_pc(frame, &pc, NULL))
        return DWARF_CB_ABORT;
    /* A return address may lie just beyond the function that called. */
    pc -= walk->count > 0;
    walk->addresses[walk->count++] = pc;
    bool is_last = pc >= walk->last.address && pc < walk->last.end;
    return is_last || walk->count == walk->most ? DWARF_CB_ABORT : DWARF_CB_OK;
}

size_t process_unwind(NativeProcess *process, const StackCopy *stack, TextRange last,
                      uint64_t *addresses, size_t most)
{
    NativeWalk walk = {last, addresses, 0, most};
    addresses[0] = stack->at.pc;
    process->stack = stack;
    if (stack->word_count > 0)
        dwfl_getthread_frames(process->session, THREAD_ID, visit_frame, &walk);
    return walk.count > 0 ? walk.count : 1;
}
