#include "cost/repeat.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pipe that stays silent for this long is taken to be one that nobody means to read. */
enum { INPUT_PATIENCE_MS = 500, MOST_INPUT_BYTES = 1 << 30 };

bool measuring_option(RecorderOptions *recording, Repeat *repeat, const Cli *cli)
{
    if (cli->option->id == OPTION_EXACT)
        recording->exact = true;
    else if (cli->option->id == OPTION_RAW)
        recording->raw = true;
    else if (cli->option->id == OPTION_HZ)
        recording->hz = (uint32_t)cli_integer(cli, 1, TICKER_MAX_HZ);
    else if (cli->option->id == OPTION_REPEAT)
        repeat->wanted_runs = (uint32_t)cli_integer(cli, 1, INT32_MAX);
    else if (cli->option->id == OPTION_FOR)
        repeat->wanted_ns = cli_duration_ns(cli);
    else
        return false;
    if (repeat->wanted_runs && repeat->wanted_ns)
        cli_usage_error(cli->command, "give --repeat or --for, not both");
    return true;
}

static bool keep_input(Error *error)
{
    Buffer bytes = {0};
    bool kept = file_read_operand("-", MOST_INPUT_BYTES, &bytes, error);
    int file = kept ? memfd_create("input", MFD_CLOEXEC) : -1;
    if (kept && (file < 0 || pwrite(file, bytes.bytes, bytes.length, 0) != (ssize_t)bytes.length ||
                 dup2(file, STDIN_FILENO) < 0))
        kept = error_set(error, "cannot keep standard input for the next run: %s", strerror(errno));
    if (file >= 0)
        close(file);
    buffer_free(&bytes);
    return kept;
}

bool repeat_begin(Repeat *repeat, Error *error)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    bool repeats = repeat->wanted_runs > 1 || repeat->wanted_ns > 0;
    if (repeats && lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && errno == ESPIPE &&
        !isatty(STDIN_FILENO) && poll(&input, 1, INPUT_PATIENCE_MS) > 0 && !keep_input(error))
        return false;
    repeat->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    repeat->began_ns = clock_monotonic_ns();
    return true;
}

void repeat_count_run(Repeat *repeat, uint64_t executed)
{
    if (repeat->runs++ == 0 || executed < repeat->least_executed)
        repeat->least_executed = executed;
    if (executed > repeat->most_executed)
        repeat->most_executed = executed;
}

bool repeat_again(const Repeat *repeat)
{
    bool again = repeat->runs < repeat->wanted_runs ||
                 clock_monotonic_ns() - repeat->began_ns < repeat->wanted_ns;
    if (again && repeat->input_start >= 0)
        lseek(STDIN_FILENO, repeat->input_start, SEEK_SET);
    return again;
}

void repeat_add_notes(const Repeat *repeat, Profile *profile)
{
    if (profile->partial ||
        repeat->least_executed >= repeat->most_executed - repeat->most_executed / 10)
        return;
    char *note =
        xsprintf("The runs did different work: from %" PRIu64 " to %" PRIu64 " instructions.",
                 repeat->least_executed, repeat->most_executed);
    VEC_PUSH(&profile->notes, arena_strdup(&profile->arena, note));
    free(note);
}
