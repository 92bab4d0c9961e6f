#include "profile/estimate.h"

/* Paths through a call graph can be exponentially many; what lies past this has no callers. */
enum { MOST_FRAMES = 20000 };
static const double least_share = 1e-5;

typedef struct CallNode {
    uint32_t first_call, end_call; /* its own, in the profile's calls */
    uint32_t next_call;
    uint32_t finished; /* its place in a depth-first postorder, from 1 */
    bool seen;
    double from_outside; /* calls that no counted call explains: it began a thread */
    double entries;      /* calls, without those that close a cycle */
    double total;        /* its own amount, and then with its part of its callees' */
    double placed;       /* the fraction of its time that has frames */
} CallNode;

/* A fraction of a function's time, to be put under a frame. */
typedef struct Visit {
    uint32_t function, parent;
    double fraction;
} Visit;

static uint32_t caller_of(const Profile *profile, const ProfileCall *call)
{
    return profile->instructions.at[call->instruction].function;
}

static bool is_nested(const ProfileCall *call)
{
    return call->count > 0 && !call->spawns;
}

/* Whether the call is an edge of the graph that is left when cycles are cut. */
static bool descends(const Profile *profile, const CallNode *nodes, const ProfileCall *call)
{
    return is_nested(call) &&
           nodes[call->callee].finished < nodes[caller_of(profile, call)].finished;
}

static void link_calls(const Profile *profile, CallNode *nodes)
{
    for (size_t i = 0; i < profile->functions.count; i++)
        nodes[i].from_outside = (double)profile->functions.at[i].calls;
    for (uint32_t i = (uint32_t)profile->calls.count; i-- > 0;) {
        const ProfileCall *call = &profile->calls.at[i];
        CallNode *caller = &nodes[caller_of(profile, call)];
        if (caller->end_call == 0)
            caller->end_call = i + 1;
        caller->first_call = caller->next_call = i;
        if (is_nested(call))
            nodes[call->callee].from_outside -= (double)call->count;
    }
}

typedef VEC(uint32_t) Indices;

static void search_from(const Profile *profile, CallNode *nodes, uint32_t root, Indices *postorder)
{
    if (nodes[root].seen)
        return;
    Indices path = {0};
    nodes[root].seen = true;
    VEC_PUSH(&path, root);
    while (path.count > 0) {
        CallNode *node = &nodes[VEC_LAST(&path)];
        if (node->next_call == node->end_call) {
            VEC_PUSH(postorder, VEC_POP(&path));
            node->finished = (uint32_t)postorder->count;
            continue;
        }
        const ProfileCall *call = &profile->calls.at[node->next_call++];
        if (is_nested(call) && !nodes[call->callee].seen) {
            nodes[call->callee].seen = true;
            VEC_PUSH(&path, call->callee);
        }
    }
    VEC_FREE(&path);
}

static void weigh_nodes(const Profile *profile, CallNode *nodes)
{
    uint32_t count = (uint32_t)profile->functions.count;
    Indices postorder = {0};
    link_calls(profile, nodes);
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].from_outside > 0)
            search_from(profile, nodes, i, &postorder);
    for (uint32_t i = 0; i < count; i++)
        search_from(profile, nodes, i, &postorder);

    VEC_EACH (call, &profile->calls)
        if (descends(profile, nodes, call))
            nodes[call->callee].entries += (double)call->count;
    VEC_EACH (function, &postorder) {
        CallNode *node = &nodes[*function];
        if (node->from_outside <= 0)
            node->from_outside = node->entries > 0 ? 0 : 1;
        node->entries += node->from_outside;
        for (uint32_t i = node->first_call; i < node->end_call; i++) {
            const ProfileCall *call = &profile->calls.at[i];
            const CallNode *callee = &nodes[call->callee];
            if (descends(profile, nodes, call))
                node->total += callee->total * (double)call->count / callee->entries;
        }
    }
    VEC_FREE(&postorder);
}

static uint32_t add_frame(Profile *profile, uint32_t parent, uint32_t instruction, double fraction)
{
    ProfileFrame frame = {.parent = parent, .instruction = instruction, .thread = NO_INDEX};
    /* With one thread there is no doubt whose the time was. */
    if (profile->threads.count == 1)
        frame.thread = 0;
    if (instruction != NO_INDEX) {
        Spent self = profile->instructions.at[instruction].self;
        frame.self = (Spent){self.running_ns * fraction, self.collector_ns * fraction,
                             self.waiting_ns * fraction};
    }
    VEC_PUSH(&profile->frames, frame);
    return (uint32_t)profile->frames.count - 1;
}

typedef VEC(Visit) Visits;

/* Gives frames to a function's instructions; and if there is a queue, adds its callees to it. */
static void place(Profile *profile, CallNode *nodes, Visit visit, Visits *queue)
{
    const ProfileFunction *function = &profile->functions.at[visit.function];
    CallNode *node = &nodes[visit.function];
    node->placed += visit.fraction;
    uint32_t next_call = node->first_call;
    uint32_t end = function->first_instruction + function->totals.instructions;
    for (uint32_t i = function->first_instruction; i < end; i++) {
        uint32_t first_call = next_call;
        while (next_call < node->end_call && profile->calls.at[next_call].instruction == i)
            next_call++;
        if (first_call == next_call && spent_ns(profile->instructions.at[i].self) <= 0)
            continue;
        uint32_t frame = add_frame(profile, visit.parent, i, visit.fraction);
        for (uint32_t j = first_call; queue && j < next_call; j++) {
            const ProfileCall *call = &profile->calls.at[j];
            if (!descends(profile, nodes, call))
                continue;
            double fraction = visit.fraction * (double)call->count / nodes[call->callee].entries;
            VEC_PUSH(queue, (Visit){call->callee, frame, fraction});
        }
    }
}

void estimate_stacks(Profile *profile)
{
    uint32_t count = (uint32_t)profile->functions.count;
    CallNode *nodes = NEW_ARRAY(CallNode, count);
    for (uint32_t i = 0; i < count; i++)
        nodes[i].total = spent_ns(profile->functions.at[i].totals.self);
    weigh_nodes(profile, nodes);

    Visits queue = {0};
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].from_outside > 0)
            VEC_PUSH(&queue, (Visit){i, NO_INDEX, nodes[i].from_outside / nodes[i].entries});
    double least_ns = spent_ns(profile->spent) * least_share;
    for (size_t i = 0; i < queue.count && profile->frames.count < MOST_FRAMES; i++)
        if (queue.at[i].fraction * nodes[queue.at[i].function].total > least_ns)
            place(profile, nodes, queue.at[i], &queue);
    VEC_FREE(&queue);

    uint32_t unknown = NO_INDEX;
    for (uint32_t i = 0; i < count; i++) {
        double rest = 1 - nodes[i].placed;
        if (rest < 1e-9 || spent_ns(profile->functions.at[i].totals.self) <= 0)
            continue;
        if (unknown == NO_INDEX)
            unknown = add_frame(profile, NO_INDEX, NO_INDEX, 0);
        place(profile, nodes, (Visit){i, unknown, rest}, NULL);
    }
    profile->frames_estimated = profile->frames.count > 0;
    free(nodes);
}

double *estimate_call_amounts(const Profile *profile, double *function_amounts)
{
    CallNode *nodes = NEW_ARRAY(CallNode, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++)
        nodes[i].total = function_amounts[i];
    weigh_nodes(profile, nodes);
    for (size_t i = 0; i < profile->functions.count; i++)
        function_amounts[i] = nodes[i].total;
    double *amounts = NEW_ARRAY(double, profile->calls.count);
    for (size_t i = 0; i < profile->calls.count; i++) {
        const ProfileCall *call = &profile->calls.at[i];
        const CallNode *callee = &nodes[call->callee];
        if (descends(profile, nodes, call))
            amounts[i] = callee->total * (double)call->count / callee->entries;
    }
    free(nodes);
    return amounts;
}
