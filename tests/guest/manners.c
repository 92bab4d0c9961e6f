/* A machine of one instruction, which does what its argument names while it is being recorded. */
#include <devbench.h>

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const DevbenchInstruction instructions[] = {{"spin", NULL, 1}, {"wait", NULL, 2}};
static DevbenchFunction function = {"main", instructions, 2, NULL};
static volatile sig_atomic_t signals;

static void spin(long turns)
{
    for (long i = 0; i < turns; i++)
        DEVBENCH_STEP(function.code, 0);
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static int sleep_in_every_way(void)
{
    int failures = 0;
    for (int i = 0; i < 5; i++) {
        spin(100000);
        DEVBENCH_STEP(function.code, 1);
        failures += usleep(10000) != 0;
        failures += poll(NULL, 0, 10) != 0;
#ifdef __x86_64__
        sigset_t none;
        sigemptyset(&none);
        failures += select(0, NULL, NULL, NULL, &(struct timeval){0, 2000}) != 0;
        failures += pselect(0, NULL, NULL, NULL, &(struct timespec){0, 2000000}, &none) != 0;
#endif
    }
    spin(1);
    return failures;
}

/* Its own signals still come, and still end its sleeps. */
static int use_timers(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 5000}}, NULL);
    while (signals == 0)
        spin(1000);
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}, .it_interval = {0, 20000}},
              NULL);
    int failures = usleep(900000) == 0 || signals < 2;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return failures;
}

static int fork_child(void)
{
    spin(1000);
    pid_t child = fork();
    if (child == 0) {
        spin(500000);
        exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    spin(1000);
    return status;
}

static void *run_second(void *unused)
{
    const char *error = devbench_open();
    puts(error ? error : "accepted");
    spin(500000);
    return unused;
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    if (devbench_open() ||
        devbench_describe(&(DevbenchModule){"m", "m.txt", "spin\nwait\n", 10, &function, 1}))
        return 9;
    DEVBENCH_CALL(function.code);
    if (strcmp(wanted, "sleep") == 0)
        return sleep_in_every_way();
    if (strcmp(wanted, "timers") == 0)
        return use_timers();
    if (strcmp(wanted, "fork") == 0)
        return fork_child();
    spin(2000);
    if (strcmp(wanted, "thread") == 0) {
        pthread_t second;
        return pthread_create(&second, NULL, run_second, NULL) || pthread_join(second, NULL);
    }
    if (strcmp(wanted, "bad") == 0)
        return !devbench_describe(&(DevbenchModule){"m", "m.txt", NULL, 0, NULL, 0});
    if (strcmp(wanted, "vanish") == 0)
        _exit(0);
    if (strcmp(wanted, "alone") == 0)
        return system("cat /proc/$PPID/timers 2>/dev/null; true");
    raise(SIGTERM);
    for (int blocked[2]; strcmp(wanted, "stuck") == 0 && pipe(blocked) == 0;)
        if (read(blocked[0], blocked, 1) != 0)
            return 8;
    for (;;)
        spin(1000);
}
