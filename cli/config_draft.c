#include "cli/config_draft.h"

#include "cli/terminal.h"
#include "core/base/utf8.h"
#include "sink/tools/tools.h"

/* In ASCII alone, so that nothing recorded can end the string, or the comment that it stands in. */
static void write_quoted(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    while (text.len) {
        uint32_t letter;
        size_t len = utf8_decode(text, &letter);
        letter = len ? letter : UTF8_REPLACEMENT;
        if (letter < ' ' || letter > '~')
            buffer_printf(out, letter > UINT16_MAX ? "\\U%08X" : "\\u%04X", letter);
        else
            buffer_printf(out, "%s%c", letter == '"' || letter == '\\' ? "\\" : "", (char)letter);
        text = slice_from(text, max_size(len, 1));
    }
    buffer_add_byte(out, '"');
}

static void write_capture(struct buffer *out, uint16_t port)
{
    buffer_add(out, S("\ncapture:\n  interface: any\n"));
    if (port)
        buffer_printf(out, "  port: %u  # the agent's own port, and not that of a proxy in front of it\n",
                      port);
    else
        buffer_add(out, S("  # port: 8080  # the agent's own port, which the turns did not name\n"));
    buffer_add(out, S("  # keylog: [tls-keys.log]  # to read HTTPS: the agent's SSLKEYLOGFILE\n"));
}

static void write_agent(struct buffer *out, char *const *command)
{
    buffer_add(out,
               S("\n# The candidate. It runs in a sandbox, and its actions are never executed.\nagent:\n"));
    buffer_add(out, command ? S("  command: [") : S("  # command: [node, agent.mjs"));
    for (char *const *word = command; word && *word; word++) {
        buffer_add(out, word == command ? S("") : S(", "));
        write_quoted(out, slice_of(*word));
    }
    buffer_add(out, S("]\n"
                      "  # env: {LOG_LEVEL: debug}\n"
                      "  # headers: {Authorization: Bearer test}  # recorded credentials are redacted\n"
                      "\n# Personal data is redacted without any rules. Add what only you can know.\n"
                      "# redact:\n"
                      "#   fields: {member_no: id}\n"
                      "#   keep: [Acme Air]\n"));
}

/* No other host is given a variable: a recording must not decide where a real key goes. */
static const char *usual_key_env(struct slice host)
{
    static const char *const providers[][2] = {{"api.openai.com", "OPENAI_API_KEY"},
                                               {"api.anthropic.com", "ANTHROPIC_API_KEY"},
                                               {"generativelanguage.googleapis.com", "GEMINI_API_KEY"}};
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (slice_equal(host, slice_of(providers[i][0])))
            return providers[i][1];
    return NULL;
}

static void write_host(struct buffer *out, const struct seen_host *host)
{
    buffer_add(out, S("  "));
    write_quoted(out, host->name);
    buffer_add(out, host->calls[CALL_MODEL] ? S(":  #") : S(": {}  #"));
    const char *separator = "";
    for (size_t kind = 0; kind < COUNT_OF(host->calls); kind++) {
        if (host->calls[kind]) {
            buffer_printf(out, "%s %s %s call%s", separator, count_text(host->calls[kind]).text,
                          call_kind_names[kind], plural(host->calls[kind]));
            separator = ",";
        }
    }
    buffer_add_byte(out, '\n');
    if (!host->calls[CALL_MODEL])
        return;
    const char *key_env = usual_key_env(host->name);
    buffer_printf(out,
                  "    live_model: false  # true tests a new prompt or model, and the provider bills for it\n"
                  "    %skey_env: %s  # the variable with the real key, which the agent never sees\n",
                  key_env ? "" : "# ", key_env ? key_env : "MODEL_API_KEY");
}

static void write_hosts(struct buffer *out, const struct survey *survey)
{
    buffer_add(
        out,
        S("\n# What the agent calls. Each host is answered from the recording, unless its model is live.\n"));
    if (survey->hosts.count)
        buffer_add(out, S("hosts:\n"));
    else
        buffer_add(out, S("# hosts:\n#   api.openai.com: {live_model: true, key_env: OPENAI_API_KEY}\n"));
    EACH (host, survey->hosts)
        write_host(out, *host);
}

/* Whether the configuration would take the match, and mean by it what was seen. */
static bool is_usable(struct slice match, struct slice operation)
{
    struct request_pattern pattern;
    struct error err;
    return request_pattern_parse(match, &pattern, &err) && pattern.host.len &&
           pattern.is_lone_word == (operation.len == 0) && utf8_is_valid(match) &&
           !slice_contains(match, S("\0"));
}

/* No risk is stated: a guess that a call only reads would hide it from verdicts for good. */
static void write_tool(struct buffer *out, const struct seen_tool *tool)
{
    AUTO_BUFFER struct buffer match = {0};
    buffer_add(&match, tool->match);
    if (tool->operation.len) {
        buffer_add_byte(&match, ' ');
        buffer_add(&match, tool->operation);
    }
    bool is_active =
        is_usable(buffer_slice(&match), tool->operation) && !slice_contains(tool->value, S("\0"));
    /* YAML 1.1 takes some bare words for booleans, and any for a number that starts with a digit. */
    const char *quote =
        is_digit(tool->name.ptr[0]) || slice_is_one_of(tool->name, "true false null yes no on off") ? "\""
                                                                                                    : "";
    buffer_printf(out, "  %s%s%s%s: {match: ", is_active ? "" : "# ", quote, tool->name.ptr, quote);
    write_quoted(out, buffer_slice(&match));
    if (tool->value.len) {
        buffer_add(out, S(", value: "));
        write_quoted(out, tool->value);
    }
    buffer_printf(out, "}  # %s %s call%s\n", count_text(tool->calls).text, call_kind_names[tool->kind],
                  plural(tool->calls));
}

static void write_tools(struct buffer *out, const struct survey *survey)
{
    if (survey->tools.count)
        buffer_add(
            out,
            S("\n# Its tools, under the names that reports use. A write is an action. Check each `value`:\n"
              "# it is the field that seems to hold money. Add `units: minor` if that counts cents, and\n"
              "# `risk: read`, `reversible`, `irreversible` or `forbidden`.\n"
              "tools:\n"));
    EACH (tool, survey->tools)
        write_tool(out, *tool);
    if (survey->raw_cases)
        buffer_printf(out,
                      "\n# Not listed: the tools of %s unredacted case%s, whose paths may be personal.\n",
                      count_text(survey->raw_cases).text, plural(survey->raw_cases));
    if (survey->unlisted_calls)
        buffer_printf(out, "\n# Not listed: %s call%s to malformed hosts, or past the most that is listed.\n",
                      count_text(survey->unlisted_calls).text, plural(survey->unlisted_calls));
}

void draft_config(struct buffer *out, const struct survey *survey, uint16_t port, char *const *command)
{
    buffer_add(out, S("# yaml-language-server: $schema=" SCHEMA_FILE "\n"
                      "# Settings for understudy. Each is optional, and flags override them.\n"));
    if (survey->cases)
        buffer_printf(out, "# Written from %s case%s.\n", count_text(survey->cases).text,
                      plural(survey->cases));
    write_capture(out, port);
    write_agent(out, command);
    write_hosts(out, survey);
    write_tools(out, survey);
}
