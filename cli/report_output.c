#include "cli/report_output.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return slice_ends_with(slice_of(path), S("/")) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

bool report_output_open(struct report_output *out, const char *path, bool force,
                        const struct report_runs *runs, word_list others, struct error *err)
{
    *out = (struct report_output){.file.fd = -1};
    if (!path || strcmp(path, "-") == 0) {
        out->stream = stdout;
        return true;
    }
    if (is_folder(path)) {
        error_set(err, "%s is a folder, and a report is one file", path);
        return fail_hint(err, "name a file with -o, such as report.html");
    }
    AUTO_ARENA struct arena scratch = {0};
    word_list inputs = {0};
    EACH (file, runs->files)
        *list_push(&scratch, &inputs) = file->path;
    EACH (other, others)
        *list_push(&scratch, &inputs) = *other;
    if (!output_file_open(&out->file, &(struct store_target){path, force, inputs.items, inputs.count}, err))
        return false;
    AUTO_CLOSE int copy = fcntl(out->file.fd, F_DUPFD_CLOEXEC, 3);
    if (copy < 0 || !(out->stream = fdopen(copy, "w")))
        return fail_errno(err, "cannot write to %s", path);
    take_fd(&copy);
    out->is_file = true;
    return true;
}

bool report_output_commit(struct report_output *out, struct error *err)
{
    if (fflush(out->stream) != 0 || ferror(out->stream)) {
        error_set_errno(err, "cannot write to %s", out->is_file ? out->file.path : "standard output");
        err->machine = true;
        return false;
    }
    if (!out->is_file)
        return true;
    if (!output_file_commit(&out->file, err))
        return false;
    out->file.created = NULL; /* no longer ours to remove */
    return true;
}

void report_output_close(struct report_output *out)
{
    if (out->is_file)
        fclose(out->stream);
    output_file_close(&out->file, false);
}
