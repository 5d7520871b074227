#include "cli/reload.h"

#include "cli/options.h"
#include "cli/progress.h"
#include "core/base/settings.h"
#include "redact/redact.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <termios.h>

enum { RELOADS, REFUSALS, COUNTER_COUNT };

struct reloader {
    const struct invocation *call; /* that the command started with */
    adopt_fn *adopt;
    void *user;
    bool had_terminal;
    struct arena adopted;
    struct counter counters[COUNTER_COUNT];
};

static atomic_bool hung_up;

static void on_hangup(int number UNUSED)
{
    hung_up = true;
}

void hangups_hold(bool held)
{
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &hangup, NULL);
}

struct reloader *reloader_new(const struct invocation *call, adopt_fn *adopt, void *user)
{
    struct reloader *r = must_alloc(sizeof(*r));
    *r = (struct reloader){.call = call, .adopt = adopt, .user = user};
    r->counters[RELOADS] = (struct counter){"config_reloads", "times the configuration was read again"};
    r->counters[REFUSALS] = (struct counter){"config_reloads_refused",
                                             "times a new configuration was refused, and the old one kept"};
    struct sigaction before;
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, &before);
    r->had_terminal = before.sa_handler != SIG_IGN && isatty(STDERR_FILENO);
    hangups_hold(false);
    return r;
}

void reloader_free(struct reloader *r)
{
    if (r)
        arena_free(&r->adopted);
    free(r);
}

struct counters reloader_counters(const struct reloader *r)
{
    return (struct counters){r ? r->counters : NULL, r ? COUNTER_COUNT : 0};
}

static const struct yaml *member_like(const struct yaml *map, const struct yaml *member)
{
    for (const struct yaml *other = map ? map->first : NULL; other; other = other->next)
        if (settings_key_is(other->key->text, member->key->text.ptr))
            return other;
    return NULL;
}

static bool is_same(const struct yaml *a, const struct yaml *b)
{
    if (!a || !b || a->type != b->type || !slice_equal(a->text, b->text))
        return false;
    for (a = a->first, b = b->first; a && b; a = a->next, b = b->next)
        if ((a->key && !slice_equal(a->key->text, b->key->text)) || !is_same(a, b))
            return false;
    return !a && !b;
}

static bool is_reloaded(struct slice section, struct slice key)
{
    static const char *const filters[] = {
        "host",  "hosts",     "skip-host",  "skip-hosts", "path",
        "paths", "skip-path", "skip-paths", "sample",     "keep-health-checks"};
    for (size_t i = 0; settings_key_is(section, "capture") && i < COUNT_OF(filters); i++)
        if (settings_key_is(key, filters[i]))
            return true;
    return settings_key_is(section, "redact");
}

/* The settings of `one` that `other` lacks, and with `or_differs` those that it has another value for. */
static void name_changes(struct buffer *names, const struct yaml *one, const struct yaml *other,
                         bool or_differs)
{
    for (const struct yaml *section = one ? one->first : NULL; section; section = section->next) {
        const struct yaml *others = member_like(other, section);
        struct slice title = section->key->text;
        if (section->type == YAML_LIST && (others ? or_differs && !is_same(section, others) : true))
            buffer_printf(names, ", %.*s", FMT(title));
        for (const struct yaml *m = section->first; m && m->key; m = m->next) {
            const struct yaml *match = member_like(others, m);
            if (!is_reloaded(title, m->key->text) && (!match || (or_differs && !is_same(m, match))))
                buffer_printf(names, ", %.*s.%.*s", FMT(title), FMT(m->key->text));
        }
    }
}

static void tell_success(const struct reloader *r, const struct invocation *fresh)
{
    AUTO_BUFFER struct buffer names = {0};
    name_changes(&names, fresh->config, r->call->config, true);
    name_changes(&names, r->call->config, fresh->config, false);
    progress_say(STYLE_PLAIN, "reloaded %s%s", fresh->config_file,
                 fresh->rules ? "" : ", which has no redaction rules of its own");
    if (names.len)
        progress_say(STYLE_WARNING, "these changes need a restart: %.*s",
                     FMT(slice_from(buffer_slice(&names), 2)));
}

/* A pipe read twice, or a file caught while it is being saved, would silently take every rule away. */
static bool can_read_again(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not a file, and cannot be read again", path);
    if (status.st_size > 0)
        return true;
    error_set(err, "%s is empty", path);
    return fail_hint(err, "to do away with every rule, write {} in it");
}

static bool reload(struct reloader *r, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct invocation fresh = {.arena = &arena};
    const struct invocation *call = r->call;
    bool adopted =
        (!call->config_file || can_read_again(call->config_file, err)) &&
        parse_options(call->command, call->words, &fresh, err) &&
        (fresh.config_file || fail(err, "there is no understudy.yaml, and no file was named with -c")) &&
        r->adopt(r->user, &fresh, err);
    if (adopted) {
        tell_success(r, &fresh);
        arena_free(&r->adopted);
        arena_absorb(&r->adopted, &arena);
    }
    rules_free(fresh.rules);
    return adopted;
}

void reloader_poll(struct reloader *r)
{
    if (!atomic_exchange(&hung_up, false))
        return;
    /* The signal in its first meaning. Nobody is left to stop a capture that was started by hand. */
    if (r->had_terminal && tcgetattr(STDERR_FILENO, &(struct termios){0}) != 0 && errno == EIO) {
        kill(getpid(), SIGTERM);
        return;
    }
    struct error err = {0};
    bool reloaded = reload(r, &err);
    r->counters[reloaded ? RELOADS : REFUSALS].value++;
    if (reloaded)
        return;
    error_prefix(&err, "not reloaded, so the old rules stay");
    report_error(&err);
}
