/* #c, which is bound on /dev. */
#include "builtin/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static int64_t read_input(Request *request)
{
    return host_read_from(request, request->vm->system->standard[STDIN_FILENO]);
}

static int64_t write_output(Request *request)
{
    return host_write_to(request, request->vm->system->standard[STDOUT_FILENO]);
}

static int64_t write_errors(Request *request)
{
    return host_write_to(request, request->vm->system->standard[STDERR_FILENO]);
}

static int64_t discard(Request *request)
{
    return (int64_t)request->count;
}

static int64_t read_zeros(Request *request)
{
    memset(request->bytes, 0, request->count);
    return (int64_t)request->count;
}

static int64_t read_random(Request *request)
{
    /* A signal cuts a long request short. */
    for (size_t done = 0; done < request->count;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(getrandom(request->bytes + done, request->count - done, 0));
        if (got < 0)
            return request_fail(request, "no random bytes: %s", strerror(errno));
        done += (size_t)got;
    }
    return (int64_t)request->count;
}

static bool time_contents(Request *request, Buffer *contents)
{
    (void)request;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    buffer_printf(contents, "%" PRId64, (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000);
    return true;
}

static bool milliseconds_contents(Request *request, Buffer *contents)
{
    uint64_t elapsed = clock_monotonic_ns() - request->vm->system->started_ns;
    buffer_printf(contents, "%11" PRIu64 " ", elapsed / 1000000);
    return true;
}

static bool user_contents(Request *request, Buffer *contents)
{
    buffer_add_text(contents, host_user_name(request->vm->system));
    return true;
}

static bool machine_contents(Request *request, Buffer *contents)
{
    (void)request;
    struct utsname names = {0};
    uname(&names);
    buffer_add_text(contents, names.nodename);
    return true;
}

static const DeviceFile files[] = {
    {"cons", 0666, .read = read_input, .write = write_output},
    {"hostowner", 0444, .contents = user_contents},
    {"hoststderr", 0222, .write = write_errors},
    {"hoststdin", 0444, .read = read_input},
    {"hoststdout", 0222, .write = write_output},
    {"msec", 0444, .contents = milliseconds_contents},
    {"notquiterandom", 0444, .read = read_random},
    {"null", 0666, .write = discard},
    {"random", 0444, .read = read_random},
    {"sysname", 0444, .contents = machine_contents},
    {"time", 0444, .contents = time_contents},
    {"user", 0444, .contents = user_contents},
    {"zero", 0666, .read = read_zeros, .write = discard},
};

const Device console_device = {'c', "cons", files, COUNT_OF(files), NULL};
