#include "cli/key.h"

#include "core/base/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/random.h>
#include <sys/stat.h>

enum { MIN_SECRET_BYTES = 8, MAX_SECRET_BYTES = 4096 };

#define HOW_TO_MAKE_ONE "make a key with `openssl rand -hex 32`"

const struct option_def key_options[] = {
    {.name = "key-file",
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct key_args, file),
     .help = "Redaction key (default: $" KEY_VARIABLE ", else one kept in your state folder)"},
    {0},
};

static bool take_secret(struct key *key, struct slice secret, const char *source, struct error *err)
{
    if (secret.len > MAX_SECRET_BYTES) {
        error_set(err, "the key in %s is longer than %d bytes", source, MAX_SECRET_BYTES);
        return fail_hint(err, "check that this is the key, or " HOW_TO_MAKE_ONE);
    }
    secret = slice_without_bom(secret);
    while (slice_ends_with(secret, S("\n")) || slice_ends_with(secret, S("\r")))
        secret.len--;
    if (slice_trim(secret).len < MIN_SECRET_BYTES) {
        error_set(err, "the key in %s is %s", source,
                  secret.len ? "too short to keep anything secret" : "empty");
        return fail_hint(err, "a key needs at least %d bytes; " HOW_TO_MAKE_ONE, MIN_SECRET_BYTES);
    }
    key_from_secret(key, secret);
    return true;
}

static bool read_key(struct arena *arena, const char *path, struct loaded_key *loaded, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot open the key file %s", path);
    char secret[MAX_SECRET_BYTES + 1];
    size_t len = 0;
    ssize_t got = 0;
    while (len < sizeof(secret) && (got = read(fd, secret + len, sizeof(secret) - len)) > 0)
        len += (size_t)got;
    bool taken = got < 0 ? fail_errno(err, "cannot read the key file %s", path)
                         : take_secret(&loaded->key, slice_at(secret, len), path, err);
    explicit_bzero(secret, len);
    char absolute[PATH_MAX];
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && realpath(path, absolute))
        loaded->path = arena_copy(arena, slice_of(absolute)).ptr;
    return taken;
}

static bool make_folders_above(struct arena *arena, struct slice path, struct error *err)
{
    for (size_t end = 1; end < path.len; end++) {
        if (path.ptr[end] != '/')
            continue;
        const char *folder = arena_copy(arena, slice_head(path, end)).ptr;
        if (mkdir(folder, 0700) < 0 && errno != EEXIST)
            return fail_errno(err, "cannot make the folder %s", folder);
    }
    return true;
}

static bool write_random_secret(int fd)
{
    uint8_t random[KEY_BYTES];
    if (getrandom(random, sizeof(random), 0) != (ssize_t)sizeof(random))
        return false;
    AUTO_BUFFER struct buffer line = {0};
    hex_encode(&line, slice_at(random, sizeof(random)));
    buffer_add_byte(&line, '\n');
    bool written = write(fd, line.ptr, line.len) == (ssize_t)line.len && fsync(fd) == 0;
    explicit_bzero(random, sizeof(random));
    explicit_bzero(line.ptr, line.len);
    return written;
}

/* The key appears whole or not at all, and link() never replaces one that another process made first. */
static bool create_key(struct arena *arena, struct slice path, bool *created, struct error *err)
{
    if (!make_folders_above(arena, path, err))
        return false;
    AUTO_BUFFER struct buffer draft = {0};
    buffer_printf(&draft, "%s.XXXXXX%c", path.ptr, '\0');
    AUTO_CLOSE int fd = mkostemp(draft.ptr, O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot create the key file %s", path.ptr);
    *created = write_random_secret(fd) && link(draft.ptr, path.ptr) == 0;
    bool exists = *created || errno == EEXIST || fail_errno(err, "cannot write the key file %s", path.ptr);
    unlink(draft.ptr);
    return exists;
}

/* The XDG specification says to ignore a relative path. */
static struct slice state_path(struct arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/')
        return arena_printf(arena, "%s/understudy/key", state);
    return home && home[0] ? arena_printf(arena, "%s/.local/state/understudy/key", home) : S("");
}

bool key_load(struct arena *arena, const struct key_args *args, struct loaded_key *loaded, struct error *err)
{
    *loaded = (struct loaded_key){0};
    if (args->file)
        return read_key(arena, args->file, loaded, err);
    const char *secret = getenv(KEY_VARIABLE);
    if (secret)
        return take_secret(&loaded->key, slice_of(secret), KEY_VARIABLE, err);
    struct slice path = state_path(arena);
    bool exists = path.len ? access(path.ptr, F_OK) == 0 || create_key(arena, path, &loaded->created, err)
                           : fail(err, "no folder to keep a key in: neither XDG_STATE_HOME nor HOME is set");
    if (!exists)
        return fail_hint(err, "give a key in " KEY_VARIABLE " or with --key-file");
    return read_key(arena, path.ptr, loaded, err);
}
