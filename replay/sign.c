#include "replay/sign.h"

#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/wire/http1_write.h"
#include "core/wire/url.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>

/* What is signed, and how the header shows it. */
enum layout { OF_BODY, OF_STRIPE, OF_SLACK, OF_STANDARD, OF_TWILIO };

struct signer {
    const char *names; /* of its scheme, the usual one first */
    const char *header;
    enum layout layout;
    const char *hash;
    void (*encode)(struct buffer *out, struct slice bytes);
    const char *prefix;
    const char *time_header, *id_header;
    struct slice key;
    struct slice origin; /* of the URL that Twilio is told to call, if given */
};

static const struct signer known[] = {
    {"stripe", "stripe-signature", OF_STRIPE, "sha256", hex_encode, "v1="},
    {"github", "x-hub-signature-256", OF_BODY, "sha256", hex_encode, "sha256="},
    {"github", "x-hub-signature", OF_BODY, "sha1", hex_encode, "sha1="},
    {"shopify", "x-shopify-hmac-sha256", OF_BODY, "sha256", base64_encode, ""},
    {"slack", "x-slack-signature", OF_SLACK, "sha256", hex_encode, "v0=", "x-slack-request-timestamp"},
    {"standard-webhooks svix", "webhook-signature", OF_STANDARD, "sha256", base64_encode, "v1,",
     "webhook-timestamp", "webhook-id"},
    {"svix standard-webhooks", "svix-signature", OF_STANDARD, "sha256", base64_encode, "v1,",
     "svix-timestamp", "svix-id"},
    {"twilio", "x-twilio-signature", OF_TWILIO, "sha1", base64_encode, ""},
};

/* No error here quotes its input: a slip could put the secret in any part of it. */
static bool refuse(const char *cause, struct error *err)
{
    error_set(err, "--sign %s", cause);
    return fail_hint(
        err, "write it as --sign SCHEME=SECRET, where SCHEME is stripe, github, shopify, slack, svix, "
             "standard-webhooks, twilio[:ORIGIN] or hmac:HEADER[:HASH[:ENCODING[:PREFIX]]]");
}

static bool add_signer(struct arena *arena, signer_list *signers, struct signer signer, struct error *err)
{
    EACH (other, *signers)
        if (slice_equal_nocase(slice_of((*other)->header), slice_of(signer.header)))
            return refuse("is given twice for one header", err);
    struct signer *kept = arena_new(arena, struct signer);
    *kept = signer;
    *list_push(arena, signers) = kept;
    return true;
}

static bool add_generic(struct arena *arena, signer_list *signers, struct slice details, struct slice secret,
                        struct error *err)
{
    struct slice header = slice_cut(&details, ':');
    struct slice hash = slice_cut(&details, ':');
    struct slice encoding = slice_cut(&details, ':');
    struct slice prefix = url_decode(arena, details, URL_PATH);
    if (!header_is_sendable(&(struct header){header, prefix}))
        return refuse("hmac needs the name of a header, and a prefix that fits in one", err);
    if (hash.len && !slice_is_one_of(hash, "sha1 sha256 sha384 sha512"))
        return refuse("hmac takes the hash sha1, sha256, sha384 or sha512", err);
    if (encoding.len && !slice_is_one_of(encoding, "hex base64"))
        return refuse("hmac takes the encoding hex or base64", err);
    struct signer signer = {.names = "hmac",
                            .header = arena_copy(arena, header).ptr,
                            .hash = hash.len ? arena_copy(arena, hash).ptr : "sha256",
                            .encode = slice_is_one_of(encoding, "base64") ? base64_encode : hex_encode,
                            .prefix = arena_copy(arena, prefix).ptr,
                            .key = secret};
    return add_signer(arena, signers, signer, err);
}

static bool add_known(struct arena *arena, signer_list *signers, struct signer signer, struct slice details,
                      struct slice secret, struct error *err)
{
    bool is_origin = slice_starts_with(details, S("https://")) || slice_starts_with(details, S("http://"));
    if (details.len && (signer.layout != OF_TWILIO || !is_origin))
        return refuse("takes nothing after this scheme, apart from an origin after twilio", err);
    signer.origin = slice_head(details, details.len - slice_ends_with(details, S("/")));
    signer.key = secret;
    if (signer.layout == OF_STANDARD) {
        AUTO_BUFFER struct buffer key = {0};
        slice_skip(&secret, S("whsec_"));
        if (!base64_decode(&key, secret) || key.len == 0)
            return refuse("needs a secret in base64 for this scheme, such as whsec_dGVzdA==", err);
        signer.key = buffer_move(&key, arena);
    }
    return add_signer(arena, signers, signer, err);
}

bool signers_add(struct arena *arena, signer_list *signers, struct slice text, struct error *err)
{
    size_t equals = slice_find_byte(text, '=');
    /* A prefix often ends in "=", and a secret does not start with one. */
    while (equals != NOT_FOUND && slice_starts_with(slice_from(text, equals), S("==")))
        equals++;
    if (equals == NOT_FOUND || equals + 1 == text.len)
        return refuse("needs a scheme and a secret", err);
    struct slice details = slice_head(text, equals), secret = slice_from(text, equals + 1);
    struct slice name = slice_cut(&details, ':');
    if (slice_is_one_of(name, "hmac"))
        return add_generic(arena, signers, details, secret, err);
    size_t before = signers->count;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_is_one_of(name, known[i].names) &&
            !add_known(arena, signers, known[i], details, secret, err))
            return false;
    return signers->count > before || refuse("does not know this scheme", err);
}

static void set_header(struct arena *arena, struct message *m, const char *name, struct slice value)
{
    if (!message_header(m, name).ptr)
        message_add_header(arena, m, slice_of(name), value);
    EACH (header, m->headers)
        if (slice_equal_nocase(header->name, slice_of(name)))
            header->value = value;
}

/* Twilio signs a body that is no form by its hash in the query. */
static void renew_body_hash(struct arena *arena, struct message *m)
{
    struct slice name, value;
    for (struct slice rest = target_query(m->target); form_next(&rest, &name, &value);) {
        uint8_t hash[EVP_MAX_MD_SIZE];
        unsigned len;
        if (!slice_equal(name, S("bodySHA256")) || !value.len ||
            !EVP_Digest(m->body.ptr, m->body.len, hash, &len, EVP_sha256(), NULL))
            continue;
        size_t start = (size_t)(value.ptr - m->target.ptr);
        AUTO_BUFFER struct buffer target = {0};
        buffer_add(&target, slice_head(m->target, start));
        hex_encode(&target, slice_at(hash, len));
        buffer_add(&target, slice_from(m->target, start + value.len));
        m->target = buffer_move(&target, arena);
        return;
    }
}

static int compare_fields(const void *left, const void *right)
{
    const struct header *a = left, *b = right;
    int order = slice_compare(a->name, b->name);
    return order ? order : slice_compare(a->value, b->value);
}

static void add_sorted_form(struct buffer *out, struct slice form)
{
    AUTO_ARENA struct arena scratch = {0};
    header_list fields = {0};
    for (struct slice name, value; form_next(&form, &name, &value);)
        *list_push(&scratch, &fields) =
            (struct header){url_decode(&scratch, name, URL_FORM), url_decode(&scratch, value, URL_FORM)};
    if (fields.count)
        qsort(fields.items, fields.count, sizeof(*fields.items), compare_fields);
    EACH (field, fields) {
        if (field == fields.items || compare_fields(field - 1, field) != 0) {
            buffer_add(out, field->name);
            buffer_add(out, field->value);
        }
    }
}

static struct slice forwarded(const struct message *m, const char *name, struct slice otherwise)
{
    struct slice hops = message_header(m, name);
    return hops.len ? slice_trim(slice_cut(&hops, ',')) : otherwise;
}

static void add_twilio_text(struct buffer *out, const struct signer *signer, const struct message *m)
{
    if (signer->origin.len) {
        buffer_add(out, signer->origin);
    } else {
        struct slice scheme = forwarded(m, "x-forwarded-proto", m->scheme.len ? m->scheme : S("http"));
        struct slice host = forwarded(m, "x-forwarded-host", m->host);
        buffer_printf(out, "%.*s://%.*s", FMT(scheme), FMT(host));
    }
    buffer_add(out, m->target);
    if (slice_is_one_of(message_media_type(m), "application/x-www-form-urlencoded"))
        add_sorted_form(out, m->body);
}

static void add_signed_text(struct buffer *out, const struct signer *signer, const struct message *m,
                            struct slice seconds)
{
    switch (signer->layout) {
    case OF_BODY:
        break;
    case OF_STRIPE:
        buffer_printf(out, "%.*s.", FMT(seconds));
        break;
    case OF_SLACK:
        buffer_printf(out, "v0:%.*s:", FMT(seconds));
        break;
    case OF_STANDARD:
        buffer_add(out, message_header(m, signer->id_header));
        buffer_printf(out, ".%.*s.", FMT(seconds));
        break;
    case OF_TWILIO:
        add_twilio_text(out, signer, m);
        return;
    }
    buffer_add(out, m->body);
}

static void sign(struct arena *arena, const struct signer *signer, struct message *m, struct slice seconds)
{
    if (signer->layout == OF_TWILIO)
        renew_body_hash(arena, m);
    AUTO_BUFFER struct buffer text = {0};
    add_signed_text(&text, signer, m, seconds);
    uint8_t mac[EVP_MAX_MD_SIZE];
    unsigned len;
    /* Where the system forbids the hash, the agent refuses the turn, and the verdict says so. */
    if (!HMAC(EVP_get_digestbyname(signer->hash), signer->key.ptr, (int)signer->key.len,
              (const uint8_t *)text.ptr, text.len, mac, &len))
        return;
    AUTO_BUFFER struct buffer value = {0};
    if (signer->layout == OF_STRIPE)
        buffer_printf(&value, "t=%.*s,", FMT(seconds));
    buffer_add(&value, slice_of(signer->prefix));
    signer->encode(&value, slice_at(mac, len));
    set_header(arena, m, signer->header, buffer_move(&value, arena));
    if (signer->time_header)
        set_header(arena, m, signer->time_header, seconds);
}

void sign_request(struct arena *arena, signer_list signers, struct message *request, int64_t now_ns)
{
    EACH (signer, signers)
        if (message_header(request, (*signer)->header).ptr)
            sign(arena, *signer, request, arena_printf(arena, "%lld", (long long)(now_ns / NS_PER_SECOND)));
}

void sign_event(struct arena *arena, signer_list signers, struct message *request, struct slice event_id,
                int64_t now_ns)
{
    EACH (signer, signers) {
        if ((*signer)->id_header)
            set_header(arena, request, (*signer)->id_header, event_id);
        set_header(arena, request, (*signer)->header, S("due"));
    }
    sign_request(arena, signers, request, now_ns);
}

signer_list signers_of_scheme(struct arena *arena, signer_list signers, struct slice scheme)
{
    struct slice name = slice_cut(&scheme, ':'), header = slice_cut(&scheme, ':');
    signer_list found = {0};
    EACH (signer, signers)
        if (slice_is_one_of(name, (*signer)->names) &&
            (!slice_is_one_of(name, "hmac") || slice_equal_nocase(header, slice_of((*signer)->header))))
            *list_push(arena, &found) = *signer;
    return found;
}

/* Empty if the request carries no signature that is known. */
static struct slice advice_for(struct arena *arena, signer_list signers, const struct message *request)
{
    EACH (signer, signers)
        if (message_header(request, (*signer)->header).ptr)
            return arena_printf(arena,
                                "its %s was renewed, so check that the agent has the secret given to --sign "
                                "(--env sets it)%s",
                                (*signer)->header,
                                (*signer)->layout == OF_TWILIO ? ", and expects the same origin" : "");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (message_header(request, known[i].header).ptr)
            return arena_printf(arena, "its %s no longer fits, so renew it with --sign %.*s=TEST_SECRET",
                                known[i].header, (int)strcspn(known[i].names, " "), known[i].names);
    return (struct slice){0};
}

void explain_refused_signature(signer_list signers, struct agent_case *candidate)
{
    struct verdict *verdict = candidate->verdict;
    if (verdict->outcome != OUTCOME_ERROR || candidate->turns.count == 0)
        return;
    const struct turn *last = &candidate->turns.items[candidate->turns.count - 1];
    int status = last->response ? last->response->status : 0;
    if (status != 400 && status != 401 && status != 403)
        return;
    struct slice advice = advice_for(&candidate->arena, signers, last->request);
    /* What follows a semicolon is more general advice. */
    struct slice cause = slice_head(verdict->reason, slice_find_byte(verdict->reason, ';'));
    if (advice.len)
        verdict->reason = arena_printf(&candidate->arena, "%.*s; %.*s", FMT(cause), FMT(advice));
}

bool request_is_signed(signer_list signers, const struct message *request)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (message_header(request, known[i].header).ptr)
            return true;
    EACH (signer, signers)
        if (message_header(request, (*signer)->header).ptr)
            return true;
    return false;
}
