/* What the rest of the program needs to know of NATS streams. docs/nats.md describes them. */
#pragma once

#include "core/base/arena.h"

/* Whether it is a nats:// or tls:// URL. Even a build without NATS knows one, and then refuses it by name. */
bool is_stream_url(const char *path);
/*
 * Returns a stream's URL without its credential, and any other word as it is. The process remembers the
 * credential, and uses it whenever that URL is opened. Call it before there are threads.
 */
const char *stream_url_conceal(const char *word);
