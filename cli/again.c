#include "cli/again.h"

#include "cli/commands.h"
#include "cli/feeding.h"
#include "cli/monitor.h"
#include "cli/options.h"
#include "cli/preview.h"
#include "cli/signing.h"
#include "cli/terminal.h"
#include "replay/rewind/rewind.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { MAX_NAMED_INPUTS = 4 };

#define OUTPUT_FOLDER "again/"

struct line {
    struct buffer text;
    struct arena *arena;
    struct redactor *redactor;
    bool to_store;
    unsigned secrets;
};

static bool is_made_of(struct slice word, const char *punctuation)
{
    for (size_t i = 0; i < word.len; i++)
        if (!is_alnum(word.ptr[i]) && slice_find_byte(slice_of(punctuation), word.ptr[i]) == NOT_FOUND)
            return false;
    return word.len;
}

static void add_word(struct line *l, struct slice word)
{
    const char *quote = is_made_of(word, "_-+=/.,:@%") ? "" : "'";
    buffer_printf(&l->text, "%s%s", l->text.len ? " " : "", quote);
    for (size_t i = 0; i < word.len; i++)
        buffer_add(&l->text, word.ptr[i] == '\'' ? S("'\\''") : slice_at(word.ptr + i, 1));
    buffer_add(&l->text, slice_of(quote));
}

static struct slice redacted(struct line *l, struct slice word)
{
    AUTO_BUFFER struct buffer text = {0};
    redact_text(l->redactor, word, &text);
    return buffer_move(&text, l->arena);
}

static void add_typed(struct line *l, struct slice word)
{
    add_word(l, l->to_store ? redacted(l, word) : word);
}

/* The shell stops, and names the variable, if it is not set. */
static void add_secret(struct line *l, struct slice lead, struct slice variable)
{
    if (lead.len)
        add_word(l, lead);
    if (!is_made_of(variable, "_") || is_digit(variable.ptr[0]))
        variable = arena_printf(l->arena, "SECRET_%u", ++l->secrets);
    buffer_printf(&l->text, "%s\"${%.*s?}\"", lead.len ? "" : " ", FMT(variable));
}

static bool replay_takes(const struct option_def *wanted)
{
    EACH_OPTION (group, option, &replay_command)
        if (option == wanted)
            return group->options != live_model_options && group->options != output_options &&
                   group->options != feeding_options && group->options != monitor_options &&
                   group->options != notify_options;
    return strcmp(wanted->name, "allow-raw") == 0;
}

static void add_option(struct line *l, const struct typed_option *typed, bool from_run)
{
    struct slice name = slice_of(typed->option->name), value = slice_of(typed->value);
    bool is_signing_key = slice_is_one_of(name, "sign") && names_signing_key(typed->value);
    if (!replay_takes(typed->option) || is_signing_key || slice_is_one_of(name, "port case seed jobs") ||
        (from_run && slice_is_one_of(name, "faults budget repeat again")))
        return;
    buffer_printf(&l->text, " --%s", name.ptr);
    if (!typed->value)
        return;
    if (slice_is_one_of(name, "env header sign")) {
        struct slice label =
            slice_head(value, strcspn(value.ptr, slice_is_one_of(name, "header") ? ":" : "="));
        add_secret(l, slice_head(value, label.len + 1), slice_is_one_of(name, "env") ? label : S(""));
    } else {
        (slice_is_one_of(name, "faults budget") ? add_word : add_typed)(l, value);
    }
}

static bool names_a_secret(struct slice word)
{
    static const char *const endings[] = {"key",    "token",  "secret",     "password",    "passwd",
                                          "pass",   "pwd",    "passphrase", "auth",        "authorization",
                                          "bearer", "cookie", "credential", "credentials", "dsn"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with_nocase(word, slice_of(endings[i])))
            return true;
    return false;
}

static void add_agent(struct line *l, char *const *words)
{
    add_word(l, S("--"));
    for (struct slice before = {0}; *words; before = slice_of(*words++)) {
        struct slice word = slice_of(*words), name = slice_head(word, strcspn(*words, "="));
        AUTO_BUFFER struct buffer visible = {0};
        make_visible(&visible, word);
        bool prints_as_typed = slice_equal(word, buffer_slice(&visible));
        if (name.len < word.len && is_made_of(name, "_-") && names_a_secret(name))
            add_secret(l, slice_head(word, name.len + 1), name);
        else if (access(*words, F_OK) == 0 && prints_as_typed)
            add_typed(l, word);
        else if (!prints_as_typed || !slice_equal(word, redacted(l, word)) ||
                 (slice_starts_with(before, S("-")) && names_a_secret(before)))
            add_secret(l, S(""), S(""));
        else
            add_word(l, word);
    }
}

static bool inputs_suffice(const struct replaying *r, const struct agent_case *played)
{
    word_list inputs = r->setup.call->operands;
    EACH (path, inputs)
        if (!can_be_read_twice(*path))
            return false;
    bool run_says_more =
        r->live || r->setup.on_played || played->scenario.len || inputs.count > MAX_NAMED_INPUTS;
    return inputs.count && (!run_says_more || strcmp(r->setup.output->path, "-") == 0);
}

/* A folder takes a new file each time, so the command can be run any number of times. */
static struct slice output_beside(struct arena *arena, struct slice run)
{
    size_t slash = is_stream_url(run.ptr) ? NOT_FOUND : slice_find_last_byte(run, '/');
    struct slice folder = slice_head(run, slash == NOT_FOUND ? 0 : slash + 1);
    return slice_ends_with(folder, S(OUTPUT_FOLDER)) ? folder
                                                     : arena_printf(arena, "%.*s" OUTPUT_FOLDER, FMT(folder));
}

struct slice again_command(const struct replaying *r, struct agent_case *played, bool to_store)
{
    const struct invocation *call = r->setup.call;
    bool from_run = !inputs_suffice(r, played);
    if (!played->id.len || (from_run && strcmp(r->setup.output->path, "-") == 0))
        return S("");
    struct line l = {.arena = &played->arena, .redactor = r->redactor, .to_store = to_store};
    struct slice run = slice_of(store_writer_path(r->writer));
    add_typed(&l, slice_of(program_invocation_name));
    add_word(&l, S("replay"));
    for (size_t i = 0; i < (from_run ? 1 : call->operands.count); i++)
        add_typed(&l, from_run ? run : slice_of(call->operands.items[i]));
    add_word(&l, S("--case"));
    add_word(&l, played->id);
    if (played->trial.seed || played->trial.faults.len || r->trials.has_seeds)
        buffer_printf(&l.text, " --seed %" PRIu64, played->trial.seed);
    if (from_run && !case_was_on_trial(played))
        add_word(&l, S("--again"));
    EACH (typed, call->typed)
        add_option(&l, typed, from_run);
    buffer_printf(&l.text, " --port %u -o", r->setup.port);
    add_typed(&l, output_beside(l.arena, run));
    add_agent(&l, call->agent_command);
    struct slice command = buffer_move(&l.text, l.arena);
    buffer_free(&l.text);
    return command;
}
