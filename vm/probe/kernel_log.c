#include "probe/kernel_log.h"

#include "record/host.h"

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
 * If a span has no more time than this for each fault, once its instructions are allowed for, the
 * faults are a burst, and all that time is theirs. Scattered faults can take longer, up to a limit.
 */
enum { BURST_NS_PER_FAULT = 12000, INSTRUCTION_NS = 4, LONGEST_FAULT_NS = 200000 };
enum { TRIAL_FAULTS = 16 };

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

static uint64_t count_recorded_faults(const KernelLog *log)
{
    uint64_t total = 0, count = 0;
    for (size_t i = 1; log->ring && i < KERNEL_SOURCES; i++)
        if (read(log->descriptors[i], &count, sizeof count) == sizeof count)
            total += count;
    return total;
}

/* Reading the CPU clock invites a pre-emption, so it is read only when one has just been. */
static void read_usage(KernelLog *log)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const UsageReading before = log->usage;
    UsageReading *now = &log->usage;
    now->preemptions = (uint64_t)usage.ru_nivcsw;
    now->blocks = (uint64_t)usage.ru_nvcsw;
    now->faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    now->system_ns = (uint64_t)(usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec) * 1000;
    if (now->faults != before.faults)
        now->recorded_faults = count_recorded_faults(log);
    if (before.off_cpu_ns && now->preemptions == before.preemptions && now->blocks == before.blocks)
        return;
    uint64_t wall_ns = clock_monotonic_ns();
    now->off_cpu_ns = wall_ns - host_cpu_ns();
    now->cpu = (uint32_t)sched_getcpu();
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
        release_up_to(log, log->head = log->news_head = log->skipped_to = ring_head(log));
}

void kernel_log_skip_counts(KernelLog *log)
{
    read_usage(log);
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
static uint64_t time_of_record(const KernelLog *log, uint64_t position)
{
    const struct perf_event_header *header = ring_at(log, position);
    return ring_word(log, position + header->size - 24) + (uint64_t)log->clock_offset_ns;
}

/*
 * Takes a few faults, to time them. Each one's first record lies between the readings round it,
 * which gives the offset between the two clocks to within the length of a fault.
 */
static void try_faults(KernelLog *log)
{
    size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        out_of_memory();
    int64_t least = INT64_MIN, most = INT64_MAX;
    log->least_fault_ns = BURST_NS_PER_FAULT;
    for (int i = 0; i < TRIAL_FAULTS; i++) {
        madvise(page, bytes, MADV_DONTNEED);
        uint64_t before = clock_monotonic_ns();
        kernel_log_skip(log);
        *(volatile char *)page = 1;
        bool is_recorded = log->ring && kernel_log_has_news(log);
        uint64_t after = clock_monotonic_ns();
        log->least_fault_ns = fmin(log->least_fault_ns, (double)(after - before));
        if (!is_recorded)
            continue;
        uint64_t recorded = time_of_record(log, log->tail);
        least = (int64_t)(before - recorded) > least ? (int64_t)(before - recorded) : least;
        most = (int64_t)(after - recorded) < most ? (int64_t)(after - recorded) : most;
    }
    munmap(page, bytes);
    log->clock_offset_ns = least > 0 || most < 0 ? least + (most - least) / 2 : 0;
}

void kernel_log_open(KernelLog *log, const Clock *clock, bool try_perf)
{
    *log = (KernelLog){.clock = *clock, .descriptors = {-1, -1, -1}};
    log->scheduler_figures = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (try_perf && open_perf(log)) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_forks);
        log_with_ring = log;
    } else {
        log->refusal = try_perf ? errno : -1;
        close_perf(log);
    }
    try_faults(log);
    read_usage(log);
}

static bool decode(KernelLog *log, const struct perf_event_header *header, KernelRecord *record)
{
    uint64_t end = log->tail + header->size;
    double since_opened = (double)(int64_t)(time_of_record(log, log->tail) - log->clock.opened.ns);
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
        return log->tail != log->skipped_to;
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
static double fault_time(KernelLog *log, UsageSpan span, const UsageChange *change)
{
    double faults = (double)change->faults;
    double running_ns = fmax(clock_to_ns(&log->clock, (double)clock_elapsed(span.from, span.to)) -
                                 change->off_cpu_ns,
                             0);
    double spare_ns = running_ns - (double)span.instructions * INSTRUCTION_NS;
    log->system_owed_ns += change->system_ns;
    double ns =
        fmax(fmin(log->system_owed_ns, faults * LONGEST_FAULT_NS), faults * log->least_fault_ns);
    if (spare_ns <= faults * BURST_NS_PER_FAULT)
        ns = fmax(ns, spare_ns);
    ns = fmin(ns, running_ns);
    log->system_owed_ns = fmax(log->system_owed_ns - ns, 0);
    return ns;
}

UnrecordedFaults kernel_log_infer(KernelLog *log, UsageSpan span, const UsageChange *change)
{
    if (!log->ring && (change->preemptions > 0 || change->blocks > 0)) {
        KernelEvent event = change->blocks > 0 ? KERNEL_BLOCKED : KERNEL_PREEMPTED;
        uint64_t away = clock_from_ns(&log->clock, change->off_cpu_ns);
        uint64_t back =
            away < clock_elapsed(span.silent_from, span.to) ? span.silent_from + away : span.to;
        log->queue[0] = (KernelRecord){span.silent_from, event, change->cpu_before, 1};
        log->queue[1] = (KernelRecord){back, KERNEL_RESUMED, change->cpu_after, 1};
        log->taken = 0;
        log->queued = 2;
    }
    if (change->faults <= change->recorded_faults)
        return (UnrecordedFaults){0};
    uint64_t count = change->faults - change->recorded_faults;
    return (UnrecordedFaults){count, fault_time(log, span, change) * (double)count /
                                         (double)change->faults};
}

UnrecordedFaults kernel_log_sense(KernelLog *log, UsageSpan span)
{
    UsageReading before = log->usage;
    read_usage(log);
    UsageChange change = {
        .preemptions = log->usage.preemptions - before.preemptions,
        .blocks = log->usage.blocks - before.blocks,
        .faults = log->usage.faults - before.faults,
        .recorded_faults = clock_elapsed(before.recorded_faults, log->usage.recorded_faults),
        .off_cpu_ns = (double)clock_elapsed(before.off_cpu_ns, log->usage.off_cpu_ns),
        .system_ns = (double)clock_elapsed(before.system_ns, log->usage.system_ns),
        .cpu_before = before.cpu,
        .cpu_after = log->usage.cpu,
    };
    return kernel_log_infer(log, span, &change);
}
