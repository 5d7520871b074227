/* What the three parts of an HTTP/1 reader share. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/cues.h"
#include "core/wire/http1.h"
#include "core/wire/start_line.h"

#include <llhttp.h>

enum phase { SEEKING, IN_HEAD, IN_BODY, IN_TRAILERS, COMPLETE, SWITCHED };

struct http1_reader {
    llhttp_t parser;
    llhttp_settings_t hooks;
    enum http1_direction direction;
    const struct http1_events *events;
    void *user;
    enum phase phase;

    struct buffer line; /* the start of a line that may be a start line */
    int64_t line_ns;
    bool aligned; /* nothing was lost or skipped since the last message */

    struct arena arena;
    struct message *message;
    enum http1_sequel sequel;
    size_t section_bytes; /* read so far of the head, or of the trailers */
    struct buffer field, body;
    struct slice field_name;
    struct cue_track cues;
    int64_t now_ns;
    uint64_t span_left; /* of the current chunk, or of a body with a stated length */
    bool until_close;
    bool plain;     /* llhttp is not at work: see http1_plain.h */
    char last_byte; /* of a line of fields or of chunk framing */
};

/* http1_message.c */
void reader_omit_body(struct http1_reader *r, struct slice why);
void reader_skip(struct http1_reader *r, size_t len);
void reader_begin_message(struct http1_reader *r, const struct start_line *line, size_t len, int64_t at_ns);
/* False if no body follows, whatever the fields say. */
bool reader_begin_body(struct http1_reader *r, uint64_t stated_len, bool until_close);
void reader_announce_piece(struct http1_reader *r, struct slice piece);
void reader_add_piece(struct http1_reader *r, struct slice piece, uint64_t expected_len);
void reader_forget_message(struct http1_reader *r);
void reader_end_message(struct http1_reader *r, bool whole, int64_t now_ns);
/* Gives up whatever is in progress. */
void reader_break_off(struct http1_reader *r, int64_t now_ns);

/* http1_parser.c */
/*
 * Brings llhttp to where we are: before the fields, or between two chunks. It gets a neutral line in place
 * of the real one, under which the fields alone decide framing.
 */
void parser_start(struct http1_reader *r);
/* Returns how many bytes it used, which may be none. */
size_t parser_take(struct http1_reader *r, struct slice bytes, int64_t now_ns);
