#include "cli/output.h"

#include "cli/monitor.h"
#include "cli/progress.h"
#include "cli/signing.h"
#include "cli/terminal.h"

#include <openssl/evp.h>

const struct option_def output_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "PATH",
     .type = OPTION_TEXT,
     .field = offsetof(struct output_args, path),
     .help = "The file to write, or a folder to add a new file to"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct output_args, force),
     .help = "Replace the output file if it exists"},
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

bool output_is_named(const struct output_args *args, struct error *err)
{
    if (args->path)
        return true;
    error_set(err, "no output was named");
    return fail_hint(err, "add -o FILE, such as -o cases.jsonl.zst, or -o FOLDER/");
}

struct store_writer *output_open(const struct output_args *args, struct store_target target,
                                 struct error *err)
{
    if (!output_is_named(args, err))
        return NULL;
    target.path = args->path;
    target.force = args->force;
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

bool output_note_if_partial(struct store_writer *writer, bool is_finished, size_t cases_named,
                            struct error *err)
{
    const struct counter counters[] = {{.name = "unfinished", .value = !is_finished},
                                       {.name = "cases_named", .value = cases_named}};
    return (is_finished && cases_named == 0) ||
           store_append_counters(writer, "partial", (struct counters){counters, COUNT_OF(counters)}, err);
}
