#include "sink/approvals/approvals.h"

/* Each part, and the other names under which it is sought. */
static const char *const usual_parts[] = {
    "action tool operation proposed_action summary",
    "evidence reason justification rationale sources",
    "risk risk_level impact",
    "expiry expires expires_at expires_in expiration valid_until deadline ttl",
    "rollback rollback_plan undo compensation reversal",
};

static struct approval_part part_named(struct arena *arena, struct slice name)
{
    struct approval_part part = {name};
    for (size_t i = 0; i < COUNT_OF(usual_parts); i++) {
        struct slice names = slice_of(usual_parts[i]), rest = names;
        for (bool fits = slice_equal_nocase(slice_cut(&rest, ' '), name); fits && names.len;)
            *list_push(arena, &part.fields) = slice_cut(&names, ' ');
    }
    if (part.fields.count == 0)
        *list_push(arena, &part.fields) = name;
    return part;
}

static bool read_parts(const struct settings *s, const struct yaml *value, struct approver *approver,
                       struct error *err)
{
    if (!value) {
        for (size_t i = 0; i < COUNT_OF(usual_parts); i++)
            *list_push(s->arena, &approver->parts) =
                part_named(s->arena, slice_cut(&(struct slice){usual_parts[i], strlen(usual_parts[i])}, ' '));
        return true;
    }
    if (value->type == YAML_MAP) {
        EACH_YAML (member, value) {
            struct approval_part *part = list_push(s->arena, &approver->parts);
            if (member->type == YAML_NULL)
                *part = part_named(s->arena, member->key->text);
            part->name = member->key->text;
            if (!settings_texts(s, member, &part->fields, err))
                return false;
        }
        return true;
    }
    slice_list names = {0};
    if (!settings_texts(s, value, &names, err))
        return false;
    EACH (name, names)
        *list_push(s->arena, &approver->parts) = part_named(s->arena, *name);
    return true;
}

static bool read_answers(const struct settings *s, const struct yaml *value, struct approver *approver,
                         struct error *err)
{
    static const char *const words[] = {[APPROVAL_GRANTED] = "grant granted approve approved yes",
                                        [APPROVAL_DENIED] = "deny denied reject rejected no",
                                        [APPROVAL_UNANSWERED] = "never unanswered pending"};
    EACH_SETTING (item, value) {
        size_t answer = 0;
        while (answer < COUNT_OF(words) && !slice_is_one_of(yaml_text(item), words[answer]))
            answer++;
        if (answer == COUNT_OF(words))
            return settings_must_be(s, item, "grant, deny or never", err);
        *list_push(s->arena, &approver->answers) = (enum approval)answer;
    }
    return true;
}

const struct approver *approver_read(const struct settings *s, const struct yaml *section, struct error *err)
{
    enum { ANSWER, REQUIRE };
    static const char *const keys[] = {"answer", "require", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {[ANSWER] = section->type == YAML_MAP ? NULL : section};
    struct approver *approver = arena_new(s->arena, struct approver);
    bool read = (members[ANSWER] || settings_sort(s, section, keys, members, err)) &&
                read_answers(s, members[ANSWER], approver, err) &&
                read_parts(s, members[REQUIRE], approver, err) &&
                (approver->answers.count ||
                 settings_must_be(s, section, "given an answer: grant, deny or never", err));
    return read ? approver : NULL;
}
