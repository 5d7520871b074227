/* A field that we know and cannot read fails the case: a body taken as empty could pass for "same". */
#include "core/case/case_json.h"

#include "core/base/clock.h"
#include "core/base/codec.h"

#include <limits.h>
#include <stdio.h>

/* Once failed it stays so, and keeps the first error. */
struct decoder {
    struct agent_case *c;
    struct arena *arena;
    struct error *err;
    bool failed;
};

/* The way from the record to a value, innermost step first. It is spelled out only for an error. */
struct place {
    const struct json *value; /* NULL if it is absent */
    const struct place *parent;
    const char *key; /* NULL for an element */
    size_t index;
};

static void spell_place(struct buffer *out, const struct place *at)
{
    if (!at->parent)
        return;
    spell_place(out, at->parent);
    if (at->key)
        buffer_printf(out, ".%s", at->key);
    else
        buffer_printf(out, "[%zu]", at->index);
}

static void refuse(struct decoder *d, const struct place *at, const char *wanted)
{
    if (d->failed)
        return;
    d->failed = true;
    AUTO_BUFFER struct buffer path = {0};
    spell_place(&path, at);
    error_set(d->err, "%.*s %s be %s", FMT(buffer_slice(&path)), at->value ? "must" : "is missing, and must",
              wanted);
}

/* Inlined, so that the length of `key` is known as it is compiled. */
__attribute__((always_inline)) static inline struct place member(const struct place *object, const char *key)
{
    return (struct place){json_get(object->value, key), object, key};
}

static struct place required(struct decoder *d, const struct place *object, const char *key,
                             const char *wanted)
{
    struct place at = member(object, key);
    if (!at.value || at.value->type == JSON_NULL)
        refuse(d, &at, wanted);
    return at;
}

static bool is_given(const struct place *at)
{
    return at->value && at->value->type != JSON_NULL;
}

/* False if it is absent or null, too, which is no fault. */
static bool has_type(struct decoder *d, const struct place *at, enum json_type type, const char *wanted)
{
    if (is_given(at) && at->value->type != type)
        refuse(d, at, wanted);
    return json_is(at->value, type);
}

typedef void element_reader(struct decoder *d, const struct place *at, void *into);

static void read_objects(struct decoder *d, struct place array, element_reader *read, void *into)
{
    struct place at = {.parent = &array};
    EACH_JSON (element, has_type(d, &array, JSON_ARRAY, "an array") ? array.value : NULL) {
        at.value = element;
        if (element->type == JSON_OBJECT)
            read(d, &at, into);
        else
            refuse(d, &at, "an object");
        at.index++;
    }
}

static struct slice read_string(struct decoder *d, const struct place *at)
{
    if (!has_type(d, at, JSON_STRING, "a string"))
        return (struct slice){0};
    struct slice text = json_text(d->arena, at->value);
    bool borrowed = text.ptr == at->value->raw.ptr + 1;
    return borrowed ? arena_copy(d->arena, text) : text;
}

static struct slice read_base64(struct decoder *d, const struct place *at)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    if (has_type(d, at, JSON_STRING, "base64") && !base64_decode(&bytes, json_text(&scratch, at->value)))
        refuse(d, at, "base64");
    return buffer_move(&bytes, d->arena);
}

enum { MAX_KEY_BYTES = 32 };

/* The member that holds the exact bytes of `plain`, where those are not UTF-8. It borrows `key`. */
static struct place exact_member(const struct place *plain, char key[MAX_KEY_BYTES])
{
    EACH_JSON (sibling, plain->parent->value) {
        if (!sibling->key_is_plain || slice_ends_with(sibling->key, S("_base64"))) {
            memcpy(mempcpy(key, plain->key, strlen(plain->key)), "_base64", sizeof("_base64"));
            return member(plain->parent, key);
        }
    }
    return (struct place){0};
}

static inline struct slice read_text(struct decoder *d, struct place at)
{
    char key[MAX_KEY_BYTES];
    struct place exact = exact_member(&at, key);
    return is_given(&exact) ? read_base64(d, &exact) : read_string(d, &at);
}

static int64_t read_number(struct decoder *d, struct place at, int64_t max)
{
    int64_t number = 0;
    if (!is_given(&at) || (json_to_int(at.value, &number) && number >= 0 && number <= max))
        return number;
    char wanted[64];
    snprintf(wanted, sizeof(wanted), "a whole number from 0 to %lld", (long long)max);
    refuse(d, &at, wanted);
    return 0;
}

static bool read_flag(struct decoder *d, struct place at)
{
    return !json_is(at.value, JSON_FALSE) && has_type(d, &at, JSON_TRUE, "true or false");
}

static int64_t read_time(struct decoder *d, struct place at)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = json_text(&scratch, at.value);
    int64_t time_ns = 0;
    if (is_given(&at) && (text.len == 0 || time_scan(text, &time_ns) != text.len))
        refuse(d, &at, "a time such as \"2026-03-01T09:30:00Z\"");
    return time_ns;
}

/* 0 if it is absent. A later release may add names, and `unknown` is the cautious reading of those. */
static int read_name(struct place at, const char *const *names, int unknown)
{
    AUTO_ARENA struct arena scratch = {0};
    int index = is_given(&at) ? name_index(names, json_text(&scratch, at.value)) : 0;
    return index >= 0 ? index : unknown;
}

static void read_headers(struct decoder *d, struct place plain, header_list *headers)
{
    char key[MAX_KEY_BYTES];
    struct place exact = exact_member(&plain, key);
    const struct place *array = is_given(&exact) ? &exact : &plain;
    struct slice (*read)(struct decoder *, const struct place *) =
        is_given(&exact) ? read_base64 : read_string;
    if (!has_type(d, array, JSON_ARRAY, "an array of [name, value] pairs"))
        return;
    EACH_JSON (pair, array->value) {
        struct place at = {pair, array, NULL, headers->count};
        if (pair->type != JSON_ARRAY || pair->count != 2) {
            refuse(d, &at, "a [name, value] pair");
            return;
        }
        struct header *header = list_push(d->arena, headers);
        header->name = read(d, &(struct place){pair->first, &at, NULL, 0});
        header->value = read(d, &(struct place){pair->first->next, &at, NULL, 1});
    }
}

static void read_socket_message(struct decoder *d, const struct place *at, void *into)
{
    struct message *m = into;
    struct socket_message *message = list_push(d->arena, &m->messages);
    message->type =
        (enum socket_message_type)read_name(member(at, "type"), socket_message_type_names, SOCKET_BINARY);
    message->code = (uint16_t)read_number(d, member(at, "code"), UINT16_MAX);
    message->body = read_text(d, member(at, "body"));
}

static void read_cues(struct decoder *d, struct place array, struct message *m)
{
    enum { MAX_DELAY_MS = INT32_MAX };
    /* Each part takes at least a byte, which bounds the list. */
    int64_t most_parts = (int64_t)(m->body.len + m->messages.count);
    struct place at = {.parent = &array};
    struct cue last = {0};
    EACH_JSON (cue, has_type(d, &array, JSON_ARRAY, "an array") ? array.value : NULL) {
        at.value = cue;
        if (cue->type != JSON_ARRAY || cue->count != 3) {
            refuse(d, &at, "[part, delay in ms, after]");
            return;
        }
        int64_t part = read_number(d, (struct place){cue->first, &at, NULL, 0}, INT64_MAX);
        if (part >= most_parts)
            return;
        while ((int64_t)m->cues.count < part)
            *list_push(d->arena, &m->cues) = (struct cue){.after = last.after};
        last.delay_ns =
            read_number(d, (struct place){cue->first->next, &at, NULL, 1}, MAX_DELAY_MS) * NS_PER_MS;
        last.after = (size_t)read_number(d, (struct place){cue->first->next->next, &at, NULL, 2}, INT32_MAX);
        *list_push(d->arena, &m->cues) = last;
        at.index++;
    }
}

static struct message *read_content(struct decoder *d, const struct place *at)
{
    if (!has_type(d, at, JSON_OBJECT, "an object"))
        return NULL;
    struct message *m = arena_new(d->arena, struct message);
    read_headers(d, member(at, "headers"), &m->headers);
    read_headers(d, member(at, "trailers"), &m->trailers);
    m->body = read_text(d, member(at, "body"));
    read_objects(d, member(at, "messages"), read_socket_message, m);
    read_cues(d, member(at, "cues"), m);
    m->http2 = read_flag(d, member(at, "http2"));
    m->omitted = read_text(d, member(at, "omitted"));
    m->unfinished = read_flag(d, member(at, "unfinished"));
    m->started_ns = read_time(d, member(at, "started"));
    m->ended_ns = read_time(d, member(at, "ended"));
    return m;
}

static struct message *read_request(struct decoder *d, struct place at)
{
    struct message *m = read_content(d, &at);
    if (m) {
        m->method = read_text(d, required(d, &at, "method", "a string"));
        m->scheme = read_text(d, member(&at, "scheme"));
        m->host = read_text(d, member(&at, "host"));
        m->target = read_text(d, required(d, &at, "target", "a string"));
    }
    return m;
}

static struct message *read_response(struct decoder *d, struct place at)
{
    struct message *m = read_content(d, &at);
    if (m)
        m->status = (int)read_number(d, required(d, &at, "status", "a number"), 999);
    return m;
}

static struct money read_money(struct decoder *d, struct place at)
{
    if (!has_type(d, &at, JSON_OBJECT, "an object"))
        return (struct money){0};
    return (struct money){read_text(d, member(&at, "amount")), read_text(d, member(&at, "currency"))};
}

static void read_delivery(struct decoder *d, const struct place *at, void *into)
{
    struct delivery *delivery = list_push(d->arena, &((struct turn *)into)->webhooks);
    delivery->request = read_request(d, required(d, at, "request", "an object"));
    delivery->response = read_response(d, member(at, "response"));
}

static void read_call(struct decoder *d, const struct place *at, void *into)
{
    struct call *call = list_push(d->arena, &((struct turn *)into)->calls);
    call->kind = (enum call_kind)read_name(member(at, "kind"), call_kind_names, CALL_WRITE);
    call->request = read_request(d, required(d, at, "request", "an object"));
    call->response = read_response(d, member(at, "response"));
    call->placed = (enum placement)read_name(member(at, "placed"), placement_names, PLACED_BY_TIME);
    call->answered_by =
        (enum answerer)read_name(member(at, "answered_by"), answerer_names, ANSWERED_BY_STAND_IN);
    call->fault = read_text(d, member(at, "fault"));
    call->tool = read_text(d, member(at, "tool"));
    call->risk = (enum risk)read_name(member(at, "risk"), risk_names, RISK_IRREVERSIBLE);
    call->duty = (enum duty)read_name(member(at, "role"), duty_names, DUTY_NONE);
    call->value = read_money(d, member(at, "value"));
}

static void read_turn(struct decoder *d, const struct place *at, void *into)
{
    struct turn *turn = list_push(d->arena, (turn_list *)into);
    struct place request = member(at, "request");
    if (!request.value)
        refuse(d, &request, "an object, or null for calls that belong to no turn");
    turn->request = read_request(d, request);
    turn->response = read_response(d, member(at, "response"));
    read_objects(d, member(at, "calls"), read_call, turn);
    read_objects(d, member(at, "webhooks"), read_delivery, turn);
}

static void read_field_change(struct decoder *d, const struct place *at, void *into)
{
    struct field_change *change = list_push(d->arena, (field_change_list *)into);
    change->field = read_text(d, member(at, "field"));
    change->before = read_text(d, member(at, "before"));
    change->after = read_text(d, member(at, "after"));
}

static void read_difference(struct decoder *d, const struct place *at, void *into)
{
    struct difference *difference = list_push(d->arena, (difference_list *)into);
    difference->kind =
        (enum difference_kind)read_name(member(at, "kind"), difference_kind_names, DIFFERENCE_CHANGED);
    difference->turn = (size_t)read_number(d, member(at, "turn"), INT_MAX);
    difference->is_consequence = read_flag(d, member(at, "consequence"));
    difference->is_excused = read_flag(d, member(at, "excused"));
    difference->method = read_text(d, member(at, "method"));
    difference->host = read_text(d, member(at, "host"));
    difference->operation = read_text(d, member(at, "operation"));
    difference->target = read_text(d, member(at, "target"));
    read_objects(d, member(at, "fields"), read_field_change, &difference->fields);
}

static void read_violation(struct decoder *d, const struct place *at, void *into)
{
    struct violation *violation = list_push(d->arena, &((struct verdict *)into)->violations);
    violation->kind = read_text(d, member(at, "kind"));
    violation->detail = read_text(d, member(at, "detail"));
}

static void read_texts(struct decoder *d, struct place array, slice_list *texts)
{
    EACH_JSON (element, has_type(d, &array, JSON_ARRAY, "an array") ? array.value : NULL) {
        struct slice text = read_string(d, &(struct place){element, &array, NULL, texts->count});
        *list_push(d->arena, texts) = text;
    }
}

static void read_expectation(struct decoder *d, const struct place *at, void *into)
{
    struct expectation *expectation = list_push(d->arena, &((struct verdict *)into)->expectations);
    expectation->kind = read_text(d, member(at, "kind"));
    expectation->text = read_text(d, member(at, "text"));
    expectation->detail = read_text(d, member(at, "detail"));
    expectation->met = read_flag(d, member(at, "met"));
}

static struct verdict *read_verdict(struct decoder *d, struct place at)
{
    static const char outcomes[] = "same, reworded, changed, inconclusive or error";
    if (!has_type(d, &at, JSON_OBJECT, "an object"))
        return NULL;
    struct verdict *v = arena_new(d->arena, struct verdict);
    struct place outcome = required(d, &at, "outcome", outcomes);
    v->outcome = (enum outcome)read_name(outcome, outcome_names, OUTCOME_COUNT);
    if (v->outcome == OUTCOME_COUNT)
        refuse(d, &outcome, outcomes);
    v->passed = read_flag(d, required(d, &at, "passed", "true or false"));
    v->reason = read_text(d, member(&at, "reason"));
    v->agent_output = read_text(d, member(&at, "agent_output"));
    read_objects(d, member(&at, "differences"), read_difference, &v->differences);
    v->diverged_at = (size_t)read_number(d, member(&at, "diverged_at"), INT_MAX);
    read_objects(d, member(&at, "reworded"), read_difference, &v->rewordings);
    read_objects(d, member(&at, "proposed"), read_difference, &v->proposals);
    read_objects(d, member(&at, "prompt_differences"), read_difference, &v->prompt_differences);
    read_objects(d, member(&at, "reply_differences"), read_difference, &v->reply_differences);
    read_objects(d, member(&at, "ignored"), read_difference, &v->ignored);
    read_objects(d, member(&at, "violations"), read_violation, v);
    read_objects(d, member(&at, "expectations"), read_expectation, v);
    read_texts(d, member(&at, "faults"), &v->faults);
    v->recovery = (enum recovery)read_name(member(&at, "recovery"), recovery_names, RECOVERY_UNSAFE);
    read_texts(d, member(&at, "warnings"), &v->warnings);
    v->command = read_text(d, member(&at, "command"));
    v->lacks_blast = !member(&at, "blast").value;
    return v;
}

static void read_surrogate(struct decoder *d, const struct place *at, void *into UNUSED)
{
    struct surrogate *surrogate = list_push(d->arena, &d->c->surrogates);
    surrogate->kind = read_text(d, member(at, "kind"));
    surrogate->text = read_text(d, member(at, "text"));
    surrogate->tag = read_text(d, member(at, "tag"));
}

static void read_record(struct decoder *d, const struct place *at, void *into UNUSED)
{
    struct record_change *record = list_push(d->arena, &d->c->records);
    record->host = read_text(d, member(at, "host"));
    record->collection = read_text(d, member(at, "collection"));
    record->id = read_text(d, member(at, "id"));
    record->before = read_text(d, member(at, "before"));
    record->after = read_text(d, member(at, "after"));
}

static void read_posting(struct decoder *d, const struct place *at, void *into UNUSED)
{
    struct posting *posting = list_push(d->arena, &d->c->ledger);
    posting->call = (size_t)read_number(d, member(at, "call"), INT_MAX);
    posting->from = read_text(d, member(at, "from"));
    posting->to = read_text(d, member(at, "to"));
    posting->value = read_money(d, member(at, "value"));
    posting->pending = read_flag(d, member(at, "pending"));
}

struct agent_case *case_from_json(const struct json *record, struct error *err)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct decoder d = {c, &c->arena, err};
    struct place root = {record};
    c->id = read_text(&d, required(&d, &root, "id", "a string"));
    c->key_id = read_text(&d, member(&root, "key_id"));
    c->scope = read_text(&d, member(&root, "scope"));
    c->rules_id = read_text(&d, member(&root, "rules_id"));
    c->address_hidden = read_flag(&d, member(&root, "address_hidden"));
    c->repeat = (unsigned)read_number(&d, member(&root, "repeat"), UINT_MAX);
    c->receipt = read_text(&d, member(&root, "receipt"));
    read_texts(&d, member(&root, "part_receipts"), &c->part_receipts);
    c->verdict = read_verdict(&d, member(&root, "verdict"));
    read_texts(&d, member(&root, "doubts"), &c->doubts);
    read_objects(&d, required(&d, &root, "turns", "an array"), read_turn, &c->turns);
    read_objects(&d, member(&root, "baseline"), read_turn, &c->baseline);
    c->category = read_text(&d, member(&root, "category"));
    c->market = read_text(&d, member(&root, "market"));
    c->scenario = read_text(&d, member(&root, "scenario"));
    c->trial.seed = (uint64_t)read_number(&d, member(&root, "seed"), INT64_MAX);
    c->trial.faults = read_text(&d, member(&root, "faults"));
    c->trial.budgets = read_text(&d, member(&root, "budgets"));
    c->trial.instruction = read_text(&d, member(&root, "instruction"));
    c->trial.instruction_tool = read_text(&d, member(&root, "instruction_tool"));
    c->trial.met = read_text(&d, member(&root, "faults_met"));
    read_objects(&d, member(&root, "records"), read_record, NULL);
    read_objects(&d, member(&root, "ledger"), read_posting, NULL);
    read_objects(&d, member(&root, "surrogates"), read_surrogate, NULL);
    return d.failed ? NULL : TAKE(c);
}
