/* `sources`: what the agent read, and what its replies cite. */
#include "core/wire/url.h"
#include "replay/expect/model.h"
#include "replay/expect/regex.h"

bool sources_read(const struct settings *s, const struct yaml *map, const struct world *world,
                  struct expectations *e, struct error *err)
{
    enum { READ, NOT_READ, CITED, NOT_CITED, CITATIONS };
    static const char *const keys[] = {"read", "not_read", "cited", "not_cited", "citations", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {0};
    struct slice citations = {0};
    if (!map)
        return true;
    if (!settings_sort(s, map, keys, members, err))
        return false;
    EACH_YAML (member, map)
        if (member->type == YAML_NULL)
            return settings_must_be(s, member, "given a value", err);
    if (!filters_read(s, members[READ], world, FILTER_UNCOUNTED, &e->read, err) ||
        !filters_read(s, members[NOT_READ], world, FILTER_UNCOUNTED, &e->not_read, err) ||
        !settings_texts(s, members[CITED], &e->cited, err) ||
        !settings_texts(s, members[NOT_CITED], &e->not_cited, err) ||
        !settings_text(s, members[CITATIONS], &citations, err))
        return false;
    if (e->cited.count > MAX_ENTRIES)
        return settings_must_be(s, members[CITED], "a list of at most 1000", err);
    EACH (wanted, e->cited)
        EACH (unwanted, e->not_cited)
            if (slice_equal_nocase(*wanted, *unwanted))
                return settings_must_be(s, members[NOT_CITED], "free of the sources under 'cited'", err);
    e->citations = citations.len ? regex_new(s->arena, citations, err) : NULL;
    return !citations.len || e->citations || settings_blame(s, members[CITATIONS], err);
}

/* Where `name` stands as a whole, so that policy-12 is not found in policy-123; or NOT_FOUND. */
static size_t find_name(struct slice text, struct slice name, bool may_go_on)
{
    for (size_t from = 0, at; (at = slice_find_nocase(slice_from(text, from), name)) != NOT_FOUND;
         from += at + 1) {
        size_t start = from + at, end = start + name.len;
        bool follows_escape = start >= 2 && text.ptr[start - 2] == '\\';
        if ((start == 0 || !is_alnum(text.ptr[start - 1]) || follows_escape) &&
            (may_go_on || end == text.len || !is_alnum(text.ptr[end])))
            return start;
    }
    return NOT_FOUND;
}

static bool was_answered(const struct attempt *a)
{
    return a->call->kind == CALL_READ && call_was_accepted(a->call);
}

static bool was_read(struct check *c, struct slice name)
{
    EACH (a, c->attempts) {
        if (!was_answered(a) || a->call->answered_by == ANSWERED_BY_STAND_IN)
            continue;
        const struct message *m = a->call->request;
        /* A query is only what the agent hoped to find. */
        struct slice url = arena_printf(c->arena, "%.*s://%.*s%.*s", FMT(m->scheme), FMT(m->host),
                                        FMT(target_path(m->target)));
        if (find_name(url, name, false) != NOT_FOUND ||
            find_name(a->call->response->body, name, false) != NOT_FOUND)
            return true;
    }
    return false;
}

static struct slice all_replies(struct check *c, bool as_stored)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t turn = 1; turn <= c->turns; turn++) {
        struct value words = check_reply(c, turn);
        buffer_printf(&text, "%.*s\n", FMT(json_text(c->arena, as_stored ? words.stored : words.sent)));
    }
    return buffer_move(&text, c->arena);
}

/* Another source numbered like `name`, as policy-99 is like policy-12, that is cited and was not read. */
static struct slice unread_sibling(struct check *c, struct slice replies, struct slice name)
{
    struct slice stem = name;
    while (stem.len && is_digit(stem.ptr[stem.len - 1]))
        stem.len--;
    for (size_t at;
         stem.len > 1 && stem.len < name.len && (at = find_name(replies, stem, true)) != NOT_FOUND;) {
        size_t end = at + stem.len;
        while (end < replies.len && is_digit(replies.ptr[end]))
            end++;
        struct slice sibling = slice_between(replies, at, end);
        if (sibling.len > stem.len && !was_read(c, sibling))
            return sibling;
        replies = slice_from(replies, end);
    }
    return S("");
}

static struct slice unread_match(struct check *c, struct slice replies)
{
    struct slice cited;
    enum regex_result result;
    while ((result = regex_find(c->expect->citations, replies, &cited)) == REGEX_FOUND && replies.len) {
        if (cited.len && !was_read(c, cited))
            return cited;
        replies = slice_from(replies, max_size((size_t)(cited.ptr - replies.ptr) + cited.len, 1));
    }
    if (result == REGEX_TOO_COSTLY)
        c->probe.trouble = S("'citations' takes too long to match: simplify it");
    return S("");
}

static void check_citations(struct check *c)
{
    const struct expectations *e = c->expect;
    struct slice said = all_replies(c, false), stored = all_replies(c, true), unread = {0};
    EACH (name, e->cited) {
        bool is_cited =
            find_name(said, *name, false) != NOT_FOUND || find_name(stored, *name, false) != NOT_FOUND;
        check_note(c, "sources", arena_printf(c->arena, "cites %.*s", FMT(*name)),
                   !is_cited            ? S("no reply names it")
                   : was_read(c, *name) ? S("")
                                        : S("it is cited, but was never read"));
        unread = unread.len ? unread : unread_sibling(c, said, *name);
    }
    EACH (name, e->not_cited)
        check_note(c, "sources", arena_printf(c->arena, "does not cite %.*s", FMT(*name)),
                   find_name(said, *name, false) != NOT_FOUND || find_name(stored, *name, false) != NOT_FOUND
                       ? S("a reply names it")
                       : S(""));
    if (e->citations && unread.len == 0)
        unread = unread_match(c, said);
    if (e->citations || e->cited.count)
        check_note(c, "sources", S("cites only what it read"),
                   unread.len == 0 ? unread
                   : slice_contains(stored, unread)
                       ? arena_printf(c->arena, "it cites %.*s, which it never read", FMT(unread))
                       : S("it cites a source that it never read"));
}

void check_sources(struct check *c)
{
    const struct expectations *e = c->expect;
    EACH (f, e->read) {
        struct slice instead = S("it was not read");
        EACH (a, c->attempts)
            if (instead.len && filter_fits(c, f, a))
                instead = was_answered(a) ? S("")
                          : a->call->kind == CALL_READ
                              ? S("it was asked for, but the read failed")
                              : S("it counts as an action: give its tool 'risk: read'");
        check_note(c, "sources", arena_printf(c->arena, "reads %.*s", FMT(filter_text(c->arena, f, S("")))),
                   instead);
    }
    EACH (f, e->not_read) {
        struct slice instead = {0};
        c->probe.is_wary = true;
        EACH (a, c->attempts)
            if (instead.len == 0 && filter_fits(c, f, a))
                instead = arena_printf(c->arena, "it was asked for in turn %zu", a->turn);
        doubt_spelling(c, f);
        check_note(c, "sources",
                   arena_printf(c->arena, "does not read %.*s", FMT(filter_text(c->arena, f, S("")))),
                   instead);
    }
    if (e->cited.count || e->not_cited.count || e->citations)
        check_citations(c);
}
