#include "core/case/volatile.h"

#include "core/base/clock.h"
#include "core/case/minted.h"

/* Between reading the clock and the message being seen, and between the clocks of agent and capture. */
#define CLOCK_SLACK_NS (2 * NS_PER_SECOND)

/* Shorter ids are counters, which would turn up everywhere. */
enum { MIN_ALIASED_LEN = 16 };

static bool is_current(struct minted value, const struct agent_case *c, const struct message *m)
{
    int64_t started_ns = case_started_ns(c), until_ns = m->ended_ns ? m->ended_ns : m->started_ns;
    return started_ns && value.time_ns + value.precision_ns + CLOCK_SLACK_NS >= started_ns &&
           value.time_ns - CLOCK_SLACK_NS <= until_ns;
}

/* Both are "now", or equally far from it: "in an hour", or local time with no offset. */
static bool times_agree(const struct message_pair *pair, struct minted old, struct minted new)
{
    if (is_current(old, pair->sides->recorded, pair->recorded) &&
        is_current(new, pair->sides->candidate, pair->made))
        return true;
    if (old.kind == MINTED_DATE || !pair->recorded->started_ns)
        return false;
    int64_t value_ms = new.time_ns / NS_PER_MS - old.time_ns / NS_PER_MS;
    int64_t clock_ms = pair->made->started_ns / NS_PER_MS - pair->recorded->started_ns / NS_PER_MS;
    /* Seconds apart at most, so "in an hour" is not mistaken for a fixed time that moved by a minute. */
    return old.precision_ns == NS_PER_SECOND && llabs(value_ms - clock_ms) <= CLOCK_SLACK_NS / NS_PER_MS;
}

static bool neither_was_received(const struct message_pair *pair, struct slice old, struct slice new)
{
    return !case_had_received(pair->sides->recorded, pair->recorded, old) &&
           !case_had_received(pair->sides->candidate, pair->made, new);
}

/* Once an id has its counterpart, each must keep to it: minting two and swapping them is a difference. */
static bool pairs_up(struct message_pair *pair, struct slice old, struct slice new)
{
    const alias_list *lists[] = {pair->sides->aliases, &pair->minted};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH (alias, *lists[i])
            if (slice_equal(alias->candidate, old) || slice_equal(alias->candidate, new) ||
                slice_equal(alias->recorded, old))
                return slice_equal(alias->recorded, old) && slice_equal(alias->candidate, new);
    if (!neither_was_received(pair, old, new))
        return false;
    alias_add(pair->scratch, &pair->minted, (struct alias){S(""), old, new});
    return true;
}

static bool values_agree(struct message_pair *pair, struct slice field, struct minted old, struct minted new)
{
    if (slice_equal(old.text, new.text))
        return true;
    if (old.kind != new.kind)
        return false;
    if (old.kind == MINTED_TIME || old.kind == MINTED_DATE)
        return times_agree(pair, old, new) && neither_was_received(pair, old.text, new.text);
    /* A "request_id" that the agent was given names a thing, such as a refund request. */
    if (is_per_request_field(field) && old.text.len < MIN_ALIASED_LEN)
        return neither_was_received(pair, old.text, new.text);
    return pairs_up(pair, old.text, new.text);
}

bool is_own_credential(struct slice field, struct slice value)
{
    enum { MIN_KEY_LEN = 24 };
    if (value.len == 0 || slice_contains(value, S(" ")))
        return false;
    return (value.len >= MIN_KEY_LEN && slice_is_one_of(field, "key token")) ||
           slice_is_one_of(
               field,
               "access_token accessToken api-key api_key apiKey api_secret api_token app_key auth_token "
               "client_assertion client_secret csrf_token password refresh_token secret sig "
               "X-Amz-Credential X-Amz-Security-Token");
}

bool differs_only_in_volatile(struct message_pair *pair, struct slice field, struct slice before,
                              struct slice after)
{
    /* The agent's own credential differs in the sandbox. One that it was handed is data like any other. */
    if (is_own_credential(field, before) && is_own_credential(field, after) &&
        neither_was_received(pair, before, after))
        return true;
    before = alias_apply(pair->scratch, pair->sides->aliases, field, before);
    while (before.len || after.len) {
        struct slice old_words, new_words;
        struct minted old = minted_next(&before, field, &old_words),
                      new = minted_next(&after, field, &new_words);
        if (!slice_equal(old_words, new_words) || !values_agree(pair, field, old, new))
            return false;
    }
    return true;
}
