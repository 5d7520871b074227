/* Headers with a grammar of their own. */
#include "core/wire/credential.h"
#include "redact/tree.h"
#include "redact/word_table.h"

enum { SHORTEST_BARE_TOKEN = 16 };

static bool announces_token(struct slice word)
{
    return is_credential_name(word) || slice_is_one_of(word, "bearer jwt auth basic");
}

/* Unlike "graphql-transport-ws" or "v12.stomp", it has a long word, or a long stretch rich in digits. */
static bool looks_random(struct slice protocol)
{
    for (struct span word = {0}; next_word(protocol, &word);)
        if (word.end - word.start >= SHORTEST_BARE_TOKEN)
            return true;
    return protocol.len >= SHORTEST_BARE_TOKEN && count_digits(protocol) * 3 >= protocol.len;
}

/* Where the token starts in "some-api-key.TOKEN" or in "TOKEN"; the end if there is none. */
static size_t token_start(struct slice protocol)
{
    for (struct slice rest = protocol; rest.len;)
        if (announces_token(slice_cut(&rest, '.'))) {
            slice_skip(&rest, S("authorization.k8s.io."));
            return protocol.len - rest.len;
        }
    return looks_random(protocol) ? 0 : protocol.len;
}

/* A browser can set no other header on a WebSocket, so tokens travel among its subprotocols. */
static bool open_subprotocols(struct tree *t, struct node *node)
{
    bool announced = false;
    for (struct slice rest = node->text; rest.len;) {
        struct slice protocol = slice_trim(slice_cut(&rest, ','));
        size_t start = announced ? 0 : token_start(protocol);
        part_add(t, node, slice_head(protocol, start), ENCODING_NONE, ROLE_LABEL);
        if (start < protocol.len)
            part_add(t, node, slice_from(protocol, start), ENCODING_NONE, ROLE_SECRET);
        announced = start == protocol.len && announces_token(protocol);
    }
    return true;
}

/* Protocol alone fills these, and a chance match with a postcode or a name would break them. */
static void fill_impersonal(struct word_table *table)
{
    word_table_mark(
        table,
        "accept accept-encoding connection content-encoding content-length content-type date expires "
        "grpc-accept-encoding grpc-encoding grpc-status grpc-timeout grpc-trace-bin host keep-alive "
        "last-modified sec-websocket-accept sec-websocket-extensions sec-websocket-key "
        "sec-websocket-version traceparent transfer-encoding",
        true);
}

/* gRPC's binary metadata. */
static bool open_binary_values(struct tree *t, struct node *node)
{
    read_base64(t, node, open_protobuf);
    return true;
}

struct node *tree_read_header(struct tree *t, struct slice name, struct slice value)
{
    static struct word_table impersonal = {fill_impersonal};
    if (word_table_get(&impersonal, name))
        return NULL;
    if (slice_equal_nocase(name, S("sec-websocket-protocol")))
        return tree_read_as(t, value, SUBJECT_UNKNOWN, open_subprotocols);
    bool is_binary = slice_ends_with_nocase(name, S("-bin"));
    struct node *key =
        tree_read(t, slice_head(name, name.len - (is_binary ? strlen("-bin") : 0)), ROLE_LABEL);
    struct field field = {field_of_key(t, key, SUBJECT_UNKNOWN).role};
    return is_binary ? tree_read_field(t, value, field, open_binary_values) : tree_read(t, value, field.role);
}
