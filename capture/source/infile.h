/* A file or pipe, read through a window. Compression is known by content, and undone. */
#pragma once

#include "core/base/error.h"
#include "core/base/slice.h"

struct infile;

/* "-" is standard input. Nothing is read yet. */
MUST_CHECK struct infile *infile_open(const char *path, struct error *err);
/* Takes NULL. */
void infile_close(struct infile *in);

/*
 * Waits for `len` bytes and shows all that are here, without consuming any. There are fewer only at the end
 * of the input, or before damage: then the call that has nothing new to show fails. A signal without
 * SA_RESTART also fails it. `*bytes` is valid until the next call that reads.
 */
MUST_CHECK bool infile_peek(struct infile *in, size_t len, struct slice *bytes, struct error *err);
/* Consumes bytes that were shown. */
void infile_skip(struct infile *in, size_t len);

enum infile_status { INFILE_READY, INFILE_IDLE, INFILE_END, INFILE_FAILED };

/* Never waits: INFILE_IDLE asks for a poll of infile_fd(). Whatever the status, `*bytes` is all that is here.
 */
MUST_CHECK enum infile_status infile_try(struct infile *in, size_t len, struct slice *bytes,
                                         struct error *err);
int infile_fd(const struct infile *in);

/* For messages: the path, or "standard input". */
const char *infile_name(const struct infile *in);

/* In bytes as they are stored. `total` is 0 when it is unknown: live, or from a pipe. */
struct source_progress {
    uint64_t done_bytes, total_bytes;
};

struct source_progress infile_progress(const struct infile *in);
