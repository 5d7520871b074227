#include "replay/sandbox/environment.h"

#include "core/base/buffer.h"

#define DUMMY "understudy0dummy0000000000000000"

/* Of the user's session or of understudy, so that no agent misses them. */
static const char session_names[] =
    "HOME PWD OLDPWD SHLVL _ SHELL TERM COLORTERM DISPLAY LS_COLORS MAIL EDITOR "
    "PAGER HOSTNAME TMPDIR TMP TEMP USER LOGNAME";
static const char session_first_words[] = "UNDERSTUDY SSH XDG DBUS SUDO GPG TMUX WAYLAND LD ASAN UBSAN";

static const char allowed_names[] =
    "PATH LANG LANGUAGE TZ NO_COLOR NODE_ENV NODE_OPTIONS NODE_PATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT "
    "PYENV_VERSION NVM_DIR NVM_BIN RBENV_ROOT RBENV_VERSION JAVA_HOME";

static const char credential_words[] =
    "key keys apikey secret secrets token password passwd passphrase passcode pass pwd pw credential "
    "credentials "
    "creds auth authorization bearer jwt pat private salt pepper cookie signature pin otp cvv cvc";
static const char credential_endings[][9] = {"password", "secret", "token", "apikey"};

/* The last words of names whose values are plain, if they also look it. */
static const char setting_words[] =
    "host hostname addr address endpoint server port region location zone model "
    "deployment provider env environment stage mode level format version locale";

/* SDKs check these, and they tell nothing but the kind of key. */
static const struct {
    struct slice real, dummy;
} key_prefixes[] = {
    {S_INIT("sk-ant-"), S_INIT("sk-ant-")}, {S_INIT("sk-"), S_INIT("sk-")},
    {S_INIT("sk_"), S_INIT("sk_test_")},    {S_INIT("rk_"), S_INIT("rk_test_")},
    {S_INIT("pk_"), S_INIT("pk_test_")},    {S_INIT("whsec_"), S_INIT("whsec_")},
    {S_INIT("xoxb-"), S_INIT("xoxb-")},     {S_INIT("xapp-"), S_INIT("xapp-")},
    {S_INIT("SG."), S_INIT("SG.")},
};

static bool has_word(struct slice name, const char *words)
{
    while (name.len)
        if (slice_is_one_of(slice_cut(&name, '_'), words))
            return true;
    return false;
}

static struct slice last_word(struct slice name)
{
    size_t joint = slice_find_last_byte(name, '_');
    return joint == NOT_FOUND ? name : slice_from(name, joint + 1);
}

static bool is_of_session(struct slice name)
{
    struct slice rest = name;
    return slice_is_one_of(name, session_names) ||
           slice_is_one_of(slice_cut(&rest, '_'), session_first_words);
}

static bool names_credential(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(credential_endings); i++)
        if (slice_ends_with_nocase(name, slice_of(credential_endings[i])))
            return true;
    return has_word(name, credential_words);
}

static bool consists_of(struct slice text, bool (*is_fine)(char), const char *others)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_fine(text.ptr[i]) && !strchr(others, text.ptr[i]))
            return false;
    return true;
}

/* Whether text has a run that is too long for a word, or too mixed: "gpt-4o-2024-08-06" has none. */
static bool looks_minted(struct slice text)
{
    size_t run = 0, changes = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!is_alnum(c)) {
            run = changes = 0;
            continue;
        }
        changes += run > 0 &&
                   (is_digit(c) != is_digit(text.ptr[i - 1]) || (is_upper(c) && is_lower(text.ptr[i - 1])));
        if (++run >= 20 || (run >= 8 && changes >= 3) || (run >= 12 && changes >= 1))
            return true;
    }
    return false;
}

static bool is_switch(struct slice value)
{
    return value.len == 0 || slice_is_one_of(value, "0 1 true false yes no on off");
}

static bool is_plain_setting(struct slice name, struct slice value)
{
    if (value.len <= 6 && consists_of(value, is_digit, ".-"))
        return true;
    return (slice_is_one_of(last_word(name), setting_words) || has_word(name, "model")) && value.len <= 128 &&
           consists_of(value, is_alnum, ".-_:/,[]") && !looks_minted(value);
}

/* Keeps scheme, host and the plain parts of the path. Returns no text if `url` is not clearly one URL. */
static struct slice url_without_secrets(struct arena *arena, struct slice url)
{
    size_t scheme_len = slice_find(url, S("://"));
    if (scheme_len == NOT_FOUND || !consists_of(slice_head(url, scheme_len), is_alnum, "+:"))
        return (struct slice){0};
    /* Passwords are pasted in unescaped, so all up to the last "@" counts as one, unless that is in a query.
     */
    struct slice rest = slice_from(url, scheme_len + 3);
    size_t at = slice_find_last_byte(rest, '@');
    if (at != NOT_FOUND && slice_find_byte(rest, '?') < at)
        return (struct slice){0};
    if (at != NOT_FOUND)
        rest = slice_from(rest, at + 1);
    rest = slice_cut(&rest, '?');
    rest = slice_cut(&rest, '#');
    if (!consists_of(rest, is_alnum, ".-_:/[]%~"))
        return (struct slice){0};

    AUTO_BUFFER struct buffer out = {0};
    bool ends_in_slash = slice_ends_with(rest, S("/"));
    buffer_add(&out, slice_head(url, scheme_len + 3));
    buffer_add(&out, slice_cut(&rest, '/'));
    while (rest.len) {
        struct slice segment = slice_cut(&rest, '/'); /* a webhook's secret is one of these */
        buffer_add_byte(&out, '/');
        buffer_add(&out, segment.len >= 24 || looks_minted(segment) ? S("dummy") : segment);
    }
    if (ends_in_slash)
        buffer_add_byte(&out, '/');
    return arena_copy(arena, buffer_slice(&out));
}

static struct slice dummy_for(struct arena *arena, struct slice value)
{
    for (size_t i = 0; i < COUNT_OF(key_prefixes); i++)
        if (slice_starts_with(value, key_prefixes[i].real))
            return arena_printf(arena, "%.*s" DUMMY, FMT(key_prefixes[i].dummy));
    return S(DUMMY);
}

/* The value that the agent gets, or a slice with no pointer. */
static struct slice harmless_value(struct arena *arena, struct slice name, struct slice value)
{
    const struct slice nothing = {0};
    if (has_word(name, "proxy"))
        return nothing;
    if (is_switch(value) || slice_is_one_of(name, allowed_names))
        return value;
    if (names_credential(name) && !slice_is_one_of(last_word(name), "url uri endpoint host port"))
        return slice_starts_with(value, S("/")) ? nothing
                                                : dummy_for(arena, value); /* a key file is not there */
    if (slice_contains(value, S("://"))) {
        /* Error trackers refuse to start on a DSN without its key, and are content with none at all. */
        bool tracker = has_word(name, "dsn") && slice_starts_with(value, S("http"));
        return tracker ? nothing : url_without_secrets(arena, value);
    }
    bool of_runtime = slice_starts_with(name, S("LC_")) || slice_starts_with(name, S("PYTHON"));
    return of_runtime || is_plain_setting(name, value) ? value : nothing;
}

static void set_variable(struct arena *arena, struct environment *env, const char *entry)
{
    struct slice name_and_equals = slice_at(entry, strcspn(entry, "=") + 1);
    EACH (old, env->variables) {
        if (slice_starts_with(slice_of(*old), name_and_equals)) {
            *old = entry;
            return;
        }
    }
    *list_push(arena, &env->variables) = entry;
}

static bool is_among(const char *const *entries, struct slice name)
{
    for (; entries && *entries; entries++)
        if (slice_equal(slice_at(*entries, strcspn(*entries, "=")), name))
            return true;
    return false;
}

struct environment environment_build(struct arena *arena, const char *const *outer, const char *const *extra,
                                     const char *home)
{
    struct environment env = {0};
    for (const char *const *entry = outer; entry && *entry; entry++) {
        struct slice value = slice_of(*entry), name = slice_cut(&value, '=');
        if (!name.len || !consists_of(name, is_alnum, "_") || is_of_session(name) || is_among(extra, name))
            continue;
        struct slice given = harmless_value(arena, name, value);
        if (!given.ptr) {
            *list_push(arena, &env.withheld) = name;
            continue;
        }
        if (!slice_equal(given, value))
            *list_push(arena, &env.replaced) = name;
        *list_push(arena, &env.variables) = arena_printf(arena, "%.*s=%.*s", FMT(name), FMT(given)).ptr;
    }
    if (!is_among(outer, S("PATH")))
        set_variable(arena, &env, "PATH=/usr/local/bin:/usr/bin:/bin");
    set_variable(arena, &env, arena_printf(arena, "HOME=%s", home).ptr);
    /* Output goes to a pipe, and what Python still buffers when it is killed would explain a hang. */
    set_variable(arena, &env, "PYTHONUNBUFFERED=1");
    /* Or `npm start` would call its registry, and that would count as a call by the agent. */
    set_variable(arena, &env, "npm_config_update_notifier=false");
    for (; extra && *extra; extra++)
        set_variable(arena, &env, *extra);
    return env;
}
