#include "native/context.h"

#include "native/kpdata.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Segments will not do: on some processors the code shares one with tables that come before it. */
static bool read_sections(int file, NativeText *text)
{
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != sizeof header)
        return false;
    uintptr_t first = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        ElfW(Shdr) section;
        off_t offset = (off_t)(header.e_shoff + i * sizeof section);
        if (pread(file, &section, sizeof section, offset) != sizeof section)
            return false;
        if (!(section.sh_flags & SHF_EXECINSTR))
            continue;
        first = section.sh_addr < first ? section.sh_addr : first;
        end = section.sh_addr + section.sh_size > end ? section.sh_addr + section.sh_size : end;
    }
    uintptr_t bias = getauxval(AT_ENTRY) - header.e_entry;
    *text = (NativeText){bias + kpdata_ktzero(first), bias + end};
    return first < end;
}

bool native_text_find(NativeText *text, Error *error)
{
    int file = open(OWN_EXECUTABLE, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_set(error, "cannot read %s: %s", OWN_EXECUTABLE, strerror(errno));
    bool found = read_sections(file, text);
    close(file);
    return found || error_set(error, "%s lists no sections of code", OWN_EXECUTABLE);
}
