/* What the rest of the program needs to know of NATS streams. docs/nats.md describes them. */
#pragma once

#include "core/base/arena.h"

/* Whether it is a nats:// or tls:// URL. Even a build without NATS knows one, and then refuses it by name. */
bool is_stream_url(const char *path);
/*
 * Takes the credential out of a stream's URL, in place, and leaves any other word alone. The process
 * remembers it, and uses it whenever what is left is opened. Call it before there are threads.
 */
void stream_url_conceal(char *word);
/* The variables that name files which the candidate must not read. Ends in NULL. */
extern const char *const stream_secret_file_variables[];
/* The folder that was `named`, or the default if that is NULL. NULL if there is no default. */
const char *stream_spool_folder(struct arena *arena, const char *named);
/* Makes it and those above it, as far as it can: a failure shows when it is used. */
void stream_spool_make(const char *folder);
