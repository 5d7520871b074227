/*
 * Small pages that anyone may ask for, served from a thread of their own. Unlike a `struct server`, it reads
 * no body and answers once on each connection, so that what clients can cost is small and fixed.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/net/listener.h"

enum { PAGES_MAX_CLIENTS = 32, PAGES_MAX_REQUEST_BYTES = 16 * 1024 };

/* Runs on that thread. Appends plain text, and returns the status. */
typedef int page_writer(struct slice path, struct buffer *body);

struct pages;

/* Uses the listener until pages_stop(), which closes it. */
struct pages *pages_start(struct listener *listener, page_writer *write_page, struct error *err);
/* Takes NULL. */
void pages_stop(struct pages *pages);

/* The protocol, without a socket. Adds to `request` up to its limit, and says whether it is time to answer.
 */
bool pages_gather(struct buffer *request, struct slice bytes);
void pages_answer(struct slice request, page_writer *write_page, struct buffer *response);
