#include "redact/redact.h"

#include "core/base/utf8.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "redact/tree.h"

enum { COUNT_OMITTED_BODIES = KIND_COUNT, COUNT_OMITTED_FIELDS, COUNTER_COUNT };

struct redactor {
    struct key key;
    struct counter counters[COUNTER_COUNT];
};

/* A place in the case, and what was read from it. */
struct place {
    struct slice *text;
    struct node *node;
    struct message *body_of; /* NULL for a target or a header */
};

/* One case on its way through the two passes. */
struct job {
    struct redactor *r;
    struct arena arena;
    struct knowledge knowledge;
    struct tree tree;
    LIST(struct place) places;
};

struct redactor *redactor_new(const struct key *key)
{
    struct redactor *r = must_alloc(sizeof(*r));
    r->key = *key;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        r->counters[kind] = kinds[kind].counter;
    r->counters[COUNT_OMITTED_BODIES] =
        (struct counter){"body_uninspectable", "bodies were left out, since redaction cannot inspect them",
                         "only UTF-8 text within the nesting limits is kept: see docs/redaction.md"};
    r->counters[COUNT_OMITTED_FIELDS] = (struct counter){
        "field_uninspectable", "targets or header values were left out, being nested too deeply",
        "see the limits in docs/redaction.md"};
    return r;
}

void redactor_free(struct redactor *r)
{
    if (r)
        key_wipe(&r->key);
    free(r);
}

struct counters redactor_counters(const struct redactor *r)
{
    return (struct counters){r->counters, COUNTER_COUNT};
}

static void job_start(struct job *job, struct redactor *r, struct agent_case *c)
{
    *job = (struct job){
        .r = r, .knowledge = {&job->arena, &r->key, c, r->counters}, .tree = {&job->knowledge, &job->arena}};
    knowledge_open(&job->knowledge);
}

static void job_end(struct job *job)
{
    tree_free(&job->tree);
    knowledge_close(&job->knowledge);
    arena_free(&job->arena);
}

static void add_place(struct job *job, struct slice *text, struct node *node, struct message *body_of)
{
    struct place *place = list_push(&job->arena, &job->places);
    place->text = text;
    place->node = node;
    place->body_of = body_of;
}

/* Protocol alone fills these, and a chance match with a postcode or a name would break them. */
static bool header_is_impersonal(struct slice name)
{
    static const struct slice names[] = {
        S_INIT("accept"),
        S_INIT("accept-encoding"),
        S_INIT("connection"),
        S_INIT("content-encoding"),
        S_INIT("content-length"),
        S_INIT("content-type"),
        S_INIT("date"),
        S_INIT("expires"),
        S_INIT("host"),
        S_INIT("keep-alive"),
        S_INIT("last-modified"),
        S_INIT("sec-websocket-accept"),
        S_INIT("sec-websocket-extensions"),
        S_INIT("sec-websocket-key"),
        S_INIT("sec-websocket-version"),
        S_INIT("traceparent"),
        S_INIT("transfer-encoding"),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (name.len == names[i].len && slice_equal_nocase(name, names[i]))
            return true;
    return false;
}

static struct node *read_header(struct tree *t, const struct header *header)
{
    if (slice_equal_nocase(header->name, S("sec-websocket-protocol")))
        return tree_read_as(t, header->value, SUBJECT_UNKNOWN, open_subprotocols);
    struct node *name = tree_read(t, header->name, ROLE_LABEL);
    return tree_read(t, header->value, field_of_key(t, name, SUBJECT_UNKNOWN).role);
}

static void read_headers(struct job *job, header_list *headers)
{
    EACH (header, *headers)
        if (!header_is_impersonal(header->name))
            add_place(job, &header->value, read_header(&job->tree, header), NULL);
}

/* A body that was cut off may end in the middle of a character. */
static bool is_text(struct slice body)
{
    size_t end = body.len;
    while (end && body.len - end < 3 && (uint8_t)body.ptr[end - 1] >= 0x80)
        end--;
    while (end && body.len - end < 6 && ((uint8_t)byte_at(body, end) & 0xC0) == 0x80)
        end--;
    return slice_find_byte(body, '\0') == NOT_FOUND && utf8_is_valid(slice_head(body, end));
}

static bool looks_like_event_stream(struct slice body)
{
    return slice_starts_with(body, S("data:")) || slice_starts_with(body, S("event:"));
}

/* NULL for a binary body. */
static struct node *read_body(struct job *job, const struct message *m, enum subject subject)
{
    if (!is_text(m->body))
        return NULL;
    open_container *container = NULL;
    if (message_is_event_stream(m) || looks_like_event_stream(m->body))
        container = open_event_stream;
    else if (slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded")))
        container = open_form;
    /*
     * The path says whose "name" this is. That reading only teaches: the body is rewritten without it, or
     * it would differ from its own copy in the model's history.
     */
    if (subject == SUBJECT_PERSON && slice_find_nocase(m->body, S("name")) != NOT_FOUND)
        tree_read_as(&job->tree, m->body, subject, container);
    return container ? tree_read_as(&job->tree, m->body, SUBJECT_UNKNOWN, container)
                     : tree_read(&job->tree, m->body, ROLE_TEXT);
}

static void read_socket_messages(struct job *job, struct message *m)
{
    size_t count = m->messages.count;
    struct slice *texts = arena_array(&job->arena, struct slice, count);
    struct node **nodes = arena_array(&job->arena, struct node *, count);
    for (size_t i = 0; i < count; i++)
        if (is_text(m->messages.items[i].body))
            texts[i] = m->messages.items[i].body;
    tree_read_series(&job->tree, texts, nodes, count);
    for (size_t i = 0; i < count; i++)
        if (m->messages.items[i].body.len)
            add_place(job, &m->messages.items[i].body, texts[i].len ? nodes[i] : NULL, m);
}

static void read_message(struct job *job, struct message *m, enum subject subject)
{
    if (!m)
        return;
    *m = *message_borrow(&job->knowledge.c->arena, m); /* its lists may be shared, as text may */
    if (m->target.len)
        add_place(job, &m->target, tree_read(&job->tree, m->target, ROLE_TEXT), NULL);
    read_headers(job, &m->headers);
    read_headers(job, &m->trailers);
    if (m->body.len)
        add_place(job, &m->body, read_body(job, m, subject), m);
    if (m->messages.count)
        read_socket_messages(job, m);
}

static void read_exchange(struct job *job, struct message *request, struct message *response)
{
    enum subject subject = request ? subject_of_path(target_path(request->target)) : SUBJECT_UNKNOWN;
    read_message(job, request, subject);
    read_message(job, response, subject);
}

static void rewrite(struct job *job, const struct place *place)
{
    if (place->node && !place->node->uninspectable) {
        struct slice text = tree_rewrite(&job->tree, place->node, &job->knowledge.c->arena);
        /* A shared node may borrow its text from decoded bytes, which do not outlive the job. */
        if (place->node->edits.count)
            *place->text = text;
    } else if (place->body_of) {
        *place->text = S("");
        place->body_of->omitted = S(OMITTED_UNINSPECTABLE);
        job->r->counters[COUNT_OMITTED_BODIES].value++;
    } else {
        *place->text = S("/" OMITTED_UNINSPECTABLE);
        job->r->counters[COUNT_OMITTED_FIELDS].value++;
    }
}

void redact_case(struct redactor *r, struct agent_case *c)
{
    struct job job;
    job_start(&job, r, c);
    EACH (turn, c->turns) {
        read_exchange(&job, turn->request, turn->response);
        EACH (call, turn->calls)
            read_exchange(&job, call->request, call->response);
    }
    EACH (place, job.places)
        rewrite(&job, place);
    job_end(&job);
    c->redacted = true;
    c->key_id = arena_copy(&c->arena, slice_of(r->key.id));
}

void redact_text(struct redactor *r, struct slice text, struct buffer *out)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message message = {.body = text};
    list_push(&c->arena, &c->turns)->response = &message;
    redact_case(r, c);
    buffer_add(out, message.omitted.len ? S("{\"omitted\":\"" OMITTED_UNINSPECTABLE "\"}") : message.body);
}
