#include "exec/alt.h"

#include "exec/channel.h"
#include "exec/scheduler.h"
#include "exec/values.h"
#include "heap/array.h"

typedef struct AltEntry {
    Ptr channel; /* to receive from, it may be an array of channels */
    Address value;
} AltEntry;

typedef struct AltTable {
    uint32_t sends, receives;
    AltEntry entries[];
} AltTable;

/* One communication that is on offer. */
typedef struct Offer {
    uint32_t alternative, array_index;
    Ptr channel;
    bool sending, in_array;
} Offer;

#define BEFORE_FIRST_OFFER ((Offer){.alternative = UINT32_MAX})

static inline bool next_offer(const Vm *vm, const AltTable *table, Offer *offer)
{
    for (;;) {
        if (offer->in_array) {
            const Array *array = array_at(&vm->heap, table->entries[offer->alternative].channel);
            while (++offer->array_index < array->length) {
                offer->channel = HEAP_AT(&vm->heap, Ptr, array->data)[offer->array_index];
                if (offer->channel != NIL)
                    return true;
            }
        }
        if (++offer->alternative == table->sends + table->receives)
            return false;
        offer->channel = table->entries[offer->alternative].channel;
        offer->sending = offer->alternative < table->sends;
        offer->in_array = heap_type_of(&vm->heap, offer->channel) == TYPE_ARRAY;
        offer->array_index = UINT32_MAX;
        if (!offer->in_array)
            return true;
    }
}

static uint8_t *index_place(const Vm *vm, const AltTable *table, const Offer *offer)
{
    return heap_base(&vm->heap) + table->entries[offer->alternative].value;
}

/* From an array of channels comes a tuple of the index and the value. */
static uint8_t *value_place(const Vm *vm, const AltTable *table, const Offer *offer)
{
    Address value = table->entries[offer->alternative].value;
    if (offer->in_array)
        value += channel_at(vm, offer->channel)->element == TYPE_LONG && value % 8 == 0 ? 8 : 4;
    return heap_base(&vm->heap) + value;
}

static Outcome check_table(Vm *vm, const AltTable *table)
{
    for (uint32_t i = 0; i < table->sends + table->receives; i++) {
        if (table->entries[i].channel == NIL)
            return FAULT_NIL;
        for (uint32_t send = 0; i >= table->sends && send < table->sends; send++) {
            if (table->entries[send].channel == table->entries[i].channel) {
                vm->fault_text = "alt send/recv on same chan";
                return FAULT_RAISED;
            }
        }
    }
    return GO_ON;
}

static Outcome wait_for_any(Vm *vm, const AltTable *table, uint8_t *result)
{
    for (Offer offer = BEFORE_FIRST_OFFER; next_offer(vm, table, &offer);) {
        uint8_t *value = value_place(vm, table, &offer);
        Waiter *waiter = channel_add_waiter(vm, offer.channel, value, offer.sending);
        waiter->alternative = offer.alternative;
        waiter->array_index = offer.array_index;
        waiter->array_result = offer.in_array ? index_place(vm, table, &offer) : NULL;
    }
    vm->current->alt_result = result;
    return scheduler_block(vm, THREAD_ALTING);
}

Outcome alt_choose(Vm *vm, const uint8_t *table_place, uint8_t *result, bool may_block)
{
    const AltTable *table = (const AltTable *)table_place;
    Outcome outcome = check_table(vm, table);
    if (outcome != GO_ON)
        return outcome;

    Offer chosen = {0};
    uint32_t ready = 0;
    for (Offer offer = BEFORE_FIRST_OFFER; next_offer(vm, table, &offer);)
        if (channel_is_ready(channel_at(vm, offer.channel), offer.sending) &&
            (++ready == 1 || random_below(&vm->random, ready) == 0))
            chosen = offer;
    if (!ready && may_block)
        return wait_for_any(vm, table, result);

    UNSIGNED(result) = ready ? chosen.alternative : table->sends + table->receives;
    if (chosen.in_array)
        UNSIGNED(index_place(vm, table, &chosen)) = chosen.array_index;
    if (ready && chosen.sending)
        channel_try_send(vm, chosen.channel, value_place(vm, table, &chosen));
    else if (ready)
        channel_try_receive(vm, chosen.channel, value_place(vm, table, &chosen));
    return GO_ON;
}
