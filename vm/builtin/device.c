/* The table of devices, and the file system of those that are one folder of fixed files. */
#include "builtin/transfer.h"

#include <ctype.h>
#include <string.h>

static const Device *const devices[DEVICE_COUNT] = {
#define DEVICE(name) &(name),
#include "builtin/devices.def"
#undef DEVICE
};

const Device empty_device = {.letter = '/', .name = "empty"};

const Device *device_find(char letter)
{
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        if (devices[i]->letter == letter)
            return devices[i];
    return NULL;
}

DeviceState **device_state(Vm *vm, const Device *device)
{
    size_t index = 0;
    while (index < DEVICE_COUNT - 1 && devices[index] != device)
        index++;
    return &vm->system->device_states[index];
}

int64_t request_fail(Request *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    process_vfail(request_process(request), format, arguments);
    va_end(arguments);
    return IO_FAILED;
}

int64_t request_answer(Request *request, const char *bytes, size_t length)
{
    if ((uint64_t)request->offset >= length)
        return 0;
    size_t left = length - (size_t)request->offset;
    size_t count = left < request->count ? left : request->count;
    memcpy(request->bytes, bytes + request->offset, count);
    return (int64_t)count;
}

const char *request_command(Request *request)
{
    const uint8_t *start = request->bytes, *end = start + request->count;
    while (start < end && isspace(*start))
        start++;
    while (start < end && isspace(end[-1]))
        end--;
    Buffer *command = &request->vm->scratch;
    buffer_clear(command);
    buffer_add(command, start, (size_t)(end - start));
    return buffer_text(command);
}

int64_t request_snapshot(Request *request, bool (*contents)(Request *, Buffer *))
{
    File *file = request->file;
    if (!file->has_contents || request->offset == 0) {
        buffer_clear(&file->contents);
        file->has_contents = contents(request, &file->contents);
        if (!file->has_contents)
            return IO_FAILED;
    }
    return request_answer(request, file->contents.bytes, file->contents.length);
}

static const DeviceFile *fixed_find(const Node *node)
{
    const Device *device = node->device;
    for (size_t i = 0; *node->path && i < device->file_count; i++)
        if (strcmp(device->files[i].name, node->path + 1) == 0)
            return &device->files[i];
    return NULL;
}

static bool fixed_status(Process *process, const Node *node, Status *status)
{
    const DeviceFile *file = fixed_find(node);
    if (file)
        *status = status_made_up(process, node, file->name, file->permissions);
    else if (*node->path)
        return process_fail(process, ERROR_MISSING);
    else
        *status = status_made_up(process, node, node->device->name, MODE_FOLDER | 0555);
    return true;
}

static bool fixed_list(Process *process, const Node *node, Listing *listing)
{
    for (size_t i = 0; i < node->device->file_count; i++)
        listing_add(process, node, node->device->files[i].name, listing);
    return true;
}

static File *fixed_open(Process *process, const Node *node, uint32_t mode)
{
    File *file = file_open_checked(process, node, mode);
    if (file)
        file->fixed = fixed_find(node);
    return file;
}

static int64_t fixed_read(Request *request)
{
    const DeviceFile *file = request->file->fixed;
    if (file->read)
        return file->read(request);
    return file->contents ? request_snapshot(request, file->contents) : 0;
}

static int64_t fixed_write(Request *request)
{
    const DeviceFile *file = request->file->fixed;
    return file->write ? file->write(request) : request_fail(request, ERROR_DENIED);
}

const FileSystem *device_file_system(const Device *device)
{
    static const FileSystem fixed = {.status = fixed_status,
                                     .list = fixed_list,
                                     .open = fixed_open,
                                     .read = fixed_read,
                                     .write = fixed_write};
    return device->file_system ? device->file_system : &fixed;
}
