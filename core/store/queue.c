#include "core/store/queue.h"

#include "core/base/clock.h"
#include "core/base/reader.h"
#include "core/case/case_json.h"
#include "core/store/compressor.h"
#include "core/store/io.h"
#include "core/store/record.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <zstd.h>

/* Space goes back a file at a time, so at most this share of the limit is held by cases already taken. */
enum { SEGMENTS = 16, LENGTH_BYTES = 4 };
/* While the disk refuses, segments are made in memory. */
enum { MAX_MEMORY_BYTES = 16 * 1024 * 1024, MEMORY_SEGMENT_BYTES = MAX_MEMORY_BYTES / SEGMENTS };

/* One file of frames, each after its length. */
struct segment {
    struct segment *next;
    int fd;
    uint64_t written, taken; /* bytes; `taken` is the consumer's alone */
    uint64_t waiting;        /* cases */
    bool closed;             /* to further cases, after a failed write */
    bool is_in_memory;
};

struct case_queue {
    char *folder;
    uint64_t max_bytes;
    struct compressor *compressor; /* the producer's */

    pthread_mutex_t lock; /* over what follows. The consumer never holds it while it reads or decodes */
    pthread_cond_t changed;
    struct segment *oldest, *newest;
    uint64_t held_bytes, memory_bytes, length;
    bool closed;
};

static int open_nameless(const char *folder)
{
    int fd = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    AUTO_ARENA struct arena scratch = {0};
    char *name = (char *)arena_printf(&scratch, "%s/.understudy-XXXXXX", folder).ptr;
    fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    return fd;
}

static void segment_free(struct segment *segment)
{
    close(segment->fd);
    free(segment);
}

struct case_queue *queue_new(const char *folder, uint64_t max_bytes, struct error *err)
{
    AUTO_CLOSE int trial = open_nameless(folder);
    if (trial < 0 && errno != ENOSPC && errno != EDQUOT) {
        error_set_errno(err, "cannot keep a queue in %s", folder);
        error_hint(err, "the queue needs a folder that exists and can be written to");
        return NULL;
    }
    struct case_queue *q = must_alloc(sizeof(*q));
    q->folder = memcpy(must_alloc(strlen(folder) + 1), folder, strlen(folder) + 1);
    q->max_bytes = max_bytes;
    q->compressor = compressor_new();
    pthread_mutex_init(&q->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&q->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return q;
}

static bool extend_newest(struct case_queue *q, struct slice entry)
{
    struct segment *segment = q->newest;
    if (!segment || segment->closed || segment->written >= q->max_bytes / SEGMENTS)
        return false;
    if (segment->is_in_memory &&
        (segment->written >= MEMORY_SEGMENT_BYTES || q->memory_bytes + entry.len > MAX_MEMORY_BYTES))
        return false;
    segment->closed = !write_all(segment->fd, entry);
    return !segment->closed;
}

/* A segment joins the list only with its first case, so every listed one has a case to take. */
static bool add_segment(struct case_queue *q, struct slice entry, bool in_memory)
{
    if (in_memory && q->memory_bytes + entry.len > MAX_MEMORY_BYTES)
        return false; /* errno is still the disk's */
    AUTO_CLOSE int fd = in_memory ? memfd_create("queue", MFD_CLOEXEC) : open_nameless(q->folder);
    if (fd < 0 || !write_all(fd, entry))
        return false;
    struct segment *segment = must_alloc(sizeof(*segment));
    segment->fd = take_fd(&fd);
    segment->is_in_memory = in_memory;
    *(q->newest ? &q->newest->next : &q->oldest) = segment;
    q->newest = segment;
    return true;
}

static bool append_locked(struct case_queue *q, struct slice entry)
{
    if (!extend_newest(q, entry) && !add_segment(q, entry, false) && !add_segment(q, entry, true))
        return false;
    struct segment *segment = q->newest;
    segment->written += entry.len;
    segment->waiting++;
    q->held_bytes += entry.len;
    q->memory_bytes += segment->is_in_memory ? entry.len : 0;
    q->length++;
    pthread_cond_signal(&q->changed);
    return true;
}

static bool encode_entry(struct case_queue *q, struct buffer *entry, const struct agent_case *c,
                         struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!c->redacted)
        return fail(err, "refusing to queue an unredacted case on disk");
    if (!record_write_case(&text, c, S(""), err))
        return false;
    buffer_add_le(entry, 0, LENGTH_BYTES);
    compress_frame(q->compressor, entry, buffer_slice(&text));
    uint32_t frame_len = htole32((uint32_t)(entry->len - LENGTH_BYTES));
    memcpy(entry->ptr, &frame_len, LENGTH_BYTES);
    return true;
}

enum queue_result queue_push(struct case_queue *q, const struct agent_case *c, struct error *err)
{
    AUTO_BUFFER struct buffer entry = {0};
    if (!encode_entry(q, &entry, c, err))
        return QUEUE_FAILED;
    pthread_mutex_lock(&q->lock);
    enum queue_result result = q->closed                                  ? QUEUE_CLOSED
                               : entry.len > q->max_bytes - q->held_bytes ? QUEUE_FULL
                               : append_locked(q, buffer_slice(&entry))   ? QUEUE_DONE
                                                                          : QUEUE_FAILED;
    if (result == QUEUE_FAILED)
        error_set_errno(err, "cannot queue a case in %s", q->folder);
    pthread_mutex_unlock(&q->lock);
    return result;
}

static bool read_entry(struct segment *segment, struct buffer *frame)
{
    if (!read_exactly(segment->fd, segment->taken, LENGTH_BYTES, frame))
        return false;
    uint64_t len = read_le(&(struct reader){.rest = buffer_slice(frame)}, LENGTH_BYTES);
    segment->taken += LENGTH_BYTES + len;
    return read_exactly(segment->fd, segment->taken - len, len, frame);
}

static struct agent_case *decode_entry(struct slice frame, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t len = min_size(ZSTD_getFrameContentSize(frame.ptr, frame.len), MAX_RECORD_BYTES);
    char *text = arena_bytes(&scratch, len);
    if (ZSTD_decompress(text, len, frame.ptr, frame.len) != len) {
        error_set(err, "a queued case was damaged on disk");
        return NULL;
    }
    const struct json *record = json_parse(&scratch, slice_at(text, len), err);
    struct agent_case *c = record ? case_from_json(record, err) : NULL;
    if (c)
        c->redacted = true;
    return c;
}

static void release_entry(struct case_queue *q, struct segment *segment)
{
    pthread_mutex_lock(&q->lock);
    q->length--;
    bool spent = --segment->waiting == 0;
    if (spent) {
        q->held_bytes -= segment->written;
        q->memory_bytes -= segment->is_in_memory ? segment->written : 0;
        q->oldest = segment->next;
        q->newest = q->oldest ? q->newest : NULL;
    }
    pthread_mutex_unlock(&q->lock);
    if (spent)
        segment_free(segment);
}

enum queue_result queue_pop(struct case_queue *q, int64_t timeout_ns, struct agent_case **c,
                            struct error *err)
{
    int64_t deadline_ns;
    if (__builtin_add_overflow(clock_monotonic_ns(), timeout_ns > 0 ? timeout_ns : 0, &deadline_ns))
        deadline_ns = INT64_MAX;
    struct timespec deadline = timespec_of(deadline_ns);
    *c = NULL;
    pthread_mutex_lock(&q->lock);
    while (!q->oldest && !q->closed && pthread_cond_timedwait(&q->changed, &q->lock, &deadline) == 0)
        continue;
    struct segment *segment = q->oldest;
    bool closed = q->closed;
    pthread_mutex_unlock(&q->lock);
    if (!segment)
        return closed ? QUEUE_CLOSED : QUEUE_EMPTY;

    AUTO_BUFFER struct buffer frame = {0};
    if (read_entry(segment, &frame))
        *c = decode_entry(buffer_slice(&frame), err);
    else
        error_set_errno(err, "cannot read the queue in %s", q->folder);
    release_entry(q, segment);
    return *c ? QUEUE_DONE : QUEUE_FAILED;
}

void queue_close(struct case_queue *q)
{
    pthread_mutex_lock(&q->lock);
    q->closed = true;
    pthread_cond_broadcast(&q->changed);
    pthread_mutex_unlock(&q->lock);
}

uint64_t queue_length(struct case_queue *q)
{
    pthread_mutex_lock(&q->lock);
    uint64_t length = q->length;
    pthread_mutex_unlock(&q->lock);
    return length;
}

uint64_t queue_bytes(struct case_queue *q)
{
    pthread_mutex_lock(&q->lock);
    uint64_t bytes = q->held_bytes;
    pthread_mutex_unlock(&q->lock);
    return bytes;
}

void queue_free(struct case_queue *q)
{
    if (!q)
        return;
    while (q->oldest) {
        struct segment *segment = q->oldest;
        q->oldest = segment->next;
        segment_free(segment);
    }
    pthread_cond_destroy(&q->changed);
    pthread_mutex_destroy(&q->lock);
    compressor_free(q->compressor);
    free(q->folder);
    free(q);
}
