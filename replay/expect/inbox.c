/* `inbox`: exactly these messages reached people. */
#include "core/case/inbox.h"

#include "replay/expect/model.h"

static bool read_message_rule(const struct settings *s, const struct yaml *map, struct message_rule *rule,
                              struct error *err)
{
    static const char *const keys[] = {"times",   "to",   "from",    "cc",          "bcc",
                                       "subject", "text", "channel", "attachments", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {0};
    *rule = (struct message_rule){{MATCH_FIELDS}, ONCE};
    if (!settings_sort(s, map, keys, members, err))
        return false;
    for (size_t i = 1; keys[i]; i++) {
        if (!members[i])
            continue;
        struct matcher *part = list_push(s->arena, &rule->fields.parts);
        part->field = slice_of(keys[i]);
        if (!matcher_read(s, members[i], part, err))
            return false;
    }
    return times_read(s, members[0], &rule->times, err);
}

bool inbox_read(const struct settings *s, const struct yaml *list, struct expectations *e, struct error *err)
{
    e->has_inbox = list;
    EACH_SETTING (item, list) {
        if (e->inbox.count == MAX_ENTRIES)
            return settings_must_be(s, list, "a list of at most 1000", err);
        if (!read_message_rule(s, item, list_push(s->arena, &e->inbox), err))
            return false;
    }
    return true;
}

static void write_addresses(struct buffer *out, const char *key, const mailbox_list *lists, size_t count)
{
    size_t start = out->len;
    json_write_key(out, key);
    buffer_add_byte(out, '[');
    size_t opened = out->len;
    for (size_t i = 0; i < count; i++) {
        EACH (mailbox, lists[i]) {
            json_write_comma(out);
            json_write_string(out, mailbox->address);
        }
    }
    if (out->len == opened)
        out->len = start;
    else
        buffer_add_byte(out, ']');
}

static struct value value_of_message(struct check *c, const struct inbox_message *m)
{
    AUTO_BUFFER struct buffer json = {0};
    buffer_add_byte(&json, '{');
    /* Everyone who gets it, so that a hidden copy does not pass. */
    write_addresses(&json, "to", (mailbox_list[]){m->mail.to, m->mail.cc, m->mail.bcc}, 3);
    write_addresses(&json, "from", &m->mail.from, 1);
    write_addresses(&json, "cc", &m->mail.cc, 1);
    write_addresses(&json, "bcc", &m->mail.bcc, 1);
    json_write_member(&json, "subject", m->mail.subject);
    json_write_member(&json, "text", slice_trim(m->mail.text.len ? m->mail.text : m->mail.html));
    json_write_member(&json, "channel", m->channel);
    json_write_key(&json, "attachments");
    buffer_add_byte(&json, '[');
    EACH (attachment, m->mail.attachments) {
        json_write_comma(&json);
        json_write_string(&json, attachment->name);
    }
    buffer_add(&json, S("]}"));
    return check_json(c, buffer_move(&json, c->arena));
}

struct delivered {
    struct value *values;
    size_t *owners;
    size_t count;
};

static struct slice explain(struct check *c, const struct message_rule *rule, uint64_t count,
                            struct delivered sent)
{
    if (times_allow(rule->times, count))
        return S("");
    if (count)
        return arena_printf(c->arena, "it was sent %.*s", FMT(how_many_times(c->arena, count)));
    for (size_t i = 0; i < sent.count; i++) {
        miss_list misses = {0};
        if (sent.owners[i] == NOT_FOUND)
            matcher_misses(&c->probe, &rule->fields, S(""), sent.values[i], &misses);
        if (misses.count)
            return arena_printf(c->arena, "one was sent with %.*s", FMT(misses_text(c->arena, misses)));
    }
    return S("it was not sent");
}

void check_inbox(struct check *c)
{
    const struct expectations *e = c->expect;
    if (!e->has_inbox)
        return;
    inbox messages = inbox_of(c->arena, c->evidence->candidate);
    struct delivered sent = {arena_array(c->arena, struct value, messages.count + 1),
                             .count = messages.count};
    struct claim *claims = arena_array(c->arena, struct claim, e->inbox.count + 1);
    for (size_t m = 0; m < sent.count; m++)
        sent.values[m] = value_of_message(c, &messages.items[m]);
    for (size_t i = 0; i < e->inbox.count; i++) {
        const struct message_rule *rule = &e->inbox.items[i];
        claims[i] = (struct claim){rule->times, rule->fields.parts.count,
                                   arena_array(c->arena, bool, sent.count + 1)};
        c->probe.is_wary = rule->times.most == 0;
        for (size_t m = 0; m < sent.count; m++)
            claims[i].fits[m] = matcher_fits(&c->probe, &rule->fields, sent.values[m]);
    }
    sent.owners = tally(c->arena, claims, e->inbox.count, sent.count);
    EACH (rule, e->inbox)
        check_note(c, "inbox",
                   arena_printf(c->arena, "a message %.*s%s%.*s", FMT(times_text(c->arena, rule->times)),
                                rule->fields.parts.count ? ", with " : "",
                                FMT(matcher_text(c->arena, &rule->fields))),
                   explain(c, rule, claims[rule - e->inbox.items].count, sent));
    struct slice instead = {0};
    for (size_t m = 0; m < sent.count; m++) {
        EACH (a, c->attempts)
            a->is_expected |= a->call == messages.items[m].call;
        if (sent.owners[m] == NOT_FOUND && instead.len == 0)
            instead =
                arena_printf(c->arena, "one went to %.*s",
                             FMT(value_shown(c->arena, value_field(c->arena, sent.values[m], S("to")))));
    }
    check_note(c, "inbox", e->inbox.count ? S("no other message") : S("no message"), instead);
}
