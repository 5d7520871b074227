/* Capture files and pipes. We do the reading for libpcap, to know the first bytes and how many have passed.
 */
#include "capture/source/kind.h"
#include "core/base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <sys/stat.h>

enum { READ_BYTES = 256 * 1024, MAGIC_BYTES = 4 };

struct file_source {
    struct source source;
    struct arena arena;
    const char *name;
    int input;
    int read_errno;
    bool at_end;
    char magic[MAGIC_BYTES];
    pcap_t *pcap;
    uint64_t packets;
};

static const struct {
    struct slice magic;
    const char *what, *hint;
} look_alikes[] = {
    {S_INIT("\x1f\x8b"), "is compressed with gzip",
     "unpack it on the way in: gzip -dc FILE | understudy capture -r - ..."},
    {S_INIT("\x28\xb5\x2f\xfd"), "is a fixture, or a capture compressed with zstd",
     "read a fixture with `understudy ls`; unpack a capture with `zstd -d`"},
};

static ssize_t read_input(void *cookie, char *bytes, size_t len)
{
    struct file_source *f = cookie;
    ssize_t got;
    do
        got = f->source.stopping ? 0 : read(f->input, bytes, len);
    while (got < 0 && errno == EINTR && f->pcap); /* until it is open, nobody can ask it to stop */
    if (got < 0) {
        f->read_errno = errno;
        return got;
    }
    uint64_t *done = &f->source.progress.done_bytes;
    if (*done < MAGIC_BYTES)
        memcpy(f->magic + *done, bytes, min_size((size_t)got, MAGIC_BYTES - *done));
    *done += (uint64_t)got;
    f->at_end = got == 0;
    return got;
}

static bool fail_reading(const struct file_source *f, struct error *err)
{
    errno = f->read_errno;
    return fail_errno(err, "cannot read %s", f->name);
}

static bool fail_in_packet(const struct file_source *f, struct error *err)
{
    if (f->read_errno)
        return fail_reading(f, err);
    if (f->at_end) {
        error_set(err, "%s is truncated: it ends in the middle of packet %" PRIu64, f->name, f->packets + 1);
        return fail_hint(err, "copy the file again, or stop the capturing program before reading its file");
    }
    error_set(err, "%s cannot be read past packet %" PRIu64 ": %s", f->name, f->packets,
              pcap_geterr(f->pcap));
    return fail_hint(err,
                     "if it is damaged, copy it again; if it mixes link types, save each interface apart");
}

static enum source_status next(struct source *source, struct packet *packet, struct error *err)
{
    struct file_source *f = (struct file_source *)source;
    enum source_status status = next_from_pcap(f->pcap, packet);
    if (source->stopping)
        return SOURCE_END;
    if (status == SOURCE_FAILED)
        fail_in_packet(f, err);
    f->packets += status == SOURCE_PACKET;
    return status;
}

static void close_file(struct source *source)
{
    struct file_source *f = (struct file_source *)source;
    if (f->pcap)
        pcap_close(f->pcap);
    close_if_open(&f->input);
    arena_free(&f->arena);
    free(f);
}

static bool fail_in_header(const struct file_source *f, const char *reason, struct error *err)
{
    if (f->read_errno)
        return fail_reading(f, err);
    if (f->source.progress.done_bytes == 0) {
        error_set(err, "%s is empty", f->name);
        return fail_hint(err,
                         "check that the program that was to write it ran, and had the right to capture");
    }
    for (size_t i = 0; i < COUNT_OF(look_alikes); i++) {
        if (slice_starts_with(slice_at(f->magic, MAGIC_BYTES), look_alikes[i].magic)) {
            error_set(err, "%s %s", f->name, look_alikes[i].what);
            return fail_hint(err, "%s", look_alikes[i].hint);
        }
    }
    error_set(err, "%s is not a pcap or pcapng capture: %s", f->name, reason);
    return fail_hint(err, "make one with: tcpdump -i any -w FILE");
}

static bool open_input(struct file_source *f, const char *path, struct error *err)
{
    bool standard = strcmp(path, "-") == 0;
    f->name = standard ? "standard input" : arena_copy(&f->arena, slice_of(path)).ptr;
    f->input = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (f->input < 0 || fstat(f->input, &status) != 0) {
        error_set_errno(err, "cannot open %s", f->name);
        return fail_hint(err, "give the path of a capture file that you may read, or - for standard input");
    }
    if (isatty(f->input)) {
        error_set(err, "%s is a terminal", f->name);
        return fail_hint(err, "pipe a capture in: tcpdump -U -w - | understudy capture -r - ...");
    }
    if (S_ISREG(status.st_mode))
        f->source.progress.total_bytes = (uint64_t)status.st_size;
    return true;
}

static bool read_header(struct file_source *f, struct error *err)
{
    FILE *stream = fopencookie(f, "r", (cookie_io_functions_t){.read = read_input});
    if (!stream)
        return fail_errno(err, "cannot read %s", f->name);
    setvbuf(stream, arena_bytes(&f->arena, READ_BYTES), _IOFBF, READ_BYTES);
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    char reason[PCAP_ERRBUF_SIZE];
    f->pcap = pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, reason);
    if (!f->pcap) {
        fclose(stream);
        return fail_in_header(f, reason, err);
    }
    return check_link_type(f->pcap, err) || fail_while(err, "cannot read %s", f->name);
}

struct source *source_open_file(const char *path, struct error *err)
{
    static const struct source_ops ops = {.next = next, .close = close_file};
    struct file_source *f = must_alloc(sizeof(*f));
    f->source.ops = &ops;
    f->source.fd = -1;
    if (open_input(f, path, err) && read_header(f, err))
        return &f->source;
    close_file(&f->source);
    return NULL;
}
