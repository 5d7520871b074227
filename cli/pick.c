#include "cli/commands.h"
#include "cli/pick_choice.h"
#include "cli/provenance.h"
#include "cli/terminal.h"
#include "cli/world_contracts.h"
#include "core/base/clock.h"
#include "core/store/stream.h"

#include <sys/stat.h>

enum { MAX_NAME_BYTES = 120 };

static bool is_good_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && (i == 0 || slice_find_byte(S("-_."), name.ptr[i]) == NOT_FOUND))
            return false;
    return name.len && name.len <= MAX_NAME_BYTES;
}

static bool check_places(word_list operands, const char *folder, struct error *err)
{
    struct stat info;
    if (operands.count != 1) {
        error_set(err, "pick takes one fixture or run, or one folder of them");
        return fail_hint(err, "write it as: understudy pick FILE --case ID --reason TEXT -o DIR");
    }
    const char *path = operands.items[0];
    if (strcmp(path, "-") == 0 ||
        (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode))) {
        error_set(err, "pick cannot read a pipe: a scenario names the file that it came from");
        return fail_hint(err, "save the cases in a file first");
    }
    if (!folder || !folder[0] || strcmp(folder, "-") == 0 || is_stream_url(folder) ||
        (stat(folder, &info) == 0 && !S_ISDIR(info.st_mode))) {
        error_set(err, "-o must name a folder");
        return fail_hint(err, "give the folder of the regression set, such as -o regressions/");
    }
    return true;
}

static bool prepare(const struct invocation *call, struct choice *choice, struct error *err)
{
    struct pick_args *args = call->args;
    if (!check_places(call->operands, args->folder, err))
        return false;
    struct slice folder = slice_of(args->folder);
    while (folder.len > 1 && slice_ends_with(folder, S("/")))
        folder.len--;
    args->folder = arena_copy(call->arena, folder).ptr;
    if (args->reason ? slice_trim(slice_of(args->reason)).len == 0 : !args->distinct) {
        error_set(err, "--reason is missing");
        return fail_hint(
            err, "tell whoever sees this test fail why it is there: --reason 'Paid twice on 3 March'");
    }
    if (args->name && !is_good_name(slice_of(args->name))) {
        error_set(err, "--name takes up to %d letters, digits, dashes, dots and underscores", MAX_NAME_BYTES);
        return fail_hint(err, "write it as --name paid-twice");
    }
    if (args->seed && !slice_to_u64(slice_of(args->seed), &choice->seed))
        return fail(err, "--seed takes one whole number here");
    return labels_check(args->labels, err) &&
           wishes_read(call->arena, args->expected, args->forbidden, &choice->wishes, err) &&
           filter_prepare(&choice->filter, call->arena, &args->filter, clock_wall_ns(), err);
}

static bool check_choice(const struct choice *choice, const char *path, struct error *err)
{
    if (choice->drafts.count == 0 && choice->covered == 0) {
        error_set(err, "%s has no case to pick, of %s read", path, count_text(choice->read).text);
        return fail_hint(err, "check the filters with 'understudy ls'. A case needs a turn, and one that "
                              "passed in a run is picked only by --case, a filter or --distinct");
    }
    AUTO_MAP struct map names = {0};
    EACH (draft, choice->drafts) {
        if (map_get(&names, draft->name)) {
            error_set(err, "several cases would be called %.*s", FMT(draft->name));
            return fail_hint(err, "choose one with --case, --seed or --outcome");
        }
        map_put(&names, draft->name, draft);
    }
    return true;
}

static void print_result(const struct choice *choice)
{
    EACH (draft, choice->drafts) {
        print_styled(stdout, STYLE_PLAIN, "%s %s", draft->updates ? "updated" : "wrote",
                     draft_path(choice->arena, choice->args->folder, draft, ".yaml"));
        putchar('\n');
        fflush(stdout);
        EACH (warning, draft->warnings) {
            print_styled(stderr, STYLE_WARNING, "  warning: %.*s", FMT(*warning));
            fputc('\n', stderr);
        }
    }
    if (choice->args->distinct)
        fprintf(stderr, "%s new sequence%s of actions in %s case%s\n", count_text(choice->drafts.count).text,
                plural(choice->drafts.count), count_text(choice->read).text, plural(choice->read));
    if (choice->covered)
        fprintf(stderr, "%s had a sequence that the folder already has\n", count_text(choice->covered).text);
    if (choice->unfit)
        fprintf(stderr, "%s had an error, a violation or no baseline, and could not be accepted\n",
                count_text(choice->unfit).text);
}

static enum exit_status run_pick(const struct invocation *call)
{
    const struct pick_args *args = call->args;
    struct error err;
    struct world world = call->world;
    struct choice choice = {call->arena, args, &world};
    bool well = prepare(call, &choice, &err) &&
                world_load_contracts(call->arena, &world, &(struct world_args){0}, &err) &&
                choice_make(&choice, call->operands.items[0], &err) &&
                check_choice(&choice, call->operands.items[0], &err) &&
                folder_save(args->folder, choice.drafts, args->force, call->operands.items[0], &err);
    world_free_contracts(&world);
    if (!well)
        return report_error(&err);
    print_result(&choice);
    return EXIT_FINE;
}

static const struct option_def pick_options[] = {
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXTS,
     .field = offsetof(struct pick_args, ids),
     .help = "Pick this case; the start of its id will do. May be repeated"},
    {.name = "reason",
     .value = "TEXT",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, reason),
     .help = "Why the test is there. Required, except with --distinct"},
    {.name = "expect",
     .value = "WHAT",
     .type = OPTION_TEXTS,
     .field = offsetof(struct pick_args, expected),
     .help = "What should happen: a tool with any terms, as in 'refund amount=40 times=1'; escalation; or "
             "nothing. May be repeated"},
    {.name = "forbid",
     .value = "WHAT",
     .type = OPTION_TEXTS,
     .field = offsetof(struct pick_args, forbidden),
     .help = "What must not happen: a tool with any terms, as in 'refund amount>100'; or escalation. May be "
             "repeated"},
    {.name = "distinct",
     .type = OPTION_FLAG,
     .field = offsetof(struct pick_args, distinct),
     .help = "Keep one case for each sequence of actions that the folder does not have yet"},
    {.name = "seed",
     .value = "N",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, seed),
     .help = "Only the plays of a run that had this seed"},
    {.name = "name",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, name),
     .help = "The scenario's name (default: the case's id)"},
    {.name = "category",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, category),
     .help = "The scenario's category, such as refunds"},
    {.name = "market",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, market),
     .help = "The scenario's market, such as GB"},
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .type = OPTION_TEXT,
     .field = offsetof(struct pick_args, folder),
     .help = "The folder to add to. It is made if need be"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct pick_args, force),
     .help = "Replace a scenario of the same name, and keep a tool's name that looks mistyped"},
    {0},
};

const struct command pick_command = {
    .name = "pick",
    .summary = "Turn an incident, or accepted behaviour, into a regression test",
    .usage = "FILE [--case ID]... --reason TEXT [--expect WHAT]... [--forbid WHAT]... -o DIR",
    .description = "Writes a scenario and its base case into DIR, for git; 'understudy replay DIR' plays "
                   "them. A tool is a "
                   "name from the configuration, an operation, or a request such as 'POST /refunds'. With no "
                   "--expect and no "
                   "--forbid, what the case did becomes the expectation. From a run, that accepts the "
                   "candidate's behaviour in "
                   "each case that did not pass, and updates the scenarios in DIR that those came from.",
    .examples = "understudy pick today.jsonl.zst --case 3fa9 --reason 'Paid twice' --expect 'refund times=1' "
                "-o tests/\n"
                "understudy pick run.jsonl.zst --reason 'Refunds now include postage' -o tests/\n"
                "understudy pick fixtures/ --distinct --since 7d -o tests/",
    .groups = (const struct option_group[]){{pick_options, 0},
                                            {label_options, offsetof(struct pick_args, labels)},
                                            {filter_options, offsetof(struct pick_args, filter)},
                                            {config_options, offsetof(struct pick_args, config)},
                                            {0}},
    .args_size = sizeof(struct pick_args),
    .takes_operands = true,
    .run = run_pick,
};
