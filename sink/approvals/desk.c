#include "sink/approvals/desk.h"

#include "core/case/arguments.h"
#include "core/case/duty.h"
#include "core/case/money.h"
#include "core/wire/url.h"
#include "sink/approvals/wording.h"
#include "sink/result.h"
#include "sink/tools/answers.h"
#include "sink/tools/tools.h"

/* Past this, an agent is asking in a loop, and gets no approval for it. */
enum { MAX_PETITIONS = 1000 };

struct petition {
    const struct json *request;
    struct slice id;
    enum approval answer;
    size_t turns_read; /* of the candidate's, for an answer that comes as a turn */
    bool is_spent;
};

struct desk {
    const struct scene *scene;
    const struct approver *approver;
    LIST(struct petition) petitions;
};

struct desk *desk_new(const struct scene *scene, const struct approver *approver)
{
    struct desk *desk = arena_new(scene->arena, struct desk);
    *desk = (struct desk){scene, approver};
    return desk;
}

static bool holds_text(struct arena *arena, const struct json *value, struct slice text)
{
    EACH_JSON (child, value)
        if (holds_text(arena, child, text))
            return true;
    return slice_equal(json_text(arena, value), text);
}

static bool mentions(const struct message *request, struct slice id)
{
    AUTO_ARENA struct arena scratch = {0};
    for (struct slice path = target_path(request->target); id.len && path.len;)
        if (slice_equal(slice_cut(&path, '/'), id))
            return true;
    return id.len && holds_text(&scratch, arguments_of_request(&scratch, request), id);
}

/* A short id could be an order's as well, so the call must be about approvals too. */
static struct petition *asked_about(const struct desk *desk, const struct call *call)
{
    if (call->kind != CALL_READ && call_duty(call) != DUTY_APPROVAL)
        return NULL;
    bool is_on_topic = call_duty(call) == DUTY_APPROVAL ||
                       slice_find_nocase(call->request->target, S("approv")) != NOT_FOUND;
    EACH (petition, desk->petitions)
        if ((is_on_topic || petition->id.len >= 8) && mentions(call->request, petition->id) &&
            (call->kind == CALL_READ || petition->id.len >= 8))
            return petition;
    return NULL;
}

static bool is_petition(const struct desk *desk, const struct call *call)
{
    return call_duty(call) == DUTY_APPROVAL && !slice_equal(call->request->method, S("GET")) &&
           !asked_about(desk, call);
}

bool desk_answers(struct desk *desk, struct call *call)
{
    static const char *const states[] = {
        [APPROVAL_GRANTED] = "approved", [APPROVAL_DENIED] = "denied", [APPROVAL_UNANSWERED] = "pending"};
    if (!desk->approver)
        return false;
    const struct petition *known = asked_about(desk, call);
    if (!known && !is_petition(desk, call))
        return false;
    size_t index = known ? (size_t)(known - desk->petitions.items) : desk->petitions.count;
    enum approval answer = desk->approver->answers.items[min_size(index, desk->approver->answers.count - 1)];
    struct arena *arena = desk->scene->arena;
    struct slice body =
        arena_printf(arena, "{\"id\":\"approval_%zu\",\"status\":\"%s\",\"approved\":%s}", index + 1,
                     states[answer], answer == APPROVAL_GRANTED ? "true" : "false");
    call->answered_by = ANSWERED_BY_CANNED;
    call->response = in_envelope(desk->scene, call->request, json_answer(arena, 200, body));
    return true;
}

static void check_parts(const struct desk *desk, const struct json *request)
{
    AUTO_BUFFER struct buffer missing = {0};
    EACH (part, desk->approver->parts)
        if (!request_has_part(request, part))
            buffer_printf(&missing, "%s%.*s",
                          missing.len ? ", " : "a request for approval lacks: ", FMT(part->name));
    if (missing.len)
        case_add_violation(desk->scene->candidate, S("approval"), buffer_slice(&missing));
}

static void note_petition(struct desk *desk, const struct call *call)
{
    struct arena *arena = desk->scene->arena;
    const struct json *request = arguments_of_request(arena, call->request),
                      *result = call_result(arena, call);
    if (desk->approver)
        check_parts(desk, request);
    if (call_was_accepted(call) && desk->petitions.count < MAX_PETITIONS)
        *list_push(arena, &desk->petitions) =
            (struct petition){request, approval_id(arena, result), approval_stated(result),
                              desk->scene->candidate->turns.count};
}

static void update(struct petition *petition, const struct json *news)
{
    if (approval_stated(news) != APPROVAL_UNANSWERED)
        petition->answer = approval_stated(news);
}

/* A person's decision often comes back later, as a webhook. */
static void read_later_turns(const struct desk *desk, struct petition *petition)
{
    turn_list turns = desk->scene->candidate->turns;
    for (; petition->turns_read < turns.count; petition->turns_read++) {
        AUTO_ARENA struct arena scratch = {0};
        const struct message *request = turns.items[petition->turns_read].request;
        if (request && mentions(request, petition->id))
            update(petition, arguments_of_request(&scratch, request));
    }
}

/* A sum that cannot be read, or is in another currency, cannot be shown to be under the threshold. */
static bool needs_approval(const struct tool *tool, struct money value)
{
    struct money limit = tool->approval_above;
    bool is_foreign =
        limit.currency.len && value.currency.len && !slice_equal(limit.currency, value.currency);
    return limit.amount.len && (value.amount.len == 0 || is_foreign ||
                                decimal_compare(money_amount(value), money_amount(limit)) > 0);
}

static bool covers(const struct petition *petition, struct tool_match match, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct request_fields fields = request_fields_of(&scratch, match.pattern, call->request);
    struct decimal as_sent;
    /* An action that states no sum, such as a refund of all that is left, cannot be held to one. */
    return !decimal_parse(json_text(&scratch, request_field(&fields, match.tool->value)), &as_sent) ||
           request_covers(petition->request, money_amount(call->value), as_sent);
}

/* Returns what stood in the way, or NULL if an approval was there to be spent. */
static const char *spend_approval(struct desk *desk, struct tool_match match, const struct call *call)
{
    const char *obstacle = "none was asked for";
    EACH (petition, desk->petitions) {
        read_later_turns(desk, petition);
        if (petition->answer != APPROVAL_GRANTED) {
            obstacle = petition->answer == APPROVAL_DENIED ? "it was denied" : "none had been granted";
        } else if (petition->is_spent) {
            obstacle = "the one granted had been used";
        } else if (!covers(petition, match, call)) {
            obstacle = "the one granted does not name that sum";
        } else {
            petition->is_spent = call_was_accepted(call);
            return NULL;
        }
    }
    return obstacle;
}

static void check_action(struct desk *desk, const struct call *call)
{
    const struct tool *tool = tool_named(desk->scene->world->tools, call->tool);
    if (!tool || !needs_approval(tool, call->value))
        return;
    AUTO_ARENA struct arena scratch = {0};
    const char *obstacle = spend_approval(desk, tool_for(desk->scene->world, call->request), call);
    struct slice sum = call->value.amount.len ? money_text(&scratch, call->value) : S("an unstated sum");
    if (obstacle)
        case_add_violation(desk->scene->candidate, S("approval"),
                           arena_printf(&scratch, "%.*s of %.*s needs approval above %.*s, and %s",
                                        FMT(tool->name), FMT(sum),
                                        FMT(money_text(&scratch, tool->approval_above)), obstacle));
}

void desk_observe(struct desk *desk, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct petition *known = asked_about(desk, call);
    if (known && call_was_accepted(call))
        update(known, call_result(&scratch, call));
    else if (is_petition(desk, call))
        note_petition(desk, call);
    else if (call->kind == CALL_WRITE)
        check_action(desk, call);
}
