#include "cli/output.h"

#include "cli/monitor.h"
#include "cli/progress.h"
#include "cli/signing.h"
#include "cli/terminal.h"
#include "core/store/output_file.h"

#include <openssl/evp.h>
#include <sys/stat.h>

const struct option_def output_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "PATH",
     .type = OPTION_TEXT,
     .field = offsetof(struct output_args, path),
     .help = "The file to write, a folder to add a new file to, or a stream: nats://HOST:PORT/NAME"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct output_args, force),
     .help = "Replace the output file if it exists"},
    {.name = "spool",
     .value = "FOLDER",
     .type = OPTION_TEXT,
     .field = offsetof(struct output_args, spool),
     .help = "Where cases wait for a stream's server; by default ~/.local/state/understudy/spool"},
    {.name = "spool-size",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct output_args, spool_bytes),
     .preset = "1G",
     .help = "How much may wait there"},
    {0},
};

const struct option_def output_signing_options[] = {
    {.name = "sign",
     .value = "KEY",
     .type = OPTION_TEXT,
     .field = offsetof(struct output_args, signing_key),
     .help = "Sign the output with the Ed25519 private key in this file"},
    {0},
};

const struct option_def output_rotation_options[] = {
    {.name = "rotate-size",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct output_args, rotation.file_bytes),
     .preset = "256M",
     .help = "When live work goes to a folder, start a new file at this size; 0 for no limit"},
    {.name = "rotate-age",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct output_args, rotation.file_age_ns),
     .preset = "1h",
     .help = "Also start one this long after a file's first case; 0 for no limit"},
    {.name = "retain-size",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct output_args, rotation.retain_bytes),
     .help = "Remove that folder's oldest finished files while it holds more than this"},
    {.name = "retain-age",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct output_args, rotation.retain_age_ns),
     .help = "Remove that folder's files this long after they were finished"},
    {0},
};

bool output_is_named(const struct output_args *args, struct error *err)
{
    if (args->path)
        return true;
    error_set(err, "no output was named");
    return fail_hint(err, "add -o FILE, such as -o cases.jsonl.zst, or -o FOLDER/");
}

static void warn_of_idle_retention(const struct output_args *args, const struct store_target *target)
{
    bool is_asked = args->rotation.retain_bytes || args->rotation.retain_age_ns;
    bool is_given = target->rotation.retain_bytes || target->rotation.retain_age_ns;
    if (!is_asked || (is_given && output_place(args->path) == PLACE_FOLDER))
        return;
    print_styled(stderr, STYLE_WARNING,
                 "nothing will be removed: --retain-size and --retain-age are for live work with -o FOLDER/");
    fputc('\n', stderr);
}

struct store_writer *output_open(const struct output_args *args, struct store_target target,
                                 struct error *err)
{
    if (!output_is_named(args, err))
        return NULL;
    target.path = args->path;
    target.force = args->force;
    warn_of_idle_retention(args, &target);
    target.spool = args->spool;
    target.spool_bytes = args->spool_bytes;
    if (args->signing_key && !(target.signing_key = signing_key_load(args->signing_key, err)))
        return NULL;
    AUTO_ARENA struct arena scratch = {0};
    word_list precious = {0};
    *list_push(&scratch, &precious) = args->signing_key;
    for (size_t i = 0; i < target.input_count; i++)
        *list_push(&scratch, &precious) = target.inputs[i];
    target.inputs = precious.items;
    target.input_count = precious.count;
    struct store_writer *writer = store_create(&target, err);
    EVP_PKEY_free(target.signing_key);
    return writer;
}

void output_make_lasting(const struct output_args *args, struct store_target *target)
{
    target->on_trouble = output_tell_trouble;
    target->rotation = args->rotation;
}

static bool holds(const char *folder, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct slice rest = slice_of(real);
    return slice_skip(&rest, slice_of(folder)) && (!rest.len || rest.ptr[0] == '/' || !folder[1]);
}

const char *output_to_hide(const struct store_writer *writer, char *const *command)
{
    const char *path = store_writer_path(writer);
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || output_place(path) != PLACE_FOLDER)
        return path;
    for (struct stat status; *command; command++)
        if (stat(*command, &status) == 0 && S_ISREG(status.st_mode) && holds(real, *command))
            return NULL;
    return holds(real, ".") ? NULL : path;
}

void output_update_account(struct store_writer *writer, const char *stage, struct counters counters)
{
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, stage, counters);
    store_update_account(writer, buffer_slice(&account));
}

bool output_conclude(struct store_writer *writer, bool *lost, struct error *err)
{
    bool stored = store_conclude(writer, err);
    *lost = print_counters(stderr, store_writer_counters(writer));
    return stored;
}

enum exit_status output_report_loss(void)
{
    struct error err;
    error_set(&err, "the output is not all that it should be: the lines above count what went wrong");
    err.machine = true;
    return report_error(&err);
}

void output_add_stream_secrets(const struct output_args *args, struct arena *arena, word_list *hidden)
{
    for (const char *const *name = stream_secret_file_variables; *name; name++)
        *list_push(arena, hidden) = getenv(*name);
    if (args && args->path && is_stream_url(args->path))
        *list_push(arena, hidden) = stream_spool_folder(arena, args->spool);
}

void output_tell_trouble(const char *path, const struct error *trouble)
{
    monitor_trouble("output", trouble);
    if (trouble) {
        report_error(trouble);
        return;
    }
    flockfile(stderr);
    progress_clear();
    print_styled(stderr, STYLE_PLAIN, "writing to %s again", path);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void output_publish(struct store_writer *writer)
{
    const struct counter written = {"cases_written", "cases were given to the output", NULL,
                                    store_cases_written(writer)};
    monitor_count("store", (struct counters){&written, 1});
    struct counters counters = store_writer_counters(writer);
    EACH (counter, counters) {
        if (strcmp(counter->name, "spool_waiting") == 0) /* the one that falls again */
            monitor_gauge("spool_cases", "Cases that wait in the spool", (double)counter->value);
        else
            monitor_count("store", (struct counters){counter, 1});
    }
}

bool output_note_if_partial(struct store_writer *writer, bool is_finished, size_t cases_named,
                            struct error *err)
{
    const struct counter counters[] = {{.name = "unfinished", .value = !is_finished},
                                       {.name = "cases_named", .value = cases_named}};
    return (is_finished && cases_named == 0) ||
           store_append_counters(writer, "partial", (struct counters){counters, COUNT_OF(counters)}, err);
}
