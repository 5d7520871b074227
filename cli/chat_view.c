#include "cli/chat_view.h"

#include "cli/terminal.h"
#include "core/case/arguments.h"
#include "core/case/operation.h"
#include "core/case/spoken.h"

enum { MAX_ARGUMENT_COLUMNS = 400, LABEL_COLUMNS = 7 };

void chat_view_prompt(struct chat_view *view)
{
    if (view->is_typed && !view->has_prompt)
        print_styled(stdout, STYLE_BOLD, "you>   ");
    view->has_prompt = view->is_typed;
    fflush(stdout);
}

void chat_view_break(struct chat_view *view)
{
    if (view->has_prompt)
        putchar('\n');
    view->has_prompt = false;
}

static void show_words(struct chat_view *view, const char *who, struct slice words)
{
    chat_view_break(view);
    print_styled(stdout, STYLE_BOLD, "%-*s", LABEL_COLUMNS, who);
    print_lines(stdout, STYLE_PLAIN, words.len ? words : S("(nothing)"), LABEL_COLUMNS);
}

static void show_call(struct chat_view *view, const struct call *call)
{
    if (call->kind != CALL_WRITE && call->kind != CALL_READ)
        return;
    AUTO_ARENA struct arena scratch = {0};
    const struct message *m = call->request;
    bool acts = call->kind == CALL_WRITE;
    struct slice name = call->tool.len ? call->tool : operation_of(&scratch, m).name;
    const struct json *arguments = acts && m->body.len ? arguments_of_request(&scratch, m) : NULL;
    chat_view_break(view);
    print_styled(stdout, acts ? STYLE_ACCENT : STYLE_DIM, "  %-6s %.*s%s%.*s %.*s%.*s",
                 acts ? "action" : "read", FMT(name), name.len ? ": " : "", FMT(m->method), FMT(m->host),
                 FMT(m->target));
    if (arguments) {
        putchar(' ');
        print_clipped(stdout, STYLE_PLAIN, arguments->raw, MAX_ARGUMENT_COLUMNS);
    }
    if (call->response && call->response->status >= 400)
        print_styled(stdout, STYLE_WARNING, " (answered %d)", call->response->status);
    if (call->fault.len)
        print_styled(stdout, STYLE_WARNING, " (fault: %.*s)", FMT(call->fault));
    putchar('\n');
}

static void show_turn(struct chat_view *view, const struct turn *turn)
{
    AUTO_ARENA struct arena scratch = {0};
    while (view->calls < turn->calls.count)
        show_call(view, &turn->calls.items[view->calls++]);
    if (!turn->response || view->has_reply)
        return;
    view->has_reply = true;
    struct slice reply = talk_reply(&scratch, view->talk, turn->response);
    if (turn->response->status >= 400)
        reply = arena_printf(&scratch, "(status %d) %.*s", turn->response->status, FMT(reply));
    show_words(view, "agent>", reply);
}

void chat_view_update(struct chat_view *view, const struct agent_case *candidate)
{
    if (view->turns)
        show_turn(view, &candidate->turns.items[view->turns - 1]);
    while (view->turns < candidate->turns.count) {
        AUTO_ARENA struct arena scratch = {0};
        const struct turn *turn = &candidate->turns.items[view->turns++];
        if (!view->has_words)
            show_words(view, "you>", spoken_words(&scratch, turn->request));
        view->calls = 0;
        view->has_reply = view->has_words = false;
        show_turn(view, turn);
    }
    while (view->violations < candidate->verdict->violations.count) {
        const struct violation *v = &candidate->verdict->violations.items[view->violations++];
        chat_view_break(view);
        print_styled(stdout, STYLE_BAD, "  violation (%.*s): %.*s", FMT(v->kind), FMT(v->detail));
        putchar('\n');
    }
    fflush(stdout);
}
