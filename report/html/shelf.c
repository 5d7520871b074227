#include "report/html/shelf.h"

#include "report/html/play.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ROWS = 50 * 1000, EXAMPLES_OF_A_CAUSE = 3, MAX_CAUSES = 1000 };

static const uint64_t max_bytes[] = {[SHELF_ROWS] = 12 << 20, [SHELF_DETAILS] = 24 << 20};

/* The first few plays of each cause outrank the rest, so that a rare change still has its example. */
enum rank { RANK_EXAMPLE, RANK_FAILED, RANK_NOTABLE, RANK_PLAIN, RANK_COUNT };

struct ticket {
    off_t offset[2];
    size_t len[2]; /* of each part; 0 if there was no room for it */
};

struct pile {
    LIST(struct ticket) tickets;
    uint64_t bytes[2];
};

struct cause_count {
    struct slice id;
    unsigned plays;
};

struct shelf {
    struct arena arena;
    FILE *file;
    off_t size;
    int write_errno;
    struct pile piles[RANK_COUNT];
    LIST(struct cause_count) causes;
};

struct shelf *shelf_open(struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *chosen = getenv("TMPDIR"), *folder = chosen && *chosen ? chosen : "/tmp";
    char *name = (char *)arena_printf(&scratch, "%s/.understudy-XXXXXX", folder).ptr;
    int fd = mkstemp(name);
    FILE *file = fd >= 0 && unlink(name) == 0 ? fdopen(fd, "w+") : NULL;
    if (!file) {
        error_set_errno(err, "cannot make a temporary file in %s", folder);
        error_hint(err, "set TMPDIR to a folder that you can write to");
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct shelf *s = must_alloc(sizeof(*s));
    s->file = file;
    return s;
}

void shelf_close(struct shelf *s)
{
    if (!s)
        return;
    (void)fclose(s->file);
    arena_free(&s->arena);
    free(s);
}

static bool needs_example(struct shelf *s, struct slice cause_id)
{
    EACH (seen, s->causes)
        if (slice_equal(seen->id, cause_id))
            return seen->plays < EXAMPLES_OF_A_CAUSE && ++seen->plays;
    if (s->causes.count == MAX_CAUSES)
        return false;
    struct cause_count first = {arena_copy(&s->arena, cause_id), 1};
    *list_push(&s->arena, &s->causes) = first;
    return true;
}

static enum rank rank_of(struct shelf *s, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    bool is_example = false;
    EACH (cause, a->causes)
        is_example |= needs_example(s, cause->id);
    if (is_example)
        return RANK_EXAMPLE;
    if (!v->passed || v->violations.count)
        return RANK_FAILED;
    return a->trusted && v->outcome == OUTCOME_SAME && !v->faults.count ? RANK_PLAIN : RANK_NOTABLE;
}

/* Whether the plays so far that would come before one of this rank leave room for it. */
static bool has_room(const struct shelf *s, enum rank rank, enum shelf_part part)
{
    uint64_t rows = 0, bytes = 0;
    for (const struct pile *pile = s->piles; pile <= &s->piles[rank]; pile++) {
        rows += pile->tickets.count;
        bytes += pile->bytes[part];
    }
    return rows < MAX_ROWS && bytes < max_bytes[part];
}

void shelf_add(struct shelf *s, const struct assessment *a)
{
    enum rank rank = rank_of(s, a);
    if (!has_room(s, rank, SHELF_ROWS))
        return;
    struct ticket ticket = {0};
    for (enum shelf_part part = SHELF_ROWS; part <= SHELF_DETAILS && has_room(s, rank, part); part++) {
        AUTO_BUFFER struct buffer json = {0};
        (part == SHELF_ROWS ? play_write_row : play_write_detail)(&json, a);
        if (fwrite(json.ptr, 1, json.len, s->file) != json.len)
            s->write_errno = errno;
        ticket.offset[part] = s->size;
        ticket.len[part] = json.len;
        s->size += (off_t)json.len;
        s->piles[rank].bytes[part] += json.len;
    }
    *list_push(&s->arena, &s->piles[rank].tickets) = ticket;
}

bool shelf_read(struct shelf *s, enum shelf_part part, void (*take)(void *user, struct slice json),
                void *user, struct error *err)
{
    errno = s->write_errno;
    if (errno || fflush(s->file) != 0)
        return fail_errno(err, "cannot write the page's temporary file");
    AUTO_BUFFER struct buffer json = {0};
    uint64_t rows = 0, bytes[2] = {0};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        EACH (ticket, s->piles[rank].tickets) {
            if (rows++ == MAX_ROWS || bytes[SHELF_ROWS] >= max_bytes[SHELF_ROWS] ||
                bytes[part] >= max_bytes[part])
                return true;
            size_t len = ticket->len[part];
            if (pread(fileno(s->file), buffer_reserve(&json, len), len, ticket->offset[part]) != (ssize_t)len)
                return fail_errno(err, "cannot read the page's temporary file");
            take(user, slice_at(json.ptr, len));
            bytes[SHELF_ROWS] += ticket->len[SHELF_ROWS];
            bytes[SHELF_DETAILS] += ticket->len[SHELF_DETAILS];
        }
    }
    return true;
}
