/* The builtin modules, and those of their functions that lie in other files than their tables. */
#pragma once

#include "exec/native.h"

extern const NativeModule sys_module, math_module, bench_module, crypt_module, keyring_module;

NativeStatus sys_announce(NativeCall *call);
NativeStatus sys_aprint(NativeCall *call);
NativeStatus sys_bind(NativeCall *call);
NativeStatus sys_byte2char(NativeCall *call);
NativeStatus sys_char2byte(NativeCall *call);
NativeStatus sys_chdir(NativeCall *call);
NativeStatus sys_create(NativeCall *call);
NativeStatus sys_dial(NativeCall *call);
NativeStatus sys_dirread(NativeCall *call);
NativeStatus sys_dup(NativeCall *call);
NativeStatus sys_export(NativeCall *call);
NativeStatus sys_fd2path(NativeCall *call);
NativeStatus sys_fildes(NativeCall *call);
NativeStatus sys_file2chan(NativeCall *call);
NativeStatus sys_fprint(NativeCall *call);
NativeStatus sys_fstat(NativeCall *call);
NativeStatus sys_fversion(NativeCall *call);
NativeStatus sys_fwstat(NativeCall *call);
NativeStatus sys_iounit(NativeCall *call);
NativeStatus sys_listen(NativeCall *call);
NativeStatus sys_mount(NativeCall *call);
NativeStatus sys_open(NativeCall *call);
NativeStatus sys_pctl(NativeCall *call);
NativeStatus sys_pipe(NativeCall *call);
NativeStatus sys_pread(NativeCall *call);
NativeStatus sys_print(NativeCall *call);
NativeStatus sys_pwrite(NativeCall *call);
NativeStatus sys_read(NativeCall *call);
NativeStatus sys_readn(NativeCall *call);
NativeStatus sys_remove(NativeCall *call);
NativeStatus sys_seek(NativeCall *call);
NativeStatus sys_sprint(NativeCall *call);
NativeStatus sys_stat(NativeCall *call);
NativeStatus sys_stream(NativeCall *call);
NativeStatus sys_tokenize(NativeCall *call);
NativeStatus sys_unmount(NativeCall *call);
NativeStatus sys_utfbytes(NativeCall *call);
NativeStatus sys_write(NativeCall *call);
NativeStatus sys_wstat(NativeCall *call);

NativeStatus math_dot(NativeCall *call);
NativeStatus math_norm1(NativeCall *call);
NativeStatus math_norm2(NativeCall *call);
NativeStatus math_iamax(NativeCall *call);
NativeStatus math_sort(NativeCall *call);
NativeStatus math_gemm(NativeCall *call);
NativeStatus math_import_int(NativeCall *call);
NativeStatus math_export_int(NativeCall *call);
NativeStatus math_import_real(NativeCall *call);
NativeStatus math_export_real(NativeCall *call);
NativeStatus math_import_real32(NativeCall *call);
NativeStatus math_export_real32(NativeCall *call);
NativeStatus math_get_control(NativeCall *call);
NativeStatus math_get_status(NativeCall *call);
NativeStatus math_control(NativeCall *call);
NativeStatus math_status(NativeCall *call);
