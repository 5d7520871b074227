#include "core/case/alias.h"

#include "core/case/conversation.h"
#include "core/case/document.h"
#include "core/case/minted.h"
#include "core/wire/dialect.h"
#include "core/wire/url.h"

/* An id this long is taken to mean the same wherever it stands as a word. */
enum { DISTINCTIVE_LEN = 6, MAX_ALIASES = 1024 };

static size_t find_word(struct slice text, struct slice word)
{
    for (size_t from = 0, found; (found = slice_find(slice_from(text, from), word)) != NOT_FOUND;) {
        size_t start = from + found, end = start + word.len;
        /* What precedes may be a protobuf length, or the tail of an escape: "\n" or "%2F". */
        bool opens = start == 0 || !is_alnum(text.ptr[start - 1]) ||
                     (uint8_t)text.ptr[start - 1] == word.len || (start > 1 && text.ptr[start - 2] == '\\') ||
                     (start > 2 && text.ptr[start - 3] == '%');
        if (opens && (end == text.len || !is_alnum(text.ptr[end])))
            return start;
        from = start + 1;
    }
    return NOT_FOUND;
}

static bool message_holds(const struct message *m, struct slice value)
{
    if (!m)
        return false;
    EACH (header, m->headers)
        if (find_word(header->value, value) != NOT_FOUND)
            return true;
    EACH (message, m->messages)
        if (slice_contains(message->body, value))
            return true;
    if (message_is_grpc(m) && slice_contains(m->body, value))
        return true;
    if (find_word(m->target, value) != NOT_FOUND || find_word(m->body, value) != NOT_FOUND)
        return true;
    AUTO_ARENA struct arena scratch = {0};
    return slice_contains(url_decode(&scratch, m->target, URL_FORM), value) && value.len >= DISTINCTIVE_LEN;
}

static bool call_holds(const struct call *call, struct slice value)
{
    if (message_holds(call->response, value))
        return true;
    if (call->kind != CALL_MODEL)
        return false;
    /* A stream spreads a value over its events. */
    AUTO_ARENA struct arena scratch = {0};
    struct model_reply reply = model_reply_read(&scratch, call->response);
    EACH (tool, reply.tools)
        if (slice_contains(tool->arguments, value))
            return true;
    return slice_contains(reply.text, value);
}

static bool received_as_spelled(const struct agent_case *c, const struct message *sent, struct slice value)
{
    EACH (turn, c->turns) {
        if (message_holds(turn->request, value))
            return true;
        EACH (call, turn->calls) {
            if (call->request == sent)
                return false;
            if (call_holds(call, value))
                return true;
        }
        if (turn->response == sent)
            return false;
    }
    return false;
}

/* Agents write a UUID that they were given in either letter case, with or without its dashes. */
static bool received_as_uuid(const struct agent_case *c, const struct message *sent, struct slice value)
{
    enum { UUID_DIGITS = 32 };
    for (unsigned spelling = 0; spelling < 4; spelling++) {
        bool dashed = spelling & 1, upper = spelling & 2;
        char text[UUID_DIGITS + 4];
        size_t len = 0, digits = 0;
        for (size_t i = 0; i < value.len; i++) {
            if (value.ptr[i] == '-')
                continue;
            if (hex_value(value.ptr[i]) < 0 || digits == UUID_DIGITS)
                return false;
            if (dashed && digits >= 8 && digits <= 20 && digits % 4 == 0)
                text[len++] = '-';
            text[len++] = (upper ? to_upper : to_lower)(value.ptr[i]);
            digits++;
        }
        if (digits == UUID_DIGITS && received_as_spelled(c, sent, slice_at(text, len)))
            return true;
    }
    return false;
}

bool case_had_received(const struct agent_case *c, const struct message *sent, struct slice value)
{
    return received_as_spelled(c, sent, value) || received_as_uuid(c, sent, value);
}

const struct alias *alias_find(const alias_list *aliases, struct slice recorded)
{
    EACH (alias, *aliases)
        if (slice_equal(alias->recorded, recorded))
            return alias;
    return NULL;
}

void alias_add(struct arena *arena, alias_list *aliases, struct alias alias)
{
    if (!alias.recorded.len || !alias.candidate.len || slice_equal(alias.recorded, alias.candidate) ||
        aliases->count == MAX_ALIASES || alias_find(aliases, alias.recorded))
        return;
    *list_push(arena, aliases) =
        (struct alias){arena_copy(arena, alias.field), arena_copy(arena, alias.recorded),
                       arena_copy(arena, alias.candidate)};
}

/* Whether a short id that follows `before` is the value of the alias's field, or a segment of a path. */
static bool stands_as_id(const struct alias *alias, struct slice before, bool in_target)
{
    if (in_target && slice_ends_with(before, S("/")))
        return true;
    while (before.len && slice_find_byte(S("\"\\:= "), before.ptr[before.len - 1]) != NOT_FOUND)
        before.len--;
    return alias->field.len && slice_ends_with_nocase(before, alias->field);
}

static bool replaces_at(const struct alias *alias, struct slice field, struct slice text, size_t at,
                        bool in_target)
{
    struct slice id = alias->recorded;
    if (id.len >= DISTINCTIVE_LEN || (id.len > 2 && is_alpha(id.ptr[0]) && is_digit(id.ptr[id.len - 1])))
        return true;
    if (text.len == alias->recorded.len)
        return slice_equal_nocase(field, alias->field);
    return stands_as_id(alias, slice_head(text, at), in_target);
}

/* All aliases in one pass, since one's replacement may be another's original: 1 → 2 and 2 → 3. */
static struct slice apply(struct arena *arena, const alias_list *aliases, struct slice field,
                          struct slice text, bool in_target)
{
    if (aliases->count == 0)
        return text;
    AUTO_BUFFER struct buffer out = {0};
    AUTO_FREE size_t *next = must_alloc(aliases->count * sizeof(*next)); /* where each alias occurs next */
    for (size_t i = 0; i < aliases->count; i++)
        next[i] = find_word(text, aliases->items[i].recorded);
    size_t copied = 0;
    for (;;) {
        size_t first = 0;
        for (size_t i = 1; i < aliases->count; i++)
            first = next[i] < next[first] ? i : first;
        if (next[first] == NOT_FOUND)
            break;
        const struct alias *alias = &aliases->items[first];
        size_t at = next[first], end = at + alias->recorded.len;
        if (at >= copied && replaces_at(alias, field, text, at, in_target)) {
            buffer_add(&out, slice_between(text, copied, at));
            buffer_add(&out, alias->candidate);
            copied = end;
        }
        size_t further = find_word(slice_from(text, end), alias->recorded);
        next[first] = further == NOT_FOUND ? NOT_FOUND : end + further;
    }
    if (copied == 0)
        return text;
    buffer_add(&out, slice_from(text, copied));
    return buffer_move(&out, arena);
}

struct slice alias_apply(struct arena *arena, const alias_list *aliases, struct slice field,
                         struct slice text)
{
    return apply(arena, aliases, field, text, false);
}

struct message *alias_apply_to_message(struct arena *arena, const alias_list *aliases,
                                       const struct message *m)
{
    struct message *copy = message_borrow(arena, m);
    copy->target = apply(arena, aliases, S(""), m->target, true);
    struct slice body = apply(arena, aliases, S(""), m->body, false);
    /* Protobuf states its lengths, so there an id can only give way to one as long. */
    copy->body = body.len == m->body.len || !message_is_grpc(m) ? body : m->body;
    EACH (header, copy->headers)
        header->value = alias_apply(arena, aliases, header->name, header->value);
    EACH (message, copy->messages)
        if (message->type == SOCKET_TEXT)
            message->body = apply(arena, aliases, S(""), message->body, false);
    return copy;
}

struct lesson {
    struct arena *arena, *scratch;
    alias_list *aliases;
    const struct agent_case *recorded;
    const struct turn *turn;
    struct slice conversation;
};

/* An id that production had been given is no alias: the candidate answering with another is a difference. */
static void learn(struct lesson *l, struct slice field, struct slice recorded, struct slice candidate)
{
    if (recorded.len && !slice_equal(recorded, candidate) && !alias_find(l->aliases, recorded) &&
        (slice_equal(recorded, l->conversation) ||
         !case_had_received(l->recorded, l->turn->response, recorded)))
        alias_add(l->arena, l->aliases, (struct alias){field, recorded, candidate});
}

static bool names_an_id(struct slice name)
{
    return slice_is_one_of(name, "id uuid token cursor") || slice_ends_with_nocase(name, S("_id")) ||
           slice_ends_with_nocase(name, S("-id")) || slice_ends_with(name, S("Id")) ||
           slice_ends_with(name, S("ID")) || slice_ends_with_nocase(name, S("token"));
}

/* Whatever its field is called, a word that the agent gave out and a later turn sent back is an id. */
static bool is_sent_back(const struct lesson *l, struct slice text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.len; i++)
        digits += is_digit(text.ptr[i]);
    if (digits == 0 || text.len < DISTINCTIVE_LEN || slice_contains(text, S(" ")))
        return false;
    const struct turn *end = l->recorded->turns.items + l->recorded->turns.count;
    for (const struct turn *later = l->turn + 1; later < end; later++)
        if (message_holds(later->request, text))
            return true;
    return false;
}

static bool learn_from_field(void *user, const struct document_change *change)
{
    struct lesson *l = user;
    struct slice recorded = json_text(l->scratch, change->before);
    if (names_an_id(change->key) || is_sent_back(l, recorded) || slice_equal(recorded, l->conversation))
        learn(l, change->key, recorded, json_text(l->scratch, change->after));
    return true;
}

static void learn_from_header(struct lesson *l, struct header recorded, struct header candidate)
{
    if (slice_equal_nocase(recorded.name, S("set-cookie"))) {
        struct slice old = slice_cut(&recorded.value, ';'), new = slice_cut(&candidate.value, ';');
        struct slice name = slice_cut(&old, '=');
        if (slice_equal(name, slice_cut(&new, '=')))
            learn(l, name, old, new);
    } else if (slice_equal_nocase(recorded.name, S("location"))) {
        learn(l, S(""), target_last_segment(recorded.value), target_last_segment(candidate.value));
    } else if ((names_an_id(recorded.name) && !is_per_request_field(recorded.name)) ||
               is_sent_back(l, recorded.value)) {
        learn(l, recorded.name, recorded.value, candidate.value);
    }
}

void alias_learn_from_turn(struct arena *arena, alias_list *aliases, const struct agent_case *recorded,
                           const struct turn *turn, const struct message *candidate_response)
{
    if (!turn->response || !candidate_response)
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct lesson l = {arena, &scratch, aliases, recorded, turn, conversation_id(&scratch, turn->response)};
    if (slice_equal(l.conversation, conversation_id(&scratch, turn->request)))
        l.conversation = (struct slice){0}; /* the client chose it, or an earlier turn taught it */
    document_diff(&scratch, document_of_body(&scratch, turn->response),
                  document_of_body(&scratch, candidate_response), learn_from_field, &l);
    EACH (old, turn->response->headers)
        EACH (new, candidate_response->headers)
            if (slice_equal_nocase(old->name, new->name))
                learn_from_header(&l, *old, *new);
    learn(&l, S(""), l.conversation, conversation_id(&scratch, candidate_response));
}

static bool learn_created_id(void *user, const struct document_change *change)
{
    struct lesson *l = user;
    if (names_an_id(change->key))
        learn(l, change->key, json_text(l->scratch, change->before), json_text(l->scratch, change->after));
    return true;
}

void alias_learn_from_action(struct arena *arena, alias_list *aliases, const struct agent_case *recorded,
                             const struct call *action, const struct call *made)
{
    if (action->kind != CALL_WRITE || !call_succeeded(action) || !call_succeeded(made))
        return;
    AUTO_ARENA struct arena scratch = {0};
    /* An id that production's agent knew as it sent the request was not created by it. */
    struct lesson l = {arena, &scratch, aliases, recorded, &(struct turn){.response = action->request}};
    document_diff(&scratch, document_of_body(&scratch, action->response),
                  document_of_body(&scratch, made->response), learn_created_id, &l);
}
