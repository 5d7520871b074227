#include "capture/keylog/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINE_BYTES = 512,
    CHUNK_BYTES = 32 * 1024,
    /* A process goes on writing to the file that it opened, whatever that is called by now. */
    MAX_GENERATIONS = 8,
    MAX_BYTES_BEFORE_A_SECRET = 1024 * 1024,
};

struct generation {
    int fd; /* -1 for none */
    struct stat identity;
    off_t offset;
    char recent[MAX_LINE_BYTES]; /* the bytes just before `offset` */
    size_t recent_len;
    uint64_t grew_at; /* by the tail's count of changes */
};

struct tail {
    const char *path;
    struct tls *tls;
    struct generation generations[MAX_GENERATIONS];
    uint64_t changes;
    bool is_denied;
    bool has_text, has_secrets; /* the text is more than comments and half a line */
};

/* The size would not tell: the file may have been emptied and have grown past our place again. */
static bool was_rewritten(const struct generation *g)
{
    char now[MAX_LINE_BYTES];
    ssize_t len = pread(g->fd, now, g->recent_len, g->offset - (off_t)g->recent_len);
    bool same = len >= 0 && slice_equal(slice_at(now, (size_t)len), slice_at(g->recent, g->recent_len));
    explicit_bzero(now, sizeof(now));
    return !same;
}

static struct slice last_line(struct slice text)
{
    size_t end = slice_find_last_byte(text, '\n');
    return end == NOT_FOUND ? text : slice_from(text, end + 1);
}

static bool has_whole_line(struct slice text)
{
    for (text.len -= last_line(text).len; text.len;) {
        struct slice line = slice_trim(slice_without_bom(slice_cut_line(&text)));
        if (line.len && line.ptr[0] != '#')
            return true;
    }
    return false;
}

/* Reads one chunk. An unfinished line is read as it stands, and again when more of it has come. */
static bool read_chunk(struct tail *tail, struct generation *g, size_t *added)
{
    char chunk[MAX_LINE_BYTES + CHUNK_BYTES];
    memcpy(chunk, g->recent, g->recent_len);
    ssize_t len = read(g->fd, chunk + g->recent_len, CHUNK_BYTES);
    size_t total = g->recent_len + (len > 0 ? (size_t)len : 0);
    if (len > 0) {
        size_t start = g->recent_len - last_line(slice_at(chunk, g->recent_len)).len;
        struct slice text = slice_at(chunk + start, total - start);
        *added += tls_add_secrets(tail->tls, text);
        tail->has_secrets |= *added > 0;
        tail->has_text = tail->has_text || has_whole_line(text);
        g->offset += len;
        g->grew_at = ++tail->changes;
        g->recent_len = min_size(total, MAX_LINE_BYTES);
        memcpy(g->recent, chunk + total - g->recent_len, g->recent_len);
    }
    explicit_bzero(chunk, total);
    return len > 0;
}

static size_t read_generation(struct tail *tail, struct generation *g)
{
    bool is_file = S_ISREG(g->identity.st_mode);
    if (is_file && was_rewritten(g) && lseek(g->fd, 0, SEEK_SET) == 0)
        g->offset = (off_t)(g->recent_len = 0);
    size_t added = 0;
    while (read_chunk(tail, g, &added) &&
           (is_file || tail->has_secrets || g->offset < MAX_BYTES_BEFORE_A_SECRET))
        continue;
    return added;
}

static void close_generation(struct generation *g)
{
    if (g->fd >= 0)
        close(g->fd);
    explicit_bzero(g, sizeof(*g));
    g->fd = -1;
}

/* Opens the file that the path names now, in place of the one that has been still the longest. */
static bool open_newest(struct tail *tail, int flags)
{
    struct stat named;
    if (stat(tail->path, &named) != 0)
        return false;
    if (S_ISDIR(named.st_mode)) {
        errno = EISDIR;
        return false;
    }
    struct generation *stalest = tail->generations;
    for (struct generation *g = stalest; g < tail->generations + MAX_GENERATIONS; g++) {
        if (g->fd >= 0 && g->identity.st_dev == named.st_dev && g->identity.st_ino == named.st_ino)
            return true;
        if (g->grew_at < stalest->grew_at)
            stalest = g;
    }
    int fd = open(tail->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    if (fd < 0)
        return false;
    close_generation(stalest);
    *stalest = (struct generation){.fd = fd, .identity = named, .grew_at = ++tail->changes};
    (void)fstat(fd, &stalest->identity);
    return true;
}

size_t tail_read(struct tail *tail)
{
    tail->is_denied = !open_newest(tail, O_NONBLOCK) && errno == EACCES;
    size_t added = 0;
    for (struct generation *g = tail->generations; g < tail->generations + MAX_GENERATIONS; g++)
        if (g->fd >= 0)
            added += read_generation(tail, g);
    return added;
}

const char *tail_denied(const struct tail *tail)
{
    return tail->is_denied ? tail->path : NULL;
}

static bool start(struct tail *tail, bool live, struct error *err)
{
    if (!open_newest(tail, live ? O_NONBLOCK : 0) && !(live && errno == ENOENT)) {
        error_set_errno(err, "cannot read the key log %s", tail->path);
        return fail_hint(
            err, "give --keylog the file that the agent's SSLKEYLOGFILE names, readable by this user");
    }
    tail_read(tail);
    if (tail->has_secrets || !tail->has_text)
        return true;
    error_set(err, "%s is not a key log: none of its lines holds a TLS secret", tail->path);
    return fail_hint(err,
                     "its lines must begin with a label such as CLIENT_RANDOM or CLIENT_TRAFFIC_SECRET_0; "
                     "a server's private key is of no use. See docs/tls.md");
}

struct tail *tail_open(const char *path, bool live, struct tls *tls, struct error *err)
{
    struct tail *tail = must_alloc(sizeof(*tail));
    tail->path = path;
    tail->tls = tls;
    for (size_t i = 0; i < MAX_GENERATIONS; i++)
        tail->generations[i].fd = -1;
    if (!start(tail, live, err))
        tail_close(TAKE(tail));
    return tail;
}

void tail_close(struct tail *tail)
{
    for (size_t i = 0; i < MAX_GENERATIONS; i++)
        close_generation(&tail->generations[i]);
    free(tail);
}
