/* $Sys: its table, and time. */
#include "builtin/call.h"
#include "builtin/modules.h"

static NativeStatus sys_sleep(NativeCall *call)
{
    ARGUMENTS(call, int32_t milliseconds);
    int32_t milliseconds = in->milliseconds;
    return_int(call, 0);
    if (milliseconds <= 0)
        return native_yield(call, NULL);
    return native_sleep(call, (uint64_t)milliseconds * 1000000, NULL);
}

static NativeStatus sys_millisec(NativeCall *call)
{
    uint64_t elapsed = clock_monotonic_ns() - call->vm->system->started_ns;
    return return_int(call, (int32_t)(elapsed / 1000000));
}

static NativeStatus sys_werrstr(NativeCall *call)
{
    ARGUMENTS(call, Ptr text);
    process_fail(call_process(call), "%s", call_text(call, in->text));
    return return_int(call, 0);
}

static NativeStatus no_authentication(NativeCall *call)
{
    process_fail(call_process(call), "authentication is not provided");
    return return_pointer(call, NIL);
}

/* After one word: the padding before a Dir, then its members. */
#define THEN_DIR "ippppliiiiilii"

static const NativeFunction functions[] = {
    {"announce", 0x0b7c4ac0, "p", sys_announce, NATIVE_RELEASES},
    {"aprint", 0x77442d46, "p*", sys_aprint, NATIVE_HOLDS},
    {"bind", 0x66326d91, "ppi", sys_bind, NATIVE_RELEASES},
    {"byte2char", 0x3d6094f9, "pi", sys_byte2char, NATIVE_BRIEF},
    {"char2byte", 0x2ba5ab41, "ipi", sys_char2byte, NATIVE_BRIEF},
    {"chdir", 0xc6935858, "p", sys_chdir, NATIVE_RELEASES},
    {"create", 0x54db77d9, "pii", sys_create, NATIVE_RELEASES},
    {"dial", 0x29e90174, "pp", sys_dial, NATIVE_RELEASES},
    {"dirread", 0x72210d71, "p", sys_dirread, NATIVE_RELEASES},
    {"dup", 0x6584767b, "ii", sys_dup, NATIVE_RELEASES},
    {"export", 0x6fc6dc03, "ppi", sys_export, NATIVE_RELEASES},
    {"fauth", 0x20ccc34b, "pp", no_authentication, NATIVE_HOLDS},
    {"fd2path", 0x749c6042, "p", sys_fd2path, NATIVE_RELEASES},
    {"fildes", 0x1478f993, "i", sys_fildes, NATIVE_RELEASES},
    {"file2chan", 0x9f34d686, "pp", sys_file2chan, NATIVE_HOLDS},
    {"fprint", 0xf46486c8, "pp*", sys_fprint, NATIVE_RELEASES},
    {"fstat", 0xda4499c2, "p", sys_fstat, NATIVE_RELEASES},
    {"fversion", 0xfe9c0a06, "pip", sys_fversion, NATIVE_RELEASES},
    {"fwstat", 0x50a6c7e0, "p" THEN_DIR, sys_fwstat, NATIVE_RELEASES},
    {"iounit", 0x5583b730, "p", sys_iounit, NATIVE_HOLDS},
    {"listen", 0xb97416e0, "ppp", sys_listen, NATIVE_RELEASES},
    {"millisec", 0x616977e8, "", sys_millisec, NATIVE_BRIEF},
    {"mount", 0x74c17b3a, "pppip", sys_mount, NATIVE_RELEASES},
    {"open", 0x8f477f99, "pi", sys_open, NATIVE_RELEASES},
    {"pctl", 0x05df27fb, "ip", sys_pctl, NATIVE_HOLDS},
    {"pipe", 0x1f2c52ea, "p", sys_pipe, NATIVE_HOLDS},
    {"pread", 0x09d8aac6, "ppil", sys_pread, NATIVE_RELEASES},
    {"print", 0xac849033, "p*", sys_print, NATIVE_RELEASES},
    {"pwrite", 0x09d8aac6, "ppil", sys_pwrite, NATIVE_RELEASES},
    {"read", 0x7cfef557, "ppi", sys_read, NATIVE_RELEASES},
    {"readn", 0x7cfef557, "ppi", sys_readn, NATIVE_RELEASES},
    {"remove", 0xc6935858, "p", sys_remove, NATIVE_RELEASES},
    {"seek", 0xaeccaddb, "pli", sys_seek, NATIVE_RELEASES},
    {"sleep", 0xe67bf126, "i", sys_sleep, NATIVE_RELEASES},
    {"sprint", 0x4c0624b6, "p*", sys_sprint, NATIVE_HOLDS},
    {"stat", 0x319328dd, "p", sys_stat, NATIVE_RELEASES},
    {"stream", 0xb9e8f9ea, "ppi", sys_stream, NATIVE_RELEASES},
    {"tokenize", 0x57338f20, "pp", sys_tokenize, NATIVE_HOLDS},
    {"unmount", 0x21e337e3, "pp", sys_unmount, NATIVE_RELEASES},
    {"utfbytes", 0x01d4a1f4, "pi", sys_utfbytes, NATIVE_BRIEF},
    {"werrstr", 0xc6935858, "p", sys_werrstr, NATIVE_HOLDS},
    {"write", 0x7cfef557, "ppi", sys_write, NATIVE_RELEASES},
    {"wstat", 0x56b02096, "p" THEN_DIR, sys_wstat, NATIVE_RELEASES},
};

const NativeModule sys_module = {"$Sys", functions, COUNT_OF(functions)};
