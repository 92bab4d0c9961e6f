#include "instrument/parts.h"

#include "exec/position.h"
#include "heap/gc.h"

static void note_owner(Instrument *instrument, bool is_machines)
{
    const Vm *vm = instrument->vm;
    Spans *spans = &instrument->spans;
    spans->instruction = !is_machines && instrument_is_at_instruction(instrument)
                             ? code_map_instruction(&instrument->code_map, position_now(vm))
                             : NO_INDEX;
    if (spans->instruction == NO_INDEX)
        return;
    spans->thread = vm->current->id;
    if (instrument->code_map.sites.at[spans->instruction].op == OP_MCALL)
        spans->execution = spans_call_of(vm->current);
    else if (instrument->stepper.in_burst)
        spans->execution = ~(vm->executed + stepper_running_step(instrument));
    else
        spans->execution = position_progress(vm, NULL);
}

static void begin(Instrument *instrument, SlowCause cause, bool is_machines)
{
    Recorder *recorder = &instrument->recorder;
    Spans *spans = &instrument->spans;
    if (recorder->span_depth == 0) {
        note_owner(instrument, is_machines);
        spans->in_builtin = cause == SLOW_BUILTIN;
        /* A first call may block, and its wait must join its first part. */
        recorder->measures_span = spans->in_builtin && spans->instruction != NO_INDEX &&
                                  !recorder->instructions.at[spans->instruction].timing;
    }
    recorder_begin_span(recorder, cause);
}

static void charge(Instrument *instrument, const Span *span)
{
    Recorder *recorder = &instrument->recorder;
    Spans *spans = &instrument->spans;
    const Vm *vm = instrument->vm;
    if (spans->instruction == NO_INDEX) {
        recorder_add_span(recorder, NULL, NO_NODE, span);
        return;
    }
    Position position = {0};
    if (vm->current && vm->current->id == spans->thread)
        position = stacks_position(instrument, vm->current, spans->frames);
    /* An exception has taken the stack with it. */
    bool has_stack = position.depth > 0 && position.frames[0] == spans->instruction;
    NodeId callers = has_stack ? recorder_enter_stack(recorder, &position) : NO_NODE;
    position = (Position){.thread = spans->thread,
                          .frames = &spans->instruction,
                          .depth = 1,
                          .execution = spans->execution};
    recorder_add_span(recorder, &position, callers, span);
}

static void end(Instrument *instrument, uint64_t size)
{
    Recorder *recorder = &instrument->recorder;
    Span span;
    bool measured = recorder_end_span(recorder, instrument->spans.instruction, size, &span);
    if (recorder->span_depth > 0)
        return;
    if (UNLIKELY(measured)) {
        Blindness blindness = sampler_go_blind(&recorder->sampler);
        charge(instrument, &span);
        sampler_see_again(&recorder->sampler, blindness);
    }
    instrument->spans.in_builtin = false;
    if (UNLIKELY(instrument->stepper.in_burst))
        stepper_note_span(instrument, measured ? spent_ns(span.spent) : 0);
}

static void notice(Listener *listener, const Event *event)
{
    static const SlowCause causes[] = {[WORK_SIZED] = SLOW_SIZE,
                                       [WORK_ALLOCATING] = SLOW_FAULT,
                                       [WORK_BUILTIN] = SLOW_BUILTIN,
                                       [WORK_UNWINDING] = SLOW_RAISE};
    Instrument *instrument = CONTAINER_OF(listener, Instrument, spans.listener);
    SamplerState state = sampler_enter_light_probe(&instrument->recorder.sampler);
    switch (event->kind) {
    case EVENT_WORK_BEGIN:
        begin(instrument, causes[event->subject], false);
        break;
    case EVENT_CASCADE_BEGIN:
        begin(instrument, SLOW_FREE, false);
        break;
    case EVENT_LOAD_BEGIN:
        begin(instrument, SLOW_LOAD, false);
        break;
    case EVENT_GC_BEGIN:
        begin(instrument, SLOW_GC, (GcCause)event->subject == GC_BY_QUANTUM);
        break;
    default:
        end(instrument, event->amount);
    }
    sampler_leave_light_probe(&instrument->recorder.sampler, state);
}

void spans_open(Instrument *instrument)
{
    instrument->spans.listener =
        (Listener){.wanted = EVENT_BIT(EVENT_WORK_BEGIN) | EVENT_BIT(EVENT_WORK_END) |
                             EVENT_BIT(EVENT_CASCADE_BEGIN) | EVENT_BIT(EVENT_CASCADE_END) |
                             EVENT_BIT(EVENT_LOAD_BEGIN) | EVENT_BIT(EVENT_LOAD_END) |
                             EVENT_BIT(EVENT_GC_BEGIN) | EVENT_BIT(EVENT_GC_END),
                   .notice = notice};
}
