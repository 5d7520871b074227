#include "cli/provenance.h"

#include "cli/fingerprint.h"
#include "cli/resources.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/settings.h"
#include "core/base/utf8.h"

#include <dirent.h>

enum { MAX_LABEL_BYTES = 512, MAX_FOLDER_DEPTH = 8, MAX_PLAIN_WORD_BYTES = 32, MAX_LISTED_WARNINGS = 10 };

const struct option_def label_options[] = {
    {.name = "label",
     .value = "NAME=VALUE",
     .type = OPTION_TEXTS,
     .help = "A version that the expectations are written against, such as the knowledge base's. May be "
             "repeated"},
    {0},
};

static struct slice label_name(const char *label)
{
    return slice_trim(slice_at(label, strcspn(label, "=")));
}

static struct slice label_value(const char *label)
{
    return slice_trim(slice_from(slice_of(label), strcspn(label, "=") + 1));
}

/* NULL if there is none. */
static const char *const *label_named(word_list labels, struct slice name)
{
    const char *const *found = NULL;
    EACH (label, labels)
        found = slice_equal_nocase(label_name(*label), name) ? label : found;
    return found;
}

bool labels_check(word_list labels, struct error *err)
{
    EACH (label, labels) {
        if (label_name(*label).len == 0 || label_value(*label).len == 0)
            error_set(err, "--label needs a name and a value");
        else if (strlen(*label) > MAX_LABEL_BYTES || !utf8_is_valid(slice_of(*label)))
            error_set(err, "--label takes at most %d bytes of UTF-8", MAX_LABEL_BYTES);
        else
            continue;
        return fail_hint(err, "write it as --label kb=v12");
    }
    return true;
}

struct slice labels_as_json(struct arena *arena, word_list labels)
{
    AUTO_BUFFER struct buffer json = {0};
    buffer_add_byte(&json, '{');
    EACH (label, labels) {
        if (label_named(labels, label_name(*label)) != label)
            continue;
        json_write_comma(&json);
        json_write_string(&json, label_name(*label));
        buffer_add_byte(&json, ':');
        json_write_string(&json, label_value(*label));
    }
    buffer_add_byte(&json, '}');
    return buffer_move(&json, arena);
}

static void add_file(struct buffer *out, const char *role, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice digest = digest_of_file(&scratch, path);
    size_t start = out->len;
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_member(out, "role", slice_of(role));
    json_write_member(out, "name", path_last_part(path));
    if (digest.len)
        json_write_member(out, "sha256", digest);
    buffer_add_byte(out, '}');
    /* A scenario is among the inputs by itself, and again through its folder. */
    if (slice_contains(slice_head(buffer_slice(out), start), slice_from(buffer_slice(out), start + 1)))
        out->len = start;
}

static void add_input(struct buffer *out, const char *path, unsigned depth)
{
    struct dirent **entries;
    int count = depth < MAX_FOLDER_DEPTH ? scandir(path, &entries, NULL, alphasort) : -1;
    struct slice name = path_last_part(path), ending = slice_from(name, slice_find_last_byte(name, '.'));
    if (count < 0) {
        if (depth == 0 || slice_is_one_of(ending, ".yaml .yml .zst .jsonl .ndjson"))
            add_file(out, "input", path);
        return;
    }
    AUTO_ARENA struct arena scratch = {0};
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            add_input(out, arena_printf(&scratch, "%s/%s", path, entries[i]->d_name).ptr, depth + 1);
        free(entries[i]);
    }
    free(entries);
}

static bool is_plain_word(struct slice word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!is_lower(word.ptr[i]) && slice_find_byte(S("-_.:"), word.ptr[i]) == NOT_FOUND)
            return false;
    return word.len <= MAX_PLAIN_WORD_BYTES;
}

/* Any value may be a secret, so only what plainly is none stays: files, options' names, and verbs. */
static struct slice harmless_form(struct arena *arena, const char *before, const char *word)
{
    if (!before || is_regular_file(word))
        return path_last_part(word);
    if (before[0] == '-' && !strchr(before, '=') && strcmp(before, "-m") != 0 &&
        !slice_starts_with(slice_of(word), S("--")))
        return S(MASK);
    struct slice name = slice_at(word, strcspn(word, "="));
    bool has_joined_value = word[0] == '-' && word[1] && word[1] != '-' && name.len > 2;
    if (has_joined_value || !is_plain_word(name))
        return S(MASK);
    return word[name.len] ? arena_printf(arena, "%.*s=" MASK, FMT(name)) : name;
}

static void add_agent(struct buffer *out, struct arena *arena, char *const *command)
{
    const char *place = ".";
    buffer_add(out, S(",\"agent\":{\"command\":["));
    for (size_t i = 0; command[i]; i++) {
        json_write_comma(out);
        json_write_string(out, harmless_form(arena, i ? command[i - 1] : NULL, command[i]));
        place = i && is_regular_file(command[i]) ? command[i] : place;
    }
    buffer_add_byte(out, ']');
    struct slice commit = commit_around(arena, place);
    if (commit.len)
        json_write_member(out, "commit", commit);
    buffer_add_byte(out, '}');
}

struct slice provenance_record(const struct invocation *call, const char *written_by,
                               const struct world *world, word_list inputs, word_list labels)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, S("{\"type\":\"provenance\",\"understudy\":\"" UNDERSTUDY_VERSION "\""));
    json_write_member(&out, "written_by", slice_of(written_by));
    buffer_add(&out, S(",\"written\":\""));
    time_format(&out, clock_wall_ns());
    buffer_add(&out, S("\",\"labels\":"));
    buffer_add(&out, labels_as_json(call->arena, labels));
    add_agent(&out, call->arena, call->agent_command);
    buffer_add(&out, S(",\"files\":["));
    EACH (input, inputs)
        if (*input)
            add_input(&out, *input, 0);
    if (call->config_file)
        add_file(&out, "configuration", call->config_file);
    EACH (host, world->hosts)
        if (host->openapi)
            add_file(&out, "contract", host->openapi);
    word_list data = {0};
    resources_list_files(world, call->arena, &data, false);
    EACH (path, data)
        if (!call->config_file || strcmp(*path, call->config_file) != 0)
            add_file(&out, "data", *path);
    /* A file that an option names may hold a short secret, which its digest would let anyone guess. */
    for (char *const *word = call->agent_command; *word; word++)
        if (is_regular_file(*word) && (word == call->agent_command || strncmp(word[-1], "--", 2) != 0))
            add_file(&out, "agent", *word);
    buffer_add(&out, S("]}"));
    return buffer_move(&out, call->arena);
}

static void print_row(FILE *to, struct slice heading, struct slice text)
{
    if (text.len == 0)
        return;
    print_styled(to, STYLE_DIM, "  %-14.*s ", FMT(heading));
    print_text(to, STYLE_PLAIN, text);
    fputc('\n', to);
}

void provenance_print(FILE *to, struct slice record)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer command = {0};
    const struct json *root = json_parse(&arena, record, NULL);
    if (!root)
        fputs("it records no provenance: only a run does\n", to);
    print_row(to, S("understudy"), json_text(&arena, json_get(root, "understudy")));
    print_row(to, S("written by"), json_text(&arena, json_get(root, "written_by")));
    print_row(to, S("written"), json_text(&arena, json_get(root, "written")));
    EACH_JSON (word, json_path(root, "agent.command"))
        buffer_printf(&command, "%.*s ", FMT(json_text(&arena, word)));
    print_row(to, S("command"), slice_trim(buffer_slice(&command)));
    print_row(to, S("commit"), json_text(&arena, json_path(root, "agent.commit")));
    EACH_JSON (label, json_get(root, "labels"))
        print_row(
            to, S("label"),
            arena_printf(&arena, "%.*s=%.*s", FMT(json_key(&arena, label)), FMT(json_text(&arena, label))));
    EACH_JSON (file, json_get(root, "files")) {
        struct slice digest = json_text(&arena, json_get(file, "sha256"));
        digest = digest.len ? digest : S("(no digest)");
        print_row(
            to, json_text(&arena, json_get(file, "role")),
            arena_printf(&arena, "%.*s  %.*s", FMT(digest), FMT(json_text(&arena, json_get(file, "name")))));
    }
}

static void list_once(struct outdated *o, struct arena *arena, struct slice warning)
{
    EACH (listed, o->warnings)
        if (slice_equal(*listed, warning))
            return;
    if (o->warnings.count < MAX_LISTED_WARNINGS)
        *list_push(arena, &o->warnings) = arena_copy(arena, warning);
}

void outdated_flag(struct outdated *o, struct arena *arena, word_list labels, struct agent_case *played)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *written = NULL;
    EACH_JSON (member, json_parse(&scratch, played->scenario, NULL))
        written = settings_key_is(member->key, "labels") ? member : written;
    bool is_outdated = false;
    EACH_JSON (label, written) {
        struct slice name = json_key(&scratch, label);
        struct slice then = label->type == JSON_STRING ? json_text(&scratch, label) : label->raw;
        const char *const *now = label_named(labels, name);
        if (now && slice_equal(label_value(*now), then))
            continue;
        struct slice instead =
            now ? arena_printf(&scratch, "has %.*s=%.*s", FMT(name), FMT(label_value(*now)))
                : arena_printf(&scratch, "has no --label %.*s", FMT(name));
        struct slice warning =
            arena_printf(&played->arena, "the expectations were written against %.*s=%.*s, and this run %.*s",
                         FMT(name), FMT(then), FMT(instead));
        *list_push(&played->arena, &played->verdict->warnings) = warning;
        list_once(o, arena, warning);
        is_outdated = true;
    }
    o->plays += is_outdated;
}

void outdated_print(FILE *to, const struct outdated *o)
{
    if (o->plays == 0)
        return;
    print_styled(to, STYLE_WARNING, "%s case%s may be out of date:", count_text(o->plays).text,
                 plural(o->plays));
    fputc('\n', to);
    EACH (warning, o->warnings) {
        fputs("  ", to);
        print_text(to, STYLE_PLAIN, *warning);
        fputc('\n', to);
    }
}
