#include "redact/redact.h"

#include "redact/audit.h"
#include "redact/explain.h"
#include "redact/job.h"
#include "redact/memo.h"

enum {
    COUNT_OMITTED_BODIES = KIND_COUNT,
    COUNT_OMITTED_FIELDS,
    COUNT_DROPPED_LOGPROBS,
    COUNT_OPAQUE_PARTS,
    COUNT_RESIDUES,
    COUNT_MASKED,
    COUNT_DROPPED,
    COUNTER_COUNT
};

struct redactor {
    struct key key;
    struct counter counters[COUNTER_COUNT];
    const struct explainer *explainer;
    struct rules *rules;
    struct memo memo;
};

struct redactor *redactor_new(const struct key *key)
{
    struct redactor *r = must_alloc(sizeof(*r));
    r->key = *key;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        r->counters[kind] = kinds[kind].counter;
    r->counters[COUNT_OMITTED_BODIES] = (struct counter){
        "body_uninspectable", "bodies were left out, since redaction cannot inspect them",
        "only UTF-8 text and Protocol Buffers, within limits, are kept: see docs/redaction.md"};
    r->counters[COUNT_OMITTED_FIELDS] = (struct counter){
        "field_uninspectable", "targets or header values were left out, being opaque or nested too deeply",
        "see the limits in docs/containers.md"};
    r->counters[COUNT_OPAQUE_PARTS] = (struct counter){
        "opaque_replaced", "images, sounds, documents or other opaque parts became placeholders"};
    r->counters[COUNT_DROPPED_LOGPROBS] = (struct counter){
        "logprobs_dropped", "lists of log probabilities became null, since they may spell personal data",
        "see the streams in docs/containers.md"};
    r->counters[COUNT_RESIDUES] = (struct counter){
        "raw_value_remained",
        "bodies, targets or header values were left out, since a personal value was still in them afterwards",
        "they hold it in a form that redaction does not rewrite: see the last pass in docs/redaction.md"};
    r->counters[COUNT_MASKED] = (struct counter){"masked_by_rule", "values masked by your rules"};
    r->counters[COUNT_DROPPED] = (struct counter){"dropped_by_rule", "values dropped by your rules"};
    return r;
}

void redactor_free(struct redactor *r)
{
    if (!r)
        return;
    key_wipe(&r->key);
    rules_free(r->rules);
    free(r);
}

struct counters redactor_counters(const struct redactor *r)
{
    return (struct counters){r->counters, COUNTER_COUNT};
}

void redactor_explain_to(struct redactor *r, const struct explainer *explainer)
{
    r->explainer = explainer;
}

void redactor_follow(struct redactor *r, const struct rules *rules)
{
    if (rules == r->rules)
        return;
    rules_free(r->rules);
    r->rules = rules_share(rules);
    memset(&r->memo, 0, sizeof(r->memo));
}

/* A case with no id, such as a line of the filter, goes by its text. */
static struct slice scope_of(const struct key *key, struct agent_case *c)
{
    const struct message *text = c->turns.count ? c->turns.items[0].response : NULL;
    if (c->id.len || !text)
        return c->id;
    uint8_t *hash = arena_alloc(&c->arena, KEY_BYTES);
    key_hash(key, "text scope", text->body, hash);
    return slice_at(hash, KEY_BYTES);
}

static void job_start(struct job *job, struct redactor *r, struct agent_case *c)
{
    *job = (struct job){.r = r,
                        .knowledge = {&job->arena, &job->key, c, r->counters},
                        .tree = {&job->knowledge, &job->arena, &r->memo}};
    job->key = r->key;
    if (rules_are_scoped_to_case(r->rules) && !c->scope.len && !c->surrogates.count)
        c->scope = scope_of(&r->key, c);
    if (c->scope.len)
        key_hash(&r->key, "case scope", c->scope, job->key.bytes);
    job->ruling = (struct ruling){r->rules, &job->tree};
    job->tree.ruling = r->rules ? &job->ruling : NULL;
    knowledge_open(&job->knowledge);
}

static void job_end(struct job *job)
{
    job->r->counters[COUNT_DROPPED_LOGPROBS].value += job->tree.logprobs_dropped;
    job->r->counters[COUNT_OPAQUE_PARTS].value += job->tree.opaque_replaced;
    job->r->counters[COUNT_MASKED].value += job->ruling.masked;
    job->r->counters[COUNT_DROPPED].value += job->ruling.dropped;
    key_wipe(&job->key);
    map_free(&job->ruling.limited);
    tree_free(&job->tree);
    knowledge_close(&job->knowledge);
    arena_free(&job->arena);
}

static void leave_out(struct job *job, const struct place *place, struct slice why, size_t counter)
{
    *place->text = place->stand_in;
    if (place->body_of)
        place->body_of->omitted = why;
    job->r->counters[counter].value++;
}

static void rewrite(struct job *job, const struct place *place)
{
    if (place->node && !place->node->uninspectable) {
        struct slice text = tree_rewrite(&job->tree, place->node, &job->knowledge.c->arena);
        /* A shared node may borrow its text from decoded bytes, which do not outlive the job. */
        if (place->node->edits.count)
            *place->text = text;
        if (job->r->explainer && place->body_of)
            explain_tree(place->node, job->r->explainer);
        return;
    }
    leave_out(job, place, S(OMITTED_UNINSPECTABLE),
              place->body_of ? COUNT_OMITTED_BODIES : COUNT_OMITTED_FIELDS);
}

/* All that was learned and meant to go wherever it stands. A town or a signature may spell a name. */
static void brief_audit(struct job *job, struct audit *audit)
{
    const struct map_entry *entry;
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        for (size_t cursor = 0; (entry = map_next(&job->knowledge.values[family], &cursor));) {
            const struct value *v = entry->value;
            if (v->spreads && !v->kept && !value_is_surrogate(v))
                audit_add(audit, v->original, family == FAMILY_WORD);
        }
    }
    EACH (label, job->tree.labels)
        if (!node_changes(&job->tree, *label))
            audit_allow(audit, (*label)->text);
    EACH (sealed, job->tree.sealed)
        audit_allow(audit, *sealed);
    EACH (kept, job->ruling.kept)
        audit_allow(audit, *kept);
}

static void audit_places(struct job *job)
{
    AUTO(audit_free) struct audit audit = {0};
    brief_audit(job, &audit);
    EACH (place, job->places) {
        if (!has_room(&job->knowledge, job->knowledge.map_bytes + place->text->len))
            return;
        bool is_body = place->body_of && place->text == &place->body_of->body;
        if (audit_finds(&audit, *place->text) || (is_body && audit_finds_in_stream(&audit, place->body_of)))
            leave_out(job, place, S(OMITTED_RESIDUE), COUNT_RESIDUES);
    }
}

static void apply_rules(struct job *job)
{
    EACH (place, job->places)
        ruling_teach(&job->ruling, place->node, place->request);
    ruling_apply(&job->ruling);
    EACH (place, job->places)
        if (place->is_compared && place->node && ruling_withholds(&job->ruling, place->node))
            case_add_doubt(job->knowledge.c, S(DOUBT_WITHHELD));
}

static void remove_nameless(header_list *headers)
{
    size_t staying = 0;
    EACH (header, *headers)
        if (header->name.len)
            headers->items[staying++] = *header;
    headers->count = staying;
}

static void remove_dropped_headers(struct job *job)
{
    EACH (m, job->messages) {
        remove_nameless(&(*m)->headers);
        remove_nameless(&(*m)->trailers);
    }
}

static void redact(struct redactor *r, struct agent_case *c, bool with_verdict)
{
    struct job job;
    job_start(&job, r, c);
    job_read_case(&job, c, with_verdict);
    if (r->rules && !allowance.exceeded)
        apply_rules(&job);
    EACH (place, job.places)
        if (!allowance.exceeded)
            rewrite(&job, place);
    if (job.knowledge.has_any && has_room(&job.knowledge, job.knowledge.map_bytes))
        audit_places(&job);
    if (r->rules && !allowance.exceeded) {
        remove_dropped_headers(&job);
        job_mask_sums(&job, c);
    }
    job_end(&job);
    struct slice id = rules_id(r->rules, &r->key, &c->arena);
    c->rules_id = c->redacted && !slice_equal(c->rules_id, id) ? S(RULES_MIXED) : id;
    c->redacted = !allowance.exceeded;
    c->key_id = arena_copy(&c->arena, slice_of(r->key.id));
}

void redact_case(struct redactor *r, struct agent_case *c)
{
    redact(r, c, false);
}

void redact_stored_case(struct redactor *r, struct agent_case *c)
{
    struct slice made_under = c->redacted ? c->key_id : S("");
    redact(r, c, true);
    if (made_under.len)
        c->key_id = made_under;
}

const struct message *redact_request_alike(struct redactor *r, struct arena *arena,
                                           const struct agent_case *c, const struct message *request)
{
    AUTO_CASE struct agent_case *lone = case_new();
    case_borrow_surrogates(lone, c);
    struct turn *turn = list_push(&lone->arena, &lone->turns);
    struct call *call = list_push(&lone->arena, &turn->calls);
    call->request = message_borrow(&lone->arena, request);
    redact_case(r, lone);
    return message_copy(arena, call->request);
}

void redact_text(struct redactor *r, struct slice text, struct buffer *out)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message message = {.body = text};
    list_push(&c->arena, &c->turns)->response = &message;
    redact_case(r, c);
    if (message.omitted.len)
        buffer_printf(out, "{\"omitted\":\"%.*s\"}", FMT(message.omitted));
    else
        buffer_add(out, message.body);
}
