#include "replay/rewind/rewind.h"

#include "core/base/json.h"

bool case_was_on_trial(const struct agent_case *c)
{
    return c->baseline.count && (c->trial.faults.len || c->scenario.len);
}

static void take_model_calls(struct arena *arena, struct turn *recorded, const struct turn *own)
{
    struct turn mixed = {recorded->request, recorded->response, .webhooks = recorded->webhooks};
    const struct call *theirs = recorded->calls.items;
    size_t next = 0;
    /* Each reply takes the place of one of production's, so that actions keep their order among them. */
    EACH (call, own->calls) {
        if (call->kind != CALL_MODEL || (call->fault.len && !call_succeeded(call)))
            continue;
        for (; next < recorded->calls.count && theirs[next].kind != CALL_MODEL; next++)
            *list_push(arena, &mixed.calls) = theirs[next];
        next++;
        *list_push(arena, &mixed.calls) = *call;
    }
    for (; next < recorded->calls.count; next++)
        if (theirs[next].kind != CALL_MODEL)
            *list_push(arena, &mixed.calls) = theirs[next];
    *recorded = mixed;
}

void case_rewind(struct agent_case *c)
{
    if (!c->baseline.count)
        return;
    /* The script stays: it says nothing new, but a talk that fell short of its end must fail again. */
    bool had_user = json_get(json_parse(&c->arena, c->scenario, NULL), "user");
    turn_list turns = c->baseline;
    size_t at = 0;
    EACH (own, c->turns) {
        while (at < turns.count && !turns.items[at].request)
            at++;
        if (at == turns.count && !had_user)
            break;
        if (at == turns.count)
            *list_push(&c->arena, &turns) = (struct turn){
                own->request,
                call_succeeded(&(struct call){own->request, own->response}) ? own->response : NULL};
        if (turn_is_live(own))
            take_model_calls(&c->arena, &turns.items[at], own);
        at++;
    }
    c->turns = turns;
    c->baseline = (turn_list){0};
    c->verdict = NULL;
    c->records.count = c->ledger.count = 0;
}

void mark_replies_once_live(const struct agent_case *rewound, struct agent_case *candidate, bool live)
{
    enum answerer from = live ? ANSWERED_BY_RECORDING : ANSWERED_BY_LIVE_MODEL;
    size_t played = 0;
    EACH (recorded, rewound->turns) {
        if (rewound->verdict || !recorded->request || played == candidate->turns.count)
            continue;
        struct turn *turn = &candidate->turns.items[played++];
        if (!turn_is_live(recorded))
            continue;
        EACH (call, turn->calls)
            if (call->kind == CALL_MODEL && call->answered_by == from)
                call->answered_by = live ? ANSWERED_BY_LIVE_MODEL : ANSWERED_BY_RECORDING;
    }
}
