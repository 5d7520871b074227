#include "capture/source/infile.h"

#include "capture/source/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum { READ_BYTES = 256 * 1024 };

struct infile {
    struct arena arena;
    const char *name;
    int fd;
    bool regular, recognised, at_end, failed;
    struct error failure;
    struct source_progress progress;
    struct unpacker *unpacker;
    struct buffer stored; /* as read, until it is recognised and then if it is compressed */
    struct slice packed;  /* what is left of `stored` */
    struct buffer window;
    size_t consumed; /* of the window */
};

static bool open_descriptor(struct infile *in, bool standard, struct error *err)
{
    in->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(in->name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (in->fd < 0 || fstat(in->fd, &status) != 0) {
        error_set_errno(err, "cannot open %s", in->name);
        return fail_hint(err, "give the path of a capture file that you may read, or - for standard input");
    }
    if (isatty(in->fd)) {
        error_set(err, "%s is a terminal", in->name);
        return fail_hint(err, "pipe a capture in: tcpdump -U -w - | understudy capture -r - ...");
    }
    in->regular = S_ISREG(status.st_mode);
    in->progress.total_bytes = in->regular ? (uint64_t)status.st_size : 0;
    return true;
}

struct infile *infile_open(const char *path, struct error *err)
{
    struct infile *in = must_alloc(sizeof(*in));
    bool standard = strcmp(path, "-") == 0;
    in->name = standard ? "standard input" : arena_copy(&in->arena, slice_of(path)).ptr;
    if (!open_descriptor(in, standard, err))
        infile_close(TAKE(in));
    return in;
}

void infile_close(struct infile *in)
{
    if (!in)
        return;
    close_if_open(&in->fd);
    unpacker_free(in->unpacker);
    buffer_free(&in->stored);
    buffer_free(&in->window);
    arena_free(&in->arena);
    free(in);
}

static enum infile_status read_into(struct infile *in, struct buffer *out, struct error *err)
{
    if (in->at_end)
        return INFILE_END;
    if (!in->regular && poll(&(struct pollfd){.fd = in->fd, .events = POLLIN}, 1, 0) <= 0)
        return INFILE_IDLE;
    ssize_t got = read(in->fd, buffer_reserve(out, READ_BYTES), READ_BYTES);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return INFILE_IDLE;
    if (got < 0) {
        error_set(err, "%s", strerror(errno));
        return INFILE_FAILED;
    }
    out->len += (size_t)got;
    in->progress.done_bytes += (uint64_t)got;
    in->at_end = got == 0;
    return in->at_end ? INFILE_END : INFILE_READY;
}

static enum infile_status recognise(struct infile *in, struct error *err)
{
    enum infile_status status = read_into(in, &in->stored, err);
    if (status != INFILE_END && in->stored.len < UNPACK_MAGIC_BYTES)
        return status;
    in->recognised = true;
    in->packed = buffer_slice(&in->stored);
    if (!unpacker_for(in->packed, &in->unpacker, err))
        return INFILE_FAILED;
    if (!in->unpacker) {
        in->window = in->stored;
        in->stored = (struct buffer){0};
    }
    return INFILE_READY;
}

static enum infile_status unpack_more(struct infile *in, struct error *err)
{
    size_t had = in->window.len;
    if (!unpack(in->unpacker, &in->packed, &in->window, READ_BYTES, err))
        return INFILE_FAILED;
    if (in->window.len > had || in->packed.len)
        return INFILE_READY;
    in->stored.len = 0;
    enum infile_status status = read_into(in, &in->stored, err);
    in->packed = buffer_slice(&in->stored);
    return status == INFILE_END && !unpacker_check_end(in->unpacker, err) ? INFILE_FAILED : status;
}

/* A failure is kept, to be reported once the good bytes before it are used up. */
static enum infile_status fill(struct infile *in)
{
    if (in->consumed)
        buffer_drop_front(&in->window, in->consumed);
    in->consumed = 0;
    enum infile_status status = !in->recognised ? recognise(in, &in->failure)
                                : in->unpacker  ? unpack_more(in, &in->failure)
                                                : read_into(in, &in->window, &in->failure);
    in->failed = status == INFILE_FAILED;
    if (in->failed)
        error_prefix(&in->failure, "cannot read %s", in->name);
    return status;
}

enum infile_status infile_try(struct infile *in, size_t len, struct slice *bytes, struct error *err)
{
    enum infile_status status = INFILE_READY;
    while (status == INFILE_READY && in->window.len - in->consumed < len)
        status = in->failed ? INFILE_FAILED : fill(in);
    *bytes = slice_from(buffer_slice(&in->window), in->consumed);
    if (bytes->len >= len)
        return INFILE_READY;
    if (status == INFILE_FAILED)
        *err = in->failure;
    return status;
}

bool infile_peek(struct infile *in, size_t len, struct slice *bytes, struct error *err)
{
    size_t had = in->window.len - in->consumed;
    enum infile_status status;
    while ((status = infile_try(in, len, bytes, err)) == INFILE_IDLE)
        if (poll(&(struct pollfd){.fd = in->fd, .events = POLLIN}, 1, -1) < 0)
            return fail_errno(err, "cannot read %s", in->name);
    return status != INFILE_FAILED || bytes->len > had;
}

void infile_skip(struct infile *in, size_t len)
{
    in->consumed += min_size(len, in->window.len - in->consumed);
}

int infile_fd(const struct infile *in)
{
    return in->fd;
}

const char *infile_name(const struct infile *in)
{
    return in->name;
}

struct source_progress infile_progress(const struct infile *in)
{
    return in->progress;
}
