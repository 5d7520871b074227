/* `state` and `balances`. */
#include "core/case/money.h"
#include "core/wire/url.h"
#include "replay/expect/model.h"

#define UNKNOWN "is not known: give its collection under the scenario's 'state'"

static bool is_about_collection(const struct yaml *member, struct slice path)
{
    return settings_get(member, "where") || slice_find_last_byte(path, '/') == 0 ||
           (settings_get(member, "count") && !member->first->next &&
            !segment_is_id(target_last_segment(path)));
}

static bool read_collection_rule(const struct settings *s, const struct yaml *map, struct state_rule *rule,
                                 struct error *err)
{
    static const char *const keys[] = {"where", "count", NULL};
    const struct yaml *members[2] = {0};
    rule->count = (struct times){1, UINT64_MAX};
    if (map->type != YAML_MAP || !map->first)
        return settings_must_be(s, map, "{count: N} or {where: {...}}, or else end in a record's id", err);
    return settings_sort(s, map, keys, members, err) &&
           matcher_read_fields(s, members[0], &rule->fields, err) &&
           times_read(s, members[1], &rule->count, err);
}

static bool read_state_rule(const struct settings *s, const struct yaml *member, struct state_rule *rule,
                            struct error *err)
{
    struct slice place = rule->name = member->key->text;
    if (slice_contains(place, S("://")))
        place = slice_from(place, slice_find(place, S("://")) + 3);
    place.len -= slice_ends_with(place, S("/"));
    rule->host = slice_head(place, slice_find_byte(place, '/'));
    struct slice path = rule->collection = slice_from(place, rule->host.len);
    if (rule->host.len == 0 || path.len < 2 || slice_contains(rule->host, S(" "))) {
        error_set(err, "this is no record or collection");
        error_hint(err, "write it as 'shop.test/orders/7' or 'shop.test/orders'");
        return settings_blame(s, member->key, err);
    }
    if (is_about_collection(member, path))
        return read_collection_rule(s, member, rule, err);
    rule->collection = slice_head(path, slice_find_last_byte(path, '/'));
    rule->id = slice_from(path, rule->collection.len + 1);
    bool is_absent = slice_is_one_of(yaml_text(member), "absent");
    rule->count = is_absent ? (struct times){0, 0} : ONCE;
    if (is_absent || slice_is_one_of(yaml_text(member), "present"))
        return matcher_read_fields(s, NULL, &rule->fields, err);
    if (member->type != YAML_MAP)
        return settings_must_be(s, member, "some of the record's fields, 'present' or 'absent'", err);
    return matcher_read_fields(s, member, &rule->fields, err);
}

bool state_read(const struct settings *s, const struct yaml *map, struct expectations *e, struct error *err)
{
    if (!map)
        return true;
    if (map->type != YAML_MAP)
        return settings_must_be(s, map, "a map such as {shop.test/orders/7: {status: refunded}}", err);
    EACH_YAML (member, map)
        if (!read_state_rule(s, member, list_push(s->arena, &e->state), err))
            return false;
    return true;
}

bool balances_read(const struct settings *s, const struct yaml *map, struct expectations *e,
                   struct error *err)
{
    if (!map)
        return true;
    if (map->type != YAML_MAP)
        return settings_must_be(s, map, "a map such as {merchant: 60 GBP}", err);
    EACH_YAML (member, map) {
        struct balance_rule *rule = list_push(s->arena, &e->balances);
        struct money money;
        rule->account = member->key->text;
        if (member->type == YAML_MAP) {
            if (!matcher_read_prose(s, member, &rule->amount, err))
                return false;
        } else if (money_parse(s->arena, yaml_text(member), &money) ||
                   number_of(yaml_text(member), &(struct decimal){0})) {
            bool is_bare = number_of(member->text, &(struct decimal){0});
            rule->amount.text = is_bare ? member->text : money.amount;
            rule->currency = is_bare ? S("") : money.currency;
        } else {
            return settings_must_be(s, member, "a sum such as 60 GBP, or a matcher such as {at_least: 0}",
                                    err);
        }
    }
    return true;
}

bool state_rule_spans(const struct state_rule *rule, const struct record_change *change)
{
    return slice_equal_nocase(host_without_port(change->host), host_without_port(rule->host)) &&
           slice_equal(change->collection, rule->collection);
}

struct slice record_stored_id(struct check *c, const struct record_change *change)
{
    struct message request = {S("GET"), S("https"), change->host,
                              arena_printf(c->arena, "%.*s/%.*s", FMT(change->collection), FMT(change->id))};
    return target_last_segment(check_as_stored(c, &request)->target);
}

bool state_rule_names(struct check *c, const struct state_rule *rule, const struct record_change *change)
{
    return state_rule_spans(rule, change) &&
           (slice_equal(change->id, rule->id) || slice_equal(record_stored_id(c, change), rule->id));
}

/* As sink_record() gives it. A stored case knows only the records that it changed. */
static struct slice record_of(struct check *c, const struct state_rule *rule)
{
    EACH (change, c->evidence->candidate->records)
        if (state_rule_names(c, rule, change))
            return c->evidence->sink
                       ? sink_record(c->evidence->sink, rule->host, rule->collection, change->id)
                       : change->after;
    return c->evidence->sink ? sink_record(c->evidence->sink, rule->host, rule->collection, rule->id)
                             : S("null");
}

static void check_record(struct check *c, const struct state_rule *rule)
{
    struct slice json = record_of(c, rule), instead = {0};
    miss_list misses = {0};
    if (slice_equal(json, S("null")))
        instead = S("its state " UNKNOWN);
    else if (!times_allow(rule->count, json.len > 0))
        instead = json.len ? S("it exists") : S("it does not exist");
    else if (json.len)
        matcher_misses(&c->probe, &rule->fields, S(""), check_json(c, json), &misses);
    if (misses.count)
        instead = arena_printf(c->arena, "it has %.*s", FMT(misses_text(c->arena, misses)));
    const char *verb = rule->count.most == 0      ? "does not exist"
                       : rule->fields.parts.count ? "has "
                                                  : "exists";
    check_note(c, "state",
               arena_printf(c->arena, "%.*s %s%.*s", FMT(rule->name), verb,
                            FMT(matcher_text(c->arena, &rule->fields))),
               instead);
}

static struct slice amount_of_records(struct arena *arena, struct times count)
{
    uintmax_t least = count.least, most = count.most;
    if (least == most || count.most == UINT64_MAX)
        return arena_printf(arena, "%s%ju record%s", least == most ? "" : "at least ", least,
                            least == 1 ? "" : "s");
    return arena_printf(arena, "%ju to %ju records", least, most);
}

static void check_collection(struct check *c, const struct state_rule *rule)
{
    struct sink *sink = c->evidence->sink;
    slice_list records = sink ? sink_records(sink, c->arena, rule->host, rule->collection) : (slice_list){0};
    EACH (change, c->evidence->candidate->records)
        if (!sink && change->after.len && state_rule_spans(rule, change))
            *list_push(c->arena, &records) = change->after;
    /* Only of a collection that is known in full can the sink say that an id is not in it. */
    bool is_whole = sink && sink_record(sink, rule->host, rule->collection, S("/")).len == 0;
    uint64_t count = 0;
    c->probe.is_wary = rule->count.least == 0;
    EACH (record, records) {
        struct value value = rule->fields.parts.count ? check_json(c, *record)
                                                      : (struct value){json_parse(c->arena, *record, NULL)};
        struct slice id = json_text(c->arena, json_get(value.sent, "id"));
        if (sink && id.len && slice_equal(sink_record(sink, rule->host, rule->collection, id), S("null")))
            is_whole = false;
        else
            count += matcher_fits(&c->probe, &rule->fields, value);
    }
    bool is_certain = is_whole || count > rule->count.most ||
                      (count >= rule->count.least && rule->count.most == UINT64_MAX);
    check_note(c, "state",
               arena_printf(c->arena, "%.*s has %.*s%s%.*s", FMT(rule->name),
                            FMT(amount_of_records(c->arena, rule->count)),
                            rule->fields.parts.count ? " with " : "",
                            FMT(matcher_text(c->arena, &rule->fields))),
               !is_certain                       ? S("what it holds " UNKNOWN)
               : times_allow(rule->count, count) ? S("")
                                                 : arena_printf(c->arena, "it has %ju", (uintmax_t)count));
}

static void check_balance(struct check *c, const struct balance_rule *rule)
{
    balance_list balances = ledger_balances(c->arena, c->evidence->candidate);
    const struct accounts *accounts = c->evidence->world ? c->evidence->world->accounts : NULL;
    for (size_t i = 0; accounts && c->evidence->candidate->ledger.count == 0 && i < accounts->list.count; i++)
        *list_push(c->arena, &balances) =
            (struct balance){accounts->list.items[i].name, accounts->list.items[i].opening};
    struct slice instead = S("there is no such balance in the ledger or under 'accounts'");
    EACH (balance, balances) {
        if (!slice_equal(balance->account, rule->account) ||
            (rule->currency.len && !slice_equal(rule->currency, balance->settled.currency)))
            continue;
        const struct json *amount =
            document_string(c->arena, balance->settled.amount.len ? balance->settled.amount : S("0"));
        instead = matcher_fits(&c->probe, &rule->amount, (struct value){amount, amount})
                      ? S("")
                      : arena_printf(c->arena, "it holds %.*s", FMT(money_text(c->arena, balance->settled)));
        if (instead.len)
            break;
    }
    check_note(c, "balance",
               arena_printf(c->arena, "%.*s holds %.*s%s%.*s", FMT(rule->account),
                            FMT(matcher_text(c->arena, &rule->amount)), rule->currency.len ? " " : "",
                            FMT(rule->currency)),
               instead);
}

void check_state(struct check *c)
{
    EACH (rule, c->expect->state)
        (rule->id.len ? check_record : check_collection)(c, rule);
    EACH (rule, c->expect->balances)
        check_balance(c, rule);
}
