/* Bytes that come with a media type, and the codings that turn one whole text into another. */
#pragma once

#include "core/wire/mime.h"
#include "redact/tree.h"

enum {
    SURE_RUN = 24, /* of base64: no word this long decodes to text by chance */
    SHORTEST_PERSONAL_NUMBER = 5,
};

/* Whether a string under this key says what its object's "value" is. */
bool describes_sibling(struct slice key);

/* Valid UTF-8 with no control characters but white space. */
bool is_plain_text(struct slice bytes);
/* Reads a part or an attachment. What is not text becomes a placeholder. */
struct node *read_content(struct tree *t, struct slice bytes, struct slice type, struct field field);

/* Writes `bytes` in the manner of `model`: the text that they replace, or the name of a charset. */
typedef void write_coded(struct buffer *out, struct slice bytes, struct slice model);
/* A node for `text`, which decodes to that of `inner`. It is written again only if `inner` changes. */
struct node *node_around(struct tree *t, struct slice text, struct node *inner, write_coded *write,
                         struct slice model);
/* Makes `child`, which has the same text, the one part of `node`. False if it is NULL. */
bool node_adopt(struct tree *t, struct node *node, struct node *child);

/* Each returns NULL if the bytes are not of its kind. */

struct node *read_base64_content(struct tree *t, struct slice text, struct slice type, struct field field);
/* Text in a charset other than UTF-8, by its byte order mark, its type or its own declaration. */
struct node *read_charset(struct tree *t, struct slice bytes, struct slice type, struct field field);
struct node *read_mail(struct tree *t, struct slice bytes, struct slice type, struct field field);
struct node *read_multipart(struct tree *t, struct slice bytes, struct slice type, struct field field);
struct node *read_quoted_printable(struct tree *t, struct slice text, struct slice type, struct field field);
/* A JSON string that holds sound or a model's sealed state, by its key and that of its object. */
struct node *read_base64_field(struct tree *t, struct slice raw, struct slice key, struct slice outer_key);

/* Whether the first bytes are those of an image, a sound, a document or an archive. */
bool is_opaque_format(struct slice head);
/* A node that turns into a placeholder, unless it is one. */
struct node *read_opaque(struct tree *t, struct slice bytes);
bool is_opaque_placeholder(struct slice bytes);
