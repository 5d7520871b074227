/* The APIs that send messages, as a table. Private to inbox.c. */
#pragma once

#include <stddef.h>

/*
 * A field is named by its path without indexes, in any letter case, and several are parted by spaces. In an
 * object whose type is "cc", "bcc" or HTML, paths end in ":cc", ":bcc" or ":html".
 */
struct messenger {
    const char *service, *channel;
    const char *paths; /* shell patterns */
    const char *needs; /* fields, of which it has at least one */
    const char *each;  /* an array with an element for each message */
    const char *from, *to, *cc, *bcc, *subject, *text, *html;
    const char *files; /* the names of attachments */
    const char *raw;   /* a whole mail */
    int status;
    const char *receipt; /* "#" stands for a serial number */
};

/* The first that fits decides. The last, which has no service, fits any write. */
extern const struct messenger messengers[];
