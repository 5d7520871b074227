#include "cli/signing.h"

#include "cli/fingerprint.h"
#include "core/base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>

enum { MAX_KEY_FILE_BYTES = 64 * 1024, RAW_KEY_BYTES = 32 };

/* What precedes the key in an Ed25519 SubjectPublicKeyInfo (RFC 8410, section 4). */
#define PUBLIC_KEY_PREFIX S("\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00")
#define PUBLIC_KEY_START S("-----BEGIN PUBLIC KEY-----")

const struct option_def trusted_key_options[] = {
    {.name = "key",
     .value = "PUBLIC",
     .type = OPTION_TEXTS,
     .help = "Require a signature by an Ed25519 public key in this file. May be repeated"},
    {0},
};

bool names_signing_key(const char *value)
{
    return !strchr(value, '=') || value[0] == '/' || value[0] == '.';
}

const char *signing_key_among(word_list values)
{
    const char *key = NULL;
    EACH (value, values)
        key = names_signing_key(*value) ? *value : key;
    return key;
}

const char *signing_key_file(struct arena *arena, const char *path)
{
    char absolute[PATH_MAX];
    struct stat info;
    bool is_file = path && realpath(path, absolute) && stat(absolute, &info) == 0 && S_ISREG(info.st_mode);
    return is_file ? arena_copy(arena, slice_of(absolute)).ptr : NULL;
}

/* Of a fixed size, so that growing leaves no copy behind. */
struct key_text {
    char bytes[MAX_KEY_FILE_BYTES + 1];
    size_t len;
};

static void key_text_wipe(struct key_text *text)
{
    explicit_bzero(text->bytes, text->len);
}

/* After a failure errno says why. */
static bool key_text_read(struct key_text *text, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && text->len < sizeof(text->bytes)) {
        got = TEMP_FAILURE_RETRY(read(fd, text->bytes + text->len, sizeof(text->bytes) - text->len));
        text->len += got > 0 ? (size_t)got : 0;
    }
    int cause = got > 0 ? EFBIG : errno;
    close_if_open(&fd);
    errno = cause;
    return got == 0;
}

/* Without this, OpenSSL would ask on the terminal. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static int refuse_passphrase(char *into UNUSED, int size UNUSED, int writing UNUSED, void *user UNUSED)
{
    return -1;
}

typedef EVP_PKEY *pem_reader(BIO *from, EVP_PKEY **into, pem_password_cb *ask, void *user);

/* NULL for a key of any other kind. */
static EVP_PKEY *parse_ed25519(struct slice pem, pem_reader *read_pem)
{
    BIO *source = BIO_new_mem_buf(pem.ptr, (int)pem.len);
    EVP_PKEY *key = source ? read_pem(source, NULL, refuse_passphrase, NULL) : NULL;
    BIO_free(source);
    ERR_clear_error();
    if (key && !EVP_PKEY_is_a(key, "ED25519"))
        EVP_PKEY_free(TAKE(key));
    return key;
}

static const char *why_not_a_signing_key(struct slice pem)
{
    if (slice_contains(pem, S("ENCRYPTED")))
        return "is encrypted, and no passphrase is asked for";
    if (slice_contains(pem, S("OPENSSH PRIVATE KEY")))
        return "is in OpenSSH's format, and not in PKCS #8";
    if (slice_contains(pem, PUBLIC_KEY_START) && !slice_contains(pem, S("PRIVATE KEY")))
        return "is a public key, and signing takes the private one";
    return "is not an Ed25519 private key in PEM";
}

EVP_PKEY *signing_key_load(const char *path, struct error *err)
{
    AUTO(key_text_wipe) struct key_text text = {0};
    bool was_read = key_text_read(&text, path) || fail_errno(err, "cannot read the key file of --sign");
    struct slice pem = slice_without_bom(slice_at(text.bytes, text.len));
    EVP_PKEY *key = was_read ? parse_ed25519(pem, PEM_read_bio_PrivateKey) : NULL;
    if (was_read && !key)
        error_set(err, "the key of --sign %s", why_not_a_signing_key(pem));
    if (!key)
        error_hint(err, HOW_TO_MAKE_A_SIGNING_KEY "%s",
                   slice_contains(pem, S("ENCRYPTED")) ? ", or use --sign <(openssl pkey -in KEY)" : "");
    return key;
}

static bool add_public_key(struct arena *arena, struct slice pem, slice_list *keys)
{
    uint8_t raw[RAW_KEY_BYTES];
    size_t len = sizeof(raw);
    EVP_PKEY *key = parse_ed25519(pem, PEM_read_bio_PUBKEY);
    bool is_key = key && EVP_PKEY_get_raw_public_key(key, raw, &len) == 1;
    EVP_PKEY_free(key);
    if (is_key)
        *list_push(arena, keys) = arena_copy(arena, slice_at(raw, len));
    return is_key;
}

static bool add_public_keys(struct arena *arena, struct slice pem, slice_list *keys)
{
    size_t before = keys->count;
    for (size_t start; (start = slice_find(pem, PUBLIC_KEY_START)) != NOT_FOUND;) {
        struct slice block = slice_from(pem, start);
        pem = slice_from(block, PUBLIC_KEY_START.len);
        size_t next = slice_find(pem, PUBLIC_KEY_START);
        if (!add_public_key(arena, next == NOT_FOUND ? block : slice_head(block, PUBLIC_KEY_START.len + next),
                            keys))
            return false;
    }
    return keys->count > before;
}

bool trusted_keys_load(struct arena *arena, word_list paths, slice_list *keys, struct error *err)
{
    *keys = (slice_list){0};
    EACH (path, paths) {
        AUTO(key_text_wipe) struct key_text text = {0};
        bool was_read = key_text_read(&text, *path);
        struct slice pem = slice_at(text.bytes, text.len);
        /* What cannot be opened is not quoted: it may be the text of a key. */
        if (!was_read)
            error_set_errno(err, "cannot read the file of --key number %td", path - paths.items + 1);
        else if (add_public_keys(arena, pem, keys))
            continue;
        else if (slice_contains(pem, S("PRIVATE KEY")))
            error_set(err, "%s is a private key, and --key takes the public one", *path);
        else
            error_set(err, "%s is not an Ed25519 public key in PEM", *path);
        return fail_hint(
            err, "get it from the signing key with `openssl pkey -in sign.pem -pubout -out sign.pub`");
    }
    return true;
}

struct slice key_fingerprint(struct arena *arena, struct slice public_key)
{
    AUTO_BUFFER struct buffer der = {0};
    buffer_add(&der, PUBLIC_KEY_PREFIX);
    buffer_add(&der, public_key);
    struct slice digest = digest_of_bytes(arena, buffer_slice(&der));
    return arena_printf(arena, "sha256:%.*s", FMT(digest));
}
