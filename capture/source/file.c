/* One capture file or pipe. */
#include "capture/source/kind.h"
#include "capture/source/savefile.h"
#include "core/base/clock.h"

#include <inttypes.h>

/* tcpdump holds a packet for up to a second before it writes it. */
#define PIPE_DELAY_NS (NS_PER_SECOND + SOURCE_DELAY_NS)

struct file_source {
    struct source source;
    struct infile *in;
    struct savefile file;
    uint64_t packets;
    int64_t last_time_ns;
    int64_t idle_since_ns; /* on the monotonic clock; 0 unless the pipe has paused between records */
};

static enum source_status fail_truncated(const struct file_source *f, struct error *err)
{
    error_set(err, "%s is truncated: it ends in the middle of packet %" PRIu64, infile_name(f->in),
              f->packets + 1);
    error_hint(err, "copy the file again, or stop the capturing program before reading its file");
    return SOURCE_FAILED;
}

static enum source_status fail_damaged(const struct file_source *f, const char *damage, struct error *err)
{
    error_set(err, "%s cannot be read past packet %" PRIu64 ": %s", infile_name(f->in), f->packets, damage);
    error_hint(err, "copy it again, as binary data");
    return SOURCE_FAILED;
}

/* A pause within a record is a writer that buffers or has stalled, and says nothing of the network. */
static enum source_status idle(struct file_source *f, struct slice waiting)
{
    if (waiting.len)
        f->idle_since_ns = 0;
    else if (!f->idle_since_ns)
        f->idle_since_ns = clock_monotonic_ns();
    return SOURCE_IDLE;
}

static int64_t seen_until_ns(const struct source *source)
{
    const struct file_source *f = (const struct file_source *)source;
    int64_t quiet_ns = f->idle_since_ns ? clock_monotonic_ns() - f->idle_since_ns - PIPE_DELAY_NS : 0;
    return f->packets && quiet_ns > 0 ? f->last_time_ns + quiet_ns : f->last_time_ns;
}

static enum source_status next(struct source *source, struct packet *packet, struct error *err)
{
    struct file_source *f = (struct file_source *)source;
    for (size_t wanted = 1; !source->stopping;) {
        struct slice bytes;
        enum infile_status status = infile_try(f->in, wanted, &bytes, err);
        if (status == INFILE_IDLE)
            return idle(f, bytes);
        if (status == INFILE_FAILED)
            return SOURCE_FAILED;
        if (status == INFILE_END)
            return bytes.len ? fail_truncated(f, err) : SOURCE_END;

        struct record record;
        enum record_kind kind = savefile_parse(&f->file, bytes, &record);
        if (kind == RECORD_DAMAGED)
            return fail_damaged(f, record.damage, err);
        wanted = kind == RECORD_PARTIAL ? record.len : 1;
        infile_skip(f->in, kind == RECORD_PARTIAL ? 0 : record.len);
        if (kind == RECORD_SECRETS && source->on_secrets)
            source->on_secrets(source->secrets_user, record.secrets);
        if (kind == RECORD_PACKET) {
            *packet = record.packet;
            f->packets++;
            f->last_time_ns = packet->time_ns;
            f->idle_since_ns = 0;
            return SOURCE_PACKET;
        }
    }
    return SOURCE_END;
}

static struct source_progress progress(const struct source *source)
{
    return infile_progress(((const struct file_source *)source)->in);
}

static void close_file(struct source *source)
{
    struct file_source *f = (struct file_source *)source;
    infile_close(f->in);
    savefile_free(&f->file);
    free(f);
}

static bool fail_in_header(const char *name, struct slice first_bytes, const char *damage, struct error *err)
{
    if (!first_bytes.len) {
        error_set(err, "%s is empty", name);
        return fail_hint(err,
                         "check that the program that was to write it ran, and had the right to capture");
    }
    if (slice_starts_with(first_bytes, S("{\"type\":\"header\""))) {
        error_set(err, "%s is a fixture, not a capture", name);
        return fail_hint(err, "read a fixture with `understudy ls`");
    }
    error_set(err, "%s is not a pcap or pcapng capture, nor HAR in UTF-8 or a GoReplay file: %s", name,
              damage);
    return fail_hint(err, "make one with: tcpdump -i any -w FILE");
}

static bool read_header(struct file_source *f, struct error *err)
{
    const char *name = infile_name(f->in);
    struct slice bytes = {0};
    struct record record = {0};
    enum record_kind kind;
    while ((kind = savefile_parse(&f->file, bytes, &record)) == RECORD_PARTIAL) {
        if (!infile_peek(f->in, record.len, &bytes, err))
            return false;
        if (bytes.len < record.len)
            return fail_in_header(name, bytes, "it ends within its header", err);
    }
    if (kind == RECORD_DAMAGED)
        return fail_in_header(name, bytes, record.damage, err);
    infile_skip(f->in, record.len);
    if (f->file.format == SAVEFILE_PCAP && !check_link_type(f->file.interfaces.items->link_type, err))
        return fail_while(err, "cannot read %s", name);
    return true;
}

struct source *source_open_infile(struct infile *in, struct error *err)
{
    static const struct source_ops ops = {
        .next = next, .seen_until_ns = seen_until_ns, .progress = progress, .close = close_file};
    struct file_source *f = must_alloc(sizeof(*f));
    f->source.ops = &ops;
    f->source.fd = infile_fd(in);
    f->in = in;
    if (read_header(f, err))
        return &f->source;
    close_file(&f->source);
    return NULL;
}

struct source *source_open_file(const char *path, struct error *err)
{
    struct infile *in = infile_open(path, err);
    return in ? source_open_infile(in, err) : NULL;
}

bool source_recognises(struct slice first_bytes)
{
    return savefile_has_magic(first_bytes);
}
