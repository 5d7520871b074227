/* The JSON Schema of understudy.yaml, with one key a line so that a change to it can be reviewed. */
#include "cli/capturing.h"
#include "cli/config_draft.h"
#include "cli/config_section.h"
#include "cli/monitor.h"
#include "cli/replaying.h"
#include "core/base/json.h"

/* The configuration reads every scalar as text, whatever an editor takes it for. */
#define SCALAR "\"string\", \"number\", \"boolean\""

static const char *const shapes[] = {
    [OPTION_FLAG] = "\"enum\": [true, false, \"true\", \"false\", \"yes\", \"no\", \"on\", \"off\"]",
    [OPTION_TEXT] = "\"type\": [" SCALAR "]",
    [OPTION_TEXTS] = "\"type\": [\"array\", " SCALAR "], \"items\": {\"type\": [" SCALAR "]}",
    [OPTION_COUNT] = "\"type\": [\"integer\", \"string\"], \"minimum\": 0, \"pattern\": \"^[0-9]+$\"",
    [OPTION_PORT] =
        "\"type\": [\"integer\", \"string\"], \"minimum\": 1, \"maximum\": 65535, \"pattern\": \"^[0-9]+$\"",
    [OPTION_DURATION] = "\"type\": [\"string\", \"number\"], \"pattern\": \"^[0-9.]\"",
    [OPTION_SIZE] = "\"type\": [\"string\", \"integer\"], \"pattern\": \"^[0-9]+ *([KMGTkmgt][Ii]?)?[Bb]?$\"",
};

static void begin_key(struct buffer *out, struct slice name, const char *help, int depth)
{
    buffer_printf(out, "%s\n%*s\"%.*s\": {\"description\": ", out->ptr[out->len - 1] == '{' ? "" : ",",
                  depth * 2, "", FMT(name));
    json_write_string(out, slice_of(help));
    buffer_add(out, S(", "));
}

static void write_shape(struct buffer *out, const struct option_def *row)
{
    if (config_pair_separator(row)) {
        buffer_add(out, S("\"type\": [\"object\", \"array\", \"string\"], \"items\": {\"type\": \"string\"}, "
                          "\"additionalProperties\": {\"type\": [\"null\", " SCALAR "]}"));
    } else if (row->type == OPTION_CHOICE) {
        buffer_add(out, S("\"enum\": ["));
        for (const char *const *choice = row->choices; *choice; choice++)
            buffer_printf(out, "%s\"%s\"", choice == row->choices ? "" : ", ", *choice);
        buffer_add_byte(out, ']');
    } else {
        buffer_add(out, slice_of(shapes[row->type]));
    }
}

static void write_spelling(struct buffer *out, const struct option_def *row, struct slice name)
{
    begin_key(out, name, row->help, 3);
    write_shape(out, row);
    if (row->preset && row->type != OPTION_FLAG) {
        buffer_add(out, S(", \"default\": "));
        json_write_string(out, slice_of(row->preset));
    }
    buffer_add_byte(out, '}');
}

/* With underscores and with dashes; and in the plural too, if it may be repeated. */
static void write_row(struct buffer *out, const struct option_def *row)
{
    for (int plural = 0; plural <= (row->type == OPTION_TEXTS); plural++) {
        AUTO_BUFFER struct buffer name = {0};
        buffer_printf(&name, "%s%s", row->name, plural ? "s" : "");
        write_spelling(out, row, buffer_slice(&name));
        for (size_t i = 0; i < name.len; i++)
            name.ptr[i] = (char)(name.ptr[i] == '-' ? '_' : name.ptr[i]);
        if (strchr(row->name, '-'))
            write_spelling(out, row, buffer_slice(&name));
    }
}

static void write_keys(struct buffer *out, const struct config_key *keys, int depth)
{
    for (const struct config_key *key = keys; key && key->name; key++) {
        begin_key(out, slice_of(key->name), key->help, depth);
        buffer_printf(out, "%s}", key->shape);
    }
}

static void write_members(struct buffer *out, const struct config_key *keys, const struct option_def *rows)
{
    buffer_add(out,
               S("\"type\": [\"object\", \"null\"], \"additionalProperties\": false, \"properties\": {"));
    write_keys(out, keys, 3);
    for (const struct option_def *row = rows; row && row->name; row++)
        write_row(out, row);
    buffer_add(out, S("\n    }}"));
}

#define RULES \
    "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": [\"string\", \"object\"], " \
    "\"additionalProperties\": false, \"properties\": {\"action\": {\"type\": \"string\"}, " \
    "\"host\": {\"type\": \"string\"}, \"url\": {\"type\": \"string\"}}}"
#define WORDS "{\"type\": [\"array\", \"string\"]}"
#define SERVICE \
    "{\"type\": [\"array\", \"string\", \"object\"], \"required\": [\"command\"], " \
    "\"additionalProperties\": false, " \
    "\"properties\": {\"command\": " WORDS ", \"ready\": " WORDS \
    ", \"port\": {\"type\": [\"integer\", \"string\"]}}}"
#define COMMAND_LIST "\"type\": [\"array\", \"string\", \"null\"], \"items\": "
#define PRICE "\"type\": [\"number\", \"string\"], \"minimum\": 0"

void draft_schema(struct buffer *out)
{
    const struct config_key agent[] = {
        {"command", "The agent's command, as a list of words. No shell reads it", shapes[OPTION_TEXTS]},
        {"port", "The port that the agent listens on; by default that of `capture`", shapes[OPTION_PORT]},
        {"services", "Servers to start in the sandbox, before the agent", COMMAND_LIST SERVICE},
        {"setup", "Commands that migrate and seed those servers", COMMAND_LIST WORDS},
        {"talk", "How scenarios send words to the agent: request, headers, body and reply",
         "\"type\": \"object\""},
        {0}};
    const struct config_key redact[] = {
        {"fields", "An action for each name of a field", RULES},
        {"paths", "An action for each JSON path", RULES},
        {"patterns", "An action for each regular expression", RULES},
        {"keep", "Values that are not personal", "\"type\": [\"array\", \"null\", " SCALAR "]"},
        {"scope", "Where a value keeps one surrogate", "\"enum\": [\"key\", \"case\", null]"},
        {0}};
    const struct config_key host[] = {
        {"live_model", "Send this host's model calls to the real provider", shapes[OPTION_FLAG]},
        {"key_env", "The variable that holds the real key",
         "\"type\": \"string\", \"pattern\": \"^[A-Za-z0-9_]+$\""},
        {"url", "Another endpoint for its model calls", "\"type\": \"string\""},
        {"input_price", "The price of a million input tokens", PRICE},
        {"output_price", "The price of a million output tokens", PRICE},
        {0}};
    AUTO_ARENA struct arena arena = {0};
    LIST(struct config_key) hosts = {0};
    for (const struct config_key *key = host; key->name; key++)
        *list_push(&arena, &hosts) = *key;
    for (const struct host_key *const *key = world_host_keys; *key; key++)
        *list_push(&arena, &hosts) = (*key)->key;
    (void)list_push(&arena, &hosts);
    buffer_add(out, S("{\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n"
                      "  \"title\": \"understudy.yaml\",\n"
                      "  \"type\": [\"object\", \"null\"],\n"
                      "  \"additionalProperties\": false,\n"
                      "  \"properties\": {"));
    begin_key(out, S("capture"), "Which traffic is read, and how", 2);
    write_members(out, NULL, capturing_options);
    begin_key(out, S("agent"), "How the candidate is run", 2);
    write_members(out, agent, replaying_options);
    begin_key(out, S("monitor"), "Metrics and the log", 2);
    write_members(out, NULL, monitor_options);
    begin_key(out, S("redact"), "Your own rules for personal data", 2);
    write_members(out, redact, NULL);
    begin_key(out, S("hosts"), "Settings for each host that the agent calls", 2);
    buffer_add(out, S("\"type\": [\"object\", \"null\"], \"additionalProperties\": {"));
    write_members(out, hosts.items, NULL);
    buffer_add_byte(out, '}');
    for (const struct config_section *const *section = config_sections; *section; section++)
        if ((*section)->key.shape)
            write_keys(out, (const struct config_key[]){(*section)->key, {0}}, 2);
    buffer_add(out, S("\n  }\n}\n"));
}
