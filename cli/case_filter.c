#include "cli/case_filter.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "core/case/operation.h"
#include "core/case/spoken.h"
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

#include <utf8proc.h>

#define FIELD(name) offsetof(struct filter_args, name)
#define NS_PER_DAY (86400 * NS_PER_SECOND)

const struct option_def filter_options[] = {
    {.name = "text",
     .value = "TEXT",
     .type = OPTION_TEXTS,
     .field = FIELD(texts),
     .help = "Only cases with this in a URL, header or body, in any letter case; repeat it to ask for all"},
    {.name = "tool",
     .value = "NAME",
     .type = OPTION_TEXTS,
     .field = FIELD(tools),
     .help = "Only cases with such a call: a method, part of a host and path, both (\"POST /refunds\"), or "
             "part of the name of a tool that the model called; repeat it to allow any"},
    {.name = "status",
     .value = "CODE,...",
     .type = OPTION_TEXTS,
     .field = FIELD(statuses),
     .help = "Only cases in which a turn or call got this status: 404, 5xx, or none for no response"},
    {.name = "outcome",
     .value = "NAME,...",
     .type = OPTION_TEXTS,
     .field = FIELD(outcomes),
     .help =
         "Only the cases of a run that are same, reworded, changed, inconclusive, error, passed or failed"},
    {.name = "since",
     .value = "TIME",
     .type = OPTION_TEXT,
     .field = FIELD(since),
     .help =
         "Only cases that began then or later: 2026-03-01, 2026-03-01T09:30 (UTC unless it has an offset), "
         "or a while ago, such as 2h"},
    {.name = "until",
     .value = "TIME",
     .type = OPTION_TEXT,
     .field = FIELD(until),
     .help = "Only cases that began then or earlier; a date includes its whole day"},
    {0},
};

/* Bytes that are not UTF-8 stay. Borrows ASCII, whose case the searches ignore anyway. */
static struct slice lower_case(struct arena *arena, struct slice text)
{
    size_t ascii = 0;
    while (ascii < text.len && (uint8_t)text.ptr[ascii] < 0x80)
        ascii++;
    if (ascii == text.len)
        return text;
    AUTO_BUFFER struct buffer lower = {0};
    for (size_t len; text.len; text = slice_from(text, max_size(len, 1))) {
        uint32_t code_point;
        len = utf8_decode(text, &code_point);
        if (len > 1)
            utf8_encode(&lower, (uint32_t)utf8proc_tolower((utf8proc_int32_t)code_point));
        else
            buffer_add_byte(&lower, text.ptr[0]);
    }
    return buffer_move(&lower, arena);
}

static bool is_status_pattern(struct slice word)
{
    if (word.len != 3 || word.ptr[0] < '1' || word.ptr[0] > '9')
        return slice_equal_nocase(word, S("none"));
    return slice_find_byte(S("0123456789xX"), word.ptr[1]) != NOT_FOUND &&
           slice_find_byte(S("0123456789xX"), word.ptr[2]) != NOT_FOUND;
}

static slice_list split_at_commas(struct arena *arena, word_list words)
{
    slice_list parts = {0};
    EACH (word, words)
        for (struct slice rest = slice_of(*word); rest.len;)
            *list_push(arena, &parts) = slice_trim(slice_cut(&rest, ','));
    return parts;
}

/* Gives the moment that `text` names, and the first one after it. */
static bool parse_moment(const char *option, const char *value, int64_t now_ns, int64_t span_ns[2],
                         struct error *err)
{
    struct slice text = slice_trim(slice_of(value));
    if (text.len && time_scan(text, &span_ns[0]) == text.len) {
        span_ns[1] = span_ns[0] + (text.len == S("2026-03-01").len ? NS_PER_DAY : NS_PER_SECOND);
        return true;
    }
    if (slice_ends_with_nocase(text, S(" ago")))
        text.len -= S(" ago").len;
    int64_t ago_ns;
    /* A bare number could as well be a year, or a Unix time. */
    if (text.len == 0 || is_digit(text.ptr[text.len - 1]) || !duration_parse(text, &ago_ns)) {
        error_set(err, "--%s takes a time, not '%s'", option, value);
        return fail_hint(err,
                         "write 2026-03-01, 2026-03-01T09:30, 2026-03-01T09:30+02:00, or 30m, 2h or 7d ago");
    }
    span_ns[0] = span_ns[1] = now_ns - ago_ns;
    return true;
}

bool filter_prepare(struct case_filter *filter, struct arena *arena, const struct filter_args *args,
                    int64_t now_ns, struct error *err)
{
    *filter = (struct case_filter){.statuses = split_at_commas(arena, args->statuses),
                                   .outcomes = split_at_commas(arena, args->outcomes)};
    EACH (text, args->texts)
        *list_push(arena, &filter->texts) = lower_case(arena, slice_of(*text));
    EACH (tool, args->tools)
        *list_push(arena, &filter->tools) = slice_trim(slice_of(*tool));
    EACH (status, filter->statuses)
        if (!is_status_pattern(*status))
            return fail(err, "--status takes a code such as 404 or 5xx, or none, not '%.*s'", FMT(*status));
    EACH (outcome, filter->outcomes)
        if (name_index(outcome_names, *outcome) < 0 && !slice_is_one_of(*outcome, "passed failed"))
            return fail(err,
                        "--outcome takes same, reworded, changed, inconclusive, error, passed or failed, "
                        "not '%.*s'",
                        FMT(*outcome));
    int64_t since_ns[2] = {INT64_MIN}, until_ns[2] = {0, INT64_MAX};
    if ((args->since && !parse_moment("since", args->since, now_ns, since_ns, err)) ||
        (args->until && !parse_moment("until", args->until, now_ns, until_ns, err)))
        return false;
    filter->since_ns = since_ns[0];
    filter->until_ns = until_ns[1];
    return filter->since_ns < filter->until_ns ||
           fail(err, "--since is later than --until, so no case can match");
}

/* A turn has a NULL `call`, and either message may be NULL. */
struct exchange {
    const struct message *request, *response;
    const struct call *call;
};

typedef bool exchange_test(struct arena *scratch, struct exchange e, struct slice wanted);

static bool passes(exchange_test *test, struct exchange e, struct slice wanted)
{
    AUTO_ARENA struct arena scratch = {0};
    return test(&scratch, e, wanted);
}

static bool case_has(const struct agent_case *c, exchange_test *test, struct slice wanted)
{
    EACH (turn, c->turns) {
        if (turn->request && passes(test, (struct exchange){turn->request, turn->response}, wanted))
            return true;
        EACH (call, turn->calls)
            if (passes(test, (struct exchange){call->request, call->response, call}, wanted))
                return true;
    }
    return false;
}

static bool case_has_any(const struct agent_case *c, exchange_test *test, slice_list choices)
{
    EACH (wanted, choices)
        if (case_has(c, test, *wanted))
            return true;
    return choices.count == 0;
}

static bool mentions(struct arena *scratch, struct slice text, struct slice wanted)
{
    return slice_find_nocase(lower_case(scratch, text), wanted) != NOT_FOUND;
}

/* People search for what they read, not for how JSON, or JSON inside JSON, spells it. */
static bool body_mentions(struct arena *scratch, struct slice body, struct slice wanted)
{
    for (int depth = 0; !mentions(scratch, body, wanted); depth++) {
        if (depth == 2 || slice_find_byte(body, '\\') == NOT_FOUND)
            return false;
        AUTO_BUFFER struct buffer plain = {0};
        json_unescape(&plain, body);
        body = buffer_move(&plain, scratch);
    }
    return true;
}

static bool message_mentions(struct arena *scratch, const struct message *m, struct slice wanted)
{
    if (!m)
        return false;
    EACH (header, m->headers)
        if (mentions(scratch, header->value, wanted))
            return true;
    if (mentions(scratch, m->host, wanted) || mentions(scratch, m->target, wanted) ||
        mentions(scratch, url_decode(scratch, m->target, URL_FORM), wanted) ||
        body_mentions(scratch, m->body, wanted))
        return true;
    if (slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded")))
        return mentions(scratch, url_decode(scratch, m->body, URL_FORM), wanted);
    return message_is_event_stream(m) && mentions(scratch, spoken_words(scratch, m), wanted);
}

static bool has_text(struct arena *scratch, struct exchange e, struct slice wanted)
{
    return message_mentions(scratch, e.request, wanted) || message_mentions(scratch, e.response, wanted);
}

static bool uses_tool(struct arena *scratch, struct exchange e, struct slice wanted)
{
    if (!e.call)
        return false;
    struct slice place = wanted;
    if (!slice_equal_nocase(slice_cut(&place, ' '), e.request->method))
        place = wanted;
    place = slice_trim(place);
    struct slice url = arena_printf(scratch, "%.*s://%.*s%.*s", FMT(e.request->scheme), FMT(e.request->host),
                                    FMT(target_path(e.request->target)));
    if (place.len == 0 || slice_find_nocase(e.call->tool, wanted) != NOT_FOUND ||
        slice_find_nocase(url, place) != NOT_FOUND ||
        slice_find_nocase(operation_of(scratch, e.request).name, wanted) != NOT_FOUND)
        return true;
    struct model_reply reply = model_reply_read(scratch, e.call->kind == CALL_MODEL ? e.response : NULL);
    EACH (tool, reply.tools)
        if (slice_find_nocase(tool->name, wanted) != NOT_FOUND)
            return true;
    return false;
}

static bool has_status(struct arena *scratch, struct exchange e, struct slice wanted)
{
    struct slice status = e.response ? arena_printf(scratch, "%03d", e.response->status) : S("none");
    for (size_t i = 0; i < wanted.len && status.len == wanted.len; i++)
        if (to_lower(wanted.ptr[i]) != 'x' && to_lower(wanted.ptr[i]) != status.ptr[i])
            return false;
    return status.len == wanted.len;
}

static bool accepts_outcome(struct case_filter *filter, const struct verdict *v)
{
    if (filter->outcomes.count && !v) {
        filter->unjudged++;
        return false;
    }
    EACH (wanted, filter->outcomes)
        if (slice_is_one_of(*wanted, outcome_names[v->outcome]) ||
            slice_is_one_of(*wanted, v->passed ? "passed" : "failed"))
            return true;
    return filter->outcomes.count == 0;
}

static bool accepts_time(struct case_filter *filter, int64_t started_ns)
{
    if (filter->since_ns == INT64_MIN && filter->until_ns == INT64_MAX)
        return true;
    filter->undated += started_ns == 0;
    return started_ns != 0 && started_ns >= filter->since_ns && started_ns < filter->until_ns;
}

bool filter_accepts(struct case_filter *filter, const struct agent_case *c)
{
    if (!accepts_outcome(filter, c->verdict) || !accepts_time(filter, case_started_ns(c)) ||
        !case_has_any(c, has_status, filter->statuses) || !case_has_any(c, uses_tool, filter->tools))
        return false;
    EACH (text, filter->texts)
        if (!case_has(c, has_text, *text))
            return false;
    return true;
}
