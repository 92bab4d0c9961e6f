#include "kprof/image.h"

#include "base/buffer.h"
#include "base/overwrite.h"
#include "probe/kpdata.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug/.build-id/"

enum { RANK_SECTION = -1000, BUILD_ID_BYTES_MAX = 64, SYMBOL_NAME_MAX = 4096 };
/* For each address that is wanted, the nearest symbol so far between it and the one before. */
typedef struct Filter {
    const uint64_t *addresses;
    uint64_t *nearest;
    size_t count;
} Filter;

size_t parent_name_length(const char *name)
{
    static const char *const clones[] = {"constprop", "isra",       "part", "cold",       "clone",
                                         "lto_priv",  "localalias", "llvm", "specialized"};
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = strcspn(dot + 1, ".");
        for (size_t i = 0; i < COUNT_OF(clones) && dot > name; i++)
            if (strlen(clones[i]) == length && memcmp(clones[i], dot + 1, length) == 0)
                return (size_t)(dot - name);
    }
    return strcspn(name, "@");
}

void image_add_symbol(Image *image, TextSymbol symbol)
{
    symbol.name = arena_strndup(&image->arena, symbol.name, parent_name_length(symbol.name));
    VEC_PUSH(&image->symbols, symbol);
}

static int compare_symbols(const void *first, const void *second)
{
    const TextSymbol *a = first, *b = second;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->rank != b->rank ? b->rank - a->rank : strcmp(a->name, b->name);
}

void image_sort(Image *image)
{
    if (image->symbols.count == 0)
        return;
    TextSymbol *symbols = image->symbols.at;
    qsort(symbols, image->symbols.count, sizeof *symbols, compare_symbols);
    size_t kept = 1;
    for (size_t i = 1; i < image->symbols.count; i++)
        if (symbols[i].address != symbols[kept - 1].address)
            symbols[kept++] = symbols[i];
    image->symbols.count = kept;
}

const TextSymbol *image_symbol_at(const Image *image, uint64_t address)
{
    size_t low = 0, high = image->symbols.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->symbols.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < image->symbols.at[low - 1].end ? &image->symbols.at[low - 1] : NULL;
}

static bool code_section(Elf_Scn *section, GElf_Shdr *header)
{
    return section && gelf_getshdr(section, header) && header->sh_flags & SHF_EXECINSTR &&
           header->sh_size > 0 && header->sh_size <= UINT64_MAX - header->sh_addr;
}

static void cover(Image *image, uint64_t start, uint64_t bytes)
{
    image->start = image->end == 0 || start < image->start ? start : image->start;
    image->end = start + bytes > image->end ? start + bytes : image->end;
}

static void find_code(Image *image, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (code_section(section, &header))
            cover(image, header.sh_addr, header.sh_size);
    if (image->end > 0)
        return;
    GElf_Phdr segment;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            segment.p_memsz <= UINT64_MAX - segment.p_vaddr)
            cover(image, segment.p_vaddr, segment.p_memsz);
}

/* The stubs through which a shared library is called have no symbols. */
static void name_stubs(Image *image, Elf *elf)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            code_section(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strncmp(name, ".plt", strlen(".plt")) == 0)
            image_add_symbol(image, (TextSymbol){header.sh_addr, header.sh_addr + header.sh_size,
                                                 "[plt]", RANK_SECTION, false});
    }
}

/* A function before a label, then a name without underscores in front, then an exported one. */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
    size_t underscores = strspn(name, "_");
    return (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE) * 16 -
           (int)(underscores < 3 ? underscores : 3) * 4 +
           (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

/* True if it was added. */
static bool consider_symbol(Image *image, Elf *elf, const GElf_Sym *symbol, const char *name)
{
    if (strcmp(name, "etext") == 0 || strcmp(name, "_etext") == 0) {
        image->etext = symbol->st_shndx != SHN_UNDEF ? symbol->st_value : image->etext;
        return false;
    }
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    bool is_label = type == STT_NOTYPE && name[0] != '$' && name[0] != '.';
    GElf_Shdr section;
    GElf_Ehdr file;
    if (!(is_function || is_label) || !name[0] || !gelf_getehdr(elf, &file) ||
        !code_section(elf_getscn(elf, symbol->st_shndx), &section))
        return false;
    /* On 32-bit ARM the lowest bit chooses the instruction set. */
    uint64_t address =
        file.e_machine == EM_ARM ? symbol->st_value & ~UINT64_C(1) : symbol->st_value;
    if (address - section.sh_addr >= section.sh_size)
        return false;
    /* A symbol lasts until the next one, unless those between have been stripped. */
    uint64_t end = image->stripped ? address + symbol->st_size : section.sh_addr + section.sh_size;
    image_add_symbol(
        image, (TextSymbol){address, end, name, rank_of(symbol, name), type == STT_GNU_IFUNC});
    return true;
}

static Elf_Data *section_of_type(Elf *elf, Elf_Scn **after, GElf_Word type, GElf_Shdr *header)
{
    while ((*after = elf_nextscn(elf, *after)))
        if (gelf_getshdr(*after, header) && header->sh_type == type)
            return elf_getdata(*after, NULL);
    return NULL;
}

/* Where to note a symbol at this address, or NULL if it cannot cover any that is wanted. */
static uint64_t *filter_place(const Filter *filter, uint64_t address)
{
    size_t low = 0, high = filter->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (filter->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < filter->count && filter->nearest[low] <= address ? &filter->nearest[low] : NULL;
}

/* True if there is such a table, and unless it is filtered, it gave any. */
static bool read_symbols(Image *image, Elf *elf, GElf_Word table, const Filter *filter)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    Elf_Data *data = section_of_type(elf, &section, table, &header);
    size_t count = data ? data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
    GElf_Sym symbol;
    /* Symbols mostly ascend, so from the end the filter meets the nearest first. */
    for (int i = (int)LEAST(count, (size_t)INT_MAX); i-- > 0 && gelf_getsym(data, i, &symbol);) {
        uint64_t *nearest = filter ? filter_place(filter, symbol.st_value) : NULL;
        if (filter && !nearest)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && strnlen(name, SYMBOL_NAME_MAX) < SYMBOL_NAME_MAX &&
            consider_symbol(image, elf, &symbol, name) && nearest)
            *nearest = symbol.st_value;
    }
    return filter ? data != NULL : image->symbols.count > 0;
}

/* Where a distribution would put the symbols that it stripped from this file. */
static bool debug_file_path(Elf *elf, Buffer *path)
{
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    for (Elf_Data *data = NULL; (data = section_of_type(elf, &section, SHT_NOTE, &header));) {
        GElf_Nhdr note;
        size_t name = 0, id = 0;
        if (!gelf_getnote(data, 0, &note, &name, &id) || note.n_type != NT_GNU_BUILD_ID ||
            note.n_descsz > BUILD_ID_BYTES_MAX)
            continue;
        buffer_add_text(path, DEBUG_FOLDER);
        for (size_t i = 0; i < note.n_descsz; i++)
            buffer_printf(path, "%02x%s", ((const uint8_t *)data->d_buf)[id + i], i ? "" : "/");
        buffer_add_text(path, ".debug");
        return true;
    }
    return false;
}

static bool read_debug_symbols(Image *image, Elf *elf, const Filter *filter)
{
    Buffer path = {0};
    int file = debug_file_path(elf, &path) ? open(path.bytes, O_RDONLY | O_CLOEXEC) : -1;
    buffer_free(&path);
    if (file < 0)
        return false;
    Elf *debug = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool found = debug && read_symbols(image, debug, SHT_SYMTAB, filter);
    elf_end(debug);
    close(file);
    return found;
}

static bool is_cut_short(Elf *elf, const GElf_Ehdr *header)
{
    size_t length = 0;
    elf_rawfile(elf, &length);
    return header->e_shoff > length ||
           (uint64_t)header->e_shnum * header->e_shentsize > length - header->e_shoff;
}

static bool read_elf(Image *image, Elf *elf, const Filter *filter, Error *error)
{
    GElf_Ehdr header;
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
        return error_set(error, "not an ELF file");
    if (is_cut_short(elf, &header))
        return error_set(error, "the ELF file is truncated: its table of sections is missing");
    find_code(image, elf);
    if (image->end == 0)
        return error_set(error, "the ELF file has no text: none of it is executable");
    image->etext = image->end;
    image->stripped =
        !read_symbols(image, elf, SHT_SYMTAB, filter) && !read_debug_symbols(image, elf, filter);
    if (image->stripped)
        read_symbols(image, elf, SHT_DYNSYM, NULL);
    uint64_t first = image->stripped || filter ? image->start : UINT64_MAX;
    VEC_EACH (symbol, &image->symbols)
        first = symbol->address < first ? symbol->address : first;
    image->ktzero = kpdata_ktzero(first);
    name_stubs(image, elf);
    image_sort(image);
    return true;
}

bool image_parse(Image *image, char *bytes, size_t length, Error *error)
{
    *image = (Image){0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, length);
    bool good = read_elf(image, elf, NULL, error);
    elf_end(elf);
    return good;
}

static bool read_file(Image *image, const char *path, const Filter *filter, Error *error)
{
    *image = (Image){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    struct stat status;
    bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    overwrite_protect_path(path);
    elf_version(EV_CURRENT);
    Elf *elf = regular ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    bool good = regular ? read_elf(image, elf, filter, error)
                        : error_set(error, "not an ELF file, nor any regular file");
    elf_end(elf);
    close(file);
    return good || error_set(error, "%s: %s", path, error->text);
}

bool image_read(Image *image, const char *path, Error *error)
{
    return read_file(image, path, NULL, error);
}

bool image_read_some(Image *image, const char *path, const uint64_t *addresses, size_t count,
                     Error *error)
{
    Filter filter = {addresses, NEW_ARRAY(uint64_t, count + 1), count};
    bool good = read_file(image, path, &filter, error);
    free(filter.nearest);
    return good;
}

void image_free(Image *image)
{
    arena_free(&image->arena);
    VEC_FREE(&image->symbols);
}
