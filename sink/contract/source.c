#include "sink/contract/source.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    MAX_CONTRACT_BYTES = 256 * 1024 * 1024,
    MAX_FILES = 10 * 1000,
    READ_BYTES = 64 * 1024,
    LONGEST_KEY = 120
};

static bool read_all(int fd, const char *path, size_t expected, size_t room, struct buffer *text,
                     struct error *err)
{
    while (expected <= room && text->len <= room) {
        size_t step = max_size(expected - min_size(expected, text->len), READ_BYTES);
        ssize_t got = read(fd, buffer_reserve(text, text->len ? step : step + READ_BYTES), step);
        if (got <= 0)
            return got == 0 || fail_errno(err, "cannot read %s", path);
        text->len += (size_t)got;
    }
    return fail(err, "%s makes the contract larger than 256 MiB", path);
}

static bool read_file(struct sources *sources, const char *path, struct slice *text)
{
    bool is_first = sources->files.count == 0;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | (is_first ? 0 : O_NONBLOCK));
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(sources->err, "cannot read %s", path);
    if (!is_first && !S_ISREG(status.st_mode))
        return fail(sources->err, "%s is not a regular file", path);
    if (sources->files.count == MAX_FILES)
        return fail(sources->err, "the contract has more than %d files", MAX_FILES);
    AUTO_BUFFER struct buffer bytes = {0};
    if (!read_all(fd, path, (size_t)status.st_size, MAX_CONTRACT_BYTES - sources->total_bytes, &bytes,
                  sources->err))
        return false;
    *text = buffer_move(&bytes, sources->arena);
    return true;
}

struct source *source_open(struct sources *sources, const char *path)
{
    AUTO_FREE char *real_path = realpath(path, NULL);
    struct slice identity = slice_of(real_path ? real_path : path), text;
    struct source *file = map_get(&sources->by_real_path, identity);
    if (file)
        return file;
    if (!read_file(sources, path, &text)) {
        error_hint(sources->err, "name a local OpenAPI or Swagger file, in JSON or YAML%s",
                   slice_contains(slice_of(path), S("://")) ? "; nothing is fetched, so download it first"
                                                            : "");
        return NULL;
    }
    file = source_parse(sources, path, text);
    if (file)
        map_put(&sources->by_real_path, arena_copy(sources->arena, identity), file);
    return file;
}

static bool parse(struct arena *arena, struct source *file, struct slice text, struct error *err)
{
    bool looks_like_json = slice_starts_with(slice_trim(slice_without_bom(text)), S("{"));
    file->text.json = text;
    if (looks_like_json && (file->root = json_parse(arena, text, err)))
        return true;
    /* YAML may start with a brace as well. If it is neither, JSON is what was meant. */
    struct error unheard;
    if (yaml_to_json(arena, file->path, text, &file->text, looks_like_json ? &unheard : err))
        file->root = json_parse(arena, file->text.json, err);
    else if (!looks_like_json)
        return false;
    if (file->root)
        return true;
    error_hint(err, "check that the file is whole, and is JSON or YAML");
    return fail_while(err, "%s", file->path);
}

struct source *source_parse(struct sources *sources, const char *path, struct slice text)
{
    struct source *file = arena_new(sources->arena, struct source);
    file->path = arena_copy(sources->arena, slice_of(path)).ptr;
    if (!parse(sources->arena, file, text, sources->err))
        return NULL;

    sources->total_bytes += max_size(text.len, file->text.json.len);
    sources->total_bytes = min_size(sources->total_bytes, MAX_CONTRACT_BYTES);
    *list_push(sources->arena, &sources->files) = file;
    return file;
}

void sources_free(struct sources *sources)
{
    map_free(&sources->by_real_path);
    map_free(&sources->referents);
    map_free(&sources->names);
}

static bool holds(struct slice text, const struct json *node)
{
    return (uintptr_t)node->raw.ptr - (uintptr_t)text.ptr < text.len;
}

const struct json *child_towards(const struct json *parent, const struct json *node)
{
    EACH_JSON (child, parent)
        if (holds(child->raw, node))
            return child;
    return NULL;
}

static size_t line_of(const struct source *file, const struct json *node)
{
    size_t offset = (size_t)(node->raw.ptr - file->text.json.ptr), line = 1;
    if (file->text.line_starts.count)
        return yaml_line_of(&file->text, offset);
    for (size_t i = 0; i < offset; i++)
        line += file->text.json.ptr[i] == '\n';
    return line;
}

/* Keys stay as JSON writes them, so that none can hold a control character. */
static void write_path(struct buffer *out, const struct json *parent, const struct json *node)
{
    for (const struct json *child; parent != node && (child = child_towards(parent, node)); parent = child) {
        size_t index = 0;
        for (const struct json *earlier = parent->first; earlier != child; earlier = earlier->next)
            index++;
        if (parent->type == JSON_ARRAY)
            buffer_printf(out, "[%zu]", index);
        else
            buffer_printf(out, "%s%.*s", out->len ? "." : "", FMT(slice_head(child->key, LONGEST_KEY)));
    }
}

bool sources_locate(const struct sources *sources, const struct json *node)
{
    EACH (file, sources->files) {
        if (!holds((*file)->text.json, node))
            continue;
        AUTO_BUFFER struct buffer path = {0};
        write_path(&path, (*file)->root, node);
        return fail_while(sources->err, "%s:%zu%s%.*s", (*file)->path, line_of(*file, node),
                          path.len ? ": " : "", FMT(buffer_slice(&path)));
    }
    return fail_while(sources->err, "%s", sources->files.items[0]->path);
}

bool refuse_at(const struct sources *sources, const struct json *node, const char *problem, const char *hint)
{
    error_set(sources->err, "%s", problem);
    error_hint(sources->err, "%s", hint);
    return sources_locate(sources, node);
}

struct slice address_key(struct arena *arena, const void *address, struct slice name)
{
    char *key = arena_bytes(arena, sizeof(address) + name.len);
    memcpy(key, (const void *)&address, sizeof(address));
    if (name.len)
        memcpy(key + sizeof(address), name.ptr, name.len);
    return slice_at(key, sizeof(address) + name.len);
}
