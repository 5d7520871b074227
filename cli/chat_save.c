#include "cli/chat_save.h"

#include "cli/pick_actions.h"
#include "cli/repeats.h"
#include "core/base/settings.h"
#include "core/base/yaml_write.h"
#include "core/store/output_file.h"
#include "core/wire/dialect.h"
#include "redact/redact.h"
#include "sink/state/state.h"

#include <libgen.h>
#include <sys/stat.h>

bool chat_may_save(const char *path, bool force, struct error *err)
{
    struct slice name = slice_of(path);
    if (!slice_ends_with_nocase(name, S(".yaml")) && !slice_ends_with_nocase(name, S(".yml"))) {
        error_set(err, "a talk is saved as a scenario, whose name ends in .yaml");
        return fail_hint(err, "name it like refund.yaml");
    }
    struct stat status;
    if (!force && lstat(path, &status) == 0) {
        error_set(err, "%s exists", path);
        return fail_hint(err, "choose another name, or replace it with --force");
    }
    AUTO_ARENA struct arena scratch = {0};
    return access(dirname((char *)arena_copy(&scratch, name).ptr), W_OK) == 0 ||
           fail_errno(err, "cannot write %s", path);
}

static const struct json *member_of(struct arena *arena, const struct json *object, const char *key)
{
    EACH_JSON (member, object)
        if (settings_key_is(json_key(arena, member), key))
            return member;
    return NULL;
}

static void write_turns(struct buffer *out, const struct json *before, slice_list typed)
{
    json_write_key(out, "turns");
    buffer_add_byte(out, '[');
    if (json_is(before, JSON_STRING) || json_is(before, JSON_OBJECT))
        buffer_add(out, before->raw);
    EACH_JSON (turn, json_is(before, JSON_ARRAY) ? before : NULL) {
        json_write_comma(out);
        buffer_add(out, turn->raw);
    }
    EACH (words, typed) {
        json_write_comma(out);
        json_write_string(out, *words);
    }
    buffer_add_byte(out, ']');
}

static void write_reply(struct buffer *out, struct arena *arena, struct model_reply reply)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
    if (reply.text.len)
        json_write_member(out, "say", reply.text);
    if (reply.tools.count)
        json_write_key(out, "call");
    buffer_add(out, reply.tools.count > 1 ? S("[") : S(""));
    EACH (use, reply.tools) {
        const struct json *arguments = json_parse(arena, use->arguments, NULL);
        buffer_add(out, use == reply.tools.items ? S("{") : S(",{"));
        json_write_string(out, use->name);
        buffer_printf(out, ":%.*s}", FMT(json_is(arguments, JSON_OBJECT) ? arguments->raw : S("{}")));
    }
    buffer_add(out, reply.tools.count > 1 ? S("]}") : S("}"));
}

/* A base case holds its own replies. */
static struct slice model_replies(struct arena *arena, const struct agent_case *c)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '[');
    EACH (turn, c->turns) {
        EACH (call, turn->calls) {
            if (call->kind != CALL_MODEL || call->answered_by == ANSWERED_BY_RECORDING ||
                !call_succeeded(call))
                continue;
            struct model_reply reply = model_reply_read(arena, call->response);
            if (reply.text.len || reply.tools.count)
                write_reply(&out, arena, reply);
        }
    }
    buffer_add_byte(&out, ']');
    return buffer_move(&out, arena);
}

/* What the person and the starting scenario supplied, as JSON. */
static struct slice setting_of(struct arena *arena, const struct chat_record *record,
                               const struct json *start)
{
    static const char *const kept[] = {"category", "market",  "labels",   "talk",
                                       "state",    "answers", "approvals"};
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const struct json *member = member_of(arena, start, kept[i]);
        if (member) {
            json_write_key(&out, kept[i]);
            buffer_add(&out, member->raw);
        }
    }
    write_turns(&out, member_of(arena, start, "turns"), record->typed);
    buffer_add_byte(&out, '}');
    return buffer_move(&out, arena);
}

static struct slice folder_of(struct arena *arena, const char *path)
{
    AUTO_FREE char *folder = realpath(dirname((char *)arena_copy(arena, slice_of(path)).ptr), NULL);
    return arena_printf(arena, "%s/", folder && strcmp(folder, "/") != 0 ? folder : "");
}

/* A base is named from its scenario's folder, which need not be the new one's. */
static void write_base(struct buffer *yaml, struct arena *arena, const struct json *base, const char *from,
                       const char *to)
{
    struct slice file = json_text(arena, json_get(base, "file"));
    struct slice old = folder_of(arena, from), shared = folder_of(arena, to);
    struct slice id = json_text(arena, json_get(base, "case"));
    if (!slice_starts_with(file, S("/"))) {
        while (!slice_starts_with(old, shared))
            shared = slice_head(shared, slice_find_last_byte(slice_head(shared, shared.len - 1), '/') + 1);
        AUTO_BUFFER struct buffer path = {0};
        for (struct slice rest = slice_from(folder_of(arena, to), shared.len); rest.len;
             slice_cut(&rest, '/'))
            buffer_add(&path, S("../"));
        buffer_printf(&path, "%.*s%.*s", FMT(slice_from(old, shared.len)), FMT(file));
        file = buffer_move(&path, arena);
    }
    buffer_add(yaml, S("base:\n  "));
    yaml_write_text_member(yaml, "file", file);
    buffer_add(yaml, id.len ? S("  ") : S(""));
    yaml_write_text_member(yaml, "case", id);
    buffer_printf(yaml, "  turns: %.*s\n", FMT(json_text(arena, json_get(base, "turns"))));
}

/* The case and its setting are redacted together, so that a value has one surrogate throughout. */
static bool write_scenario(struct buffer *yaml, const struct chat_record *record, const char *path,
                           struct error *err)
{
    AUTO_CASE struct agent_case *c = repeat_of(record->candidate, err);
    if (!c)
        return false;
    struct arena *arena = &c->arena;
    const struct json *start = json_parse(arena, record->start, NULL),
                      *base = member_of(arena, start, "base");
    c->scenario = setting_of(arena, record, start);
    struct redactor *redactor = redactor_new(record->options->key);
    redactor_follow(redactor, record->options->rules);
    world_lend_surrogates(record->options->world, c);
    redact_stored_case(redactor, c);
    redactor_free(redactor);
    const struct json *setting = json_parse(arena, c->scenario, NULL);
    const struct json *replies = json_parse(arena, model_replies(arena, c), NULL);
    if (!json_get(setting, "turns") || !replies)
        return fail(err, "the talk cannot be redacted, so it was not saved");
    yaml_write_comment(yaml, S("Saved by `understudy chat`. It expects what the agent did, right or wrong."));
    if (base)
        write_base(yaml, arena, base, record->start_path, path);
    EACH_JSON (member, setting)
        yaml_write_member(yaml, json_key(arena, member), member);
    if (replies->count)
        yaml_write_member(yaml, S("model"), replies);
    yaml_write_text_member(yaml, "faults", c->trial.faults);
    yaml_write_text_member(yaml, "budgets", c->trial.budgets);
    if (c->trial.seed)
        buffer_printf(yaml, "seed: %llu\n", (unsigned long long)c->trial.seed);
    write_actions_as_expected(yaml, c, record->options->world);
    return yaml->len <= YAML_MAX_BYTES ||
           fail(err, "the talk is larger than a scenario's 1 MiB, so it was not saved");
}

bool chat_save(const struct chat_record *record, const char *path, bool force, struct error *err)
{
    if (record->candidate->turns.count == 0)
        return fail(err, "nothing has been said, so there is nothing to save");
    AUTO_BUFFER struct buffer yaml = {0};
    if (!chat_may_save(path, force, err) || !write_scenario(&yaml, record, path, err))
        return false;
    struct store_target target = {.path = path, .force = force, .inputs = record->options->sandbox.hidden};
    while (target.inputs[target.input_count])
        target.input_count++;
    struct output_file file = {0};
    bool saved = output_file_open(&file, &target, err) &&
                 output_file_append(&file, buffer_slice(&yaml), err) && output_file_commit(&file, err);
    output_file_close(&file, saved);
    return saved;
}
