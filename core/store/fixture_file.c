#include "core/store/fixture_file.h"

#include "core/case/case_json.h"
#include "core/store/foreign.h"
#include "core/store/frames.h"
#include "core/store/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

enum { SNIFF_BYTES = 512, MAX_FOREIGN_HEAD = 4096 };

struct fixture_file {
    struct input in;
    struct frames frames; /* also has the name and the findings, for a plain file too */
    bool compressed;

    struct buffer text;
    size_t line_start, searched; /* in `text`, which has no line feed between the two */
    uint64_t line_number;
    bool overlong, ended;
    struct slice first_line; /* looked at, and still to be read */
    struct slice id_prefix;

    /* What the last header said, and of which fixture. */
    uint64_t header_of;
    bool redacted, too_new, is_header_lost;
    struct buffer key_id;
};

static void locate(const struct fixture_file *file, struct error *err)
{
    error_prefix(err, "%s, line %" PRIu64, file->frames.name, file->line_number);
}

static void note_bad_line(struct fixture_file *file, struct error *damage)
{
    locate(file, damage);
    if (!damage->hint[0])
        error_hint(damage, "mend or remove that line%s; the others were read",
                   file->compressed ? " of what 'zstd -dc' prints" : "");
    note_damage(file->frames.findings, damage);
}

static enum text_event read_plain(struct input *in, struct buffer *text)
{
    struct slice ahead = input_peek(in, 1);
    buffer_add(text, ahead);
    input_take(in, ahead.len);
    return ahead.len ? TEXT_MORE : TEXT_END;
}

static void note_digest(struct fixture_file *file)
{
    struct findings *findings = file->frames.findings;
    uint8_t hash[HASH_BYTES];
    digest_finish(&file->in.digest, hash);
    if (!file->in.failure && !file->frames.given_up && file->frames.wanted.count == 0)
        findings->digest = arena_copy(&findings->arena, slice_at(hash, HASH_BYTES));
}

/* Only an unfinished line is in `text` by now. */
static void read_more_text(struct fixture_file *file)
{
    struct error damage;
    buffer_drop_front(&file->text, file->line_start);
    if (file->text.len > MAX_RECORD_BYTES && !file->overlong) {
        file->overlong = true;
        file->line_number++;
        error_set(&damage, "it passes the limit of 512 MiB");
        note_bad_line(file, &damage);
        file->line_number--;
    }
    if (file->overlong)
        file->text.len = 0;
    file->line_start = 0;
    file->searched = file->text.len;
    enum text_event event =
        file->compressed ? frames_read(&file->frames, &file->text) : read_plain(&file->in, &file->text);
    file->ended = event == TEXT_END;
    if (file->ended)
        note_digest(file);
    if (event == TEXT_BREAK || (file->ended && file->in.failure)) {
        file->text.len = file->searched = 0;
        file->overlong = false;
    }
    if (file->ended && file->in.failure) {
        errno = file->in.failure;
        error_set_errno(&damage, "cannot read %s past byte %" PRIu64, file->frames.name, file->in.offset);
        note_damage(file->frames.findings, &damage);
    }
}

/* The next line that is not blank, valid until the next call; empty at the end. */
static struct slice next_line(struct fixture_file *file)
{
    for (;;) {
        struct slice text = buffer_slice(&file->text);
        size_t found = slice_find_byte(slice_from(text, file->searched), '\n');
        if (found == NOT_FOUND && !file->ended) {
            read_more_text(file);
            continue;
        }
        if (file->line_start >= text.len)
            return (struct slice){0};
        size_t end = found == NOT_FOUND ? text.len : file->searched + found;
        struct slice line = slice_between(text, file->line_start, end);
        file->line_start = file->searched = end + 1;
        file->line_number++;
        if (!file->overlong && slice_trim(slice_without_bom(line)).len)
            return line;
        file->overlong = false;
    }
}

static void forget_header(struct fixture_file *file)
{
    file->header_of = file->frames.fixture;
    file->redacted = file->too_new = file->is_header_lost = false;
    file->key_id.len = file->frames.findings->provenance.len = 0;
}

static bool read_header(struct fixture_file *file, const struct json *header, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    forget_header(file);
    int64_t format = 0;
    if (!json_to_int(json_get(header, "format"), &format) || format < 1)
        return fail(err, "the header's .format must be a whole number, such as %d", FIXTURE_FORMAT);
    file->too_new = format > FIXTURE_FORMAT;
    if (file->too_new) {
        error_set(err, "this fixture is in format %" PRId64 ", and this release reads up to format %d",
                  format, FIXTURE_FORMAT);
        return fail_hint(err, "read it with a newer understudy");
    }
    file->redacted = json_is(json_get(header, "redacted"), JSON_TRUE);
    buffer_add(&file->key_id, json_text(&scratch, json_get(header, "key_id")));
    return true;
}

static const struct json *parse_record(struct arena *arena, struct slice line, struct slice *type,
                                       struct error *err)
{
    const struct json *record = json_parse(arena, line, err);
    *type = json_text(arena, json_get(record, "type"));
    if (record && type->len == 0)
        error_set(err, "a record must be a JSON object with a \"type\"");
    return type->len ? record : NULL;
}

/* Gives a case only if the line holds one. */
static bool read_record(struct fixture_file *file, struct slice line, struct agent_case **c,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    if (file->header_of != file->frames.fixture) {
        forget_header(file);
        file->is_header_lost = true;
    }
    struct slice type;
    const struct json *record = parse_record(&scratch, line, &type, err);
    /* Raw cases must not pass for redacted ones under an earlier header. */
    if (!record && slice_contains(slice_head(line, SNIFF_BYTES), S("\"header\"")))
        forget_header(file);
    if (!record)
        return file->too_new;
    if (slice_equal_nocase(type, S("header")))
        return read_header(file, record, err);
    struct findings *findings = file->frames.findings;
    if (!file->too_new && slice_equal_nocase(type, S("account")))
        note_record(findings, &findings->accounts, record->raw);
    if (!file->too_new && !findings->provenance.len && slice_equal_nocase(type, S("provenance"))) {
        buffer_add(&findings->provenance, record->raw);
        note_record(findings, &findings->provenances, record->raw);
    }
    if (file->too_new || !slice_equal_nocase(type, S("case")))
        return true;
    *c = case_from_json(record, err);
    if (!*c)
        return false;
    (*c)->redacted =
        file->is_header_lost ? file->frames.vouched && file->frames.last_link.redacted : file->redacted;
    if ((*c)->key_id.len == 0)
        (*c)->key_id = arena_copy(&(*c)->arena, buffer_slice(&file->key_id));
    return true;
}

void fixture_file_narrow(struct fixture_file *file, struct slice prefix)
{
    file->id_prefix = prefix;
}

/* Our writer puts the id first, so a look-up need not parse the cases around the one that it wants. */
static bool is_another_case(const struct fixture_file *file, struct slice line)
{
    struct slice opening = S("{\"type\":\"case\",\"id\":\"");
    if (file->id_prefix.len == 0 || !file->frames.vouched || !slice_starts_with(line, opening))
        return false;
    struct slice rest = slice_from(line, opening.len), id = slice_head(rest, slice_find_byte(rest, '"'));
    for (size_t i = 0; i < id.len; i++)
        if (id.ptr[i] == '\\' || (uint8_t)id.ptr[i] > '~')
            return false; /* it may not stand for itself */
    return !slice_starts_with(id, file->id_prefix);
}

struct agent_case *fixture_file_next(struct fixture_file *file)
{
    struct store_tally *tally = &file->frames.findings->tally;
    struct agent_case *c = NULL;
    while (!c) {
        struct slice line = file->first_line.len ? file->first_line : next_line(file);
        file->first_line = (struct slice){0};
        if (line.len == 0)
            return NULL;
        if (is_another_case(file, line))
            continue;
        tally->unchained_records += !file->frames.vouched;
        struct error damage;
        if (!read_record(file, line, &c, &damage))
            note_bad_line(file, &damage);
    }
    tally->cases++;
    tally->raw_cases += !c->redacted;
    return c;
}

static bool check_first_line(struct fixture_file *file, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice type, line = file->first_line = next_line(file);
    if (line.len == 0 || file->frames.lost)
        return true;
    const struct json *record = parse_record(&scratch, line, &type, err);
    /* A record that is merely broken costs only its line. */
    struct slice head = slice_head(line, SNIFF_BYTES);
    bool resembles = slice_starts_with(slice_trim(slice_without_bom(head)), S("{")) &&
                     (slice_contains(head, S("\"case\"")) || slice_contains(head, S("\"header\"")));
    if (!record && !resembles) {
        describe_foreign_file(file->frames.name, line, err);
        return false;
    }
    if (!slice_equal_nocase(type, S("header")) || read_header(file, record, err) || !file->too_new)
        return true;
    locate(file, err);
    return false;
}

/* A fixture whose first blocks were overwritten is still known by a link: one near its start, or its seal. */
static bool has_link(struct fixture_file *file)
{
    struct link seal;
    return slice_contains(input_peek(&file->in, 0), LINK_SIGNATURE) || index_read_seal(file->in.fd, &seal);
}

/* Tells by the first bytes, so that a large foreign file is refused without a search for its first line. */
static bool check_first_bytes(struct fixture_file *file, struct error *err)
{
    struct slice head = slice_head(input_peek(&file->in, SNIFF_BYTES), MAX_FOREIGN_HEAD);
    errno = file->in.failure;
    if (file->in.failure)
        return fail_errno(err, "cannot read %s", file->frames.name);
    if (head.len == 0 && !file->frames.live) {
        error_set(err, "%s is empty", file->frames.name);
        return fail_hint(err, "a fixture has a header at least; write or copy it again");
    }
    file->compressed = starts_like_frame(head) || has_link(file);
    struct slice text = slice_trim(slice_without_bom(head));
    if (file->compressed || text.len == 0 || text.ptr[0] == '{')
        return true;
    describe_foreign_file(file->frames.name, head, err);
    return false;
}

struct fixture_file *fixture_file_open(const char *path, extent_list wanted, struct findings *findings,
                                       struct error *err)
{
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0 && errno == ENOENT && is_timed_name(basename(path))) {
        error_set(err, "%s is gone, so its cases were not read", name);
        error_hint(err,
                   "if its writer's retention removed it, run this again to cover the files that are left");
        return NULL;
    }
    if (fd < 0) {
        error_set_errno(err, "cannot open %s", name);
        error_hint(err, errno == EACCES ? "only the user who wrote a fixture can read it; change its owner"
                                        : "name a fixture or a run, or a folder of them");
        return NULL;
    }
    struct fixture_file *file = must_alloc(sizeof(*file));
    file->in.fd = fd;
    file->frames = (struct frames){name, &file->in, findings, has_writer(fd), wanted};
    if (check_first_bytes(file, err) && check_first_line(file, err))
        return file;
    fixture_file_close(file);
    return NULL;
}

void fixture_file_close(struct fixture_file *file)
{
    if (!file)
        return;
    frames_close(&file->frames);
    input_close(&file->in);
    buffer_free(&file->text);
    buffer_free(&file->key_id);
    free(file);
}
