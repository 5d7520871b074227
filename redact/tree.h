/*
 * The texts of a case, taken apart. A container's parts are decoded and taken apart in their turn, down to
 * plain text, where values are learned. Edits then rise the other way, encoded again at each level.
 * Equal texts in equal roles share one node, so a history that every request repeats is read once.
 */
#pragma once

#include "redact/containers/encodings.h"
#include "redact/scan.h"

enum { MAX_NESTING = 24, MAX_PARTS = 4 * 1000 * 1000, MAX_REPEAT_DEPTH = 3 };

struct tree;

struct part {
    struct slice raw; /* within the container's text */
    enum encoding encoding;
    uint8_t prefix_len; /* of the length that stands just before `raw`, in a binary container */
    struct node *node;
};

struct edit {
    struct span span;
    struct slice text;
    const struct finding *finding; /* NULL unless the node is plain text */
};

struct node {
    struct slice text;
    struct field field;
    bool is_container;
    bool uninspectable;
    LIST(struct part) parts; /* in order */
    struct node *inner;      /* in place of parts: what the whole text decodes to */
    finding_list findings;
    /* Makes the edits, if they are not simply those of its findings or its parts. */
    void (*settle)(struct tree *t, struct node *node);
    void *state; /* for `settle` */
    bool settled;
    LIST(struct edit) edits;    /* in order, once settled */
    struct field *field_within; /* if this is a key: its meaning by subject, as far as asked for */
    unsigned subjects_asked;
    struct ruled *ruled; /* NULL without users' rules */
};

struct tree {
    struct knowledge *k;
    struct arena *arena;
    struct memo *memo; /* may be NULL */
    struct {
        struct known_text *slots;
        size_t count, capacity;
    } known;                    /* the nodes that are shared, by the fingerprint of their text and role */
    LIST(struct node *) labels; /* those of them in ROLE_LABEL */
    struct map repeats;         /* these two are for containers/repeats.h */
    struct repeat *latest_repeat[MAX_REPEAT_DEPTH + 1];
    struct ruling *ruling;     /* NULL without users' rules */
    LIST(struct slice) sealed; /* a model's own state, which stays as it is */
    struct node unread;        /* stands for every text once there is no room */
    unsigned depth;
    uint64_t logprobs_dropped, opaque_replaced;
    uint64_t bytes_read; /* at all depths together: the measure of work */
};

/* Fills a node's parts and returns true, or returns false if the text is not such a container. */
typedef bool open_container(struct tree *t, struct node *node);

struct node *tree_leave_unread(struct tree *t, struct slice text);
/* Takes `text` apart and learns from it. `text` must outlive the tree. */
struct node *tree_read(struct tree *t, struct slice text, enum role role);
/* The same for the inside of a JSON string, which is decoded only once. */
struct node *tree_read_escaped(struct tree *t, struct slice raw, enum role role);
/* As tree_read(), with knowledge from outside the text: what it describes, or which container it is (or
 * NULL). */
struct node *tree_read_as(struct tree *t, struct slice text, enum subject subject, open_container *container);
struct node *tree_read_field(struct tree *t, struct slice text, struct field field,
                             open_container *container);
/* Whether it is UTF-8 text, allowing that a body which was cut off may end within a character. */
bool is_utf8_body(struct slice body);
/* Reads `text` as it stands, whatever it may contain. */
struct node *tree_read_plain(struct tree *t, struct slice text, enum role role);
/* Reads what is opaque, multipart, a table or in another charset, by its Content-Type or first bytes; or
 * NULL. */
struct node *tree_read_declared(struct tree *t, struct slice bytes, struct slice type, struct field field);
/* The node's text, redacted, once all is read. Borrows it if nothing changes. */
struct slice tree_rewrite(struct tree *t, struct node *node, struct arena *arena);
void tree_free(struct tree *t);

/* For containers. Every byte that could be personal must be in one of their parts. */

/* Appends a part and returns its index. It is read later, with part_read(). */
size_t part_reserve(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding);
struct node *part_read(struct tree *t, struct node *parent, size_t index, enum role role);
struct node *part_add(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding,
                      enum role role);
/* Appends a part that is already read. */
struct part *part_attach(struct tree *t, struct node *parent, struct slice raw, enum encoding encoding,
                         struct node *child);
/* As field_named(), through the memo. */
struct field tree_field_named(struct tree *t, struct slice name, enum subject within);
/* The field that a key names. */
struct field field_of_key(struct tree *t, struct node *key, enum subject within);

/* What a bare "name" is, once a field of role `sibling` is seen beside it. Start from ROLE_TEXT. */
enum role role_of_bare_name(enum role so_far, enum role sibling);

/* For a `settle` function. Edits are added in order. */

/* Whether redaction changes the node. Call it only when all is read. */
bool node_changes(struct tree *t, struct node *node);
size_t node_rewritten_len(const struct node *settled);
/* `old` is within the node's text. Copies `text`. */
void node_replace(struct tree *t, struct node *node, struct slice old, struct slice text);
/* Adds the edits of a settled part. */
void node_lift_edits(struct tree *t, struct node *parent, const struct part *part);

open_container open_json, open_urls, open_target, open_form, open_likely_form, open_percent_escapes,
    open_backslash_escapes, open_event_stream, open_json_stream, open_logprobs, open_protobuf, open_grpc,
    open_grpc_text, open_quoted_string, open_contact_uri, open_markup, open_markup_document, open_entities,
    open_mime, open_encoded_words, open_table, open_likely_table, open_latin1, open_marked_text,
    open_base64_runs, open_base64_jpeg, open_envelopes, open_pattern_escapes, open_scenario;

/* Leaves a gRPC body as whole messages, none compressed. False if it cannot. */
MUST_CHECK bool grpc_inflate(struct arena *arena, struct message *m);
/* NULL if protocol alone fills the header. */
struct node *tree_read_header(struct tree *t, struct slice name, struct slice value);
/* Reads messages that may each hold a piece of one text, into a node for each. */
void tree_read_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count);
/* The same for the events within Bedrock's frames. */
void tree_read_bedrock_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count);
/* NULL if a frame is damaged or unknown. Takes a last frame that was cut off from an unfinished body. */
struct node *tree_read_bedrock_stream(struct tree *t, struct message *response);
/* Makes `node` the base64 of a container. It is uninspectable if it is not. */
void read_base64(struct tree *t, struct node *node, open_container *container);

/* A value that is read already, as one piece of a longer text: the inside of a string, or a bracket whole. */
struct claim {
    struct slice raw;
    struct node *node;
};

/* Adds the parts of `text`, a stretch of the node's: any JSON in it, and the prose around that. */
void add_json_parts(struct tree *t, struct node *node, struct slice text, const struct claim *claims,
                    size_t count);
/* The bracket that starts `text`, up to the one that closes it or else to the end. */
struct slice json_bracket(struct slice text);
