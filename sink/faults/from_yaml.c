/* Faults as people write them in a configuration or a scenario. Each becomes an item of --faults. */
#include "sink/faults/rules.h"

struct reading {
    const struct settings *file;
    struct arena *scratch;
    fault_rules rules;
};

enum { RATE, DETAIL };

static const char *const detail_keys[FAULT_KINDS] = {[FAULT_UNAVAILABLE] = "permanent",
                                                     [FAULT_RATE_LIMIT] = "retry_after",
                                                     [FAULT_TIMEOUT] = "hold",
                                                     [FAULT_LATENCY] = "delay"};

static bool add(struct reading *r, const struct yaml *place, struct slice scope, struct slice item,
                struct error *err)
{
    if (scope.len)
        item = arena_printf(r->scratch, "%.*s:%.*s", FMT(scope), FMT(item));
    return fault_rules_read_item(r->scratch, item, &r->rules, err) || settings_blame(r->file, place, err);
}

static bool read_texts(struct reading *r, const struct yaml *value, struct slice scope, struct error *err)
{
    EACH_SETTING (element, value) {
        if (element->type != YAML_TEXT)
            return settings_must_be(r->file, element, "a fault such as timeout=0.1", err);
        for (struct slice rest = element->text; rest.len;) {
            struct slice item = slice_trim(slice_cut(&rest, ','));
            if (item.len && !slice_is_one_of(item, "none") && !add(r, element, scope, item, err))
                return false;
        }
    }
    return true;
}

static bool read_kind(struct reading *r, const struct yaml *member, enum fault_kind kind, struct slice scope,
                      struct error *err)
{
    const char *const keys[] = {"rate", detail_keys[kind], NULL};
    const struct yaml *members[COUNT_OF(keys)] = {[RATE] = member->type == YAML_MAP ? NULL : member};
    if (member->type == YAML_MAP && !settings_sort(r->file, member, keys, members, err))
        return false;
    if (!members[RATE])
        return settings_must_be(r->file, member, "given a 'rate', from 0 to 1", err);
    struct slice detail = yaml_text(members[DETAIL]);
    if (kind == FAULT_UNAVAILABLE) {
        bool is_permanent = false;
        if (!settings_flag(r->file, members[DETAIL], &is_permanent, err))
            return false;
        detail = is_permanent ? S("permanent") : S("transient");
    }
    struct slice item = arena_printf(r->scratch, "%s=%.*s", fault_names[kind], FMT(yaml_text(members[RATE])));
    if (members[DETAIL])
        item = arena_printf(r->scratch, "%.*s/%.*s", FMT(item), FMT(detail));
    return add(r, member, scope, item, err);
}

static bool read_faults(struct reading *r, const struct yaml *value, struct slice scope, struct error *err)
{
    if (value->type != YAML_MAP)
        return read_texts(r, value, scope, err);
    /* The order of keys means nothing, so the mix comes first and the rest amend it. */
    bool wants_mix = false;
    if (!settings_flag(r->file, settings_get(value, "default"), &wants_mix, err) ||
        (wants_mix && !add(r, value, scope, S("default"), err)))
        return false;
    EACH_YAML (member, value) {
        struct slice key = member->key->text, text = yaml_text(member);
        enum fault_kind kind = fault_kind_named(key);
        bool is_rate = text.len && (is_digit(text.ptr[0]) || text.ptr[0] == '.');
        if (!settings_check_once(r->file, value, member, err))
            return false;
        if (settings_key_is(key, "default"))
            continue;
        if (kind == FAULT_KINDS && (scope.len || is_rate || settings_get(member, "rate")))
            return settings_refuse_key(r->file, member, fault_names, err);
        if (!(kind == FAULT_KINDS ? read_faults(r, member, key, err)
                                  : read_kind(r, member, kind, scope, err)))
            return false;
    }
    return true;
}

bool faults_from_yaml(const struct settings *s, const struct yaml *node, struct slice *text,
                      struct error *err)
{
    if (!node)
        return true;
    AUTO_ARENA struct arena scratch = {0};
    struct reading r = {s, &scratch};
    if (!read_faults(&r, node, S(""), err))
        return false;
    *text = fault_rules_text(s->arena, r.rules);
    return true;
}
