/* Fixture files: docs/fixtures.md has the format. A reader or writer belongs to one thread at a time. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/case/case.h"
#include "core/store/stream.h"

#include <openssl/types.h>

enum { FIXTURE_FORMAT = 1, MAX_RECORD_BYTES = 512 * 1024 * 1024 };

/* When a folder's file makes way for the next, and how much of the old ones is kept. 0 is no limit. */
struct store_rotation {
    uint64_t file_bytes, retain_bytes;
    int64_t file_age_ns, retain_age_ns;
};

struct store_target {
    /* A file; or a folder, which exists or ends in "/", to add a new file to; or "-" for standard output. */
    const char *path;
    /* An existing file is replaced, though not before the first case is on disk or the writer is closed. */
    bool force;
    /* Files that are never replaced, even by force. Entries may be NULL. */
    const char *const *inputs;
    size_t input_count;
    /* For the header. A redacted fixture refuses any case that is not. */
    bool redacted;
    struct slice key_id;
    struct slice provenance; /* of a run: a record that follows the header. May be empty */
    EVP_PKEY *signing_key;   /* Ed25519, or NULL. The writer takes a reference of its own */
    /* If the path is a stream's URL: where cases wait for its server, and how much may. NULL and 0 for the
     * defaults. */
    const char *spool;
    uint64_t spool_bytes;
    /*
     * For a command that runs for months, or NULL. With it, a full disk or an absent server is no failure:
     * the writer calls this as the trouble begins, counts what it cannot keep, and calls again with NULL once
     * it is over. It is called from within the writer's own functions.
     */
    void (*on_trouble)(const char *path, const struct error *trouble);
    struct store_rotation rotation; /* needs store_tick() */
};

struct store_writer;

/* Creates the file, with mode 0600. Release with store_close() or store_discard(). */
struct store_writer *store_create(const struct store_target *target, struct error *err);
/* Borrows the case only for the call. It reaches the disk with its frame. */
MUST_CHECK bool store_append(struct store_writer *w, const struct agent_case *c, struct error *err);
/*
 * The same for a case that may be made twice, such as the verdict on one that was handed out again. Of all
 * that any writer appends to a stream under one `identity` (a receipt_id(), plus the repeat's number if there
 * are several), readers see the first alone. A stream never sheds such a case: with a full spool this fails,
 * and a retry is safe. A file takes no notice of the identity.
 */
MUST_CHECK bool store_append_once(struct store_writer *w, const struct agent_case *c, struct slice identity,
                                  struct error *err);
/* Appends another type of record: one JSON object with a "type", on one line, without the line feed. */
MUST_CHECK bool store_append_record(struct store_writer *w, struct slice json, struct error *err);
/* Appends {"type":"account","stage":STAGE,"counters":{NAME:VALUE,...}}. */
MUST_CHECK bool store_append_counters(struct store_writer *w, const char *stage, struct counters counters,
                                      struct error *err);
/*
 * Optional: an account record with a stage's totals so far. A folder that rotates then
 * stores what each period added. It takes a record of that stage that is appended later for the last totals.
 */
void store_update_account(struct store_writer *w, struct slice account);
/* Appends such a record to `out`, with the words for each loss: docs/fixtures.md has its fields. */
void store_write_account(struct buffer *out, const char *stage, struct counters counters);
/* Called at least every 250 ms with a monotonic time, this puts each case on disk within a second. */
MUST_CHECK bool store_tick(struct store_writer *w, int64_t now_ns, struct error *err);
/*
 * Writes what is pending as a frame. After a failure the file is as it was, and a retry is safe. For a stream
 * it waits until the server has acknowledged everything, and fails if that is away, even with `on_trouble`.
 */
MUST_CHECK bool store_flush(struct store_writer *w, struct error *err);
/*
 * The same, and then waits until the disk or the server has it all. It fails while the disk is full, and if a
 * case was dropped since the last call: what is acknowledged on the strength of this must not be lost.
 */
MUST_CHECK bool store_sync(struct store_writer *w, struct error *err);
/*
 * After the last case. What still cannot be written is given up, so store_writer_counters() is then whole,
 * and it is stored as the account of the stage "store".
 */
MUST_CHECK bool store_conclude(struct store_writer *w, struct error *err);
/* Seals the file. Frees the writer even if that fails. */
MUST_CHECK bool store_close(struct store_writer *w, struct error *err);
/*
 * For giving up; takes NULL. An output that holds no case is removed, and a file that it was to replace
 * stays. Any other is closed as well as it can be, but not signed.
 */
void store_discard(struct store_writer *w);

/* The file, even if the target was a folder, unless that rotates. Valid until the writer is freed. */
const char *store_writer_path(const struct store_writer *w);
uint64_t store_cases_written(const struct store_writer *w);
/* What the output itself has lost, removed or put off. Valid until the writer is next used. */
struct counters store_writer_counters(struct store_writer *w);

struct store_reader;

#define AUTO_STORE_READER AUTO(store_reader_free_pointed_to)

/*
 * Opens a file, "-" for standard input, or the fixtures that a folder holds now, in name order. A file that
 * is missing, or plainly no fixture, is refused here.
 */
struct store_reader *store_open(const char *path, struct error *err);
/* The same for the last so many messages of a stream. */
struct store_reader *store_open_tail(const char *url, uint64_t messages, struct error *err);
/* The next case, which the caller frees, or NULL at the end. It reads on past damage: ask store_intact(). */
struct agent_case *store_next(struct store_reader *r);
/* False if anything read so far was damaged. The error describes the first place, and counts the others. */
MUST_CHECK bool store_intact(const struct store_reader *r, struct error *err);
/* Each of the first hundred damaged places in turn, and then NULL. */
const struct error *store_damage(const struct store_reader *r, size_t index);
/*
 * Narrows a new reader to the case with this id, or else to the one id that starts so; a run may hold it
 * several times. Fails if there is no such id, or more than one. Uses the index where there is one.
 */
MUST_CHECK bool store_select(struct store_reader *r, struct slice id, struct error *err);
/* How many cases the seals promise, for progress; 0 if that is not known. */
uint64_t store_case_count(const struct store_reader *r);

/* The provenance record under the last header that was read, even in a look-up; empty if it has none. */
struct slice store_provenance(const struct store_reader *r);
/* Those of all the fixtures read so far. */
slice_list store_provenances(const struct store_reader *r);
/* The account records read so far, as JSON. A look-up through the index may pass them by. */
slice_list store_accounts(const struct store_reader *r);

/* SHA-256 of the bytes that were read. Empty until they are all of one file, from its start to its end. */
struct slice store_digest(const struct store_reader *r);

/* The path of each of its files in turn, and then NULL. */
const char *store_file(const struct store_reader *r, size_t index);

/* What has been read so far. A file holds several fixtures if they were concatenated. */
struct store_tally {
    uint64_t cases, frames, damaged_places;
    uint64_t sealed_fixtures, live_fixtures; /* a live one is still being written */
    uint64_t unchained_records;              /* plain, or compressed by another program */
    uint64_t unchained_frames;               /* even those that hold no record */
    uint64_t cut_tails;                      /* the damaged places where a file just ends too soon */
    uint64_t sealed_ends;                    /* files whose last bytes are a seal */
    uint64_t signed_fixtures, raw_cases;
    uint64_t streams;        /* which have no chain: each of their messages counts as a frame */
    uint8_t last_seal[32];   /* the chain's hash there */
    uint8_t last_signer[32]; /* a raw public key. Anyone can sign: trust is the caller's matter */
};

const struct store_tally *store_tally(const struct store_reader *r);
/* Takes NULL. */
void store_reader_free(struct store_reader *r);
void store_reader_free_pointed_to(struct store_reader **r);
