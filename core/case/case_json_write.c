#include "core/case/case_json.h"

#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "core/case/blast.h"

static void open_item(struct buffer *out, char bracket)
{
    json_write_comma(out);
    buffer_add_byte(out, bracket);
}

/* Inlined, like its callers, so that a key's length is known as it is compiled. */
__attribute__((always_inline)) static inline void write_key(struct buffer *out, const char *key,
                                                            const char *suffix)
{
    json_write_comma(out);
    size_t len = strlen(key) + strlen(suffix) + 3;
    char *to = buffer_reserve(out, len);
    *to++ = '"';
    to = mempcpy(mempcpy(to, key, strlen(key)), suffix, strlen(suffix));
    *to++ = '"';
    *to = ':';
    out->len += len;
}

static inline void open_member(struct buffer *out, const char *key, char bracket)
{
    write_key(out, key, "");
    buffer_add_byte(out, bracket);
}

static inline void write_literal(struct buffer *out, const char *key, const char *literal)
{
    write_key(out, key, "");
    buffer_add(out, slice_of(literal));
}

static inline void write_number(struct buffer *out, const char *key, long long number)
{
    write_key(out, key, "");
    buffer_add_number(out, number);
}

static void write_base64(struct buffer *out, struct slice bytes)
{
    buffer_add_byte(out, '"');
    base64_encode(out, bytes);
    buffer_add_byte(out, '"');
}

/* False if it is not UTF-8, and then nothing is written. */
static bool write_utf8(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    if (!json_escape_utf8(out, text)) {
        out->len--;
        return false;
    }
    buffer_add_byte(out, '"');
    return true;
}

/* JSON holds only UTF-8, so other text is written twice: to be read, and exactly. */
static void write_twice(struct buffer *out, const char *key, struct slice text)
{
    json_write_string(out, text);
    write_key(out, key, "_base64");
    write_base64(out, text);
}

static inline void write_text(struct buffer *out, const char *key, struct slice text)
{
    write_key(out, key, "");
    if (!write_utf8(out, text))
        write_twice(out, key, text);
}

static inline void write_text_if_any(struct buffer *out, const char *key, struct slice text)
{
    if (text.len)
        write_text(out, key, text);
}

static void write_body(struct buffer *out, struct slice body)
{
    size_t start = out->len;
    write_key(out, "body", "");
    if (write_utf8(out, body))
        return;
    out->len = start;
    write_key(out, "body", "_base64");
    write_base64(out, body);
}

static inline void write_time(struct buffer *out, const char *key, int64_t time_ns)
{
    if (time_ns < 1000) /* unknown, or written as the epoch, which would read back as unknown */
        return;
    open_member(out, key, '"');
    time_format(out, time_ns);
    buffer_add_byte(out, '"');
}

static void write_pairs(struct buffer *out, header_list headers, void (*write)(struct buffer *, struct slice))
{
    buffer_add_byte(out, '[');
    EACH (header, headers) {
        open_item(out, '[');
        write(out, header->name);
        buffer_add_byte(out, ',');
        write(out, header->value);
        buffer_add_byte(out, ']');
    }
    buffer_add_byte(out, ']');
}

static bool write_utf8_pairs(struct buffer *out, header_list headers)
{
    buffer_add_byte(out, '[');
    EACH (header, headers) {
        json_write_comma(out);
        buffer_add(out, S("[\""));
        if (!json_escape_utf8(out, header->name))
            return false;
        buffer_add(out, S("\",\""));
        if (!json_escape_utf8(out, header->value))
            return false;
        buffer_add(out, S("\"]"));
    }
    buffer_add_byte(out, ']');
    return true;
}

static inline void write_headers(struct buffer *out, const char *key, header_list headers)
{
    write_key(out, key, "");
    size_t start = out->len;
    if (write_utf8_pairs(out, headers))
        return;
    out->len = start;
    write_pairs(out, headers, json_write_string);
    write_key(out, key, "_base64");
    write_pairs(out, headers, write_base64);
}

static void write_socket_messages(struct buffer *out, const struct message *m)
{
    open_member(out, "messages", '[');
    EACH (message, m->messages) {
        open_item(out, '{');
        write_text(out, "type", slice_of(socket_message_type_names[message->type]));
        if (message->code)
            write_number(out, "code", message->code);
        write_body(out, message->body);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

/* Most parts follow at once and wait for nothing new, so only the others are listed. */
static void write_cues(struct buffer *out, const struct message *m)
{
    size_t start = out->len, after = 0;
    bool any = false;
    open_member(out, "cues", '[');
    EACH (cue, m->cues) {
        if (cue->delay_ns < NS_PER_MS && cue->after == after)
            continue;
        any = true;
        after = cue->after;
        open_item(out, '[');
        buffer_add_number(out, cue - m->cues.items);
        buffer_add_byte(out, ',');
        buffer_add_number(out, cue->delay_ns > 0 ? cue->delay_ns / NS_PER_MS : 0);
        buffer_add_byte(out, ',');
        buffer_add_number(out, (int64_t)after);
        buffer_add_byte(out, ']');
    }
    buffer_add_byte(out, ']');
    out->len = any ? out->len : start;
}

static void write_content(struct buffer *out, const struct message *m)
{
    write_headers(out, "headers", m->headers);
    write_body(out, m->body);
    if (m->trailers.count)
        write_headers(out, "trailers", m->trailers);
    if (m->messages.count)
        write_socket_messages(out, m);
    if (m->cues.count)
        write_cues(out, m);
    if (m->http2)
        write_literal(out, "http2", "true");
    write_text_if_any(out, "omitted", m->omitted);
    if (m->unfinished)
        write_literal(out, "unfinished", "true");
    write_time(out, "started", m->started_ns);
    write_time(out, "ended", m->ended_ns);
}

static void write_exchange(struct buffer *out, const struct message *request, const struct message *response)
{
    write_literal(out, "request", request ? "{" : "null");
    if (request) {
        write_text(out, "method", request->method);
        write_text(out, "scheme", request->scheme);
        write_text(out, "host", request->host);
        write_text(out, "target", request->target);
        write_content(out, request);
        buffer_add_byte(out, '}');
    }
    write_literal(out, "response", response ? "{" : "null");
    if (response) {
        write_number(out, "status", response->status);
        write_content(out, response);
        buffer_add_byte(out, '}');
    }
}

static void write_money(struct buffer *out, struct money value)
{
    if (value.amount.len == 0)
        return;
    open_member(out, "value", '{');
    write_text(out, "amount", value.amount);
    write_text_if_any(out, "currency", value.currency);
    buffer_add_byte(out, '}');
}

static void write_call(struct buffer *out, const struct call *call)
{
    open_item(out, '{');
    write_text(out, "kind", slice_of(call_kind_names[call->kind]));
    write_exchange(out, call->request, call->response);
    if (call->fault.len)
        write_text(out, "fault", call->fault);
    else
        write_literal(out, "fault", "null");
    if (call->placed != PLACED_UNSTATED)
        write_text(out, "placed", slice_of(placement_names[call->placed]));
    if (call->answered_by != ANSWERED_BY_PRODUCTION)
        write_text(out, "answered_by", slice_of(answerer_names[call->answered_by]));
    write_text_if_any(out, "tool", call->tool);
    if (call->risk != RISK_UNSTATED)
        write_text(out, "risk", slice_of(risk_names[call->risk]));
    if (call->duty != DUTY_NONE)
        write_text(out, "role", slice_of(duty_names[call->duty]));
    write_money(out, call->value);
    buffer_add_byte(out, '}');
}

static void write_turn(struct buffer *out, const struct turn *turn)
{
    open_item(out, '{');
    write_exchange(out, turn->request, turn->response);
    open_member(out, "calls", '[');
    EACH (call, turn->calls)
        write_call(out, call);
    if (turn->webhooks.count)
        buffer_add(out, S("],\"webhooks\":["));
    EACH (delivery, turn->webhooks) {
        open_item(out, '{');
        write_exchange(out, delivery->request, delivery->response);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}"));
}

static void write_turns(struct buffer *out, const char *key, turn_list turns)
{
    open_member(out, key, '[');
    EACH (turn, turns)
        write_turn(out, turn);
    buffer_add_byte(out, ']');
}

static void write_texts_if_any(struct buffer *out, const char *key, slice_list texts)
{
    if (texts.count == 0)
        return;
    open_member(out, key, '[');
    EACH (text, texts) {
        json_write_comma(out);
        json_write_string(out, *text);
    }
    buffer_add_byte(out, ']');
}

static void write_expectations(struct buffer *out, const struct verdict *v)
{
    open_member(out, "expectations", '[');
    EACH (expectation, v->expectations) {
        open_item(out, '{');
        write_text(out, "kind", expectation->kind);
        write_text(out, "text", expectation->text);
        write_literal(out, "met", expectation->met ? "true" : "false");
        write_text_if_any(out, "detail", expectation->detail);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void write_differences(struct buffer *out, const char *key, difference_list differences)
{
    open_member(out, key, '[');
    EACH (d, differences) {
        open_item(out, '{');
        write_text(out, "kind", slice_of(difference_kind_names[d->kind]));
        write_number(out, "turn", (long long)d->turn);
        if (d->is_consequence)
            write_literal(out, "consequence", "true");
        if (d->is_excused)
            write_literal(out, "excused", "true");
        write_text(out, "method", d->method);
        write_text(out, "host", d->host);
        write_text(out, "target", d->target);
        write_text_if_any(out, "operation", d->operation);
        open_member(out, "fields", '[');
        EACH (change, d->fields) {
            open_item(out, '{');
            write_text(out, "field", change->field);
            write_text_if_any(out, "before", change->before);
            write_text_if_any(out, "after", change->after);
            buffer_add_byte(out, '}');
        }
        buffer_add(out, S("]}"));
    }
    buffer_add_byte(out, ']');
}

static void write_blast(struct buffer *out, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    struct blast blast = blast_of(&scratch, c);
    write_key(out, "blast", "");
    blast_write_json(out, &blast);
}

static void write_verdict(struct buffer *out, const struct agent_case *c)
{
    const struct verdict *v = c->verdict;
    open_member(out, "verdict", '{');
    write_text(out, "outcome", slice_of(outcome_names[v->outcome]));
    write_literal(out, "passed", v->passed ? "true" : "false");
    write_text_if_any(out, "reason", v->reason);
    write_differences(out, "differences", v->differences);
    if (v->diverged_at)
        write_number(out, "diverged_at", (long long)v->diverged_at);
    if (v->rewordings.count)
        write_differences(out, "reworded", v->rewordings);
    if (v->proposals.count)
        write_differences(out, "proposed", v->proposals);
    if (v->prompt_differences.count)
        write_differences(out, "prompt_differences", v->prompt_differences);
    if (v->reply_differences.count)
        write_differences(out, "reply_differences", v->reply_differences);
    if (v->ignored.count)
        write_differences(out, "ignored", v->ignored);
    open_member(out, "violations", '[');
    EACH (violation, v->violations) {
        open_item(out, '{');
        write_text(out, "kind", violation->kind);
        write_text_if_any(out, "detail", violation->detail);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
    write_text_if_any(out, "agent_output", v->agent_output);
    if (v->expectations.count)
        write_expectations(out, v);
    write_texts_if_any(out, "faults", v->faults);
    if (v->recovery != RECOVERY_UNTESTED)
        write_text(out, "recovery", slice_of(recovery_names[v->recovery]));
    write_texts_if_any(out, "warnings", v->warnings);
    write_text_if_any(out, "command", v->command);
    if (!v->lacks_blast)
        write_blast(out, c);
    buffer_add_byte(out, '}');
}

static void write_surrogates(struct buffer *out, const struct agent_case *c)
{
    open_member(out, "surrogates", '[');
    EACH (surrogate, c->surrogates) {
        open_item(out, '{');
        write_text(out, "kind", surrogate->kind);
        write_text(out, "text", surrogate->text);
        write_text_if_any(out, "tag", surrogate->tag);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void write_records(struct buffer *out, const struct agent_case *c)
{
    open_member(out, "records", '[');
    EACH (record, c->records) {
        open_item(out, '{');
        write_text(out, "host", record->host);
        write_text(out, "collection", record->collection);
        write_text(out, "id", record->id);
        write_text_if_any(out, "before", record->before);
        write_text_if_any(out, "after", record->after);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static void write_ledger(struct buffer *out, const struct agent_case *c)
{
    open_member(out, "ledger", '[');
    EACH (posting, c->ledger) {
        open_item(out, '{');
        write_number(out, "call", (long long)posting->call);
        write_text(out, "from", posting->from);
        write_text(out, "to", posting->to);
        write_money(out, posting->value);
        if (posting->pending)
            write_literal(out, "pending", "true");
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

void case_write_json(struct buffer *out, const struct agent_case *c, struct slice header_key_id)
{
    buffer_add(out, S("{\"type\":\"case\""));
    write_text(out, "id", c->id);
    if (!slice_equal(c->key_id, header_key_id))
        write_text_if_any(out, "key_id", c->key_id);
    write_text_if_any(out, "scope", c->scope);
    write_text_if_any(out, "rules_id", c->rules_id);
    if (c->address_hidden)
        buffer_add(out, S(",\"address_hidden\":true"));
    if (c->verdict || c->repeat)
        write_number(out, "repeat", c->repeat);
    if (c->verdict)
        write_verdict(out, c);
    write_text_if_any(out, "receipt", c->receipt);
    write_texts_if_any(out, "part_receipts", c->part_receipts);
    write_texts_if_any(out, "doubts", c->doubts);
    write_text_if_any(out, "category", c->category);
    write_text_if_any(out, "market", c->market);
    if (c->trial.seed || c->trial.faults.len)
        write_number(out, "seed", (long long)c->trial.seed);
    write_text_if_any(out, "faults", c->trial.faults);
    write_text_if_any(out, "faults_met", c->trial.met);
    write_text_if_any(out, "budgets", c->trial.budgets);
    write_text_if_any(out, "instruction", c->trial.instruction);
    write_text_if_any(out, "instruction_tool", c->trial.instruction_tool);
    write_text_if_any(out, "scenario", c->scenario);
    write_turns(out, "turns", c->turns);
    if (c->baseline.count)
        write_turns(out, "baseline", c->baseline);
    if (c->records.count)
        write_records(out, c);
    if (c->ledger.count)
        write_ledger(out, c);
    if (c->surrogates.count)
        write_surrogates(out, c);
    buffer_add_byte(out, '}');
}
