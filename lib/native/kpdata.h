/*
 * The format of /dev/kpdata: big-endian 32-bit counts of ticks. Bucket i covers the addresses from
 * KTZERO + (i << log2), and the first six buckets are overwritten by a header. Plan 9's header
 * has only the first two, and is read but not written.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
    KPDATA_HEADER_BUCKETS = 6,
    KPDATA_BUCKET_BYTES = 4,
    KPDATA_PAGE_BYTES = 4096,
    KPDATA_FILE_BYTES_MAX = 1 << 30,
};

typedef struct Kpdata {
    uint32_t total, outside; /* ticks */
    uint32_t tick_us;
    uint32_t log2; /* of the bytes of text that a bucket covers */
    uint32_t header_buckets, bucket_count;
    uint32_t *buckets;   /* those under the header are not saved */
    uint64_t partial_ns; /* time that does not yet make a whole tick */
} Kpdata;

static inline uint64_t kpdata_ktzero(uint64_t first_text_address)
{
    return first_text_address / KPDATA_PAGE_BYTES * KPDATA_PAGE_BYTES;
}

/* Empty, for `text_bytes` from KTZERO on. */
Kpdata kpdata_new(uint64_t text_bytes, uint32_t tick_us);
void kpdata_clear(Kpdata *data);
void kpdata_free(Kpdata *data);
/* Adds time spent at KTZERO + `offset`, which may be anywhere. Safe in a signal handler. */
void kpdata_add(Kpdata *data, uint64_t offset, uint64_t ns);
/* Ticks in the text that no saved bucket has: they fell under the header. */
uint32_t kpdata_overwritten_ticks(const Kpdata *data);

void kpdata_encode(const Kpdata *data, Buffer *bytes);
/* The error gives the cause, but not the file's name. */
bool kpdata_decode(const uint8_t *bytes, size_t length, Kpdata *data, Error *error);
