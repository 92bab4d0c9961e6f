/*
 * Devices: what a name that begins with '#' stands for. Most are one folder of fixed files. To add
 * one, define its Device in a file of its own, and give it a row in devices.def.
 */
#pragma once

#include "exec/native.h"

enum { IO_FAILED = -1, IO_BLOCKED = -2 };

/* One read or write. */
typedef struct Request {
    Vm *vm;
    Thread *thread; /* NULL when the machine itself reads a file */
    struct File *file;
    uint8_t *bytes; /* not followed by a NUL */
    size_t count;
    int64_t offset;
} Request;

/* Any function may be NULL. On failure they call request_fail. */
typedef struct DeviceFile {
    const char *name;
    uint32_t permissions;
    /* Appends the whole file. Called at a first read, and again at each read from offset 0. */
    bool (*contents)(Request *request, Buffer *contents);
    /* Instead of `contents`. Each returns how many bytes it moved, or IO_FAILED. */
    int64_t (*read)(Request *request);
    int64_t (*write)(Request *request);
} DeviceFile;

typedef struct Device {
    char letter;
    const char *name;
    const DeviceFile *files;
    size_t file_count;
    const struct FileSystem *file_system; /* NULL, unless it is more than `files` */
} Device;

#define DEVICE(name) extern const Device name;
#include "builtin/devices.def"
#undef DEVICE

/* Sets what %r says, and returns IO_FAILED. */
int64_t request_fail(Request *request, const char *format, ...) PRINTF_LIKE(2, 3);
/* Answers a read from `length` bytes that are the whole file, minding the offset. */
int64_t request_answer(Request *request, const char *bytes, size_t length);
/* What was written, without white space at its ends. It lasts until the call returns. */
const char *request_command(Request *request);

/* What a device keeps for one machine. Embed it in a struct of your own. */
typedef struct DeviceState DeviceState;
struct DeviceState {
    void (*close)(DeviceState *state, Vm *vm); /* called by system_close; frees it */
};

/* The place for it, which holds NULL at first. */
DeviceState **device_state(Vm *vm, const Device *device);

/*
 * The clock of $Bench and /dev/busec: nanoseconds since the last reset. Each read announces
 * EVENT_TIMESTAMP, with the thread's id and the ticks of vm->clock that it read.
 */
uint64_t timestamp_read(Vm *vm);
void timestamp_reset(Vm *vm);
