#include "report/review_file.h"

#include "core/base/json.h"
#include "core/base/settings.h"

#include <errno.h>
#include <fcntl.h>

const char *const mark_names[] = {"none", "better", "acceptable", "worse", NULL};

struct place {
    const char *at;
    size_t line, column;
};

static struct yaml *node_at(struct arena *arena, struct place *place, const char *at)
{
    for (; place->at < at; place->at++) {
        place->line += *place->at == '\n';
        place->column = *place->at == '\n' ? 1 : place->column + 1;
    }
    struct yaml *node = arena_new(arena, struct yaml);
    *node = (struct yaml){.type = YAML_TEXT, .line = place->line, .column = place->column, .text = S("")};
    return node;
}

/* libyaml refuses some JSON (an emoji as two escapes), and a model's grades soon pass yaml_parse()'s limit.
 */
static struct yaml *tree_of(struct arena *arena, const struct json *value, struct place *place)
{
    struct yaml *node = node_at(arena, place, value->raw.ptr);
    if (value->type != JSON_OBJECT && value->type != JSON_ARRAY) {
        node->type = value->type == JSON_NULL ? YAML_NULL : YAML_TEXT;
        node->text = arena_copy(arena, value->type == JSON_STRING ? json_text(arena, value) : value->raw);
        return node;
    }
    node->type = value->type == JSON_OBJECT ? YAML_MAP : YAML_LIST;
    const struct yaml **link = &node->first;
    EACH_JSON (member, value) {
        struct yaml *key = node->type == YAML_MAP ? node_at(arena, place, member->key.ptr - 1) : NULL;
        if (key)
            key->text = arena_copy(arena, json_key(arena, member));
        struct yaml *child = tree_of(arena, member, place);
        child->key = key;
        *link = child;
        link = &child->next;
    }
    return node;
}

static const struct yaml *parse_tree(const struct settings *s, struct slice text, struct error *err)
{
    struct slice plain = slice_without_bom(text);
    const struct json *json = json_parse(s->arena, plain, err);
    if (json)
        return tree_of(s->arena, json, &(struct place){plain.ptr, 1, 1});
    if (text.len <= YAML_MAX_BYTES || !slice_starts_with(slice_trim(plain), S("{")))
        return yaml_parse(s->arena, s->path, text, err);
    error_prefix(err, "%s", s->path);
    error_hint(err, "a review larger than 1 MiB must be valid JSON");
    return NULL;
}

/* Forms leave blanks, so an empty text is the same as none. */
static bool read_text(const struct settings *s, const struct yaml *value, struct slice *text,
                      struct error *err)
{
    *text = slice_trim(yaml_text(value));
    return !value || value->type == YAML_NULL || value->type == YAML_TEXT ||
           settings_text(s, value, text, err);
}

static bool refuse(const struct settings *s, const struct yaml *node, const char *problem, const char *hint,
                   struct error *err)
{
    error_set(err, "%s", problem);
    error_hint(err, "%s", hint);
    return settings_blame(s, node, err);
}

static bool read_mark(const struct settings *s, const struct yaml *entry, struct review_mark *m,
                      struct error *err)
{
    enum { CHANGE, CASE, MARK, REASON, CAUSES, REVIEWER, TITLE, KEYS };
    static const char *const keys[] = {"change", "case",     "mark",  "reason",
                                       "causes", "reviewer", "title", NULL};
    const struct yaml *v[KEYS] = {0};
    if (!settings_sort(s, entry, keys, v, err) || !read_text(s, v[CHANGE], &m->change, err) ||
        !read_text(s, v[CASE], &m->case_id, err) || !read_text(s, v[REASON], &m->reason, err) ||
        !read_text(s, v[REVIEWER], &m->reviewer, err) || !settings_texts(s, v[CAUSES], &m->causes, err))
        return false;
    m->line = entry->line;
    m->is_bound = v[CAUSES] && v[CAUSES]->type != YAML_NULL;
    if (!m->change.len == !m->case_id.len)
        return refuse(s, entry, "a mark is for one change or for one case",
                      "give either 'change: ID' or 'case: ID', as the report shows them", err);
    if (m->change.len && m->is_bound)
        return refuse(s, v[CAUSES]->key, "only a case's mark has 'causes'", "give each change its own mark",
                      err);
    int mark = name_index(mark_names, slice_trim(yaml_text(v[MARK])));
    if (mark <= MARK_NONE)
        return refuse(s, v[MARK] ? v[MARK] : entry, "'mark' must be better, acceptable or worse",
                      "write it as 'mark: better', or remove the entry", err);
    m->mark = (enum mark)mark;
    return m->reason.len ||
           refuse(s, entry, "a mark needs a reason", "add 'reason: ...', for whoever reads the report", err);
}

bool review_parse_grade(struct slice text, double *grade)
{
    *grade = slice_is_one_of(text, "pass passed");
    if (*grade > 0 || slice_is_one_of(text, "fail failed"))
        return true;
    char number[32] = {0}, *end;
    if (!text.len || text.len >= sizeof(number) || (!is_digit(text.ptr[0]) && text.ptr[0] != '.'))
        return false;
    memcpy(number, text.ptr, text.len);
    *grade = strtod(number, &end);
    return end == number + text.len && *grade <= 1;
}

static bool read_grade(const struct settings *s, const struct yaml *entry, struct review_grade *g,
                       struct error *err)
{
    enum { CASE, GRADE, BY, REASON, PROSE, MODEL, RUBRIC, REVIEWER, KEYS };
    static const char *const keys[] = {"case",  "grade",  "by",       "reason", "prose",
                                       "model", "rubric", "reviewer", NULL};
    const struct yaml *v[KEYS] = {0};
    struct slice by;
    if (!settings_sort(s, entry, keys, v, err) || !read_text(s, v[CASE], &g->case_id, err) ||
        !read_text(s, v[BY], &by, err) || !read_text(s, v[REASON], &g->reason, err) ||
        !read_text(s, v[PROSE], &g->prose, err) || !read_text(s, v[MODEL], &g->model, err) ||
        !read_text(s, v[RUBRIC], &g->rubric, err) || !read_text(s, v[REVIEWER], &g->reviewer, err))
        return false;
    g->line = entry->line;
    if (!g->case_id.len)
        return refuse(s, entry, "a grade needs a case", "add 'case: ID', with the whole id", err);
    if (!review_parse_grade(slice_trim(yaml_text(v[GRADE])), &g->grade))
        return refuse(s, v[GRADE] ? v[GRADE] : entry, "'grade' must be pass, fail or a number from 0 to 1",
                      "write it as 'grade: pass' or 'grade: 0.8'", err);
    if (by.len && !slice_is_one_of(by, "person model"))
        return refuse(s, v[BY], "'by' must be person or model", "a name goes in 'reviewer' or 'model'", err);
    if (g->model.len && slice_is_one_of(by, "person"))
        return refuse(s, v[BY], "this grade is by a person, yet names a model", "remove one of the two", err);
    if (!g->model.len && slice_is_one_of(by, "model"))
        g->model = S("an unnamed model");
    return true;
}

bool review_file_parse(struct arena *arena, const char *path, struct slice text, struct review_file *file,
                       struct error *err)
{
    enum { TYPE, FORMAT, REVIEWER, MARKS, GRADES, KEYS };
    static const char *const keys[] = {"type", "format", "reviewer", "marks", "grades", NULL};
    const struct settings *s = &(struct settings){arena, path};
    const struct yaml *root = parse_tree(s, text, err), *v[KEYS] = {0};
    if (!root)
        return false;
    file->path = path;
    const struct yaml *type = settings_get(root, "type"), *format = settings_get(root, "format");
    if (root->type != YAML_MAP || (type && !slice_is_one_of(slice_trim(yaml_text(type)), "review")))
        return refuse(
            s, root, "this is no review",
            "give a file with 'marks:' or 'grades:', as the report's page and `understudy grade` write", err);
    if (format && !slice_is_one_of(slice_trim(yaml_text(format)), "1 1.0"))
        return refuse(s, format, "only format 1 is known", "use the release of understudy that wrote it",
                      err);
    if (!settings_sort(s, root, keys, v, err) || !read_text(s, v[REVIEWER], &file->reviewer, err))
        return false;
    EACH_SETTING (entry, v[MARKS])
        if (!read_mark(s, entry, list_push(arena, &file->marks), err))
            return false;
    EACH_SETTING (entry, v[GRADES])
        if (!read_grade(s, entry, list_push(arena, &file->grades), err))
            return false;
    return true;
}

bool review_read_text(struct arena *arena, const char *path, size_t max_bytes, struct slice *text,
                      struct error *err)
{
    enum { STEP_BYTES = 64 * 1024 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot open %s", path);
    AUTO_BUFFER struct buffer all = {0};
    for (ssize_t got; (got = read(fd, buffer_reserve(&all, STEP_BYTES), STEP_BYTES)) != 0;) {
        if (got < 0 && errno != EINTR)
            return fail_errno(err, "cannot read %s", path);
        all.len += got < 0 ? 0 : (size_t)got;
        if (all.len > max_bytes) {
            error_set(err, "%s is larger than %zu KiB", path, max_bytes / 1024);
            return fail_hint(err, "check that it is the right file");
        }
    }
    *text = buffer_move(&all, arena);
    return true;
}

bool review_file_read(struct arena *arena, const char *path, struct review_file *file, struct error *err)
{
    struct slice text;
    return review_read_text(arena, path, REVIEW_MAX_BYTES, &text, err) &&
           review_file_parse(arena, path, text, file, err);
}

static void write_if_any(struct buffer *out, const char *key, struct slice text)
{
    if (text.len)
        json_write_member(out, key, text);
}

static void write_mark(struct buffer *out, const struct review_mark *m)
{
    write_if_any(out, "change", m->change);
    write_if_any(out, "case", m->case_id);
    json_write_member(out, "mark", slice_of(mark_names[m->mark]));
    if (m->is_bound) {
        buffer_add(out, S(",\"causes\":["));
        EACH (id, m->causes) {
            json_write_comma(out);
            json_write_string(out, *id);
        }
        buffer_add_byte(out, ']');
    }
    write_if_any(out, "reviewer", m->reviewer);
    json_write_member(out, "reason", m->reason);
}

static void write_grade(struct buffer *out, const struct review_grade *g)
{
    json_write_member(out, "case", g->case_id);
    write_if_any(out, "prose", g->prose);
    if (g->grade > 0 && g->grade < 1)
        buffer_printf(out, ",\"grade\":%.16g", g->grade);
    else
        json_write_member(out, "grade", g->grade > 0 ? S("pass") : S("fail"));
    json_write_member(out, "by", g->model.len ? S("model") : S("person"));
    write_if_any(out, "model", g->model);
    write_if_any(out, "reviewer", g->reviewer);
    write_if_any(out, "rubric", g->rubric);
    write_if_any(out, "reason", g->reason);
}

void review_file_write(struct buffer *out, const struct review_file *file)
{
    buffer_add(out, S("{\"type\":\"review\",\"format\":1"));
    json_write_member(out, "reviewer", file->reviewer);
    buffer_add(out, S(",\n\"marks\":["));
    EACH (m, file->marks) {
        buffer_add(out, m == file->marks.items ? S("\n{") : S(",\n{"));
        write_mark(out, m);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("],\n\"grades\":["));
    EACH (g, file->grades) {
        buffer_add(out, g == file->grades.items ? S("\n{") : S(",\n{"));
        write_grade(out, g);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, S("]}\n"));
}
