#include "cli/chat_input.h"
#include "cli/chat_save.h"
#include "cli/chat_view.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/interrupt.h"
#include "cli/replaying.h"
#include "cli/resources.h"
#include "cli/tenants.h"
#include "cli/verdict_text.h"
#include "core/base/utf8.h"
#include "replay/webhooks/webhooks.h"

#define HELP \
    "/save FILE  save the talk so far as a scenario; add --force to replace the file\n" \
    "/reset      start again, with a new agent and the starting state\n" \
    "/quit       leave; so do Ctrl-D and Ctrl-C\n" \
    "/help       this list. To say something that starts with a slash, type two\n"

struct chat_args {
    struct config_args config;
    uint16_t port;
    struct output_args output;
    struct replaying_args replaying;
    struct key_args key;
};

struct chat {
    const struct invocation *call;
    const struct chat_args *args;
    struct trials trials;
    struct chat_input input;
    struct chat_view view;
    struct chat_record record;
    bool is_talking, starts_again;
    enum exit_status status;
};

/* At a terminal the person sees a mistake and tries again. From a pipe it must show in the exit status. */
static void complain(struct chat *chat, const struct error *err)
{
    fflush(stdout);
    enum exit_status status = report_error(err);
    chat->status = chat->view.is_typed ? chat->status : status;
}

static bool save(struct chat *chat, const struct agent_case *candidate, const char *path, bool force,
                 struct error *err)
{
    chat->record.candidate = candidate;
    if (!chat_save(&chat->record, path, force, err))
        return false;
    print_styled(stdout, STYLE_GOOD, "saved %s", path);
    if (candidate->verdict->violations.count || candidate->verdict->outcome == OUTCOME_ERROR)
        print_styled(stdout, STYLE_WARNING, "; it will fail until the agent is mended");
    putchar('\n');
    return true;
}

static bool save_as_told(struct chat *chat, const struct agent_case *candidate, struct slice name,
                         struct error *err)
{
    bool leads = slice_skip(&name, S("--force")), trails = slice_ends_with(name, S(" --force"));
    name = slice_trim(slice_head(name, name.len - (trails ? strlen(" --force") : 0)));
    if (!name.len)
        return fail(err, "/save needs a file, such as /save refund.yaml");
    return save(chat, candidate, arena_copy(chat->call->arena, name).ptr,
                leads || trails || chat->args->output.force, err);
}

/* False if it ends the talk. */
static bool obey(struct chat *chat, const struct agent_case *candidate, struct slice line)
{
    struct slice word = slice_cut(&line, ' ');
    struct error err;
    chat->starts_again = slice_is_one_of(word, "/reset");
    if (chat->starts_again || slice_is_one_of(word, "/quit /exit"))
        return false;
    if (slice_is_one_of(word, "/help /?")) {
        fputs(HELP, stdout);
    } else if (!slice_is_one_of(word, "/save")) {
        error_set(&err, "there is no such command, and nothing was sent");
        error_hint(&err, "/help lists them");
        complain(chat, &err);
    } else if (!save_as_told(chat, candidate, slice_trim(line), &err)) {
        complain(chat, &err);
    }
    return true;
}

static void watch(void *user, const struct agent_case *candidate)
{
    struct chat *chat = user;
    chat_view_update(&chat->view, candidate);
}

static bool listen_to_keys(void *user, const struct agent_case *candidate, struct slice *words)
{
    struct chat *chat = user;
    chat_view_update(&chat->view, candidate);
    chat_view_prompt(&chat->view);
    struct slice line = {0};
    enum typed typed = interrupts_seen() ? TYPED_END : chat_input_next(&chat->input, &line);
    if (typed == TYPED_NOTHING || typed == TYPED_END)
        return typed == TYPED_NOTHING;
    chat->view.has_prompt = false;
    if (typed == TYPED_TOO_MUCH || !utf8_is_valid(line) || slice_find_byte(line, '\0') != NOT_FOUND) {
        struct error err;
        error_set(&err, "a line must be UTF-8 text of at most 64 KiB: this one was not sent");
        complain(chat, &err);
        return true;
    }
    if (slice_starts_with(line, S("/")) && !slice_starts_with(line, S("//")))
        return obey(chat, candidate, line);
    if (chat->record.typed.count == PERSON_MAX_TURNS) {
        struct error err;
        error_set(&err, "a talk has at most %d turns, and ends here", PERSON_MAX_TURNS);
        complain(chat, &err);
        return false;
    }
    slice_skip(&line, S("/"));
    if (line.len)
        *words = *list_push(chat->call->arena, &chat->record.typed) = arena_copy(chat->call->arena, line);
    chat->view.has_words = line.len && chat->view.is_typed;
    return true;
}

/* The first Ctrl-C lets a turn end, so that the talk can still be saved. */
static bool keep_waiting(void *user)
{
    const struct chat *chat = user;
    return interrupts_seen() <= chat->is_talking;
}

static struct agent_case *starting_case(struct chat *chat, const struct world *world, struct error *err)
{
    struct agent_case *c = scenario_load_for_chat(chat->record.start_path, world, err);
    if (!c)
        return NULL;
    trials_apply(&chat->trials, c);
    c->trial.seed = chat->trials.has_seeds ? chat->trials.first_seed : c->trial.seed;
    if (c->redacted)
        return c;
    case_free(c);
    error_set(err, "the base of %s is not redacted, so the agent would see real personal data",
              chat->record.start_path);
    return NULL;
}

/* Takes `source`. */
static bool talk_once(struct chat *chat, struct replayer *replayer, struct agent_case *source,
                      struct error *err)
{
    struct arena *arena = chat->call->arena;
    chat->record.start = arena_copy(arena, source->scenario);
    chat->record.typed = (slice_list){0};
    const struct scenario *scenario = scenario_of(arena, &(struct agent_case){.scenario = chat->record.start},
                                                  chat->record.options->world, err);
    if (!scenario) {
        case_free(source);
        return false;
    }
    chat->view = (struct chat_view){&scenario->talk, isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)};
    chat->starts_again = false;
    chat->is_talking = true;
    AUTO_CASE struct agent_case *played = replay_case(replayer, source, err);
    chat->is_talking = false;
    chat_view_break(&chat->view);
    if (!played)
        return false;
    chat_view_update(&chat->view, played);
    const struct verdict *verdict = played->verdict;
    if (verdict->outcome == OUTCOME_ERROR) {
        print_lines(stdout, STYLE_BAD, verdict->reason, 0);
        print_agent_output(stdout, verdict, 2);
    }
    if (!chat->status && (verdict->outcome == OUTCOME_ERROR || verdict->violations.count))
        chat->status = EXIT_NOT_PASSED;
    const struct output_args *output = &chat->args->output;
    return chat->starts_again || !output->path || save(chat, played, output->path, output->force, err);
}

static bool talk(struct chat *chat, const struct replay_options *options, struct error *err)
{
    AUTO_CASE struct agent_case *source = starting_case(chat, options->world, err);
    struct replayer *replayer = source ? replayer_new(options, err) : NULL;
    if (replayer && isatty(STDIN_FILENO))
        fputs("The agent is listening in its sandbox. /help lists the commands.\n", stderr);
    bool well = replayer && talk_once(chat, replayer, TAKE(source), err);
    while (well && chat->starts_again) {
        puts("starting again");
        well = replayer_restart(replayer, err) && (source = starting_case(chat, options->world, err)) &&
               talk_once(chat, replayer, TAKE(source), err);
    }
    fflush(stdout);
    if (replayer)
        print_losses(stderr, replayer_counters(replayer));
    replayer_free(replayer);
    return well;
}

static bool talk_in(struct chat *chat, struct world *world, const struct loaded_key *key, struct error *err)
{
    const struct invocation *call = chat->call;
    const struct replaying_args *args = &chat->args->replaying;
    word_list env = args->env, hidden = call->operands;
    *list_push(call->arena, &hidden) = key->path;
    resources_list_files(world, call->arena, &hidden, true);
    struct live *live = NULL;
    if (!live_model_open(call, &args->live, &env, &live, err))
        return false;
    struct replaying_setup setup = {.call = call, .args = args, .key = key, .port = chat->args->port};
    struct replay_options options = replaying_options_for(&setup, world, live, env, hidden);
    const struct person_at_keys person = {listen_to_keys, watch, chat};
    options.person = &person;
    options.on_wait = keep_waiting;
    options.user = chat;
    chat->record.options = &options;
    struct ledger *ledger = boundary_apply(call->arena, &args->boundary, &options);
    bool well = replaying_read_headers(call->arena, args, &options, err) &&
                webhooks_open(call->arena, world, options.signers, err) && talk(chat, &options, err);
    chat->record.options = NULL;
    tenants_print_problems(world);
    if (live)
        live_model_print_bill(live);
    ledger_free(ledger);
    live_free(live);
    return well;
}

static bool check(struct chat *chat, struct error *err)
{
    const struct invocation *call = chat->call;
    const struct replaying_args *args = &chat->args->replaying;
    const struct output_args *output = &chat->args->output;
    if (call->operands.count > 1)
        return fail(err, "a talk starts from one scenario at most");
    EACH (typed, call->typed)
        if (slice_is_one_of(slice_of(typed->option->name), "jobs repeat label each-turn"))
            return fail(err, "a talk happens once and writes no run, so it takes no --%s",
                        typed->option->name);
    if (!trials_read(&chat->trials, call, &args->trial, err))
        return false;
    if (args->live.each_turn || trials_seed_count(&chat->trials) > 1)
        return fail(err, "a talk happens once, so it takes neither --each-turn nor a range of seeds");
    return (!output->path || chat_may_save(output->path, output->force, err)) &&
           replaying_check(call, args, chat->args->port, err) &&
           tenants_prepare(call, (struct tenant_use){1}, err);
}

static enum exit_status run(const struct invocation *call)
{
    struct chat chat = {.call = call, .args = call->args};
    chat.record.start_path = call->operands.count ? call->operands.items[0] : NULL;
    struct error err;
    struct loaded_key key;
    if (!check(&chat, &err) || !key_load(call->arena, &chat.args->key, &key, &err))
        return report_error(&err);
    interrupts_catch(NULL);
    struct world *world = world_load(call, &chat.args->replaying.world, &key.key, &err);
    bool well = world && talk_in(&chat, world, &key, &err);
    world_release(world);
    key_wipe(&key.key);
    buffer_free(&chat.input.pending);
    enum exit_status status = well ? chat.status : report_error(&err);
    return !well && interrupts_seen() ? EXIT_NOT_PASSED : status;
}

static const struct option_def own_options[] = {
    {.name = "port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct chat_args, port),
     .help = "The port that the agent listens on, inside its sandbox"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct chat_args, output.path),
     .help = "Save the talk as this scenario when it ends"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct chat_args, output.force),
     .help = "Replace a scenario that exists"},
    {0},
};

static const struct option_group groups[] = {
    {own_options, 0},
    {trial_options, offsetof(struct chat_args, replaying.trial)},
    {replaying_options, offsetof(struct chat_args, replaying)},
    {live_model_options, offsetof(struct chat_args, replaying.live)},
    {world_options, offsetof(struct chat_args, replaying.world)},
    {key_options, offsetof(struct chat_args, key)},
    {config_options, offsetof(struct chat_args, config)},
    {0},
};

const struct command chat_command = {
    .name = "chat",
    .summary = "Talk to a sandboxed agent, see its actions, and save the talk as a scenario",
    .usage = "[SCENARIO] --port N [OPTIONS] -- COMMAND...",
    .description = "Starts COMMAND in a sandbox, as `replay` does, and sends it each line that you type. Its "
                   "actions are shown and not executed. A SCENARIO gives the starting state, answers and "
                   "model replies. /save FILE writes a scenario that expects the actions seen.",
    .examples = "understudy chat --port 8080 --live-model -- node agent.mjs\n"
                "understudy chat shop.yaml --port 8080 -o refund.yaml -- python3 agent.py < lines.txt\n",
    .groups = groups,
    .args_size = sizeof(struct chat_args),
    .takes_operands = true,
    .takes_agent_command = true,
    .run = run,
};
