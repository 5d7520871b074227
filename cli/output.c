#include "cli/output.h"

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
    return store_create(&target, err);
}
