#include "cli/fingerprint.h"

#include "core/base/codec.h"
#include "core/base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

enum { CHUNK_BYTES = 256 * 1024, MAX_REFS_BYTES = 16 * 1024 * 1024, MIN_COMMIT_CHARS = 40 };

static struct slice in_hex(struct arena *arena, const uint8_t digest[SHA256_DIGEST_LENGTH])
{
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, slice_at(digest, SHA256_DIGEST_LENGTH));
    return buffer_move(&hex, arena);
}

struct slice digest_of_bytes(struct arena *arena, struct slice bytes)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    return SHA256((const uint8_t *)bytes.ptr, bytes.len, digest) ? in_hex(arena, digest) : S("");
}

struct slice digest_of_file(struct arena *arena, const char *path)
{
    AUTO_CLOSE int fd = open_regular_file(path);
    AUTO_BUFFER struct buffer chunk = {0};
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool well = fd >= 0 && hash && EVP_DigestInit_ex(hash, EVP_sha256(), NULL);
    for (ssize_t got; well && (got = read(fd, buffer_reserve(&chunk, CHUNK_BYTES), CHUNK_BYTES)) != 0;)
        well = got > 0 && EVP_DigestUpdate(hash, chunk.ptr, (size_t)got);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    well = well && EVP_DigestFinal_ex(hash, digest, NULL);
    EVP_MD_CTX_free(hash);
    return well ? in_hex(arena, digest) : S("");
}

struct slice file_head(struct arena *arena, const char *path, size_t max_bytes)
{
    AUTO_CLOSE int fd = open_regular_file(path);
    AUTO_BUFFER struct buffer text = {0};
    for (ssize_t got = 1; fd >= 0 && got > 0 && text.len < max_bytes;) {
        size_t wanted = min_size(CHUNK_BYTES, max_bytes - text.len);
        got = read(fd, buffer_reserve(&text, wanted), wanted);
        text.len = got < 0 ? 0 : text.len + (size_t)got;
    }
    return arena_copy(arena, buffer_slice(&text));
}

struct slice path_last_part(const char *path)
{
    struct slice name = slice_of(path);
    while (name.len > 1 && slice_ends_with(name, S("/")))
        name.len--;
    size_t slash = slice_find_last_byte(name, '/');
    return slash == NOT_FOUND ? name : slice_from(name, slash + 1);
}

static struct slice resolved(struct arena *arena, struct slice folder, struct slice path)
{
    return slice_starts_with(path, S("/")) ? arena_copy(arena, path)
                                           : arena_printf(arena, "%.*s/%.*s", FMT(folder), FMT(path));
}

static struct slice text_in(struct arena *arena, struct slice folder, struct slice name)
{
    return slice_trim(file_head(arena, resolved(arena, folder, name).ptr, MAX_REFS_BYTES));
}

/* A linked work tree has a HEAD of its own, and shares its branches. */
static struct slice follow_head(struct arena *arena, struct slice git, struct slice head)
{
    if (!slice_skip(&head, S("ref: ")))
        return head;
    struct slice common = resolved(arena, git, text_in(arena, git, S("commondir")));
    struct slice loose = text_in(arena, common, head);
    for (struct slice rest = loose.len ? S("") : text_in(arena, common, S("packed-refs")); rest.len;) {
        struct slice ref = slice_cut_line(&rest), commit = slice_cut(&ref, ' ');
        if (slice_equal(ref, head))
            return commit;
    }
    return loose;
}

struct slice commit_around(struct arena *arena, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    char absolute[PATH_MAX];
    for (struct slice folder = slice_of(realpath(path, absolute)); folder.len;
         folder.len = slice_find_last_byte(folder, '/')) {
        struct slice link = text_in(&scratch, folder, S(".git"));
        struct slice git = resolved(&scratch, folder, slice_skip(&link, S("gitdir: ")) ? link : S(".git"));
        struct slice head = text_in(&scratch, git, S("HEAD"));
        if (head.len == 0)
            continue;
        struct slice commit = follow_head(&scratch, git, head);
        return commit.len >= MIN_COMMIT_CHARS && hex_decode(&bytes, commit) ? arena_copy(arena, commit)
                                                                            : S("");
    }
    return S("");
}
