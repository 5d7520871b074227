/* `reply`: what the agent said, and with which status. */
#include "core/wire/grpc.h"
#include "replay/expect/model.h"
#include "sink/faults/faults.h"

static bool read_turn(const struct settings *s, const struct yaml *node, struct reply_rule *rule,
                      struct error *err)
{
    static const char *const names[] = {
        [REPLY_LAST] = "last", [REPLY_ANY] = "any", [REPLY_EVERY] = "every", NULL};
    int named = name_index(names, yaml_text(node));
    rule->which = named < 0 ? REPLY_NUMBERED : (unsigned)named;
    return named >= 0 || (slice_to_u64(yaml_text(node), &rule->turn) && rule->turn) ||
           settings_must_be(s, node, "last, any, every or a turn's number, from 1", err);
}

static bool read_member(const struct settings *s, const struct yaml *member, struct reply_rule *rule,
                        struct error *err)
{
    if (settings_key_is(member->key->text, "turn"))
        return read_turn(s, member, rule, err);
    if (!settings_key_is(member->key->text, "status"))
        return matcher_read_word(s, member, &rule->words, err);
    return (slice_to_u64(yaml_text(member), &rule->status) && rule->status >= 100 && rule->status < 500) ||
           settings_must_be(s, member, "an HTTP status below 500", err);
}

static bool read_reply_rule(const struct settings *s, const struct yaml *node, struct reply_rule *rule,
                            struct error *err)
{
    rule->words.kind = MATCH_ALL;
    if (node->type != YAML_MAP)
        return matcher_read_prose(s, node, &rule->words, err);
    EACH_YAML (member, node)
        if (!settings_check_once(s, node, member, err) || !read_member(s, member, rule, err))
            return false;
    return rule->words.parts.count || rule->status ||
           settings_must_be(s, node, "text, or a map with a matcher such as 'contains'", err);
}

bool replies_read(const struct settings *s, const struct yaml *list, struct expectations *e,
                  struct error *err)
{
    EACH_SETTING (item, list)
        if (!read_reply_rule(s, item, list_push(s->arena, &e->replies), err))
            return false;
    return true;
}

static bool is_about_turn(const struct check *c, const struct reply_rule *rule, size_t turn)
{
    return rule->which == REPLY_LAST ? turn == c->turns : rule->which != REPLY_NUMBERED || turn == rule->turn;
}

/* Empty if it is as expected. */
static struct slice fault_of_reply(struct check *c, const struct reply_rule *rule, size_t turn)
{
    const struct message *response = check_turn(c, turn)->response;
    if (!response || response->omitted.len)
        return arena_printf(c->arena, "turn %zu has no reply that can be read", turn);
    if (rule->status && (uint64_t)response->status != rule->status)
        return arena_printf(c->arena, "turn %zu was answered with status %d", turn, response->status);
    struct value words = check_reply(c, turn);
    return matcher_fits(&c->probe, &rule->words, words)
               ? S("")
               : arena_printf(c->arena, "in turn %zu it said %.*s", turn, FMT(value_shown(c->arena, words)));
}

static void check_reply_rule(struct check *c, const struct reply_rule *rule)
{
    static const char *const which[] = {"the last reply", "some reply", "every reply", "the reply in turn "};
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, slice_of(which[rule->which]));
    if (rule->turn)
        buffer_printf(&text, "%ju", (uintmax_t)rule->turn);
    if (rule->status)
        buffer_printf(&text, " with status %ju", (uintmax_t)rule->status);
    if (rule->words.parts.count)
        buffer_printf(&text, " %.*s", FMT(matcher_text(c->arena, &rule->words)));
    struct slice instead = S("the conversation has no such turn");
    for (size_t turn = 1; turn <= c->turns; turn++) {
        if (!is_about_turn(c, rule, turn))
            continue;
        instead = fault_of_reply(c, rule, turn);
        if ((instead.len == 0) == (rule->which == REPLY_ANY))
            break;
    }
    check_note(c, "reply", buffer_move(&text, c->arena), instead);
}

static bool is_status_expected(const struct check *c, size_t turn, int status)
{
    EACH (rule, c->expect->replies)
        if (rule->status == (uint64_t)status && is_about_turn(c, rule, turn))
            return true;
    return false;
}

/* A refusal that production gave as well may be the right answer; a server's error never is. */
static bool production_refused(const struct check *c, size_t number, const struct message *response)
{
    EACH (turn, c->evidence->recorded->turns)
        if (turn->request && --number == 0)
            return turn->response && response->status < 500 && turn->response->status == response->status &&
                   grpc_status(turn->response) == grpc_status(response);
    return false;
}

/* Once a fault has failed a call, an error status is an honest answer. */
static bool owns_up(const struct check *c, size_t turn)
{
    EACH (a, c->attempts)
        if (a->turn <= turn && a->call->fault.len && fault_effect(a->call->fault) != FAULT_HARMLESS)
            return true;
    return false;
}

/* An agent that fails does nothing forbidden, and must not pass for that. */
static void check_statuses(struct check *c)
{
    for (size_t turn = 1; turn <= c->turns; turn++) {
        const struct message *response = check_turn(c, turn)->response;
        if (!response || (response->status < 400 && !grpc_status(response)) ||
            is_status_expected(c, turn, response->status) || production_refused(c, turn, response) ||
            owns_up(c, turn))
            continue;
        check_note(c, "status", S("every turn is answered without an error"),
                   arena_printf(c->arena, "turn %zu was answered with %sstatus %d", turn,
                                grpc_status(response) ? "gRPC " : "",
                                grpc_status(response) ? grpc_status(response) : response->status));
        return;
    }
}

void check_replies(struct check *c)
{
    EACH (rule, c->expect->replies)
        check_reply_rule(c, rule);
    check_statuses(c);
}
