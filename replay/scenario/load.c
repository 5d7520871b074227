/* From a scenario's file to the case that it describes. */
#include "core/base/suggestion.h"
#include "core/base/utf8.h"
#include "core/store/store.h"
#include "replay/scenario/keys.h"
#include "replay/scenario/talk.h"
#include "sink/tools/tools.h"

#include <stdio.h>

struct loading {
    struct settings s;
    const struct yaml *root;
    const struct scenario *scenario;
    struct scenario_files *files;
    size_t base_turns;
    bool is_for_chat;
};

static bool read_start(const char *path, struct buffer *text, struct error *err)
{
    FILE *file = fopen(path, "re");
    if (file)
        text->len = fread(buffer_reserve(text, YAML_MAX_BYTES + 1), 1, YAML_MAX_BYTES + 1, file);
    bool is_read = file && !ferror(file);
    if (!is_read)
        error_set_errno(err, "cannot read the scenario %s", path);
    if (file)
        fclose(file);
    return is_read;
}

static enum yaml_purpose purpose_of_key(struct slice key)
{
    if (slice_is_one_of(key, "openapi swagger asyncapi"))
        return YAML_FOR_CONTRACT;
    struct suggestion near = {.typed = key};
    suggestion_consider(&near, "turns");
    suggestion_consider(&near, "expect");
    return near.name || slice_is_one_of(key, "turns expect expectations base user talk approvals passes")
               ? YAML_FOR_SCENARIO
               : YAML_FOR_OTHER;
}

/* For what does not parse: each word that starts a line, or stands before a colon in the first. */
static slice_list likely_keys(struct arena *arena, struct slice text)
{
    slice_list keys = {0};
    for (text = slice_without_bom(text); text.len;) {
        struct slice line = slice_cut_line(&text);
        while (line.len && strchr("{\"'", line.ptr[0]))
            line = slice_from(line, 1);
        size_t len = 0;
        while (len < line.len && is_alpha(line.ptr[len]))
            len++;
        if (len)
            *list_push(arena, &keys) = slice_head(line, len);
    }
    return keys;
}

enum yaml_purpose yaml_file_purpose(const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    if (!read_start(path, &text, &ignored))
        return YAML_FOR_SCENARIO;
    const struct yaml *root = yaml_parse(&arena, path, buffer_slice(&text), &ignored);
    slice_list keys = root ? (slice_list){0} : likely_keys(&arena, buffer_slice(&text));
    for (const struct yaml *member = root ? root->first : NULL; member && member->key; member = member->next)
        *list_push(&arena, &keys) = member->key->text;
    /* What is so broken that it shows no key might be anything, and is better refused than passed over. */
    enum yaml_purpose purpose =
        !root && !keys.count && text.len <= YAML_MAX_BYTES ? YAML_FOR_SCENARIO : YAML_FOR_OTHER;
    EACH (key, keys)
        if (purpose != YAML_FOR_CONTRACT && purpose_of_key(*key) != YAML_FOR_OTHER)
            purpose = purpose_of_key(*key);
    return purpose;
}

static bool holds_scenario(const struct yaml *node)
{
    EACH_YAML (child, node)
        if ((child->key && slice_is_one_of(child->key->text, "turns expect")) || holds_scenario(child))
            return true;
    return false;
}

static bool resembles_scenario_key(struct slice key)
{
    struct suggestion near = {.typed = key};
    for (const char *const *name = scenario_keys; *name; name++)
        suggestion_consider(&near, *name);
    /* A persona has `states`. */
    return near.name && near.distance <= 1 && !slice_is_one_of(key, "states");
}

bool yaml_file_resembles_scenario(const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    const struct yaml *root =
        read_start(path, &text, &ignored) ? yaml_parse(&arena, path, buffer_slice(&text), &ignored) : NULL;
    if (!root || !root->first || holds_scenario(root))
        return text.len <= YAML_MAX_BYTES;
    bool is_configuration =
        settings_get(root, "agent") || settings_get(root, "tools") || settings_get(root, "hosts");
    EACH_YAML (member, root)
        if (!is_configuration && member->key && resembles_scenario_key(member->key->text))
            return true;
    return false;
}

static struct agent_case *only_case(struct store_reader *reader, const char *path, struct error *err)
{
    AUTO_CASE struct agent_case *c = store_next(reader);
    AUTO_CASE struct agent_case *another = c ? store_next(reader) : NULL;
    if (!store_intact(reader, err))
        return NULL;
    if (c && !another)
        return TAKE(c);
    error_set(err, "%s holds %s", path, c ? "more than one case" : "no case");
    error_hint(
        err,
        "name one as in 'base: {file: cases.jsonl.zst, case: 3f9a}', or copy one out with `understudy pick`");
    return NULL;
}

static bool cut_to_turns(struct loading *l, struct agent_case *c, struct error *err)
{
    uint64_t wanted = l->scenario->base_turns;
    size_t kept = 0;
    EACH (turn, c->turns) {
        if (wanted && l->base_turns == wanted)
            break;
        l->base_turns += turn->request != NULL;
        kept++;
    }
    c->turns.count = kept;
    return (l->base_turns && l->base_turns >= wanted) ||
           fail(err, "the base has only %zu turns", l->base_turns);
}

static struct agent_case *load_base(struct loading *l, struct error *err)
{
    const char *path = settings_path(&l->s, l->scenario->base_file.ptr);
    l->files->base = arena_copy(l->files->arena, slice_of(path)).ptr;
    AUTO_STORE_READER struct store_reader *reader = store_open(path, err);
    bool is_open =
        reader && (!l->scenario->base_case.len || store_select(reader, l->scenario->base_case, err));
    AUTO_CASE struct agent_case *c = is_open ? only_case(reader, path, err) : NULL;
    if (!c || !cut_to_turns(l, c, err)) {
        settings_blame(&l->s, settings_get(l->root, "base"), err);
        return NULL;
    }
    /* A run's case serves as a recording of what its agent did. */
    c->verdict = NULL;
    c->baseline.count = c->records.count = c->ledger.count = 0;
    c->repeat = 0;
    return TAKE(c);
}

static struct agent_case *from_scratch(void)
{
    struct agent_case *c = case_new();
    c->redacted = true;
    case_add_doubt(c, S(DOUBT_NO_BASELINE));
    return c;
}

static bool write_answer(const struct loading *l, struct buffer *out, const struct yaml *answer,
                         struct slice body, struct error *err)
{
    const struct yaml *file = settings_get(answer, "file");
    json_write_comma(out);
    if (!file) {
        yaml_write_json(out, answer);
        return true;
    }
    if (!utf8_is_valid(body) || slice_find_byte(body, '\0') != NOT_FOUND)
        return settings_must_be(&l->s, file, "a text file in UTF-8", err);
    *list_push(l->files->arena, &l->files->answers) =
        arena_copy(l->files->arena, slice_of(settings_path(&l->s, file->text.ptr))).ptr;
    buffer_add_byte(out, '{');
    json_write_member(out, "body", body);
    EACH_YAML (member, answer) {
        if (member != file) {
            json_write_key(out, member->key->text.ptr);
            yaml_write_json(out, member);
        }
    }
    buffer_add_byte(out, '}');
    return true;
}

static void write_key(struct buffer *out, const struct yaml *member)
{
    json_write_comma(out);
    json_write_string(out, member->key->text);
    buffer_add_byte(out, ':');
}

/* With each file's content in place of its name. */
static bool write_answers(const struct loading *l, struct buffer *out, const struct yaml *section,
                          struct error *err)
{
    const struct tool *tool = l->scenario->answers->list.items;
    buffer_add(out, S("\"answers\":{"));
    EACH_YAML (member, section) {
        const struct canned_answer *read = tool++->answers.items;
        write_key(out, member);
        buffer_add_byte(out, '[');
        EACH_SETTING (answer, member)
            if (!write_answer(l, out, answer, read++->body, err))
                return false;
        buffer_add_byte(out, ']');
    }
    buffer_add_byte(out, '}');
    return true;
}

static bool write_stored(const struct loading *l, struct buffer *out, struct slice talk, struct error *err)
{
    buffer_add_byte(out, '{');
    EACH_YAML (member, l->root) {
        if (member->type == YAML_NULL)
            continue;
        json_write_comma(out);
        if (settings_key_is(member->key->text, "answers")) {
            if (!write_answers(l, out, member, err))
                return false;
        } else if (settings_key_is(member->key->text, "base")) {
            buffer_add(out, S("\"base\":{"));
            json_write_member(out, "file", l->scenario->base_file);
            if (l->scenario->base_case.len)
                json_write_member(out, "case", l->scenario->base_case);
            buffer_printf(out, ",\"turns\":%zu}", l->base_turns);
        } else {
            json_write_string(out, member->key->text);
            buffer_add_byte(out, ':');
            yaml_write_json(out, member);
        }
    }
    buffer_printf(out, "%s%.*s}", talk.len ? ",\"talk\":" : "", FMT(talk));
    return true;
}

/* The `talk` to add to a scenario that states none. */
static bool settle_talk(const struct loading *l, struct agent_case *c, const struct world *world,
                        struct slice *talk, struct error *err)
{
    const struct yaml *own = settings_get(l->root, "talk");
    bool speaks = l->scenario->user || l->is_for_chat;
    EACH (turn, l->scenario->turns)
        speaks = speaks || !turn->request;
    if (own && own->type != YAML_NULL)
        return true;
    *talk = world && world->talk.len ? world->talk : speaks ? talk_infer(&c->arena, c->turns) : S("");
    if (talk->len || !speaks || !l->base_turns || !world)
        return true;
    error_set(err, "the base's turns do not show how words are sent to the agent");
    error_hint(err, "say so, as in 'talk: {request: POST /chat, body: {message: \"{text}\"}}'");
    return settings_blame(&l->s, settings_get(l->root, "base"), err);
}

/* As they would be sent to an agent that said nothing back: each play makes them again. */
static void add_turns(struct agent_case *c, const struct scenario *scenario)
{
    EACH (own, scenario->turns) {
        struct turn *turn = list_push(&c->arena, &c->turns);
        turn->request = own->request ? talk_whole_request(&c->arena, own->request, (turn_list){0})
                                     : talk_request(&c->arena, &scenario->talk, own->words, (turn_list){0});
    }
}

static struct slice name_of_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct slice name = slice_of(slash ? slash + 1 : path);
    size_t dot = slice_find_last_byte(name, '.');
    return dot ? slice_head(name, dot) : name;
}

static bool has_something_to_play(const struct loading *l, struct error *err)
{
    if (l->is_for_chat || l->scenario->turns.count || l->scenario->user || l->scenario->base_file.len)
        return true;
    error_set(err, "a scenario needs 'turns', a 'user' or a 'base'");
    error_hint(err, "add what the customer says, as in 'turns: [I would like a refund.]'");
    return settings_blame(&l->s, l->root, err);
}

static struct agent_case *load(const char *path, const struct world *world, struct scenario_files *files,
                               bool is_for_chat, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct loading l = {.s = {&arena, path}, .files = files, .is_for_chat = is_for_chat};
    l.root = read_start(path, &text, err) ? yaml_parse(&arena, path, buffer_slice(&text), err) : NULL;
    l.scenario = l.root ? scenario_read(&l.s, l.root, world, err) : NULL;
    if (!l.scenario || !has_something_to_play(&l, err))
        return NULL;
    AUTO_CASE struct agent_case *c = l.scenario->base_file.len ? load_base(&l, err) : from_scratch();
    AUTO_BUFFER struct buffer stored = {0};
    struct slice talk = {0};
    if (!c || !settle_talk(&l, c, world, &talk, err) || !write_stored(&l, &stored, talk, err))
        return NULL;
    c->id = arena_copy(&c->arena, l.scenario->id.len ? l.scenario->id : name_of_file(path));
    c->scenario = buffer_move(&stored, &c->arena);
    const struct scenario *scenario = scenario_of(&c->arena, c, world, err);
    if (!scenario)
        return NULL;
    c->trial = scenario->trial;
    c->category = scenario->category.len ? scenario->category : c->category;
    c->market = scenario->market.len ? scenario->market : c->market;
    add_turns(c, scenario);
    return TAKE(c);
}

struct agent_case *scenario_load(const char *path, const struct world *world, struct scenario_files *files,
                                 struct error *err)
{
    return load(path, world, files, false, err);
}

struct agent_case *scenario_load_for_chat(const char *path, const struct world *world, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    if (path)
        return load(path, world, &(struct scenario_files){.arena = &scratch}, true, err);
    struct agent_case *c = from_scratch();
    c->id = S("chat");
    return c;
}
