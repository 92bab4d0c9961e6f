#include "probe/kernel_log.h"

#include "probe/host_wait.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The larger sizes need a generous RLIMIT_MEMLOCK. A fault takes 64 bytes. */
enum { LARGEST_RING = 4 << 20, SMALLEST_RING = 64 << 10, RING_SLACK = 128 };

/*
 * Faults this dense, with this little done between them, are a burst whose whole span is theirs.
 * No fault takes longer than clearing a huge page does.
 */
enum { BURST_NS_PER_FAULT = 12000, BURST_INSTRUCTIONS_PER_FAULT = 64, LONGEST_FAULT_NS = 3000000 };

/* The first is raised as a fault begins, and one of the others as it ends. */
static const uint64_t source_configs[KERNEL_SOURCES] = {
    PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_COUNT_SW_PAGE_FAULTS_MAJ};

static int open_source(uint64_t config, bool with_switches)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = config,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .context_switch = with_switches,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool map_ring(KernelLog *log)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t bytes = LARGEST_RING; bytes >= SMALLEST_RING; bytes /= 2) {
        void *ring = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                          log->descriptors[0], 0);
        if (ring != MAP_FAILED) {
            log->ring = ring;
            return true;
        }
    }
    return false;
}

static bool open_perf(KernelLog *log)
{
    for (size_t i = 0; i < KERNEL_SOURCES; i++)
        if ((log->descriptors[i] = open_source(source_configs[i], i == 0)) < 0)
            return false;
    if (!map_ring(log) || ioctl(log->descriptors[0], PERF_EVENT_IOC_ID, &log->fault_begin_id) < 0)
        return false;
    for (size_t i = 1; i < KERNEL_SOURCES; i++)
        if (ioctl(log->descriptors[i], PERF_EVENT_IOC_SET_OUTPUT, log->descriptors[0]) < 0)
            return false;
    return true;
}

static void close_perf(KernelLog *log)
{
    if (log->ring)
        munmap(log->ring, log->ring->data_offset + log->ring->data_size);
    log->ring = NULL;
    for (size_t i = 0; i < KERNEL_SOURCES; i++) {
        if (log->descriptors[i] >= 0)
            close(log->descriptors[i]);
        log->descriptors[i] = -1;
    }
}

/* Reading the CPU clock invites a pre-emption, so it is read only when one has just been. */
static UsageReading read_usage(const UsageReading *before)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    UsageReading now = {
        .preemptions = (uint64_t)usage.ru_nivcsw,
        .blocks = (uint64_t)usage.ru_nvcsw,
        .faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
        .system_ns = (uint64_t)(usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec) * 1000,
    };
    if (before && now.preemptions == before->preemptions && now.blocks == before->blocks) {
        now.off_cpu_ns = before->off_cpu_ns;
        now.cpu = before->cpu;
        return now;
    }
    uint64_t wall_ns = clock_monotonic_ns();
    now.off_cpu_ns = wall_ns - host_cpu_ns();
    now.cpu = (uint32_t)sched_getcpu();
    return now;
}

/* The kernel does not give the ring to a forked process, so there the log must do without it. */
static KernelLog *log_with_ring;

static void forget_ring(void)
{
    if (!log_with_ring)
        return;
    log_with_ring->ring = NULL;
    log_with_ring->refusal = -1;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_ring);
}

void kernel_log_open(KernelLog *log, const Clock *clock, bool try_perf)
{
    *log = (KernelLog){.clock = *clock, .descriptors = {-1, -1, -1}};
    log->scheduler_figures = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (try_perf && open_perf(log)) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_forks);
        log_with_ring = log;
        return;
    }
    log->refusal = try_perf ? errno : -1;
    close_perf(log);
    log->usage = read_usage(NULL);
}

void kernel_log_close(KernelLog *log)
{
    log_with_ring = NULL;
    close_perf(log);
    if (log->scheduler_figures >= 0)
        close(log->scheduler_figures);
}

/* The second of three numbers. */
uint64_t kernel_log_ready_ns(const KernelLog *log)
{
    char text[80] = "";
    if (log->scheduler_figures < 0 || pread(log->scheduler_figures, text, sizeof text - 1, 0) <= 0)
        return 0;
    return strtoull(text + strcspn(text, " "), NULL, 10);
}

static uint64_t ring_head(const KernelLog *log)
{
    return __atomic_load_n(&log->ring->data_head, __ATOMIC_ACQUIRE);
}

static void release_up_to(KernelLog *log, uint64_t tail)
{
    log->tail = tail;
    __atomic_store_n(&log->ring->data_tail, tail, __ATOMIC_RELEASE);
}

void kernel_log_skip(KernelLog *log)
{
    log->queued = log->taken = 0;
    if (log->ring)
        release_up_to(log, log->head = log->news_head = ring_head(log));
    else
        log->usage = read_usage(&log->usage);
}

bool kernel_log_has_news(KernelLog *log)
{
    uint64_t before = log->news_head;
    log->news_head = ring_head(log);
    return log->news_head != before;
}

bool kernel_log_is_filling(const KernelLog *log)
{
    return log->ring && ring_head(log) - log->tail > log->ring->data_size / 8;
}

/* Records are made of whole 8-byte words, and may wrap round the ring's end. */
static const void *ring_at(const KernelLog *log, uint64_t position)
{
    return (const char *)log->ring + log->ring->data_offset +
           (position & (log->ring->data_size - 1));
}

static uint64_t ring_word(const KernelLog *log, uint64_t position)
{
    return *(const uint64_t *)ring_at(log, position);
}

/* Every kind of record ends with the time, the source's id and the CPU. */
static bool decode(KernelLog *log, const struct perf_event_header *header, KernelRecord *record)
{
    uint64_t end = log->tail + header->size;
    double since_opened = (double)(int64_t)(ring_word(log, end - 24) - log->clock.opened.ns);
    *record = (KernelRecord){
        .ticks = log->clock.opened.ticks + clock_from_ns(&log->clock, fmax(since_opened, 0)),
        .cpu = *(const uint32_t *)ring_at(log, end - 8),
        .count = 1,
    };
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        record->event =
            ring_word(log, end - 16) == log->fault_begin_id ? KERNEL_FAULT_BEGIN : KERNEL_FAULT_END;
        return true;
    case PERF_RECORD_SWITCH:
        record->event = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT)          ? KERNEL_RESUMED
                        : (header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? KERNEL_PREEMPTED
                                                                               : KERNEL_BLOCKED;
        return true;
    case PERF_RECORD_LOST:
        record->event = KERNEL_LOST;
        record->count = ring_word(log, log->tail + 16);
        return true;
    default:
        return false;
    }
}

/* Moves one record from the ring to the empty queue. */
static bool refill(KernelLog *log)
{
    if (log->tail == log->head) {
        log->head = ring_head(log);
        if (log->tail == log->head)
            return false;
        log->was_full = log->head - log->tail + RING_SLACK > log->ring->data_size;
        /* Makes the two clocks agree now, close to the records' own times. */
        clock_calibrate(&log->clock);
    }
    const struct perf_event_header *header = ring_at(log, log->tail);
    log->taken = 0;
    log->queued = decode(log, header, &log->queue[0]);
    release_up_to(log, log->tail + header->size);
    /* The kernel tells of a loss only with its next record, which may come too late. */
    if (log->was_full && log->tail == log->head)
        log->queue[log->queued++] = (KernelRecord){log->queue[0].ticks, KERNEL_LOST, 0, 1};
    return true;
}

bool kernel_log_take(KernelLog *log, uint64_t ticks, KernelRecord *record)
{
    while (log->taken == log->queued)
        if (!log->ring || !refill(log))
            return false;
    if (clock_elapsed(ticks, log->queue[log->taken].ticks) > 0)
        return false;
    *record = log->queue[log->taken++];
    return true;
}

/* The span of a burst; else the thread's system time, which the kernel counts in coarse lumps. */
static double fault_time(KernelLog *log, const UsageChange *change, double running_ns)
{
    double faults = (double)change->faults;
    log->system_owed_ns += change->system_ns;
    bool is_burst = running_ns <= faults * BURST_NS_PER_FAULT &&
                    change->instructions <= change->faults * BURST_INSTRUCTIONS_PER_FAULT;
    double ns = is_burst ? running_ns
                         : fmin(fmin(log->system_owed_ns, running_ns), faults * LONGEST_FAULT_NS);
    log->system_owed_ns = fmax(log->system_owed_ns - ns, 0);
    return ns;
}

static uint64_t later_by(KernelLog *log, uint64_t from, double ns, uint64_t limit)
{
    uint64_t ticks = clock_from_ns(&log->clock, ns), room = clock_elapsed(from, limit);
    return from + (ticks < room ? ticks : room);
}

bool kernel_log_infer(KernelLog *log, uint64_t from, uint64_t to, const UsageChange *change)
{
    KernelRecord *next = log->queue;
    if (change->preemptions > 0 || change->blocks > 0) {
        KernelEvent event = change->blocks > 0 ? KERNEL_BLOCKED : KERNEL_PREEMPTED;
        *next++ = (KernelRecord){from, event, change->cpu_before, 1};
        from = later_by(log, from, change->off_cpu_ns, to);
        *next++ = (KernelRecord){from, KERNEL_RESUMED, change->cpu_after, 1};
    }
    if (change->faults > 0) {
        double running_ns = clock_to_ns(&log->clock, (double)clock_elapsed(from, to));
        uint64_t end = later_by(log, from, fault_time(log, change, running_ns), to);
        *next++ = (KernelRecord){from, KERNEL_FAULT_BEGIN, change->cpu_after, change->faults};
        *next++ = (KernelRecord){end, KERNEL_FAULT_END, change->cpu_after, 1};
    }
    log->taken = 0;
    log->queued = (unsigned)(next - log->queue);
    return log->queued > 0;
}

bool kernel_log_sense(KernelLog *log, uint64_t from, uint64_t to, uint64_t instructions)
{
    UsageReading before = log->usage;
    log->usage = read_usage(&before);
    UsageChange change = {
        .preemptions = log->usage.preemptions - before.preemptions,
        .blocks = log->usage.blocks - before.blocks,
        .faults = log->usage.faults - before.faults,
        .instructions = instructions,
        .off_cpu_ns = (double)clock_elapsed(before.off_cpu_ns, log->usage.off_cpu_ns),
        .system_ns = (double)clock_elapsed(before.system_ns, log->usage.system_ns),
        .cpu_before = before.cpu,
        .cpu_after = log->usage.cpu,
    };
    return kernel_log_infer(log, from, to, &change);
}
