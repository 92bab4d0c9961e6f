#include "cost/hosted.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "guest/handover.h"
#include "profile/merge.h"
#include "profile/saved.h"
#include "report/document.h"

#include <errno.h>
#include <glob.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t child;

/* A terminal sends its signals to both of us, so the command gets one only if it is still there. */
static void pass_on(SignalListener *listener, SignalRequest request)
{
    (void)listener;
    bool is_terminals = signals_stop() == SIGINT || signals_stop() == SIGQUIT;
    if (child > 0 && request == (is_terminals ? SIGNAL_OVERDUE : SIGNAL_STOP))
        kill(child, signals_stop());
}

static bool run_command(HostedRun *run, char *const *words, Error *error)
{
    static SignalListener listener = {pass_on};
    pid_t pid = 0;
    fflush(stdout);
    signals_catch();
    int cause = posix_spawnp(&pid, words[0], NULL, NULL, words, environ);
    if (cause != 0)
        return error_set(error, "cannot run %s: %s", words[0], strerror(cause));
    child = pid;
    signals_listen(&listener);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    child = 0;
    signals_listen(NULL);
    run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (signals_stop())
        run->partial = xstrdup(signals_describe_stop());
    else if (WIFSIGNALED(status))
        run->partial = xsprintf("ended by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "RT");
    else if (run->status != 0)
        run->partial = xsprintf("it exited with status %d", run->status);
    return true;
}

static glob_t files_in(const char *folder, const char *ending)
{
    Buffer pattern = {0};
    for (const char *at = folder; *at; at++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buffer_printf(&pattern, "/*%s", ending);
    glob_t found = {0};
    glob(buffer_text(&pattern), 0, NULL, &found);
    buffer_free(&pattern);
    return found;
}

bool hosted_run(HostedRun *run, const Cli *cli, Error *error)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        xsprintf("%s/devbench.XXXXXX", temporary && *temporary == '/' ? temporary : P_tmpdir);
    if (!mkdtemp(folder)) {
        error_set(error, "cannot make %s: %s", folder, strerror(errno));
        free(folder);
        return false;
    }
    run->folder = folder;
    setenv(HANDOVER_FOLDER, folder, true);
    if (!run_command(run, cli->operands, error))
        return false;
    glob_t began = files_in(folder, HANDOVER_BEGAN);
    for (size_t i = 0; i < began.gl_pathc; i++)
        VEC_PUSH(&run->stems,
                 xstrndup(began.gl_pathv[i], strlen(began.gl_pathv[i]) - strlen(HANDOVER_BEGAN)));
    globfree(&began);
    return run->stems.count > 0 ||
           error_set(error,
                     "%s has no hooks: it never called devbench_open. The manual's page "
                     "embedding.md says how to add them; for a Limbo program, leave out `exec`",
                     cli->operands[0]);
}

static Profile *load(const HostedRun *run, const char *stem, Error *error)
{
    enum { LONGEST_REASON = 4096 };
    char *saved = xsprintf("%s" HANDOVER_PROFILE, stem);
    char *failure = xsprintf("%s" HANDOVER_ERROR, stem);
    Buffer reason = {0};
    Profile *profile = NULL;
    if (access(saved, F_OK) == 0)
        profile = profile_load(saved, error);
    else if (file_read(failure, LONGEST_REASON, &reason, error))
        error_set(error, "process %s gave no profile: %s", path_base(stem), buffer_text(&reason));
    else
        error_set(error,
                  "process %s gave no profile: it called neither exit nor devbench_close%s%s",
                  path_base(stem), run->partial ? "; " : "", run->partial ? run->partial : "");
    if (profile && run->complete && !run->complete(profile, stem, error)) {
        profile_free(profile);
        profile = NULL;
    }
    buffer_free(&reason);
    free(failure);
    free(saved);
    return profile;
}

static void describe(const HostedRun *run, const Cli *cli, Profile *profile)
{
    Method *method = &profile->method;
    method->command =
        profile_keep(profile, document_command(NULL, cli->operand_count, cli->operands));
    method->title =
        profile_keep(profile, document_command_without(method->command, cli->operand_count - 1,
                                                       cli->operands + 1));
    method->host = profile_keep(profile, document_host());
    method->is_hosted = true;
    profile->partial = run->partial ? arena_strdup(&profile->arena, run->partial) : NULL;
}

void hosted_tell_guest(const RecorderOptions *options)
{
    char *hz = xsprintf("%u", options->hz);
    setenv(HANDOVER_HZ, hz, true);
    setenv(HANDOVER_EXACT, options->exact ? "1" : "0", true);
    setenv(HANDOVER_RAW, options->raw ? "1" : "0", true);
    setenv(HANDOVER_NATIVE, options->is_untimed ? "1" : "0", true);
    free(hz);
}

Profile *hosted_load_all(const char *command, const HostedRun *run, const Cli *cli, bool *is_whole)
{
    Profile *sum = NULL;
    VEC_EACH (stem, &run->stems) {
        Error error;
        Profile *next = load(run, *stem, &error);
        if (next)
            describe(run, cli, next);
        if (!next || (sum && !profile_merge(sum, next, &error))) {
            cli_fail(command, "%s", error.text);
            *is_whole = false;
        }
        if (sum && next)
            profile_free(next);
        sum = sum ? sum : next;
    }
    if (sum && !*is_whole && !sum->partial)
        sum->partial = "a process is left out";
    if (sum) {
        sum->runs = sum->batches = 1;
        sum->run_scatter = 0;
        VEC_EACH (file, &sum->files)
            if (file->path)
                overwrite_protect_path(file->path);
    }
    return sum;
}

void hosted_close(HostedRun *run)
{
    if (run->folder) {
        glob_t files = files_in(run->folder, "");
        for (size_t i = 0; i < files.gl_pathc; i++)
            unlink(files.gl_pathv[i]);
        globfree(&files);
        rmdir(run->folder);
    }
    VEC_EACH (stem, &run->stems)
        free(*stem);
    VEC_FREE(&run->stems);
    free(run->folder);
    free(run->partial);
    *run = (HostedRun){0};
}
