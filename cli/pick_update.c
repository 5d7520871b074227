/* A scenario that people may have edited, changed in as few lines as accepting new behaviour takes. */
#include "cli/fingerprint.h"
#include "cli/pick_draft.h"
#include "core/base/settings.h"
#include "core/base/yaml_write.h"

struct update {
    struct arena *arena;
    const char *path;
    struct slice text;
    const struct yaml *root; /* of `text` */
};

static bool take_text(struct update *u, struct slice text, struct error *err)
{
    u->text = text;
    u->root = yaml_parse(u->arena, u->path, text, err);
    if (!u->root)
        return false;
    bool is_plain = u->root->type == YAML_MAP && slice_find_byte(text, '\0') == NOT_FOUND;
    EACH_YAML (member, u->root)
        is_plain = is_plain && member->key->column == 1;
    if (is_plain)
        return true;
    error_set(err, "%s cannot be updated", u->path);
    return fail_hint(err, "save it as UTF-8 with each key at the start of a line, or pick with --name");
}

/* `lines` take the place of the member, or else come last. Comments below it belong to the next. */
static bool replace_member(struct update *u, const char *key, struct slice lines, struct error *err)
{
    const struct yaml *member = settings_get(u->root, key);
    size_t first = member ? member->key->line : SIZE_MAX;
    size_t next = member && member->next ? member->next->key->line : SIZE_MAX;
    size_t start = u->text.len, end = u->text.len;
    struct slice rest = slice_without_bom(u->text);
    for (size_t number = 1; rest.len && number < next; number++) {
        start = number == first ? u->text.len - rest.len : start;
        struct slice line = slice_cut_line(&rest);
        if (number >= first && slice_trim(line).len && line.ptr[0] != '#')
            end = u->text.len - rest.len;
    }
    AUTO_BUFFER struct buffer text = {0};
    struct slice line_end = slice_contains(u->text, S("\r\n")) ? S("\r\n") : S("\n");
    buffer_add(&text, slice_head(u->text, start));
    buffer_add(&text, member || slice_ends_with(u->text, S("\n")) ? S("") : line_end);
    while (lines.len) {
        buffer_add(&text, slice_cut_line(&lines));
        buffer_add(&text, line_end);
    }
    buffer_add(&text, slice_from(u->text, end));
    return take_text(u, buffer_move(&text, u->arena), err);
}

static bool has_key(const struct json *object, struct slice key)
{
    EACH_JSON (member, object)
        if (slice_equal_nocase(member->key, key))
            return true;
    return false;
}

/* Puts the members of the JSON object `news` into the map under `key`. */
static bool merge_member(struct update *u, const char *key, struct slice news, struct error *err)
{
    const struct json *added = json_parse(u->arena, news, NULL);
    if (!json_first(added))
        return true;
    AUTO_BUFFER struct buffer json = {0}, yaml = {0};
    const struct yaml *old = settings_get(u->root, key);
    buffer_add(&json, slice_head(news, news.len - 1));
    for (const struct yaml *kept = old && old->type == YAML_MAP ? old->first : NULL; kept;
         kept = kept->next) {
        if (has_key(added, kept->key->text) || expectation_is_about_actions(kept->key->text))
            continue;
        json_write_comma(&json);
        json_write_string(&json, kept->key->text);
        buffer_add_byte(&json, ':');
        yaml_write_json(&json, kept);
    }
    buffer_add_byte(&json, '}');
    const struct json *merged = json_parse(u->arena, buffer_slice(&json), err);
    if (merged)
        yaml_write_member(&yaml, slice_of(key), merged);
    return merged && replace_member(u, key, buffer_slice(&yaml), err);
}

static bool set_text(struct update *u, const char *key, struct slice text, struct error *err)
{
    AUTO_BUFFER struct buffer yaml = {0};
    struct slice old = yaml_text(settings_get(u->root, key));
    if (text.len == 0 || slice_equal(old, text))
        return true;
    if (old.len && strcmp(key, "reason") == 0)
        yaml_write_comment(&yaml, arena_printf(u->arena, "Earlier reason: %.*s", FMT(old)));
    yaml_write_text_member(&yaml, key, text);
    return replace_member(u, key, buffer_slice(&yaml), err);
}

/* What a live model said is in no recording yet. Only a base that pick made, for this alone, is replaced. */
static bool needs_new_base(const struct update *u, const struct picking *p)
{
    bool is_live = false;
    EACH (turn, p->c->turns)
        is_live = is_live || turn_is_live(turn);
    return is_live && !p->c->trial.faults.len && !settings_get(u->root, "turns") &&
           !settings_get(u->root, "user") && settings_get(u->root, "source") &&
           slice_equal(yaml_text(settings_get(u->root, "base")),
                       arena_printf(u->arena, "%.*s.jsonl", FMT(p->name)));
}

bool draft_update(struct arena *arena, const struct picking *p, const char *path, struct draft *draft,
                  struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct update u = {&scratch, path};
    if (!take_text(&u, file_head(&scratch, path, YAML_MAX_BYTES + 1), err) ||
        !set_text(&u, "reason", p->reason, err) || !set_text(&u, "category", p->category, err) ||
        !set_text(&u, "market", p->market, err) || !merge_member(&u, "labels", p->labels, err) ||
        !merge_member(&u, "expect", p->expect, err))
        return false;
    draft->name = arena_copy(arena, p->name);
    draft->updates = path;
    draft->yaml = arena_copy(arena, u.text);
    draft->base = needs_new_base(&u, p) ? draft_base(arena, p->c, p->c->turns) : S("");
    return true;
}
