#include "core/net/tls.h"

#include "core/base/buffer.h"
#include "core/base/map.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

enum { MAX_CACHED_CERTIFICATES = 1024, MAX_NAME_LEN = 253 };

static const struct slice both_protocols = S_INIT("\x02h2\x08http/1.1"), http1_only = S_INIT("\x08http/1.1");

struct authority {
    EVP_PKEY *key, *leaf_key;
    X509 *certificate;
    SSL_CTX *context;
    struct slice pem;
    struct arena arena;
    struct map leaves; /* by host */
};

static bool add_extension(X509 *certificate, X509 *issuer, int nid, const char *value)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, nid, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

/* Valid for a century, so that an agent whose clock is set to a recorded date accepts it too. */
static bool fill_in(X509 *certificate, X509 *issuer, const char *common_name, EVP_PKEY *key)
{
    uint64_t serial;
    return RAND_bytes((unsigned char *)&serial, sizeof(serial)) == 1 &&
           X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial >> 1) &&
           ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20000101000000Z") &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "21000101000000Z") &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const unsigned char *)common_name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           X509_set_pubkey(certificate, key) &&
           add_extension(certificate, issuer, NID_subject_key_identifier, "hash");
}

static bool is_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

/* The name goes into OpenSSL's configuration syntax, where a comma would start another. */
static bool is_host(const char *host)
{
    size_t len = strlen(host);
    for (size_t i = 0; i < len; i++)
        if (!is_alnum(host[i]) && !strchr(".-_:", host[i]))
            return false;
    return len > 0 && len <= MAX_NAME_LEN;
}

/* With all the extensions that Python 3.13's strict checking asks for. */
static X509 *issue(const struct authority *a, const char *host)
{
    char name[MAX_NAME_LEN + 8];
    snprintf(name, sizeof(name), "%s:%s", is_address(host) ? "IP" : "DNS", host);
    X509 *leaf = X509_new();
    if (leaf && fill_in(leaf, a->certificate, "understudy sink", a->leaf_key) &&
        add_extension(leaf, a->certificate, NID_authority_key_identifier, "keyid") &&
        add_extension(leaf, a->certificate, NID_key_usage, "critical,digitalSignature") &&
        add_extension(leaf, a->certificate, NID_ext_key_usage, "serverAuth") &&
        add_extension(leaf, a->certificate, NID_subject_alt_name, name) &&
        X509_sign(leaf, a->key, EVP_sha256()))
        return leaf;
    X509_free(leaf);
    return NULL;
}

static int choose_certificate(SSL *ssl, void *user)
{
    struct authority *a = user;
    const char *host = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    host = host ? host : SSL_get_app_data(ssl);
    X509 *cached = map_get(&a->leaves, slice_of(host));
    X509 *leaf = cached ? cached : is_host(host) ? issue(a, host) : NULL;
    bool chosen = leaf && SSL_use_certificate(ssl, leaf) && SSL_use_PrivateKey(ssl, a->leaf_key);
    if (leaf && !cached && a->leaves.count < MAX_CACHED_CERTIFICATES)
        map_put(&a->leaves, arena_copy(&a->arena, slice_of(host)), leaf);
    else if (!cached)
        X509_free(leaf);
    return chosen;
}

static int choose_protocol(SSL *ssl UNUSED, const unsigned char **chosen, unsigned char *chosen_len,
                           const unsigned char *offered, unsigned offered_len, void *user UNUSED)
{
    int result =
        SSL_select_next_proto((unsigned char **)chosen, chosen_len, (const unsigned char *)both_protocols.ptr,
                              (unsigned)both_protocols.len, offered, offered_len);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static bool write_pem(struct authority *a)
{
    BIO *memory = BIO_new(BIO_s_mem());
    char *text = NULL;
    long len = memory && PEM_write_bio_X509(memory, a->certificate) ? BIO_get_mem_data(memory, &text) : 0;
    a->pem = arena_copy(&a->arena, slice_at(text, (size_t)len));
    BIO_free(memory);
    return len > 0;
}

static bool found(struct authority *a)
{
    a->key = EVP_EC_gen("P-256");
    a->leaf_key = EVP_EC_gen("P-256");
    a->context = SSL_CTX_new(TLS_server_method());
    X509 *root = a->certificate = X509_new();
    return a->key && a->leaf_key && a->context && root &&
           fill_in(root, root, "understudy sandbox authority", a->key) &&
           add_extension(root, root, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
           add_extension(root, root, NID_key_usage, "critical,keyCertSign,cRLSign") &&
           X509_sign(root, a->key, EVP_sha256()) && write_pem(a);
}

struct authority *authority_new(struct error *err)
{
    struct authority *a = must_alloc(sizeof(*a));
    if (!found(a)) {
        authority_free(a);
        error_set(err, "OpenSSL cannot make a certificate authority for the sandbox");
        error_hint(err, "it needs P-256 and SHA-256: check OPENSSL_CONF and the providers that it loads");
        err->machine = true;
        return NULL;
    }
    SSL_CTX_set_cert_cb(a->context, choose_certificate, a);
    SSL_CTX_set_alpn_select_cb(a->context, choose_protocol, NULL);
    SSL_CTX_set_session_cache_mode(a->context, SSL_SESS_CACHE_OFF);
    return a;
}

struct slice authority_certificate(const struct authority *a)
{
    return a->pem;
}

void authority_free(struct authority *a)
{
    if (!a)
        return;
    size_t cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(&a->leaves, &cursor));)
        X509_free(entry->value);
    map_free(&a->leaves);
    SSL_CTX_free(a->context);
    X509_free(a->certificate);
    EVP_PKEY_free(a->leaf_key);
    EVP_PKEY_free(a->key);
    arena_free(&a->arena);
    free(a);
}

/* SSL_new() fails only for want of memory. */
static SSL *must_make(SSL_CTX *context)
{
    SSL *ssl = context ? SSL_new(context) : NULL;
    if (!ssl)
        abort();
    return ssl;
}

SSL *tls_server_new(struct authority *a, const char *host)
{
    SSL *ssl = must_make(a->context);
    SSL_set_app_data(ssl, (void *)host);
    SSL_set_accept_state(ssl);
    return ssl;
}

static SSL *client_of(SSL_CTX *context, const char *host, bool offers_http2)
{
    SSL *ssl = must_make(context);
    struct slice offer = offers_http2 ? both_protocols : http1_only;
    SSL_set_alpn_protos(ssl, (const unsigned char *)offer.ptr, (unsigned)offer.len);
    if (is_host(host) && !is_address(host))
        SSL_set_tlsext_host_name(ssl, (void *)host);
    SSL_set_connect_state(ssl);
    return ssl;
}

SSL *tls_client_new(const char *host, bool offers_http2)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = client_of(context, host, offers_http2);
    SSL_CTX_free(context);
    return ssl;
}

/* Made once, since reading the machine's authorities takes tens of milliseconds. */
static SSL_CTX *verifying_context;

static void make_verifying_context(void)
{
    verifying_context = SSL_CTX_new(TLS_client_method());
    if (!verifying_context)
        return;
    SSL_CTX_set_verify(verifying_context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(verifying_context, TLS1_2_VERSION);
    SSL_CTX_set_default_verify_paths(verifying_context); /* without them, no certificate passes */
}

SSL *tls_verifying_client_new(const char *host)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, make_verifying_context);
    SSL *ssl = client_of(verifying_context, host, false);
    X509_VERIFY_PARAM *rules = SSL_get0_param(ssl);
    if (!(is_address(host) ? X509_VERIFY_PARAM_set1_ip_asc(rules, host)
                           : X509_VERIFY_PARAM_set1_host(rules, host[0] ? host : ".invalid", 0)))
        abort(); /* out of memory; going on would accept any name */
    return ssl;
}

bool tls_chose_http2(const SSL *ssl)
{
    const unsigned char *name;
    unsigned len;
    SSL_get0_alpn_selected(ssl, &name, &len);
    return slice_equal(slice_at(name, len), S("h2"));
}
