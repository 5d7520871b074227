#include "cli/case_text.h"

#include "cli/effects_text.h"
#include "cli/grpc_text.h"
#include "cli/inbox_text.h"
#include "cli/verdict_text.h"
#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "core/case/money.h"
#include "core/case/operation.h"
#include "core/case/spoken.h"
#include "core/wire/dialect.h"
#include "core/wire/grpc.h"
#include "core/wire/mail.h"

#include <time.h>

enum {
    MARGIN = 13, /* where text starts, after its label */
    MAX_SPEECH_BYTES = 4000,
    MAX_ACTION_BYTES = 2000,
    MAX_ASIDE_BYTES = 160,
    MAX_PARTS = 20,
};

struct page {
    FILE *to;
    bool full;
    size_t columns; /* for text, after the margin; 0 if lines are not wrapped */
};

struct case_size case_size(const struct agent_case *c)
{
    struct case_size size = {0};
    EACH (turn, c->turns) {
        size.turns += turn->request != NULL;
        size.calls += turn->calls.count;
        EACH (call, turn->calls)
            size.actions += call->kind == CALL_WRITE;
    }
    return size;
}

struct label time_text(int64_t time_ns)
{
    struct label label = {"-"};
    time_t seconds = time_ns / NS_PER_SECOND;
    struct tm utc;
    if (time_ns && gmtime_r(&seconds, &utc))
        strftime(label.text, sizeof(label.text), "%Y-%m-%d %H:%M:%S", &utc);
    return label;
}

static void print_label(const struct page *page, enum style style, const char *label)
{
    fputs("  ", page->to);
    print_text(page->to, style, slice_of(label));
    fprintf(page->to, "%*s", (int)(MARGIN - 2 - strlen(label)), "");
}

/* Takes what fits off a line, up to a space if there is one. */
static struct slice take_row(struct slice *line, size_t columns)
{
    struct slice row = columns ? visible_head(*line, columns) : *line;
    size_t space = row.len < line->len ? slice_find_last_byte(row, ' ') : NOT_FOUND;
    bool at_space = space != NOT_FOUND && space > 0;
    row = slice_head(row, at_space ? space : row.len);
    *line = slice_from(*line, row.len + at_space);
    return row;
}

/* Every row keeps to the margin, so recorded text cannot pose as a label. */
static void print_passage(const struct page *page, enum style style, struct slice text, size_t max_bytes)
{
    struct slice rest = page->full ? text : utf8_head(text, max_bytes);
    size_t hidden = text.len - rest.len;
    for (bool first = true; first || rest.len;) {
        struct slice line = slice_cut_line(&rest);
        do {
            fprintf(page->to, "%s%*s", first ? "" : "\n", first || line.len == 0 ? 0 : MARGIN, "");
            print_text(page->to, style, take_row(&line, page->columns));
            first = false;
        } while (line.len);
    }
    if (hidden)
        print_styled(page->to, STYLE_DIM, "… (%s more with --full)", size_text(hidden).text);
    fputc('\n', page->to);
}

static void print_body(const struct page *page, enum style style, struct slice body, size_t max_bytes)
{
    if (body.len == 0)
        return;
    print_label(page, STYLE_PLAIN, "");
    if (page->full || utf8_is_valid(body))
        print_passage(page, style, body, max_bytes);
    else
        fprintf(page->to, "(%s, not text)\n", size_text(body.len).text);
}

static bool has_parts(const struct message *request, const struct message *response)
{
    return message_is_grpc(request) || request->messages.count || (response && response->messages.count);
}

/* The gRPC or WebSocket messages of one side. */
static slice_list part_texts(struct arena *arena, const struct message *m)
{
    slice_list texts = {0};
    if (!m)
        return texts;
    for (struct slice rest = message_is_grpc(m) ? m->body : S(""), part;
         (part = grpc_next_message(&rest)).len;)
        *list_push(arena, &texts) = grpc_message_text(arena, part);
    EACH (part, m->messages)
        *list_push(arena, &texts) =
            part->type == SOCKET_CLOSE ? arena_printf(arena, "close %u %.*s", part->code, FMT(part->body))
            : part->type == SOCKET_TEXT
                ? part->body
                : arena_printf(arena, "(%s, not text)", size_text(part->body.len).text);
    return texts;
}

/* Both sides' messages, in the order that the client's cues give. */
static void print_parts(const struct page *page, const struct message *request,
                        const struct message *response)
{
    AUTO_ARENA struct arena scratch = {0};
    slice_list sent = part_texts(&scratch, request), got = part_texts(&scratch, response);
    size_t total = sent.count + got.count, shown = page->full ? total : min_size(total, MAX_PARTS);
    for (size_t i = 0, j = 0; i + j < shown;) {
        bool waits = i < request->cues.count && request->cues.items[i].after > j;
        bool outgoing = j == got.count || (i < sent.count && !waits);
        struct slice text = outgoing ? sent.items[i++] : got.items[j++];
        print_label(page, STYLE_PLAIN, "");
        print_passage(page, STYLE_PLAIN, arena_printf(&scratch, "%s %.*s", outgoing ? "→" : "←", FMT(text)),
                      MAX_ACTION_BYTES);
    }
    if (shown < total)
        print_body(page, STYLE_DIM, arena_printf(&scratch, "… (%zu more with --full)", total - shown),
                   MAX_ASIDE_BYTES);
}

static void print_headers(const struct page *page, header_list headers)
{
    EACH (header, headers) {
        print_label(page, STYLE_PLAIN, "");
        print_text(page->to, STYLE_DIM, header->name);
        print_text(page->to, STYLE_DIM, S(": "));
        print_text(page->to, STYLE_DIM, header->value);
        fputc('\n', page->to);
    }
}

static void print_whole(const struct page *page, const char *label, const struct message *m)
{
    if (!m)
        return;
    print_label(page, STYLE_DIM, label);
    print_styled(page->to, STYLE_DIM, "%zu header%s, a body of %s", m->headers.count,
                 plural(m->headers.count), size_text(m->body.len).text);
    fputc('\n', page->to);
    print_headers(page, m->headers);
    print_body(page, STYLE_PLAIN, m->body, 0);
    print_headers(page, m->trailers);
}

static void print_flaws(FILE *to, const char *side, const struct message *m)
{
    if (m && m->omitted.len)
        print_styled(to, STYLE_WARNING, "  [%s body omitted: %.*s]", side, FMT(m->omitted));
    if (m && m->unfinished)
        print_styled(to, STYLE_WARNING, "  [%s unfinished]", side);
}

static void print_exchange(FILE *to, enum style style, const struct message *request,
                           const struct message *response)
{
    print_text(to, style, request->method);
    fputc(' ', to);
    print_text(to, style, request->host);
    print_text(to, style, request->target);
    if (response)
        print_styled(to, response->status >= 400 ? STYLE_BAD : STYLE_DIM, "  %d", response->status);
    else
        print_text(to, STYLE_BAD, S("  no response"));
    struct slice grpc_status = response ? grpc_status_text(response) : S("");
    if (grpc_status.len && !slice_equal(grpc_status, S("0"))) {
        print_text(to, STYLE_BAD, S("  grpc-status "));
        print_text(to, STYLE_BAD, grpc_status);
    }
    if (response && request->started_ns > 0 && response->ended_ns >= request->started_ns)
        print_styled(to, STYLE_DIM, "  %s", duration_text(response->ended_ns - request->started_ns).text);
    print_flaws(to, "request", request);
    print_flaws(to, "response", response);
}

static void print_tool_uses(const struct page *page, const struct message *response)
{
    AUTO_ARENA struct arena scratch = {0};
    struct model_reply reply = model_reply_read(&scratch, response);
    EACH (tool, reply.tools) {
        struct slice use = arena_printf(&scratch, "calls %.*s %.*s", FMT(tool->name), FMT(tool->arguments));
        print_body(page, STYLE_DIM, use, MAX_ASIDE_BYTES);
    }
}

/* The recording's answers, and production's own, need no remark. */
static void print_answerer(FILE *to, enum answerer answerer)
{
    if (answerer == ANSWERED_BY_NEAR_RECORDING)
        print_text(to, STYLE_ACCENT, S("  [near match]"));
    else if (answerer != ANSWERED_BY_PRODUCTION && answerer != ANSWERED_BY_RECORDING &&
             answerer != ANSWERED_BY_LIVE_MODEL)
        print_styled(to, STYLE_ACCENT, "  [%s]", answerer_names[answerer]);
}

static void print_call(const struct page *page, const struct call *call)
{
    bool action = call->kind == CALL_WRITE;
    print_label(page, action ? STYLE_WARNING : STYLE_DIM, action ? "ACTION" : call_kind_names[call->kind]);
    AUTO_ARENA struct arena scratch = {0};
    struct operation operation = operation_of(&scratch, call->request);
    struct slice name = call->tool.len ? call->tool : operation.name;
    if (name.len) {
        print_text(page->to, action ? STYLE_BOLD : STYLE_DIM, utf8_head(name, MAX_ASIDE_BYTES));
        fputs("  ", page->to);
    }
    print_exchange(page->to, action ? STYLE_WARNING : STYLE_DIM, call->request, call->response);
    if (call->value.amount.len)
        print_styled(page->to, STYLE_BOLD, "  %.*s", FMT(money_text(&scratch, call->value)));
    print_answerer(page->to, call->answered_by);
    if (call->placed == PLACED_BY_TIME)
        print_text(page->to, STYLE_WARNING, S("  [placed by time]"));
    if (call->fault.len)
        print_styled(page->to, STYLE_BAD, "  [fault: %.*s]", FMT(call->fault));
    fputc('\n', page->to);
    if (page->full) {
        print_whole(page, "  sent", call->request);
        print_whole(page, "  got", call->response);
    }
    bool in_parts = has_parts(call->request, call->response);
    if (in_parts && (action || page->full))
        print_parts(page, call->request, call->response);
    if (in_parts || page->full)
        return;
    if (action && !message_is_mail(call->request)) /* which the inbox shows decoded */
        print_body(page, STYLE_PLAIN, operation.name.len ? operation.content : call->request->body,
                   MAX_ACTION_BYTES);
    if (call->response && call->response->status >= 400)
        print_body(page, STYLE_BAD, call->response->body, MAX_ASIDE_BYTES);
    else if (call->kind == CALL_MODEL)
        print_tool_uses(page, call->response);
}

static void print_speech(const struct page *page, const char *speaker, const struct message *m)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice words = spoken_words(&scratch, m);
    if (words.len) {
        print_label(page, STYLE_ACCENT, speaker);
        if (utf8_is_valid(words))
            print_passage(page, STYLE_PLAIN, words, MAX_SPEECH_BYTES);
        else
            print_passage(&(struct page){page->to, false, page->columns}, STYLE_DIM, words, MAX_ASIDE_BYTES);
    }
}

static void print_delivery(const struct page *page, const struct delivery *delivery)
{
    print_label(page, STYLE_ACCENT, "webhook");
    print_exchange(page->to, STYLE_DIM, delivery->request, delivery->response);
    fputc('\n', page->to);
    if (page->full) {
        print_whole(page, "  sent", delivery->request);
        print_whole(page, "  got", delivery->response);
    } else {
        print_body(page, STYLE_PLAIN, delivery->request->body, MAX_ASIDE_BYTES);
    }
}

static void print_turn(const struct page *page, const struct turn *turn, size_t number)
{
    fputc('\n', page->to);
    if (turn->request) {
        print_styled(page->to, STYLE_BOLD, "turn %zu  ", number);
        print_exchange(page->to, STYLE_DIM, turn->request, turn->response);
    } else {
        print_text(page->to, STYLE_BOLD, S("calls that belong to no turn"));
    }
    fputc('\n', page->to);
    bool in_parts = turn->request && has_parts(turn->request, turn->response);
    if (in_parts)
        print_parts(page, turn->request, turn->response);
    else
        print_speech(page, "customer", turn->request);
    if (page->full)
        print_whole(page, "  sent", turn->request);
    EACH (call, turn->calls)
        print_call(page, call);
    if (!in_parts)
        print_speech(page, "agent", turn->response);
    if (page->full)
        print_whole(page, "  got", turn->response);
    EACH (delivery, turn->webhooks)
        print_delivery(page, delivery);
}

static const char *explain_doubt(struct slice doubt)
{
    static const char *const meanings[][2] = {
        {DOUBT_GAP, ": an exchange that may belong here was lost"},
        {DOUBT_UNCERTAIN_CALL, ": an action may belong to another case, or be missing here"},
        {DOUBT_MISSING_BEGINNING, ": the conversation began before its first turn here"},
        {DOUBT_FILTERED, ": a filter left out an action, a model call or an earlier turn"},
        {DOUBT_UNDECRYPTED, ": the agent made calls that could not be read"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (slice_equal(doubt, slice_of(meanings[i][0])))
            return meanings[i][1];
    return "";
}

static void print_title(FILE *to, const struct agent_case *c)
{
    struct case_size size = case_size(c);
    print_text(to, STYLE_BOLD, S("case "));
    print_text(to, STYLE_BOLD, c->id);
    if (c->repeat)
        fprintf(to, " #%u", c->repeat);
    if (case_started_ns(c))
        fprintf(to, "  %s UTC", time_text(case_started_ns(c)).text);
    fprintf(to, "  %zu turn%s, %zu call%s, %zu action%s", size.turns, plural(size.turns), size.calls,
            plural(size.calls), size.actions, plural(size.actions));
    if (!c->redacted)
        print_text(to, STYLE_WARNING, S("  [not redacted]"));
    fputc('\n', to);
    EACH (doubt, c->doubts) {
        print_styled(to, STYLE_WARNING, "  in doubt (%.*s)%s", FMT(*doubt), explain_doubt(*doubt));
        fputc('\n', to);
    }
}

void print_case(FILE *to, const struct agent_case *c, bool full)
{
    enum { MIN_COLUMNS = 40 };
    size_t width = terminal_width(to);
    struct page page = {to, full, width >= MIN_COLUMNS ? width - MARGIN : 0};
    print_title(to, c);
    for (size_t i = 0; i < c->turns.count; i++) {
        print_turn(&page, &c->turns.items[i], i + 1);
        if (c->verdict && c->verdict->diverged_at == i + 1 && i + 1 < c->turns.count) {
            print_text(to, STYLE_WARNING,
                       S("  diverged here: later turns were said to production, not to this agent"));
            fputc('\n', to);
        }
    }
    print_effects(to, c, full);
    print_inbox(to, c, full);
    if (!c->verdict)
        return;
    /* Last, where it is still in sight after a long conversation. */
    fputc('\n', to);
    print_styled(to, verdict_style(c->verdict), "verdict: %s, %s", outcome_names[c->verdict->outcome],
                 c->verdict->passed ? "passed" : "not passed");
    fputc('\n', to);
    print_verdict_details(to, c->verdict, 2);
}
