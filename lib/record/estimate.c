#include "record/estimate.h"

#include <math.h>

/* A timed execution below this is mostly the probe's doing. One above it is believed. */
#define DEAR_NS 25.0
#define LEAST_MEAN_NS 0.3
#define UNTIMED_NS 2.0

/* An expectation is worth so many samples, or so many timed executions. */
#define PRIOR_SAMPLES 1.5
#define MOST_PRIOR_SAMPLES 16.0
#define PRIOR_STEPS 4.0
/* How often an expectation is simply wrong, as when the cost is in rare cache misses. */
#define PRIOR_DOUBT 0.005

/* An instruction, a line or a function. */
typedef struct Share {
    double expected_ns;
    double sampled_ns, squares;
    double
        doubt_ns; /* of the expectation; the errors of a whole's parts tend one way, and add up */
    double ns;    /* the result */
} Share;

static void share_add(Share *sum, const Share *part)
{
    sum->expected_ns += part->expected_ns;
    sum->sampled_ns += part->sampled_ns;
    sum->squares += part->squares;
    sum->doubt_ns += part->doubt_ns;
}

static double share_samples(const Share *share)
{
    return share->squares > 0 ? share->sampled_ns * share->sampled_ns / share->squares : 0;
}

static double share_prior_samples(const Share *share)
{
    double ratio = share->doubt_ns > 0 ? share->expected_ns / share->doubt_ns : 0;
    return fmin(fmax(ratio * ratio, PRIOR_SAMPLES), MOST_PRIOR_SAMPLES);
}

/*
 * The number of samples is Poisson, and its mean has a gamma prior round the expectation. That is
 * mixed with a vague prior, which takes over when the samples refute the expectation.
 */
static double believe(const Share *share, double scale, double usual_sample_ns)
{
    double shape = share_prior_samples(share);
    double samples = share_samples(share);
    double sample_ns = samples > 0 ? share->sampled_ns / samples : usual_sample_ns;
    double expected = fmax(scale * share->expected_ns / sample_ns, 1e-12);
    double ns = sample_ns * expected * (samples + shape) / (expected + shape);
    if (samples == 0)
        return ns;
    double likely =
        exp(lgamma(samples + shape) - lgamma(shape) - lgamma(samples + 1) +
            shape * log(shape / (shape + expected)) + samples * log(expected / (shape + expected)));
    double vague = PRIOR_DOUBT * fmin(expected, 1) / samples;
    return (likely * ns + vague * share->sampled_ns) / (likely + vague);
}

/* Gives the parts of a whole their times, which add up to the whole's. */
static void share_out(const Share *whole, Share *parts, size_t count, double sample_ns)
{
    double scale = whole->expected_ns > 0 ? whole->ns / whole->expected_ns : 0;
    double sum_ns = 0;
    for (size_t i = 0; i < count; i++) {
        bool has_run = parts[i].expected_ns > 0 || parts[i].sampled_ns > 0;
        sum_ns += parts[i].ns = has_run ? believe(&parts[i], scale, sample_ns) : 0;
    }
    for (size_t i = 0; i < count && sum_ns > 0; i++)
        parts[i].ns *= whole->ns / sum_ns;
}

typedef struct OpcodePool {
    double timed_ns, timed; /* its cheap timed executions */
    Share share;
} OpcodePool;

typedef struct Estimator {
    const Recorder *recorder;
    const Profile *profile;
    Estimates result;
    double *prior_ns; /* of one execution */
    Share *instructions, *functions;
} Estimator;

static double timed_mean(const InstructionTally *tally)
{
    if (tally->timing && tally->timing->drawn.count > 0)
        return stratum_mean(&tally->timing->drawn);
    return tally->stepped > 0 ? tally->stepped_ns / (double)tally->stepped : 0;
}

/* The executions that the samples saw. */
static double untimed(const Estimator *estimator, size_t index)
{
    const InstructionTally *tally = &estimator->recorder->instructions.at[index];
    return fmax((double)estimator->profile->instructions.at[index].count -
                    (double)(tally->spanned + tally->stepped),
                0);
}

/* A few timed executions say little of a cheap instruction, so its opcode's have a say as well. */
static void expect_from_steps(Estimator *estimator, OpcodePool *pools)
{
    const Profile *profile = estimator->profile;
    const InstructionTally *tallies = estimator->recorder->instructions.at;
    for (size_t i = 0; i < profile->instructions.count; i++) {
        OpcodePool *pool = &pools[profile->instructions.at[i].op];
        pool->timed_ns += (double)tallies[i].stepped * fmin(timed_mean(&tallies[i]), DEAR_NS);
        pool->timed += (double)tallies[i].stepped;
    }
    for (size_t i = 0; i < profile->instructions.count; i++) {
        OpcodePool *pool = &pools[profile->instructions.at[i].op];
        double pool_ns = (pool->timed_ns + UNTIMED_NS) / (pool->timed + 1);
        double steps = (double)tallies[i].stepped;
        double ns = timed_mean(&tallies[i]);
        if (ns < DEAR_NS)
            ns = (steps * ns + PRIOR_STEPS * pool_ns) / (steps + PRIOR_STEPS);
        estimator->prior_ns[i] = fmax(ns, LEAST_MEAN_NS);
        double scale = estimator->result.sample_scale;
        estimator->instructions[i] =
            (Share){estimator->prior_ns[i] * untimed(estimator, i), tallies[i].sampled_ns * scale,
                    tallies[i].squares * scale * scale, 0, 0};
        if (ns < DEAR_NS)
            share_add(&pool->share, &estimator->instructions[i]);
    }
}

static double ratio(const Share *share, double expected_scale, double weight_ns)
{
    return (share->sampled_ns + weight_ns) / (expected_scale * share->expected_ns + weight_ns);
}

/* Timed alone, an instruction cannot overlap with its neighbours. Samples say by how much. */
static void correct_by_samples(Estimator *estimator, const OpcodePool *pools)
{
    const Profile *profile = estimator->profile;
    double weight_ns = 2 * estimator->result.sample_ns;
    Share all = {0};
    for (size_t i = 0; i < profile->opcodes.count; i++)
        share_add(&all, &pools[i].share);
    double overall = ratio(&all, 1, weight_ns);
    for (size_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (estimator->prior_ns[i] < DEAR_NS)
            estimator->prior_ns[i] *=
                overall * ratio(&pools[instruction->op].share, overall, weight_ns);
        estimator->instructions[i].expected_ns = estimator->prior_ns[i] * untimed(estimator, i);
        /* Many timed executions of a dear instruction are nearly the truth. */
        double steps = (double)estimator->recorder->instructions.at[i].stepped;
        double doubt = hypot(DEAR_NS / estimator->prior_ns[i], sqrt(PRIOR_STEPS / (steps + 1)));
        estimator->instructions[i].doubt_ns =
            estimator->instructions[i].expected_ns * fmin(doubt, 1);
        share_add(&estimator->functions[instruction->function], &estimator->instructions[i]);
    }
}

/* With few samples, time that the code does not explain is more likely the machine's own. */
static void share_among_functions(Estimator *estimator, double sampled_ns)
{
    enum { SAMPLES_TO_DOUBLE = 20 };
    const Sampler *sampler = &estimator->recorder->sampler;
    double scale = estimator->result.sample_scale;
    double machine_ns = fmin(scale * sampler->machine_ns, sampled_ns);
    double code_ns = fmax(sampled_ns - machine_ns - scale * sampler->probe_ns, 0);
    double sum_ns = 0;
    size_t count = estimator->profile->functions.count;
    for (Share *function = estimator->functions; function < estimator->functions + count;
         function++)
        if (function->expected_ns > 0 || function->sampled_ns > 0)
            sum_ns += function->ns = believe(function, 1, estimator->result.sample_ns);
    double most = 1 + (double)estimator->recorder->samples / SAMPLES_TO_DOUBLE;
    double factor = sum_ns > 0 ? fmin(code_ns / sum_ns, most) : 0;
    for (size_t i = 0; i < count; i++)
        estimator->functions[i].ns *= factor;
    estimator->result.machine_ns = machine_ns + fmax(code_ns - factor * sum_ns, 0);
}

/*
 * A tick may go to a neighbour of the instruction that took the time, but seldom to another line.
 * So a function's time goes to its stretches of one line, and theirs to the instructions.
 */
static void share_within_function(Estimator *estimator, size_t first, size_t end)
{
    const ProfileInstruction *code = estimator->profile->instructions.at;
    Share *stretches = NEW_ARRAY(Share, end - first);
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        count += i == first || code[i].line != code[i - 1].line;
        share_add(&stretches[count - 1], &estimator->instructions[i]);
    }
    share_out(&estimator->functions[code[first].function], stretches, count,
              estimator->result.sample_ns);
    const Share *stretch = stretches;
    for (size_t start = first, i = first + 1; i <= end; i++) {
        if (i < end && code[i].line == code[start].line)
            continue;
        share_out(stretch++, &estimator->instructions[start], i - start,
                  estimator->result.sample_ns);
        start = i;
    }
    free(stretches);
}

/* Cheap executions that were timed are taken to be like those that ran undisturbed. */
static Estimate estimate_instruction(const Estimator *estimator, size_t index)
{
    const InstructionTally *tally = &estimator->recorder->instructions.at[index];
    const Share *share = &estimator->instructions[index];
    Estimate estimate = {share->ns, share->ns, share_samples(share) + share_prior_samples(share)};
    double steps = (double)tally->stepped;
    if (estimator->recorder->options.exact || tally->stepped_ns >= DEAR_NS * steps) {
        estimate.running_ns += fmax(tally->stepped_ns, LEAST_MEAN_NS * steps);
        return estimate;
    }
    /* A handful of untimed executions may have met a sample by chance. */
    double weight = untimed(estimator, index) + PRIOR_STEPS;
    double ns = steps * (share->ns + PRIOR_STEPS * estimator->prior_ns[index]) / weight;
    estimate.running_ns += fmin(ns, DEAR_NS * steps);
    estimate.unknown_ns = estimate.running_ns;
    return estimate;
}

static void weigh_samples(Estimator *estimator, double sampled_ns)
{
    const Recorder *recorder = estimator->recorder;
    double sum_ns = 0;
    double squares = 0;
    VEC_EACH (tally, &recorder->instructions) {
        sum_ns += tally->sampled_ns;
        squares += tally->squares;
    }
    double sample_ns =
        sum_ns > 0 ? squares / sum_ns : (double)recorder->sampler.ticker.mean_period_ns;
    sum_ns += recorder->sampler.machine_ns + recorder->sampler.probe_ns;
    estimator->result.sample_scale = (sampled_ns + sample_ns) / (sum_ns + sample_ns);
    estimator->result.sample_ns = sample_ns;
}

Estimates estimate_times(const Recorder *recorder, double sampled_ns)
{
    const Profile *profile = recorder->profile;
    size_t count = profile->instructions.count;
    Estimator estimator = {.recorder = recorder,
                           .profile = profile,
                           .result.instructions = NEW_ARRAY(Estimate, count),
                           .prior_ns = NEW_ARRAY(double, count),
                           .instructions = NEW_ARRAY(Share, count),
                           .functions = NEW_ARRAY(Share, profile->functions.count)};
    OpcodePool *pools = NEW_ARRAY(OpcodePool, profile->opcodes.count);
    weigh_samples(&estimator, sampled_ns);
    expect_from_steps(&estimator, pools);
    correct_by_samples(&estimator, pools);
    share_among_functions(&estimator, sampled_ns);
    for (size_t first = 0, i = 1; i <= count; i++) {
        if (i < count &&
            profile->instructions.at[i].function == profile->instructions.at[first].function)
            continue;
        share_within_function(&estimator, first, i);
        first = i;
    }
    for (size_t i = 0; i < count; i++)
        estimator.result.instructions[i] = estimate_instruction(&estimator, i);
    free(pools);
    free(estimator.functions);
    free(estimator.instructions);
    free(estimator.prior_ns);
    return estimator.result;
}
