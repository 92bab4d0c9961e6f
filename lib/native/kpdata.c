#include "native/kpdata.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { AT_TOTAL, AT_OUTSIDE, AT_TICK_US, AT_BUCKET_COUNT, AT_BUCKET_BYTES, AT_LOG2 };
enum { OWN_LOG2 = 3, LOG2_MAX = 24, TICK_US_MAX = 10000000 };
#define TOTAL_US_MAX UINT64_C(1000000000000000)
enum { PLAN_9_SLACK = 20, PLAN_9_TICK_MS_MAX = 50 };

Kpdata kpdata_new(uint64_t text_bytes, uint32_t tick_us)
{
    uint32_t count = (uint32_t)((text_bytes + (1 << OWN_LOG2) - 1) >> OWN_LOG2);
    count = count > KPDATA_HEADER_BUCKETS ? count : KPDATA_HEADER_BUCKETS;
    Kpdata data = {.tick_us = tick_us,
                   .log2 = OWN_LOG2,
                   .header_buckets = KPDATA_HEADER_BUCKETS,
                   .bucket_count = count};
    data.buckets = NEW_ARRAY(uint32_t, count);
    return data;
}

void kpdata_clear(Kpdata *data)
{
    data->total = data->outside = 0;
    data->partial_ns = 0;
    memset(data->buckets, 0, data->bucket_count * sizeof *data->buckets);
}

void kpdata_free(Kpdata *data)
{
    free(data->buckets);
    *data = (Kpdata){0};
}

void kpdata_add(Kpdata *data, uint64_t offset, uint64_t ns)
{
    uint64_t tick_ns = (uint64_t)data->tick_us * 1000;
    uint64_t whole = (data->partial_ns + ns) / tick_ns;
    data->partial_ns = (data->partial_ns + ns) % tick_ns;
    uint32_t ticks = whole < UINT32_MAX - data->total ? (uint32_t)whole : UINT32_MAX - data->total;
    data->total += ticks;
    if (offset >> data->log2 < data->bucket_count)
        data->buckets[offset >> data->log2] += ticks;
    else
        data->outside += ticks;
}

static uint64_t saved_ticks(const Kpdata *data)
{
    uint64_t ticks = 0;
    for (uint32_t i = data->header_buckets; i < data->bucket_count; i++)
        ticks += data->buckets[i];
    return ticks;
}

uint32_t kpdata_overwritten_ticks(const Kpdata *data)
{
    return data->total - data->outside - (uint32_t)saved_ticks(data);
}

void kpdata_encode(const Kpdata *data, Buffer *bytes)
{
    const uint32_t header[] = {[AT_TOTAL] = data->total,
                               [AT_OUTSIDE] = data->outside,
                               [AT_TICK_US] = data->tick_us,
                               [AT_BUCKET_COUNT] = data->bucket_count,
                               [AT_BUCKET_BYTES] = KPDATA_BUCKET_BYTES,
                               [AT_LOG2] = data->log2};
    for (uint32_t i = 0; i < data->bucket_count; i++) {
        uint32_t word = htobe32(i < KPDATA_HEADER_BUCKETS ? header[i] : data->buckets[i]);
        buffer_add(bytes, &word, sizeof word);
    }
}

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word = 0;
    memcpy(&word, bytes + index * KPDATA_BUCKET_BYTES, sizeof word);
    return be32toh(word);
}

static bool check_header(const uint8_t *bytes, size_t length, Error *error)
{
    if (length < (size_t)KPDATA_HEADER_BUCKETS * KPDATA_BUCKET_BYTES)
        return error_set(error, "too short for a kpdata dump: %zu bytes, and its header takes %d",
                         length, KPDATA_HEADER_BUCKETS * KPDATA_BUCKET_BYTES);
    uint32_t bucket_bytes = word_at(bytes, AT_BUCKET_BYTES);
    if (bucket_bytes == __builtin_bswap32(KPDATA_BUCKET_BYTES))
        return error_set(error, "the dump is little-endian, and kpdata must be big-endian");
    if (bucket_bytes != KPDATA_BUCKET_BYTES)
        return error_set(error, "not a kpdata dump: the bucket size, at byte %d, is %u and not %d",
                         AT_BUCKET_BYTES * KPDATA_BUCKET_BYTES, bucket_bytes, KPDATA_BUCKET_BYTES);
    uint32_t count = word_at(bytes, AT_BUCKET_COUNT);
    uint64_t wanted = (uint64_t)count * KPDATA_BUCKET_BYTES;
    if (wanted != length)
        return error_set(error, "%s dump: its %u buckets take %" PRIu64 " bytes, and it has %zu",
                         wanted > length ? "short" : "inconsistent", count, wanted, length);
    if (word_at(bytes, AT_LOG2) > LOG2_MAX)
        return error_set(error, "inconsistent dump: a bucket is said to cover 2^%u bytes of text",
                         word_at(bytes, AT_LOG2));
    if (word_at(bytes, AT_TICK_US) == 0 || word_at(bytes, AT_TICK_US) > TICK_US_MAX)
        return error_set(error, "inconsistent dump: a tick is said to last %u microseconds",
                         word_at(bytes, AT_TICK_US));
    if ((uint64_t)word_at(bytes, AT_TOTAL) * word_at(bytes, AT_TICK_US) > TOTAL_US_MAX)
        return error_set(error, "inconsistent dump: its ticks add up to decades");
    if (word_at(bytes, AT_OUTSIDE) > word_at(bytes, AT_TOTAL))
        return error_set(error, "inconsistent dump: %u ticks outside the text, of %u in total",
                         word_at(bytes, AT_OUTSIDE), word_at(bytes, AT_TOTAL));
    return true;
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/*
 * Nothing marks Plan 9's form but that its buckets add up, nearly: its processors count without a
 * lock. The counts are milliseconds, and so multiples of the tick, which the dump does not give.
 */
static bool decode_plan_9(const uint8_t *bytes, size_t length, Kpdata *data)
{
    uint32_t count = (uint32_t)(length / KPDATA_BUCKET_BYTES), tick_ms = 0;
    if (length % KPDATA_BUCKET_BYTES != 0 || count < KPDATA_HEADER_BUCKETS)
        return false;
    uint64_t sum = 0, total = word_at(bytes, AT_TOTAL);
    for (uint32_t i = 0; i < count; i++) {
        tick_ms = common_divisor(tick_ms, word_at(bytes, i));
        sum += i == AT_TOTAL ? 0 : word_at(bytes, i);
    }
    if (sum > UINT32_MAX || sum > total + total / PLAN_9_SLACK || total > sum + sum / PLAN_9_SLACK)
        return false;
    tick_ms = tick_ms > 0 && tick_ms <= PLAN_9_TICK_MS_MAX ? tick_ms : 1;
    *data = (Kpdata){.total = (uint32_t)sum / tick_ms,
                     .outside = word_at(bytes, AT_OUTSIDE) / tick_ms,
                     .tick_us = tick_ms * 1000,
                     .log2 = OWN_LOG2,
                     .header_buckets = AT_OUTSIDE + 1,
                     .bucket_count = count,
                     .buckets = NEW_ARRAY(uint32_t, count)};
    for (uint32_t i = data->header_buckets; i < count; i++)
        data->buckets[i] = word_at(bytes, i) / tick_ms;
    return true;
}

bool kpdata_decode(const uint8_t *bytes, size_t length, Kpdata *data, Error *error)
{
    if (!check_header(bytes, length, error))
        return decode_plan_9(bytes, length, data);
    *data = (Kpdata){.total = word_at(bytes, AT_TOTAL),
                     .outside = word_at(bytes, AT_OUTSIDE),
                     .tick_us = word_at(bytes, AT_TICK_US),
                     .log2 = word_at(bytes, AT_LOG2),
                     .header_buckets = KPDATA_HEADER_BUCKETS,
                     .bucket_count = word_at(bytes, AT_BUCKET_COUNT)};
    data->buckets = NEW_ARRAY(uint32_t, data->bucket_count);
    for (uint32_t i = KPDATA_HEADER_BUCKETS; i < data->bucket_count; i++)
        data->buckets[i] = word_at(bytes, i);
    if (saved_ticks(data) <= data->total - data->outside)
        return true;
    error_set(error,
              "inconsistent dump: its buckets hold %" PRIu64
              " ticks, and its header says that %u fell in the text",
              saved_ticks(data), data->total - data->outside);
    kpdata_free(data);
    return false;
}
