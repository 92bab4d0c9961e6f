/* The stages in order: parse (which lexes), check (which folds), generate. */
#include "limbo/check.h"
#include "limbo/gen.h"
#include "limbo/parse.h"
#include "limbo/warnings.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

/* Holds LIMIT_NESTING levels of any stage. It is also the usual `ulimit -s`. */
enum { STACK_BYTES = 8 << 20 };

typedef struct Job {
    const char *path, *text;
    size_t length;
    const CompileOptions *options;
    Buffer *diagnostics;
    Module *module; /* the result */
} Job;

static void run_stages(Compiler *compiler, const Job *job)
{
    if (setjmp(compiler->give_up))
        return;
    Program *program = parse_program(compiler, job->path, job->text, job->length);
    if (compiler->error_count == 0)
        check_program(compiler, program);
    if (compiler->error_count == 0 && job->options->warns)
        warn_of_program(compiler, program);
    if (compiler->error_count == 0)
        gen_program(compiler, program);
}

/* Returns false if it failed with unused functions in the module, which may be to blame. */
static bool attempt(Job *job, bool drops_unused)
{
    Buffer diagnostics = {0};
    Compiler compiler = {.module = module_new(),
                         .options = job->options,
                         .diagnostics = &diagnostics,
                         .drops_unused = drops_unused};
    run_stages(&compiler, job);
    compiler_free(&compiler);
    bool is_final = compiler.error_count == 0 || !compiler.has_unused;
    if (is_final && diagnostics.length > 0)
        buffer_add_text(job->diagnostics, buffer_text(&diagnostics));
    buffer_free(&diagnostics);
    if (compiler.error_count == 0)
        job->module = compiler.module;
    else
        module_free(compiler.module);
    return is_final;
}

/* Code that cannot run must not take a module past a limit. */
static void *run_job(void *job)
{
    if (!attempt(job, false))
        attempt(job, true);
    return NULL;
}

/* The thread takes no signals, since their handlers expect the machine's own thread. */
static void run_job_on_own_stack(Job *job)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &all);
    int cause = pthread_create(&thread, &attributes, run_job, job);
    pthread_attr_destroy(&attributes);
    if (cause == 0)
        pthread_join(thread, NULL);
    else
        buffer_printf(job->diagnostics, "%s: no stack to compile it on (%s); try ulimit -s %d\n",
                      job->path, strerror(cause), STACK_BYTES >> 10);
}

Module *limbo_compile(const char *path, const char *text, size_t length,
                      const CompileOptions *options, Buffer *diagnostics)
{
    Job job = {path, text, length, options, diagnostics, NULL};
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < STACK_BYTES)
        run_job_on_own_stack(&job);
    else
        run_job(&job);
    return job.module;
}
