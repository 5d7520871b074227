/* The streams that the sniffer can choose. Each copies `context`. */
#pragma once

#include "capture/stream/stream.h"

/* `after_loss`: bytes before the first that it gets were missed or not understood. */
struct stream *stream_http1(const struct stream_context *context, bool after_loss);
/* These two take over the exchange whose 101 switched to them. HTTP/2 may have none. */
struct stream *stream_http2(const struct stream_context *context, struct exchange *upgraded);
struct stream *stream_websocket(const struct stream_context *context, struct exchange *upgraded);
/* HTTP/2 whose beginning was missed. Its heads cannot be decoded, so it only reports losses. */
struct stream *stream_http2_midway(const struct stream_context *context);
struct stream *stream_smtp(const struct stream_context *context);
/* Whether bytes start with a command from which SMTP can be followed, or are too few to tell. */
bool smtp_client_opens(struct slice bytes);
bool smtp_client_may_open(struct slice bytes);
/* Only reports that bytes passed. */
struct stream *stream_opaque(const struct stream_context *context, enum unreadable_kind kind);

void report_loss(const struct stream_context *context, int64_t from_ns, int64_t until_ns);
void report_unreadable(const struct stream_context *context, enum unreadable_kind kind, size_t len,
                       int64_t now_ns);
/* Whether a long silence is normal on this connection now, and forgetting it would lose something. */
void report_lasting(const struct stream_context *context, bool lasting);
void report_begin(const struct stream_context *context, struct exchange *exchange);
void report_progress(const struct stream_context *context, struct exchange *exchange);
/* Gives the exchange away. */
void report_end(const struct stream_context *context, struct exchange *exchange);
