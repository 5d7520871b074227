#include "replay/sandbox/trust.h"

#include "core/base/buffer.h"

#include <glob.h>
#include <openssl/pem.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define CERTIFICATES "/etc/ssl/certs"
#define BUNDLE CERTIFICATES "/ca-certificates.crt"
#define KEYSTORE CERTIFICATES "/java/cacerts"
#define JAVA_OPTIONS "JAVA_TOOL_OPTIONS="
#define WRAPPERS "/.understudy/bin"
#define REAL_NODE "/.understudy/node"

/*
 * AWS_CA_BUNDLE is left out: with it, the AWS SDKs for Go refuse an HTTP client of the agent's own. They read
 * the system's bundle anyway, and botocore falls back on REQUESTS_CA_BUNDLE.
 */
static const char *const variables[] = {
    "SSL_CERT_FILE=" BUNDLE, /* OpenSSL, and so Python and Ruby; Go, httpx, rustls-native-certs */
    "NIX_SSL_CERT_FILE=" BUNDLE,
    "NODE_EXTRA_CA_CERTS=" BUNDLE,
    "DENO_CERT=" BUNDLE,
    "REQUESTS_CA_BUNDLE=" BUNDLE,
    "CURL_CA_BUNDLE=" BUNDLE,
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" BUNDLE,
    JAVA_OPTIONS "-Djavax.net.ssl.trustStore=" KEYSTORE,
};

/* Where systems other than Debian keep the same, for programs that were built there or read no variable. */
static const struct link other_places[] = {
    {"/etc/ssl/cert.pem", BUNDLE},                                /* Alpine */
    {"/etc/ssl/ca-bundle.pem", BUNDLE},                           /* SUSE */
    {"/etc/ca-certificates/extracted/tls-ca-bundle.pem", BUNDLE}, /* Arch */
    {"/etc/ssl/certs/ca-bundle.crt", BUNDLE},                     /* Red Hat, from here on */
    {"/etc/pki/tls/cert.pem", BUNDLE},
    {"/etc/pki/tls/certs/ca-bundle.crt", BUNDLE},
    {"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", BUNDLE},
    {"/etc/pki/ca-trust/extracted/java/cacerts", KEYSTORE},
    {"/etc/pki/java/cacerts", KEYSTORE},
};

/* Copies of the public authorities, which libraries pass to TLS by name, so that no variable counts. */
static const char *const package_bundles[] = {
    "certifi/cacert.pem",
    "botocore/cacert.pem",
    "httplib2/cacerts.txt",
    "stripe/data/ca-certificates.crt",
};

const char *const *trust_variables(struct arena *arena, const char *const *extra)
{
    string_list all = {0};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        *list_push(arena, &all) = variables[i];
    for (; extra && *extra; extra++) {
        /* Setting the heap's size must not cost the trust store. */
        struct slice options = slice_of(*extra);
        *list_push(arena, &all) =
            slice_skip(&options, S(JAVA_OPTIONS))
                ? arena_printf(arena, "%s %.*s", variables[COUNT_OF(variables) - 1], FMT(options)).ptr
                : *extra;
    }
    *list_push(arena, &all) = NULL;
    return all.items;
}

static void add_counted(struct buffer *out, struct slice bytes, unsigned length_bytes)
{
    buffer_add_be(out, bytes.len, length_bytes);
    buffer_add(out, bytes);
}

/*
 * JKS, which every JVM reads; in PKCS #12 Java trusts only entries with an attribute that OpenSSL cannot
 * write before 3.2. The file ends in a SHA-1 of the password (the usual one, in UTF-16), a fixed phrase and
 * itself.
 */
static struct slice java_keystore(struct arena *arena, struct slice der)
{
    enum { VERSION = 2, TRUSTED_CERTIFICATE = 2 };
    const struct slice salt = S("\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite");
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, salt);
    buffer_add_be(&out, 0xfeedfeed, 4);
    buffer_add_be(&out, VERSION, 4);
    buffer_add_be(&out, 1, 4); /* entries */
    buffer_add_be(&out, TRUSTED_CERTIFICATE, 4);
    add_counted(&out, S("understudy"), 2);
    buffer_add_be(&out, 0, 8); /* when it was added */
    add_counted(&out, S("X.509"), 2);
    add_counted(&out, der, 4);

    uint8_t digest[SHA_DIGEST_LENGTH] = {0};
    SHA1((const uint8_t *)out.ptr, out.len, digest);
    buffer_add(&out, slice_at(digest, sizeof(digest)));
    return arena_copy(arena, slice_from(buffer_slice(&out), salt.len));
}

bool trust_plan(struct view *view, const char *authority, struct error *err)
{
    BIO *text = BIO_new_mem_buf(authority, -1);
    X509 *certificate = text ? PEM_read_bio_X509(text, NULL, NULL, NULL) : NULL;
    uint8_t *der = NULL;
    int der_len = certificate ? i2d_X509(certificate, &der) : 0;
    if (der_len > 0)
        view->trust = (struct trust){
            .bundle = slice_of(authority),
            .keystore = java_keystore(view->arena, slice_at(der, (size_t)der_len)),
            .subject_hash = X509_subject_name_hash(certificate),
        };
    OPENSSL_free(der);
    X509_free(certificate);
    BIO_free(text);
    return der_len > 0 || fail(err, "the sandbox's authority is not a PEM certificate");
}

static void note_bundle(struct view *view, const char *path)
{
    const char *real = path_real(view->arena, path);
    if (!real)
        return;
    EACH (known, view->package_bundles)
        if (strcmp(*known, real) == 0)
            return;
    *list_push(view->arena, &view->package_bundles) = real;
}

void trust_find_in_packages(struct view *view, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(package_bundles); i++)
        note_bundle(view, path_join(view->arena, folder, package_bundles[i]));
}

void trust_find_in_installation(struct view *view, const char *prefix)
{
    EACH (searched, view->installations)
        if (strcmp(*searched, prefix) == 0)
            return;
    *list_push(view->arena, &view->installations) = prefix;
    AUTO_BUFFER struct buffer pattern = {0};
    for (const char *c = prefix; *c; c++) {
        if (strchr("*?[{\\", *c))
            buffer_add_byte(&pattern, '\\');
        buffer_add_byte(&pattern, *c);
    }
    /* The shims of pyenv lead to one of its versions, and pip as root installs under local. */
    buffer_add(&pattern, S("{,/local,/versions/*}/lib{,64}/python3*/{site,dist}-packages\0"));
    glob_t found = {0};
    if (glob(pattern.ptr, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            trust_find_in_packages(view, found.gl_pathv[i]);
    globfree(&found);
}

/* A bundle that the agent does not see needs no cover. */
static bool cover_bundle(struct mounts *m, const char *path)
{
    const char *target = in_new_root(m, path);
    struct stat info;
    return lstat(target, &info) != 0 || !S_ISREG(info.st_mode) ||
           (mount(NEW_ROOT BUNDLE, target, NULL, MS_BIND, NULL) == 0 && make_read_only(target)) ||
           mount_failed(m, "cover", path);
}

/* Node reads no bundle unless a variable names it, and MCP's clients give a stdio server little but PATH. */
static bool wrap_node(struct mounts *m)
{
    const struct slice script = S("#!/bin/sh\n"
                                  "export NODE_EXTRA_CA_CERTS=\"${NODE_EXTRA_CA_CERTS-" BUNDLE "}\"\n"
                                  "exec " REAL_NODE " \"$@\"\n");
    return mount_link(m, REAL_NODE, m->view->node) && mount_text(m, WRAPPERS "/node", script) &&
           (chmod(NEW_ROOT WRAPPERS "/node", 0755) == 0 || mount_failed(m, "write", WRAPPERS "/node"));
}

void trust_node_children(const struct view *view, struct order *agent)
{
    if (!view->trust.bundle.len || !view->node)
        return;
    EACH (entry, agent->env) {
        struct slice path = slice_of(*entry);
        if (slice_skip(&path, S("PATH=")))
            *entry = arena_printf(view->arena, "PATH=" WRAPPERS ":%.*s", FMT(path)).ptr;
    }
    /* The agent itself has the variable, and a shell would drop those with names such as "log.level". */
    if (strcmp(agent->command.items[0], "node") == 0)
        agent->command.items[0] = view->node;
}

bool trust_mount(struct mounts *m)
{
    const struct trust *trust = &m->view->trust;
    if (!trust->bundle.len)
        return true;
    /* Given only a folder, OpenSSL looks for an issuer under the hash of its name. */
    const char *by_hash = arena_printf(m->view->arena, CERTIFICATES "/%08lx.0", trust->subject_hash).ptr;
    bool ok = mount_text(m, BUNDLE, trust->bundle) && mount_text(m, KEYSTORE, trust->keystore) &&
              mount_link(m, by_hash, BUNDLE);
    for (size_t i = 0; i < COUNT_OF(other_places); i++)
        ok = ok && mount_link(m, other_places[i].path, other_places[i].target);
    EACH (path, m->view->package_bundles)
        ok = ok && cover_bundle(m, *path);
    return ok && (!m->view->node || wrap_node(m));
}
