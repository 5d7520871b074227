/* understudy copy: every case is redacted and set aside, and then each conversation is written whole. */
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/copy_follow.h"
#include "cli/copy_parts.h"
#include "cli/inputs.h"
#include "cli/monitor.h"

#include "cli/output.h"
#include "cli/person.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/case/join.h"

#include <sys/prctl.h>

struct copy_args {
    struct config_args config;
    struct key_args key;
    struct output_args output;
    word_list ids, without;
    struct follow_args following;
    struct monitor_args monitor;
};

struct copy {
    struct arena *arena;
    struct slice key_id;
    const struct rules *rules;
    struct redactor *redactor;
    struct finder *finder; /* NULL without --without */
    struct spool *spool;
    struct store_writer *writer;
    struct parts parts;
    uint64_t joined, repeated, erased, unchecked, foreign, unscoped, oversized;
    int64_t publish_ns;
};

static void copy_free(struct copy *copy)
{
    store_discard(copy->writer);
    spool_close(copy->spool);
    finder_free(copy->finder);
    redactor_free(copy->redactor);
    parts_free(&copy->parts);
}

static bool set_aside(struct copy *copy, struct agent_case *c, struct error *err)
{
    struct part *part = parts_add(&copy->parts, part_name_of(c), err);
    if (!part)
        return false;
    enum aboutness about = copy->finder ? finder_check(copy->finder, c) : ABOUT_OTHERS;
    redact_stored_case(copy->redactor, c);
    copy->unchecked += about == ABOUT_UNKNOWN;
    copy->foreign += !slice_equal(c->key_id, copy->key_id);
    copy->unscoped += rules_are_scoped_to_case(copy->rules) && !c->scope.len;
    part->erased = about == ABOUT_THEM;
    return part->erased || spool_put(copy->spool, c, &part->ticket, err);
}

static void publish(struct copy *copy)
{
    if (!monitor_is_due(&copy->publish_ns))
        return;
    const struct counter tallies[] = {
        {"parts_joined", "parts were joined into whole conversations", NULL, copy->joined},
        {"turns_repeated", "turns were in more than one part, and kept once", NULL, copy->repeated},
        {"cases_erased", "cases were left out by --without", NULL, copy->erased},
    };
    monitor_count("copy", (struct counters){tallies, COUNT_OF(tallies)});
    monitor_count("copy", redactor_counters(copy->redactor));
    output_publish(copy->writer);
    monitor_serve();
}

static bool read_all(struct copy *copy, struct inputs *inputs, struct error *err)
{
    struct progress progress = progress_start("reading", "cases", inputs_case_count(inputs));
    for (uint64_t done = 1;; done++) {
        publish(copy);
        AUTO_CASE struct agent_case *c = inputs_next(inputs);
        if (!c)
            break;
        if (!set_aside(copy, c, err))
            return false;
        progress_update(&progress, done);
    }
    if (copy->unchecked == 0)
        return true;
    person_fail_unchecked(copy->unchecked, err);
    return fail_while(err, "nothing was written");
}

static struct agent_case *take_whole(struct copy *copy, const struct part *part, struct error *err)
{
    if (!part->next)
        return spool_get(copy->spool, part->ticket, err);
    AUTO_ARENA struct arena scratch = {0};
    LIST(struct agent_case *) cases = {0};
    for (; part; part = part->next ? &copy->parts.items[part->next] : NULL) {
        struct agent_case *c = *list_push(&scratch, &cases) = spool_get(copy->spool, part->ticket, err);
        if (!c) {
            EACH (earlier, cases)
                case_free(*earlier);
            return NULL;
        }
    }
    struct agent_case *whole = case_join(cases.items, cases.count, &copy->repeated);
    redact_stored_case(copy->redactor, whole); /* each part now meets what the others learned */
    copy->joined += cases.count;
    return whole;
}

static bool write_case(struct copy *copy, const struct part *first, struct error *err)
{
    if (first->erased) {
        copy->erased++;
        return true;
    }
    AUTO_CASE struct agent_case *c = take_whole(copy, first, err);
    if (!c)
        return false;
    /* One part may hold a first name, and another the last. */
    if (copy->finder && first->next && finder_check(copy->finder, c) == ABOUT_THEM) {
        copy->erased++;
        return true;
    }
    return store_append(copy->writer, c, err);
}

static bool write_all(struct copy *copy, const struct inputs *inputs, bool by_id, struct error *err)
{
    copy->oversized = parts_chain(&copy->parts);
    struct progress progress = progress_start("writing", "cases", copy->parts.count);
    uint64_t done = 0;
    EACH (part, copy->parts) {
        if (!part->follows && !write_case(copy, part, err))
            return false;
        progress_update(&progress, ++done);
        publish(copy);
    }
    /* An account is of a whole file, not of a few cases picked from it. */
    EACH (input, inputs->list) {
        slice_list accounts = by_id ? (slice_list){0} : store_accounts(input->reader);
        EACH (account, accounts)
            if (!store_append_record(copy->writer, *account, err))
                return false;
    }
    return store_append_counters(copy->writer, "copy", redactor_counters(copy->redactor), err);
}

static void print_note(uint64_t count, const char *noun, const char *rest)
{
    if (count)
        fprintf(stderr, "  %s %s%s %s\n", count_text(count).text, noun, plural(count), rest);
}

static void print_summary(const struct copy *copy, uint64_t written, const char *path)
{
    fprintf(stderr, "copied %s case%s to ", count_text(written).text, plural(written));
    print_text(stderr, STYLE_PLAIN, slice_of(path));
    fputc('\n', stderr);
    print_note(copy->joined, "part", "joined into whole conversations");
    print_note(copy->repeated, "turn", "in more than one part, and kept once");
    print_note(copy->oversized, "time", "a conversation grew too large to join, and went on in another case");
    print_note(copy->foreign, "case",
               "made under another key: values replaced just now have this key's surrogates");
    print_note(copy->unscoped, "case",
               "left with key-scoped surrogates: only raw values can get 'scope: case'");
    print_counters(stderr, redactor_counters(copy->redactor));
    if (copy->finder)
        fprintf(stderr, "erased %s case%s%s\n", count_text(copy->erased).text, plural(copy->erased),
                copy->erased ? " from the copy; the inputs are unchanged, so delete them" : "");
}

static bool open_output(struct copy *copy, const struct copy_args *args, const struct inputs *inputs,
                        const char *key_path, struct error *err)
{
    word_list precious = {0};
    *list_push(copy->arena, &precious) = key_path;
    *list_push(copy->arena, &precious) = args->config.file;
    EACH (input, inputs->list)
        for (size_t i = 0; store_file(input->reader, i); i++)
            *list_push(copy->arena, &precious) = store_file(input->reader, i);
    struct store_target target = {
        .inputs = precious.items, .input_count = precious.count, .redacted = true, .key_id = copy->key_id};
    copy->writer = output_open(&args->output, target, err);
    return copy->writer;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static bool copy_cases(const struct invocation *call, const struct loaded_key *key, struct error *err)
{
    const struct copy_args *args = call->args;
    AUTO(copy_free)
    struct copy copy = {call->arena, slice_of(key->key.id), call->rules, redactor_new(&key->key)};
    redactor_follow(copy.redactor, call->rules);
    if (args->without.count) {
        copy.finder = person_finder(args->without, call->operands, &key->key, err);
        if (!copy.finder)
            return false;
    }
    copy.spool = spool_open(temporary_folder(), err);
    AUTO_INPUTS struct inputs inputs = {0};
    bool written = copy.spool && inputs_open(&inputs, call->arena, call->operands, args->ids, err) &&
                   open_output(&copy, args, &inputs, key->path, err) && read_all(&copy, &inputs, err) &&
                   write_all(&copy, &inputs, args->ids.count, err);
    progress_clear();
    if (!written)
        return false;
    uint64_t count = store_cases_written(copy.writer);
    const char *path = arena_copy(call->arena, slice_of(store_writer_path(copy.writer))).ptr;
    struct error damage;
    bool is_whole = inputs_intact(&inputs, &damage);
    bool is_lacking;
    if (!output_note_if_partial(copy.writer, is_whole, 0, err) ||
        !output_conclude(copy.writer, &is_lacking, err) || !store_close(TAKE(copy.writer), err))
        return false;
    print_summary(&copy, count, path);
    if (is_whole)
        return !is_lacking || fail(err, "the output lacks what the lines above count");
    *err = damage;
    return fail_while(err, "the copy lacks what could not be read");
}

static bool follow_stream(const struct invocation *call, const struct loaded_key *key, struct error *err)
{
    const struct copy_args *args = call->args;
    const char *precious[] = {key->path, args->config.file};
    struct follow_setup setup = {
        .call = call,
        .args = &args->following,
        .output = &args->output,
        .target = {.inputs = precious,
                   .input_count = COUNT_OF(precious),
                   .redacted = true,
                   .key_id = slice_of(key->key.id),
                   .rotation = args->output.rotation},
        .redactor = redactor_new(&key->key),
        .temporary_folder = temporary_folder(),
    };
    redactor_follow(setup.redactor, call->rules);
    bool followed = copy_follow(&setup, err);
    redactor_free(setup.redactor);
    return followed;
}

static bool check_options(const struct invocation *call, struct error *err)
{
    const struct copy_args *args = call->args;
    if (!args->following.follow)
        return feeding_refuse_options(call, feeding_options, "add --follow", err) &&
               feeding_refuse_options(call, follow_options, "add --follow", err);
    if (args->ids.count == 0 && args->without.count == 0)
        return true;
    error_set(err, "--follow copies every case, so it takes neither --case nor --without");
    return fail_hint(err, "leave out --follow to copy what the stream holds now");
}

static enum exit_status run_copy(const struct invocation *call)
{
    const struct copy_args *args = call->args;
    struct error err;
    struct loaded_key key;
    if (!check_options(call, &err) || !output_is_named(&args->output, &err) ||
        !key_load(call->arena, &args->key, &key, &err))
        return report_error(&err);
    prctl(PR_SET_DUMPABLE, 0); /* a core dump could hold raw cases */
    bool copied = (args->following.follow ? follow_stream : copy_cases)(call, &key, &err);
    key_wipe(&key.key);
    return copied ? EXIT_FINE : report_error(&err);
}

static const struct option_def copy_options[] = {
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXTS,
     .field = offsetof(struct copy_args, ids),
     .help = "Copy only the case with this id, or start of an id"},
    {.name = "without",
     .value = "VALUE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct copy_args, without),
     .help = "Leave out the cases about this email address, phone number or name; - reads one a line from "
             "standard input"},
    {0},
};

const struct command copy_command = {
    .name = "copy",
    .summary = "Copy cases, joining conversations and applying today's redaction rules",
    .usage = "INPUT... -o OUT [OPTION]...",
    .description =
        "Writes the cases of fixtures, runs, folders and streams to one redacted output. The parts of a "
        "conversation become one case. The inputs are never changed.",
    .examples = "understudy copy monday.jsonl.zst tuesday.jsonl.zst -o week.jsonl.zst\n"
                "understudy copy fixtures/ -c stricter.yaml -o shareable/\n"
                "understudy copy nats://queue:4222/parts --follow -o nats://queue:4222/cases\n"
                "understudy copy week.jsonl.zst --without - -o erased.jsonl.zst < people.txt",
    .groups = (const struct option_group[]){{copy_options, 0},
                                            {follow_options, offsetof(struct copy_args, following)},
                                            {feeding_options, offsetof(struct copy_args, following.feeding)},
                                            {output_options, offsetof(struct copy_args, output)},
                                            {output_rotation_options, offsetof(struct copy_args, output)},
                                            {output_signing_options, offsetof(struct copy_args, output)},
                                            {key_options, offsetof(struct copy_args, key)},
                                            {monitor_options, offsetof(struct copy_args, monitor)},
                                            {config_options, offsetof(struct copy_args, config)},
                                            {0}},
    .args_size = sizeof(struct copy_args),
    .takes_operands = true,
    .run = run_copy,
};
