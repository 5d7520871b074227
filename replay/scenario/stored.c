/* A scenario as a case holds it: JSON that stands alone, and names no file that is still to be read. */
#include "replay/scenario/talk.h"

/* Not through the YAML parser, which has limits of its own on size and on characters. */
static struct yaml *yaml_of_json(struct arena *arena, const struct json *value, size_t depth)
{
    struct yaml *node = arena_new(arena, struct yaml);
    *node = (struct yaml){
        .type = YAML_TEXT, .is_plain = value->type != JSON_STRING, .line = 1, .column = 1, .text = S("")};
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        node->type = value->type == JSON_NULL ? YAML_NULL : YAML_TEXT;
        node->text = arena_copy(arena, node->is_plain ? value->raw : json_text(arena, value));
        return node;
    }
    node->type = value->type == JSON_ARRAY ? YAML_LIST : YAML_MAP;
    node->is_plain = false;
    const struct yaml **link = &node->first;
    EACH_JSON (child, value) {
        struct yaml *member = depth < YAML_MAX_DEPTH ? yaml_of_json(arena, child, depth + 1) : NULL;
        if (!member)
            return NULL;
        if (node->type == YAML_MAP) {
            struct yaml *key = arena_new(arena, struct yaml);
            *key = (struct yaml){
                .type = YAML_TEXT, .line = 1, .column = 1, .text = arena_copy(arena, json_key(arena, child))};
            member->key = key;
        }
        *link = member;
        link = &member->next;
    }
    return node;
}

static const struct yaml *tree_of(struct arena *arena, struct slice json)
{
    const struct json *root = json_parse(arena, json, NULL);
    return root ? yaml_of_json(arena, root, 0) : NULL;
}

/* A run may come from anyone, and must not get a file of ours handed to the agent. */
static bool names_a_file(const struct yaml *root)
{
    const struct yaml *answers = settings_get(root, "answers");
    for (const struct yaml *member = answers ? answers->first : NULL; member; member = member->next)
        EACH_SETTING (answer, member)
            if (settings_get(answer, "file"))
                return true;
    return false;
}

const struct scenario *scenario_of(struct arena *arena, const struct agent_case *c, const struct world *world,
                                   struct error *err)
{
    const struct settings s = {arena, arena_printf(arena, "the scenario of case %.*s", FMT(c->id)).ptr};
    if (c->scenario.len == 0) {
        struct scenario *none = arena_new(arena, struct scenario);
        const struct yaml *talk = world ? tree_of(arena, world->talk) : NULL;
        return !talk || talk_read(&s, talk, false, &none->talk, err) ? none : NULL;
    }
    const struct yaml *root = tree_of(arena, c->scenario);
    if (root && !names_a_file(root))
        return scenario_read(&s, root, world, err);
    error_set(err, "%s %s", s.path,
              root ? "names a file, which only a scenario's own file may" : "cannot be read");
    error_hint(err, "replay the scenario's own .yaml file");
    return NULL;
}
