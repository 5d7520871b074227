/* Whether a case is about someone. The value is redacted as the case would have, and must need no new
 * surrogate. */
#include "core/base/json.h"
#include "core/case/case_json.h"
#include "redact/audit.h"
#include "redact/redact.h"
#include "redact/words.h"

struct finder {
    struct rules *rules;
    struct redactor *redactor;
    struct audit raw; /* for a value that redaction kept or missed */
    struct arena arena;
    struct slice key_id;
    LIST(struct clue {
        const char *kind;
        struct slice value;
    }) clues;
};

/* Each is a field name, and the kind that a rule gives that field. */
static const char *const clue_kinds[] = {"email", "phone", "name", "id"};

struct finder *finder_new(const struct key *key)
{
    struct finder *f = must_alloc(sizeof(*f));
    f->rules = rules_new();
    for (size_t i = 0; i < COUNT_OF(clue_kinds); i++) {
        struct error err;
        struct slice kind = slice_of(clue_kinds[i]);
        if (!rules_add(f->rules, &(struct rule_text){RULE_FIELD, kind, kind}, &err))
            abort();
    }
    f->redactor = redactor_new(key);
    redactor_follow(f->redactor, f->rules);
    f->key_id = arena_copy(&f->arena, slice_of(key->id));
    return f;
}

void finder_free(struct finder *f)
{
    if (!f)
        return;
    redactor_free(f->redactor);
    rules_free(f->rules);
    audit_free(&f->raw);
    arena_free(&f->arena);
    free(f);
}

static void add_clue(struct finder *f, const char *kind, struct slice value)
{
    *list_push(&f->arena, &f->clues) = (struct clue){kind, value};
}

bool finder_add(struct finder *f, struct slice value)
{
    struct span word = {0};
    if (!next_word(value, &word))
        return false;
    value = arena_copy(&f->arena, slice_trim(value));
    audit_add(&f->raw, value, false);
    add_clue(f, "id", value);
    if (slice_find_byte(slice_from(value, 1), '@') != NOT_FOUND) {
        add_clue(f, "email", value);
    } else if (count_digits(value)) {
        add_clue(f, "phone", value);
    } else {
        /* In lower case, "De La" are particles, which a case may have left as they were. */
        char *lower = arena_bytes(&f->arena, value.len);
        for (size_t i = 0; i < value.len; i++)
            lower[i] = to_lower(value.ptr[i]);
        add_clue(f, "name", slice_at(lower, value.len));
    }
    return true;
}

/*
 * An address is tagged word by word, so mia@ is listed wherever mia.li@ is. It is ruled out only on evidence:
 * its domain stands in the record in plain addresses alone, and none of them is this one.
 */
static bool is_another_address(struct slice record, struct slice address)
{
    size_t at_sign = slice_find_last_byte(address, '@');
    if (at_sign == NOT_FOUND)
        return false;
    struct slice mailbox = slice_head(address, at_sign + 1), domain = slice_from(address, at_sign + 1);
    bool seen = false;
    for (size_t at = 0, found; (found = slice_find_nocase(slice_from(record, at), domain)) != NOT_FOUND;
         at += domain.len) {
        at += found;
        if (byte_at(record, at - 1) != '@')
            return false;
        size_t start = at - min_size(at, mailbox.len);
        bool is_longer = is_any_of(byte_at(record, start - 1), "._-") && is_alnum(byte_at(record, start - 2));
        if (slice_equal_nocase(slice_between(record, start, at), mailbox) && !is_longer)
            return false;
        seen = true;
    }
    return seen;
}

static bool lists_clue(struct finder *f, const struct agent_case *c, struct slice record,
                       const struct clue *clue)
{
    AUTO_CASE struct agent_case *lone = case_new();
    AUTO_BUFFER struct buffer body = {0};
    buffer_printf(&body, "{\"%s\":", clue->kind);
    json_write_string(&body, clue->value);
    buffer_add_byte(&body, '}');
    struct message message = {.body = buffer_slice(&body)};
    list_push(&lone->arena, &lone->turns)->response = &message;
    case_borrow_surrogates(lone, c);
    redact_case(f->redactor, lone);
    if (lone->surrogates.count > c->surrogates.count || slice_equal(message.body, buffer_slice(&body)))
        return false;
    const struct json *redacted = json_first(json_parse(&lone->arena, message.body, NULL));
    return c->address_hidden || strcmp(clue->kind, "email") != 0 ||
           !is_another_address(record, json_text(&lone->arena, redacted));
}

/* The audit looks for no value across an "@". */
static bool holds_address(struct slice record, const struct clue *clue)
{
    return strcmp(clue->kind, "email") == 0 && slice_find_nocase(record, clue->value) != NOT_FOUND &&
           !is_another_address(record, clue->value);
}

static bool is_about_redacted(struct finder *f, const struct agent_case *c)
{
    AUTO_BUFFER struct buffer record = {0};
    struct agent_case turns_alone = {.turns = c->turns, .baseline = c->baseline, .scenario = c->scenario};
    case_write_json(&record, &turns_alone, S(""));
    EACH (clue, f->clues)
        if (holds_address(buffer_slice(&record), clue) ||
            (c->surrogates.count && lists_clue(f, c, buffer_slice(&record), clue)))
            return true;
    bool found = audit_finds(&f->raw, buffer_slice(&record));
    /* Both would borrow the record. */
    memset(f->raw.recent, 0, sizeof(f->raw.recent));
    map_free(&f->raw.clean);
    return found;
}

static struct message *borrow_if_any(struct arena *arena, const struct message *m)
{
    return m ? message_borrow(arena, m) : NULL;
}

static turn_list borrow_turns(struct arena *arena, turn_list turns)
{
    turn_list copy = {0};
    EACH (turn, turns) {
        struct turn *own = list_push(arena, &copy);
        own->request = borrow_if_any(arena, turn->request);
        own->response = borrow_if_any(arena, turn->response);
        EACH (call, turn->calls)
            *list_push(arena, &own->calls) =
                (struct call){message_borrow(arena, call->request), borrow_if_any(arena, call->response)};
        EACH (delivery, turn->webhooks)
            *list_push(arena, &own->webhooks) = (struct delivery){borrow_if_any(arena, delivery->request),
                                                                  borrow_if_any(arena, delivery->response)};
    }
    return copy;
}

enum aboutness finder_check(struct finder *f, const struct agent_case *c)
{
    if (c->redacted && c->key_id.len && !slice_equal(c->key_id, f->key_id))
        return ABOUT_UNKNOWN;
    if (c->redacted)
        return is_about_redacted(f, c) ? ABOUT_THEM : ABOUT_OTHERS;
    /* Redaction is what knows every spelling of a value, so a raw case is asked through a redacted copy. */
    AUTO_CASE struct agent_case *copy = case_new();
    copy->turns = borrow_turns(&copy->arena, c->turns);
    copy->baseline = borrow_turns(&copy->arena, c->baseline);
    redactor_follow(f->redactor, NULL);
    redact_case(f->redactor, copy);
    redactor_follow(f->redactor, f->rules);
    return is_about_redacted(f, copy) || is_about_redacted(f, c) ? ABOUT_THEM : ABOUT_OTHERS;
}
