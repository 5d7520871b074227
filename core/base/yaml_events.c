#include "core/base/yaml_events.h"

void yaml_reader_open(struct yaml_reader *r)
{
    if (!yaml_parser_initialize(&r->parser))
        abort(); /* out of memory */
    yaml_parser_set_input_string(&r->parser, (const unsigned char *)(r->text.len ? r->text.ptr : ""),
                                 r->text.len);
}

void yaml_reader_close(struct yaml_reader *r)
{
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
}

bool yaml_refuse(struct yaml_reader *r, yaml_mark_t mark, const char *problem, const char *hint)
{
    error_set(r->err, "%s:%zu:%zu: %s", r->name, mark.line + 1, mark.column + 1, problem);
    return fail_hint(r->err, "%s", hint);
}

/* libyaml gives only an offset for a fault in the encoding. */
static yaml_mark_t mark_at(struct slice text, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < min_size(offset, text.len); i++) {
        mark.line += text.ptr[i] == '\n';
        mark.column = text.ptr[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

bool yaml_advance(struct yaml_reader *r)
{
    yaml_parser_t *parser = &r->parser;
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(parser, &r->event))
        return true;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return yaml_refuse(r, mark_at(r->text, parser->problem_offset), problem,
                           "save the file as UTF-8 text");
    if (parser->context)
        problem = arena_printf(r->arena, "%s, %s from line %zu", problem, parser->context,
                               parser->context_mark.line + 1)
                      .ptr;
    return yaml_refuse(
        r, parser->problem_mark, problem,
        "indent with spaces, close every bracket and quote, and quote a value that holds punctuation");
}

bool yaml_is_between_documents(const yaml_event_t *event)
{
    return event->type == YAML_STREAM_START_EVENT || event->type == YAML_DOCUMENT_START_EVENT ||
           event->type == YAML_DOCUMENT_END_EVENT ||
           (event->type == YAML_SCALAR_EVENT && event->data.scalar.length == 0);
}
