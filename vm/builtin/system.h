/* What the builtins keep for a machine, and for each of its threads. */
#pragma once

#include "builtin/builtin.h"
#include "builtin/device.h"
#include "exec/thread.h"

#include <sys/queue.h>

typedef struct Conversation Conversation;
typedef struct Descriptors Descriptors;
typedef struct Environment Environment;
typedef struct Fid Fid;
typedef struct File File;
typedef struct ForeignModule ForeignModule;
typedef struct NameSpace NameSpace;
typedef struct PartialModule PartialModule;
typedef struct Process Process;
typedef struct Queue Queue;
typedef struct Replay Replay;
typedef struct Session Session;
typedef struct Transfer Transfer;
typedef struct Volume Volume;

enum {
#define DEVICE(name) INDEX_OF_##name,
#include "builtin/devices.def"
#undef DEVICE
    DEVICE_COUNT
};

/* What an exception that nobody catches does to the rest of a thread's group. */
typedef enum GroupPolicy { GROUP_ALONE, GROUP_PROPAGATE, GROUP_NOTIFY_LEADER } GroupPolicy;

typedef struct Group {
    TAILQ_HEAD(, Process) members;
    uint32_t leader; /* a thread's id, and so the group's */
    GroupPolicy policy;
} Group;

/* Why an open that has just failed may yet succeed. */
typedef enum OpenRetry {
    RETRY_NEVER,
    RETRY_WHEN_FIFO_IS_READ,
    RETRY_WHEN_FILES_CLOSE,
    RETRY_WHEN_CALLED
} OpenRetry;

/* The descriptors, name space, environment and group are shared with the parent, until pctl says
 * otherwise. */
struct Process {
    System *system;
    Thread *thread; /* NULL in system->origin */
    Descriptors *descriptors;
    NameSpace *name_space;
    Environment *environment;
    Group *group;
    TAILQ_ENTRY(Process) in_group;
    char *passed_on;            /* the last exception that its group passed to it, or NULL */
    Queue *children, *siblings; /* its own wait file and its parent's, or NULL */
    Transfer *transfer;         /* made when first needed */
    Replay *replay;             /* while a builtin uses a mounted server */
    Thread *exporter;           /* that waits for this server to end, or NULL */
    char *error;                /* or NULL */
    uint16_t real_control, real_status;
    bool ends_quietly; /* its end is not passed on to its group */
    OpenRetry open_retry;
    int retry_descriptor; /* the socket, for RETRY_WHEN_CALLED */
};

/* The last name that was looked up, since a folder's files tend to have one owner. */
typedef struct OwnerName {
    uint32_t id;
    char *name;
} OwnerName;

struct System {
    Vm *vm;
    char *root;      /* or NULL */
    Process *origin; /* the first thread's parent */
    File *standard[3];
    VEC(Descriptors *) tables; /* an FD names its table by an index here */
    VEC(uint32_t) free_tables;
    TypeId fd_type;
    uint32_t last_serial;
    uint64_t started_ns, epoch_ticks;
    OwnerName user, group;
    DeviceState *device_states[DEVICE_COUNT];
    VEC(ForeignModule *) foreign_modules;
    VEC(PartialModule *) partial_modules;
    LIST_HEAD(, Session) sessions;
    Listener real_switcher; /* listens once a thread has a rounding mode or a status to keep */
    Process *real_owner;    /* whose they are in the processor, or NULL */
};

/* Programs compare %r with some of these. */
#define ERROR_MISSING "file does not exist"
#define ERROR_EXISTS "file already exists"
#define ERROR_DENIED "permission denied"
#define ERROR_NOT_FOLDER "not a directory"
#define ERROR_IS_FOLDER "file is a directory"
#define ERROR_BAD_NAME "file name syntax"
#define ERROR_BAD_ARGUMENT "bad arg in system call"
#define ERROR_HUNG_UP "i/o on hungup channel"
#define ERROR_BOUNDS "array bounds error"

/* With the standard files, the host's environment and the first name space. */
Process *process_origin(System *system);
void process_free(Process *process);
/* For a new thread: a group of its own, `space`, and no open file but `file`. It takes `space`. */
void process_set_apart(Process *process, NameSpace *space, File *file);
/* Tells the server's exporter. */
void export_ended(Process *server, const char *exception);
/* Sets what %r says, and returns false. The arguments may include the old text. */
bool process_fail(Process *process, const char *format, ...) PRINTF_LIKE(2, 3);
bool process_vfail(Process *process, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
bool process_fail_errno(Process *process, int number);
const char *process_error(const Process *process);
bool process_error_is_missing(const Process *process);
/* Spares `spared`, which may be NULL. */
void group_kill(const Group *group, const Process *spared);

Environment *environment_new(bool from_host);
Environment *environment_copy(const Environment *environment);
Environment *environment_retain(Environment *environment);
void environment_release(Environment *environment);

/* Invalid operation, zero divide, overflow and underflow are on; rounding is to the nearest. */
enum { REAL_CONTROL_AT_START = 0xF };
/* Puts the processor's rounding mode back, if it is this process's. */
void real_state_forget(Process *process);
