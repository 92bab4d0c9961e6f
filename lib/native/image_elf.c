/* The symbols of an ELF file. libdwfl finds them, also in MiniDebugInfo or a separate file. */
#include "base/file.h"
#include "native/image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { RANK_SECTION = -1000, SYMBOL_NAME_MAX = 4096 };

/* -1 unless the file has that checksum. */
static int open_checked(const char *path, GElf_Word crc)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t bytes[1 << 16];
    uLong sum = 0;
    for (ssize_t count = 0; file >= 0 && (count = read(file, bytes, sizeof bytes)) > 0;)
        sum = crc32(sum, bytes, (uInt)count);
    if (file < 0 || sum == crc)
        return file;
    close(file);
    return -1;
}

int image_find_debuginfo(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word crc, char **found)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int file = dwfl_build_id_find_debuginfo(module, user, name, base, path, link, crc, found);
    char *real = file < 0 && path && link && !strchr(link, '/') ? realpath(path, NULL) : NULL;
    for (size_t i = 0; real && file < 0 && i < COUNT_OF(places); i++) {
        char *place = xsprintf("%s%.*s%s%s", places[i][0], (int)(path_base(real) - real), real,
                               places[i][1], link);
        file = open_checked(place, crc);
        free(place);
    }
    free(real);
    return file;
}

static void add_code(Image *image, uint64_t start, uint64_t bytes, const char *name)
{
    if (bytes == 0 || bytes > UINT64_MAX - start)
        return;
    image->start = image->end == 0 || start < image->start ? start : image->start;
    image->end = start + bytes > image->end ? start + bytes : image->end;
    TextRange code = {start, start + bytes, name ? name : "", RANK_SECTION, false};
    image_add(image, &image->sections, code);
    /* The stubs through which a shared library is called have no symbols. */
    if (strncmp(code.name, ".plt", strlen(".plt")) == 0) {
        code.name = "[plt]";
        image_add(image, &image->symbols, code);
    }
}

static void find_code(Image *image, Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            add_code(image, header.sh_addr, header.sh_size, elf_strptr(elf, names, header.sh_name));
    GElf_Phdr segment;
    bool has_sections = image->end > 0;
    for (int i = 0; !has_sections && i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            add_code(image, segment.p_vaddr, segment.p_memsz, NULL);
    image_sort(image);
}

static bool has_symbol_table(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return true;
    return false;
}

/* A function before a label, then a name without underscores in front, then an exported one. */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
    size_t underscores = strspn(name, "_");
    return (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE) * 16 - (int)LEAST(underscores, 3) * 4 +
           (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static void add_symbol(Image *image, const GElf_Sym *symbol, uint64_t address, const char *name)
{
    if (strcmp(name, "etext") == 0 || strcmp(name, "_etext") == 0) {
        image->etext = address;
        return;
    }
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_label = type == STT_NOTYPE && name[0] != '$' && name[0] != '.';
    const TextRange *section = image_find(&image->sections, address);
    if (!(type == STT_FUNC || type == STT_GNU_IFUNC || is_label) || !name[0] || !section)
        return;
    /* One without a size lasts until the next, unless those between have been stripped. */
    uint64_t end = symbol->st_size || image->stripped ? address + symbol->st_size : section->end;
    image_add(image, &image->symbols,
              (TextRange){address, end, name, rank_of(symbol, name), type == STT_GNU_IFUNC});
}

static void read_symbols(Image *image, Dwfl_Module *module, Dwarf_Addr bias, TextRange merged)
{
    Elf *last_source = NULL, *source = NULL;
    int count = dwfl_module_getsymtab(module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, NULL, &source, NULL);
        if (!name || symbol.st_shndx == SHN_UNDEF ||
            (address >= merged.address && address < merged.end) ||
            strnlen(name, SYMBOL_NAME_MAX) == SYMBOL_NAME_MAX)
            continue;
        if (source != last_source && has_symbol_table(source))
            image->stripped = false;
        last_source = source;
        add_symbol(image, &symbol, address - bias, name);
    }
}

bool image_read_elf(Image *image, Dwfl_Module *module, TextRange merged, Error *error)
{
    *image = (Image){.stripped = true};
    Dwarf_Addr bias = 0;
    GElf_Ehdr header;
    size_t length = 0;
    Elf *elf = dwfl_module_getelf(module, &bias);
    if (!elf || !gelf_getehdr(elf, &header) || !elf_rawfile(elf, &length))
        return error_set(error, "a damaged ELF file: %s", dwfl_errmsg(-1));
    if (header.e_shoff > length ||
        (uint64_t)header.e_shnum * header.e_shentsize > length - header.e_shoff)
        return error_set(error, "the ELF file is truncated: its table of sections is missing");
    find_code(image, elf);
    if (image->end == 0)
        return error_set(error, "the ELF file has no text: none of it is executable");
    image->etext = image->end;
    read_symbols(image, module, bias, merged);
    if (merged.name && image_find(&image->sections, merged.address - bias))
        image_add(image, &image->symbols,
                  (TextRange){merged.address - bias, merged.end - bias, .name = merged.name});
    image_sort(image);
    return true;
}
