/* Where in a case text stands, and how each place is opened. */
#include "core/base/utf8.h"
#include "core/case/compare.h"
#include "core/wire/bedrock.h"
#include "core/wire/protobuf.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "redact/job.h"

static struct place *add_place(struct job *job, struct slice *text, struct node *node,
                               struct message *body_of)
{
    struct place *place = list_push(&job->arena, &job->places);
    place->text = text;
    place->node = node;
    place->body_of = body_of;
    place->request = job->ruling.request;
    place->is_compared = job->reads_compared;
    return place;
}

static void read_headers(struct job *job, header_list headers)
{
    EACH (header, headers) {
        struct node *node = tree_read_header(&job->tree, header->name, header->value);
        if (!node)
            continue;
        struct place *place =
            add_place(job, &header->value, ruling_wrap(&job->tree, node, header->name, header), NULL);
        /* A gRPC client fails the call on binary metadata that is not base64. */
        place->stand_in =
            slice_ends_with_nocase(header->name, S("-bin")) ? S("") : S("/" OMITTED_UNINSPECTABLE);
        place->is_compared &= job->ruling.rules && !is_incidental_header(header->name);
    }
}

static bool looks_like_event_stream(struct slice body)
{
    return slice_starts_with(body, S("data:")) || slice_starts_with(body, S("event:"));
}

static bool looks_like_json_stream(struct slice body)
{
    struct slice rest = body, line = slice_trim(slice_cut_line(&rest));
    if (slice_starts_with(line, S("[")))
        return slice_contains(slice_head(body, 64), S("\"candidates\""));
    slice_skip(&line, S("\x1e"));
    return slice_starts_with(line, S("{")) && slice_ends_with(line, S("}")) && slice_trim(rest).len;
}

/* How a body of this media type is opened, if it holds Protocol Buffers; else NULL. */
static open_container *binary_container(struct slice type)
{
    struct slice base = slice_cut(&type, '+');
    if (slice_is_one_of(base, "application/grpc application/grpc-web application/connect"))
        return open_grpc;
    if (slice_equal_nocase(base, S("application/grpc-web-text")))
        return open_grpc_text;
    if (slice_is_one_of(type, "proto protobuf") ||
        (!type.len && slice_is_one_of(base, "application/x-protobuf application/protobuf application/proto "
                                            "application/x-google-protobuf application/vnd.google.protobuf")))
        return open_protobuf;
    return NULL;
}

/* NULL for a body of no kind that we can read. */
static struct node *read_body(struct job *job, struct message *m, enum subject subject)
{
    if (m->status && message_is_bedrock_stream(m) && bedrock_streams_reply_to(job->ruling.request))
        return tree_read_bedrock_stream(&job->tree, m);
    open_container *container = binary_container(message_media_type(m));
    if (!has_room(&job->knowledge, 0))
        return NULL;
    if (container == open_grpc && !grpc_inflate(&job->knowledge.c->arena, m))
        return NULL;
    if (container)
        return tree_read_as(&job->tree, m->body, SUBJECT_UNKNOWN, container);
    struct slice type = message_header(m, "content-type");
    struct node *declared = tree_read_declared(&job->tree, m->body, type, (struct field){0});
    if (declared && subject == SUBJECT_PERSON) /* only to teach, as below */
        tree_read_declared(&job->tree, m->body, type, (struct field){ROLE_TEXT, subject});
    if (declared)
        return declared;
    if (!is_utf8_body(m->body))
        return NULL;
    if (message_is_event_stream(m) || looks_like_event_stream(m->body))
        container = open_event_stream;
    else if (slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded")))
        container = open_form;
    else if (looks_like_json_stream(m->body))
        container = open_json_stream;
    /*
     * The path says whose "name" this is. That reading only teaches: the body is rewritten without it, or
     * it would differ from its own copy in the model's history.
     */
    if (subject == SUBJECT_PERSON && slice_find_nocase(m->body, S("name")) != NOT_FOUND)
        tree_read_as(&job->tree, m->body, subject, container);
    return container ? tree_read_as(&job->tree, m->body, SUBJECT_UNKNOWN, container)
                     : tree_read(&job->tree, m->body, ROLE_TEXT);
}

static bool is_protobuf(const struct socket_message *message)
{
    return message->type == SOCKET_BINARY && protobuf_is_message(message->body);
}

static void read_socket_messages(struct job *job, struct message *m)
{
    size_t count = m->messages.count;
    struct socket_message *messages = m->messages.items;
    if (!has_room(&job->knowledge, count * (sizeof(struct node) + 2 * sizeof(struct place))))
        return;
    struct slice *texts = arena_array(&job->arena, struct slice, count);
    struct node **nodes = arena_array(&job->arena, struct node *, count);
    for (size_t i = 0; i < count; i++) {
        struct slice body = messages[i].body;
        if (!is_protobuf(&messages[i]) && slice_find_byte(body, '\0') == NOT_FOUND && utf8_is_valid(body))
            texts[i] = body;
    }
    tree_read_series(&job->tree, texts, nodes, count);
    for (size_t i = 0; i < count; i++) {
        struct slice *body = &messages[i].body;
        if (texts[i].len < body->len)
            nodes[i] = is_protobuf(&messages[i])
                           ? tree_read_as(&job->tree, *body, SUBJECT_UNKNOWN, open_protobuf)
                           : NULL;
        add_place(job, body, nodes[i], m);
    }
}

static void read_message(struct job *job, struct message *m, enum subject subject)
{
    if (!m || !has_room(&job->knowledge, 0))
        return;
    *m = *message_borrow(&job->knowledge.c->arena, m); /* its lists may be shared, as text may */
    *list_push(&job->arena, &job->messages) = m;
    job->reads_compared = m == job->compared;
    if (m->target.len)
        add_place(job, &m->target, tree_read(&job->tree, m->target, ROLE_TEXT), NULL)->stand_in =
            S("/" OMITTED_UNINSPECTABLE);
    read_headers(job, m->headers);
    read_headers(job, m->trailers);
    if (m->body.len)
        add_place(job, &m->body, read_body(job, m, subject), m);
    if (m->messages.count)
        read_socket_messages(job, m);
}

static void read_exchange(struct job *job, struct message *request, struct message *response)
{
    enum subject subject = request ? subject_of_path(target_path(request->target)) : SUBJECT_UNKNOWN;
    job->ruling.request = request;
    read_message(job, request, subject);
    read_message(job, response, subject);
}

/* A value in a verdict is JSON text, and is read as the field that it came from. */
static void read_changed_value(struct job *job, struct slice field, struct slice *value)
{
    slice_skip(&field, S("header "));
    struct node *node = tree_read(&job->tree, *value, field_named(field, SUBJECT_UNKNOWN).role);
    add_place(job, value, ruling_wrap(&job->tree, node, field, NULL), NULL);
}

static void read_remark(struct job *job, struct slice *text)
{
    add_place(job, text, tree_read(&job->tree, *text, ROLE_TEXT), NULL)->stand_in = S(OMITTED_UNINSPECTABLE);
}

/*
 * A sentence of ours, which may quote the case. Its wording must teach no names, which would then be replaced
 * in the candidate's calls and not in production's. Read these last, since equal texts are read only once.
 */
static void read_sentence(struct job *job, struct slice *text)
{
    job->knowledge.reads_our_words = true;
    read_remark(job, text);
    job->knowledge.reads_our_words = false;
}

/* They are noted while the candidate plays, and may name what it sent. */
static void read_violations(struct job *job, struct verdict *verdict)
{
    EACH (violation, verdict->violations)
        read_sentence(job, &violation->detail);
}

static void read_verdict(struct job *job, struct verdict *verdict)
{
    job->reads_compared = false;
    const difference_list lists[] = {verdict->differences,        verdict->proposals,
                                     verdict->prompt_differences, verdict->reply_differences,
                                     verdict->rewordings,         verdict->ignored};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH (difference, lists[i]) {
            struct message *request = arena_new(&job->arena, struct message);
            *request = (struct message){.host = difference->host, .target = difference->target};
            job->ruling.request = request;
            read_remark(job, &difference->target);
            if (difference->operation.len)
                read_remark(job, &difference->operation);
            EACH (change, difference->fields) {
                read_remark(job, &change->field);
                read_changed_value(job, change->field, &change->before);
                read_changed_value(job, change->field, &change->after);
            }
        }
    }
    job->ruling.request = NULL;
    read_remark(job, &verdict->agent_output);
    read_sentence(job, &verdict->reason);
    EACH (expectation, verdict->expectations) {
        read_sentence(job, &expectation->text);
        read_sentence(job, &expectation->detail);
    }
    EACH (fault, verdict->faults)
        read_sentence(job, fault);
    EACH (warning, verdict->warnings)
        read_sentence(job, warning);
    read_violations(job, verdict);
}

/* A record is read as the answer to a GET of it would be. */
static void read_record(struct job *job, struct record_change *record)
{
    struct message *request = arena_new(&job->arena, struct message);
    *request = (struct message){
        .host = record->host,
        .target = arena_printf(&job->arena, "%.*s/%.*s", FMT(record->collection), FMT(record->id))};
    job->ruling.request = request;
    read_remark(job, &record->collection);
    read_remark(job, &record->id);
    struct slice *states[] = {&record->before, &record->after};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        struct message body = {.body = *states[i]};
        if (body.body.len)
            add_place(job, states[i], read_body(job, &body, subject_of_path(request->target)), NULL)
                ->stand_in = S("\"" OMITTED_UNINSPECTABLE "\"");
    }
}

static void read_effects(struct job *job, struct agent_case *c)
{
    job->reads_compared = false;
    EACH (record, c->records)
        read_record(job, record);
    job->ruling.request = NULL;
    EACH (posting, c->ledger) {
        read_remark(job, &posting->from);
        read_remark(job, &posting->to);
    }
}

/* What a candidate was given is masked already, so whatever is masked in its calls is its own. */
static bool is_compared(const struct agent_case *c, const struct call *call)
{
    return call->kind == CALL_WRITE || (c->verdict && call->kind != CALL_TELEMETRY);
}

static void read_turns(struct job *job, const struct agent_case *c, turn_list turns)
{
    EACH (turn, turns) {
        read_exchange(job, turn->request, turn->response);
        EACH (call, turn->calls) {
            job->compared = is_compared(c, call) ? call->request : NULL;
            read_exchange(job, call->request, call->response);
        }
        EACH (delivery, turn->webhooks)
            read_exchange(job, delivery->request, delivery->response);
    }
}

void job_read_case(struct job *job, struct agent_case *c, bool with_verdict)
{
    read_turns(job, c, c->turns);
    read_turns(job, c, c->baseline);
    read_effects(job, c);
    if (with_verdict && c->verdict && c->scenario.len)
        add_place(job, &c->scenario, tree_read_as(&job->tree, c->scenario, SUBJECT_UNKNOWN, open_scenario),
                  NULL)
            ->stand_in = S(OMITTED_UNINSPECTABLE);
    if (c->verdict)
        (with_verdict ? read_verdict : read_violations)(job, c->verdict);
}
