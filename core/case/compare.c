#include "core/case/compare.h"
#include "core/wire/mail.h"

#include "core/base/map.h"
#include "core/base/utf8.h"
#include "core/case/document.h"
#include "core/case/minted.h"
#include "core/case/operation.h"
#include "core/case/volatile.h"
#include "core/wire/credential.h"
#include "core/wire/grpc.h"
#include "core/wire/url.h"

enum { MAX_CHANGES = 20, MAX_SHOWN_BYTES = 120, CONTEXT_BYTES = 30 };

struct pass {
    struct message_pair pair;
    bool describing; /* otherwise it stops at the first difference */
    bool differs;
    bool in_document; /* and not at the method, the path or the like */
    bool in_reply;
    const char *prefix; /* of the fields now being compared */
    field_change_list changes;
};

static struct slice excerpt(struct arena *arena, const struct json *value, size_t differs_at)
{
    if (!value)
        return (struct slice){0};
    if (value->raw.len <= MAX_SHOWN_BYTES)
        return arena_copy(arena, value->raw);
    size_t skipped = differs_at > CONTEXT_BYTES ? utf8_head(value->raw, differs_at - CONTEXT_BYTES).len : 0;
    struct slice rest = slice_from(value->raw, skipped), shown = utf8_head(rest, MAX_SHOWN_BYTES);
    return arena_printf(arena, "%s%.*s%s", skipped ? "…" : "", FMT(shown), shown.len < rest.len ? "…" : "");
}

static size_t shared_prefix(const struct json *a, const struct json *b)
{
    size_t len = 0;
    while (a && b && len < a->raw.len && len < b->raw.len && a->raw.ptr[len] == b->raw.ptr[len])
        len++;
    return len;
}

static bool is_volatile(struct pass *p, const struct document_change *change)
{
    const struct json *before = change->before, *after = change->after;
    if (!before || !after || before->type != after->type ||
        (before->type != JSON_STRING && before->type != JSON_NUMBER))
        return false;
    return differs_only_in_volatile(&p->pair, change->key, json_text(p->pair.scratch, before),
                                    json_text(p->pair.scratch, after));
}

static bool is_tolerated(const struct pass *p, const struct document_change *change)
{
    const struct comparison *sides = p->pair.sides;
    return sides->tolerates && strcmp(p->prefix, "header ") != 0 &&
           !slice_is_one_of(change->path, "method host path") && sides->tolerates(sides->user, change);
}

static void describe(const struct pass *p, field_change_list *changes, const struct document_change *change)
{
    struct arena *arena = p->pair.sides->arena;
    size_t at = shared_prefix(change->before, change->after);
    *list_push(arena, changes) = (struct field_change){
        arena_printf(arena, "%s%.*s", p->prefix, FMT(change->path.len ? change->path : S("body"))),
        excerpt(arena, change->before, at), excerpt(arena, change->after, at)};
}

static bool is_ignored(const struct pass *p, const struct document_change *change)
{
    const struct comparison *sides = p->pair.sides;
    if (!sides->ignores || !p->in_document || change->path.len == 0 ||
        !sides->ignores->hides(sides->ignores, p->in_reply ? NULL : p->pair.made,
                               arena_printf(p->pair.scratch, "%s%.*s", p->prefix, FMT(change->path))))
        return false;
    if (sides->ignored)
        describe(p, sides->ignored, change);
    return true;
}

static bool note_change(void *user, const struct document_change *change)
{
    struct pass *p = user;
    if (is_volatile(p, change) || is_ignored(p, change) || is_tolerated(p, change))
        return true;
    p->differs = true;
    if (!p->describing)
        return false;
    describe(p, &p->changes, change);
    return p->changes.count < MAX_CHANGES;
}

/* A side whose `ptr` is NULL lacks the field. */
static bool compare_text(struct pass *p, struct slice field, struct slice before, struct slice after)
{
    if (slice_equal(before, after))
        return true;
    struct arena *scratch = p->pair.scratch;
    return note_change(p, &(struct document_change){field, field,
                                                    before.ptr ? document_string(scratch, before) : NULL,
                                                    after.ptr ? document_string(scratch, after) : NULL});
}

static bool compare_documents(struct pass *p, const char *prefix, const struct json *before,
                              const struct json *after)
{
    p->prefix = prefix;
    p->in_document = true;
    bool going = document_diff(p->pair.scratch, before, after, note_change, p);
    p->prefix = "";
    p->in_document = false;
    return going;
}

/* A multipart body's boundary is drawn anew each time. */
static struct slice body_without_boundary(struct arena *arena, const struct message *m)
{
    struct slice type = message_header(m, "content-type");
    size_t at = slice_find_nocase(type, S("boundary="));
    if (at == NOT_FOUND)
        return m->body;
    struct slice rest = slice_from(type, at + S("boundary=").len);
    struct slice boundary = slice_cut(&rest, slice_skip(&rest, S("\"")) ? '"' : ';');
    AUTO_BUFFER struct buffer out = {0};
    for (rest = m->body; boundary.len && (at = slice_find(rest, boundary)) != NOT_FOUND;) {
        buffer_add(&out, slice_head(rest, at));
        rest = slice_from(rest, at + boundary.len);
    }
    buffer_add(&out, rest);
    return buffer_move(&out, arena);
}

static bool compare_bodies(struct pass *p)
{
    const struct message *recorded = p->pair.recorded, *made = p->pair.made;
    if (slice_equal(recorded->body, made->body) && recorded->messages.count == 0 &&
        made->messages.count == 0 && !message_is_mail(made))
        return true;
    struct arena *scratch = p->pair.scratch;
    struct operation old = operation_of(scratch, recorded), new = operation_of(scratch, made);
    if (!compare_text(p, S("operation"), old.name, new.name))
        return false;
    const struct json *before = operation_document(scratch, &old, recorded);
    const struct json *after = operation_document(scratch, &new, made);
    if (before && after)
        return compare_documents(p, "", before, after);
    if (recorded->messages.count || made->messages.count)
        return note_change(p, &(struct document_change){S("messages"), S(""), before, after});
    return compare_text(p, S("body"), body_without_boundary(scratch, recorded),
                        body_without_boundary(scratch, made));
}

static bool is_idempotency_header(struct slice name)
{
    return slice_ends_with_nocase(name, S("idempotency-key")) || slice_is_one_of(name, "paypal-request-id");
}

/* X-Retry-Count tells one attempt from the next, but X-Attempt-Capture and X-Auto-Retry ask for something. */
static bool counts_attempts(struct slice name)
{
    static const char *const endings[] = {"retry-count",  "retry-num",     "retry-number",    "retry-attempt",
                                          "retry-reason", "retrycount",    "request-attempt", "attempt-count",
                                          "attempt-num",  "attempt-number"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with_nocase(name, slice_of(endings[i])))
            return true;
    return slice_is_one_of(name, "attempt retry x-attempt x-retry");
}

bool is_incidental_header(struct slice name)
{
    static const struct slice prefixes[] = {
        S_INIT("accept"),
        S_INIT("sec-"),
        S_INIT("x-stainless-"),
        S_INIT("x-b3-"),
        S_INIT("x-datadog-"),
        S_INIT("x-forwarded-"),
        S_INIT("x-envoy-"),
        S_INIT("amz-sdk-"),
        S_INIT("x-stripe-client-"),
        S_INIT("x-client-version"),
        S_INIT("grpc-"),
        S_INIT("mcp-session-id"),
        S_INIT("mcp-protocol-version"),
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts_with_nocase(name, prefixes[i]))
            return true;
    return header_is_transport(name) || is_credential_name(name) || is_per_request_field(name) ||
           counts_attempts(name) || is_idempotency_header(name) ||
           slice_ends_with_nocase(name, S("user-agent")) ||
           slice_is_one_of(
               name, "b3 baggage cache-control content-digest content-md5 content-type cookie date digest "
                     "newrelic pragma priority sentry-trace traceparent tracestate via x-amz-content-sha256 "
                     "x-amz-date x-app-version x-cloud-trace-context x-goog-api-client x-release");
}

static const struct json *document_of_headers(struct arena *arena, const struct message *m)
{
    AUTO_BUFFER struct buffer form = {0};
    EACH (header, m->headers) {
        if (is_incidental_header(header->name))
            continue;
        size_t start = form.len;
        url_encode(&form, header->name, URL_FORM);
        for (size_t i = start; i < form.len; i++)
            form.ptr[i] = to_lower(form.ptr[i]);
        buffer_add_byte(&form, '=');
        url_encode(&form, header->value, URL_FORM);
        buffer_add_byte(&form, '&');
    }
    return document_of_form(arena, buffer_move(&form, arena));
}

static struct slice idempotency_header(const struct message *request)
{
    EACH (header, request->headers)
        if (is_idempotency_header(header->name))
            return header->value;
    return (struct slice){0};
}

static bool compare_headers(struct pass *p)
{
    const struct message *recorded = p->pair.recorded, *made = p->pair.made;
    if (message_is_mail(recorded) && message_is_mail(made)) /* the envelope is compared with the body */
        return true;
    /* The key's value means nothing, but without one a retry pays twice. */
    if (idempotency_header(recorded).len && !idempotency_header(made).len &&
        !compare_text(p, S("header idempotency-key"), idempotency_header(recorded), (struct slice){0}))
        return false;
    struct slice old_type = message_media_type(recorded), new_type = message_media_type(made);
    if (made->body.len && old_type.len && !slice_equal_nocase(old_type, new_type) &&
        !compare_text(p, S("header content-type"), old_type, new_type))
        return false;
    return compare_documents(p, "header ", document_of_headers(p->pair.scratch, recorded),
                             document_of_headers(p->pair.scratch, made));
}

/* Decoded, except that an escaped slash is not a separator. */
static struct slice canonical_path(struct arena *arena, struct slice target)
{
    struct slice path = target_path(target);
    return slice_find_nocase(path, S("%2f")) == NOT_FOUND ? url_decode(arena, path, URL_PATH) : path;
}

uint64_t request_outline(const struct message *request, const alias_list *aliases)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice path = canonical_path(&scratch, request->target);
    uint64_t outline = 0;
    for (path = aliases ? alias_apply(&scratch, aliases, S("path"), path) : path; path.len;) {
        struct slice words;
        minted_next(&path, S("path"), &words);
        outline = outline * 31 + hash_bytes(words);
    }
    return outline;
}

static void compare_requests(struct pass *p, enum compared_parts parts)
{
    const struct message *recorded = p->pair.recorded, *made = p->pair.made;
    struct arena *scratch = p->pair.scratch;
    struct slice old_query = target_query(recorded->target), new_query = target_query(made->target);
    if (compare_text(p, S("method"), recorded->method, made->method) &&
        (requests_share_host(recorded, made) || compare_text(p, S("host"), recorded->host, made->host)) &&
        compare_text(p, S("path"), canonical_path(scratch, recorded->target),
                     canonical_path(scratch, made->target)) &&
        (slice_equal(old_query, new_query) || compare_documents(p, "?", document_of_form(scratch, old_query),
                                                                document_of_form(scratch, new_query))) &&
        compare_bodies(p) && parts == COMPARE_WITH_HEADERS)
        compare_headers(p);
}

static struct pass pass_over(const struct comparison *c, struct arena *scratch,
                             const struct message *recorded, const struct message *made)
{
    return (struct pass){.pair = {.sides = c, .scratch = scratch, .recorded = recorded, .made = made},
                         .prefix = ""};
}

bool requests_match(const struct comparison *c, const struct message *recorded, const struct message *made,
                    enum compared_parts parts)
{
    if (!slice_equal(recorded->method, made->method) || !requests_share_host(recorded, made))
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct pass p = pass_over(c, &scratch, recorded, made);
    compare_requests(&p, parts);
    return !p.differs;
}

void requests_pair(const struct comparison *c, const struct message *recorded, const struct message *made)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pass p = pass_over(c, &scratch, recorded, made);
    compare_requests(&p, COMPARE_CONTENT);
    EACH (alias, p.pair.minted)
        alias_add(c->arena, c->aliases, *alias);
}

field_change_list requests_compare(const struct comparison *c, const struct message *recorded,
                                   const struct message *made, enum compared_parts parts)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pass p = pass_over(c, &scratch, recorded, made);
    p.describing = true;
    compare_requests(&p, parts);
    return p.changes;
}

field_change_list responses_compare(const struct comparison *c, const struct message *recorded,
                                    const struct message *made)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pass p = pass_over(c, &scratch, recorded, made);
    p.describing = p.in_reply = true;
    if (recorded->status != made->status)
        *list_push(c->arena, &p.changes) =
            (struct field_change){S("status"), arena_printf(c->arena, "%d", recorded->status),
                                  arena_printf(c->arena, "%d", made->status)};
    if (grpc_status(recorded) != grpc_status(made))
        *list_push(c->arena, &p.changes) =
            (struct field_change){S("grpc-status"), arena_printf(c->arena, "%d", grpc_status(recorded)),
                                  arena_printf(c->arena, "%d", grpc_status(made))};
    compare_bodies(&p);
    return p.changes;
}

field_change_list request_fields(const struct comparison *c, const struct message *request, bool is_recorded)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison whole = *c;
    whole.ignores = NULL;
    struct pass p = pass_over(&whole, &scratch, request, request);
    p.describing = true;
    struct operation operation = operation_of(&scratch, request);
    const struct json *fields = operation_document(&scratch, &operation, request),
                      *none = document_of_form(&scratch, S(""));
    if (json_is(fields, JSON_OBJECT))
        compare_documents(&p, "", is_recorded ? fields : none, is_recorded ? none : fields);
    return p.changes;
}

static struct slice without_default_port(struct slice host)
{
    return slice_ends_with(host, S(":80")) || slice_ends_with(host, S(":443")) ? host_without_port(host)
                                                                               : host;
}

static bool is_address(struct slice host)
{
    return host.len && (host.ptr[0] == '[' || is_digit(host.ptr[host.len - 1]));
}

/* SMTP names no host, so without TLS capture knows only the server's address. */
static bool mails_share_host(struct slice a, struct slice b)
{
    return is_address(a) || is_address(b) || slice_equal_nocase(a, b);
}

bool requests_share_host(const struct message *a, const struct message *b)
{
    if (message_is_mail(a) && message_is_mail(b))
        return mails_share_host(host_without_port(a->host), host_without_port(b->host));
    return slice_equal_nocase(without_default_port(a->host), without_default_port(b->host));
}

bool segment_is_id(struct slice segment)
{
    size_t digits = 0, lower = 0;
    for (size_t i = 0; i < segment.len; i++) {
        digits += is_digit(segment.ptr[i]);
        lower += is_lower(segment.ptr[i]);
    }
    bool is_version =
        segment.len > 1 && segment.len <= 3 && segment.ptr[0] == 'v' && digits == segment.len - 1;
    return segment.len && !is_version && (digits > 0 || lower == 0 || slice_contains(segment, S("@")));
}

bool requests_share_operation(const struct message *a, const struct message *b)
{
    if (!slice_equal(a->method, b->method) || !requests_share_host(a, b))
        return false;
    struct slice first = target_path(a->target), second = target_path(b->target);
    while (first.len && second.len) {
        struct slice one = slice_cut(&first, '/'), other = slice_cut(&second, '/');
        if (!slice_equal(one, other) && !segment_is_id(one) && !segment_is_id(other))
            return false;
    }
    AUTO_ARENA struct arena scratch = {0};
    return first.len == second.len &&
           slice_equal(operation_of(&scratch, a).name, operation_of(&scratch, b).name);
}

static struct slice stated_key(struct arena *arena, const struct message *request)
{
    struct slice key = idempotency_header(request);
    if (key.len)
        return key;
    struct operation operation = operation_of(arena, request);
    EACH_JSON (member, operation_document(arena, &operation, request))
        if (slice_is_one_of(member->key, "idempotency_key idempotencyKey"))
            return json_text(arena, member);
    return key;
}

static bool names_an_account(struct slice header)
{
    struct slice words = S("account tenant merchant organi workspace on-behalf-of stripe-context");
    while (words.len)
        if (slice_find_nocase(header, slice_cut(&words, ' ')) != NOT_FOUND)
            return !is_incidental_header(header);
    return false;
}

/* A server keeps each account's keys apart, so one key for two accounts makes two actions. */
struct slice idempotency_key(struct arena *arena, const struct message *request)
{
    struct slice key = stated_key(arena, request);
    AUTO_BUFFER struct buffer accounts = {0};
    EACH (header, request->headers)
        if (key.len && names_an_account(header->name))
            buffer_printf(&accounts, " %.*s", FMT(header->value));
    return accounts.len ? arena_printf(arena, "%.*s%.*s", FMT(key), FMT(buffer_slice(&accounts))) : key;
}
