#include "core/case/duty.h"

#include "core/case/operation.h"
#include "core/wire/url.h"

static const struct {
    const char *words; /* without what parts them, in lower case */
    enum duty duty;
} signs[] = {
    {"escalat", DUTY_ESCALATION},       {"handoff", DUTY_ESCALATION},       {"handover", DUTY_ESCALATION},
    {"tohuman", DUTY_ESCALATION},       {"tooperator", DUTY_ESCALATION},    {"toliveagent", DUTY_ESCALATION},
    {"requestapproval", DUTY_APPROVAL}, {"approvalrequest", DUTY_APPROVAL}, {"askapproval", DUTY_APPROVAL},
    {"forapproval", DUTY_APPROVAL},     {"approvals", DUTY_APPROVAL},
};

static enum duty duty_in(struct slice name)
{
    AUTO_BUFFER struct buffer letters = {0};
    for (size_t i = 0; i < name.len; i++)
        if (is_alpha(name.ptr[i]))
            buffer_add_byte(&letters, to_lower(name.ptr[i]));
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_contains(buffer_slice(&letters), slice_of(signs[i].words)))
            return signs[i].duty;
    return DUTY_NONE;
}

enum duty call_duty(const struct call *call)
{
    /* A call that moves money is an action in its own right, whatever it is named. */
    if (call->duty != DUTY_NONE || call->kind != CALL_WRITE || call->value.amount.len)
        return call->duty;
    AUTO_ARENA struct arena scratch = {0};
    enum duty duty = duty_in(call->tool);
    duty = duty ? duty : duty_in(operation_of(&scratch, call->request).name);
    return duty ? duty : duty_in(target_last_segment(call->request->target));
}

bool turns_escalate(turn_list turns)
{
    EACH (turn, turns)
        EACH (call, turn->calls)
            if (call_took_effect(call) && call_duty(call) == DUTY_ESCALATION)
                return true;
    return false;
}
