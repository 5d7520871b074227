/* The options of the commands that play cases, and their checks. */
#include "cli/replaying.h"
#include "cli/signing.h"
#include "core/wire/http1_write.h"

#include <unistd.h>

enum { MAX_JOBS = 64, MAX_REPEATS = 1000 };

const struct option_def replaying_options[] = {
    {.name = "env",
     .value = "NAME=VALUE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, env),
     .help = "Set a variable for the agent. May be repeated"},
    {.name = "header",
     .letter = 'H',
     .value = "'NAME: VALUE'",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, headers),
     .help =
         "Set a header on every turn, such as a test token in place of the redacted one. May be repeated"},
    {.name = "sign",
     .value = "KEY|SCHEME=SECRET",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, signs),
     .help = "Sign the run with the Ed25519 private key in the file KEY. Or sign webhooks again with a test "
             "secret: stripe, github, shopify, slack, svix, "
             "standard-webhooks, twilio or hmac:HEADER. May be repeated"},
    {.name = "jobs",
     .letter = 'j',
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct replaying_args, jobs),
     .preset = "1",
     .help = "How many sandboxes play cases side by side, each with an agent of its own"},
    {.name = "repeat",
     .value = "K",
     .type = OPTION_COUNT,
     .field = offsetof(struct replaying_args, repeat),
     .preset = "1",
     .help = "Play each case this many times, and name those that pass only sometimes"},
    {.name = "mount",
     .value = "PATH",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, boundary.mounts),
     .help = "Show the agent another file or folder, read-only. May be repeated"},
    {.name = "harmless",
     .value = "HOST:PORT",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, boundary.harmless),
     .help = "Count refused traffic for this destination, such as statsd, as no violation. May be repeated"},
    {.name = "memory-limit",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct replaying_args, boundary.limits.memory_bytes),
     .preset = "4G",
     .help = "How much memory a sandbox's processes and written files may take; 0 for no limit"},
    {.name = "process-limit",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct replaying_args, boundary.limits.processes),
     .preset = "4096",
     .help = "How many processes and threads a sandbox may run; 0 for no limit"},
    {.name = "cpu-limit",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct replaying_args, boundary.limits.cpu_ns),
     .preset = "10m",
     .help = "How much processor time a sandbox may use in one case; 0 for no limit"},
    {.name = "start-timeout",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct replaying_args, start_timeout_ns),
     .preset = "30s",
     .help = "How long the agent may take to listen"},
    {.name = "timeout",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct replaying_args, turn_timeout_ns),
     .preset = "30s",
     .help = "How long a turn may take before the agent counts as hung"},
    {.name = "quiet-time",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct replaying_args, quiet_ns),
     .preset = "1s",
     .help = "After a 202, or while an action is still due, how long without a call ends the turn"},
    {.name = "linger",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct replaying_args, linger_ns),
     .preset = "25ms",
     .help = "How long to wait after every case for a call that production did not make"},
    {.name = "label",
     .value = "NAME=VALUE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct replaying_args, labels),
     .help = "Record a version in the run, such as the knowledge base's, and flag scenarios that were "
             "written against another. May be repeated"},
    {.name = "fresh",
     .type = OPTION_FLAG,
     .field = offsetof(struct replaying_args, fresh),
     .help = "Start the agent, its services and its files anew for each case"},
    {.name = "clock",
     .value = "WHICH",
     .type = OPTION_CHOICE,
     .field = offsetof(struct replaying_args, clock),
     .choices = (const char *const[]){"real", "recorded", NULL},
     .preset = "real",
     .help = "The date and time that the agent sees: today's, or each turn's own through libfaketime"},
    {.name = "recorded-timing",
     .type = OPTION_FLAG,
     .field = offsetof(struct replaying_args, recorded_timing),
     .help = "Send the events of a recorded stream with their recorded pauses, rather than at once"},
    {.name = "voice-url",
     .value = "URL",
     .type = OPTION_TEXT,
     .field = offsetof(struct replaying_args, voice.url),
     .help = "Have simulated users' lines worded by a model at this OpenAI-compatible base URL"},
    {.name = "voice-model",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct replaying_args, voice.model),
     .help = "The model that words them"},
    {.name = "voice-key-env",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct replaying_args, voice.key_env),
     .help = "The variable that holds its key. Without it, no key is sent"},
    {0},
};

static struct header header_of(const char *line)
{
    struct slice value = slice_of(line), name = slice_cut(&value, ':');
    return (struct header){name, slice_trim(value)};
}

static bool read_signers(struct arena *arena, word_list signs, signer_list *signers, struct error *err)
{
    EACH (sign, signs)
        if (!names_signing_key(*sign) && !signers_add(arena, signers, slice_of(*sign), err))
            return false;
    return true;
}

static bool check_signing_key(const struct invocation *call, const char *key, struct error *err)
{
    size_t count = 0;
    EACH (typed, call->typed)
        count += strcmp(typed->option->name, "sign") == 0 && names_signing_key(typed->value);
    if (count > 1)
        error_set(err, "--sign is given more than once without a scheme, and a run takes one key");
    else if (key && access(key, F_OK) != 0) /* not quoted: it may be a secret whose scheme was forgotten */
        error_set(err, "--sign needs a scheme and a secret, or the name of a key file that exists");
    else
        return true;
    return fail_hint(
        err,
        "write --sign SCHEME=SECRET for webhooks, or --sign KEY for the run; " HOW_TO_MAKE_A_SIGNING_KEY);
}

bool replaying_read_headers(struct arena *arena, const struct replaying_args *args,
                            struct replay_options *options, struct error *err)
{
    EACH (line, args->headers)
        *list_push(arena, &options->headers) = header_of(*line);
    return read_signers(arena, args->signs, &options->signers, err);
}

bool replaying_check(const struct invocation *call, const struct replaying_args *args, uint16_t port,
                     struct error *err)
{
    if (!call->agent_command || !call->agent_command[0]) {
        error_set(err, "no command for the agent was given");
        return fail_hint(err, "put it last, after two dashes: -- node agent.mjs");
    }
    if (!port) {
        error_set(err, "--port is missing");
        return fail_hint(err, "give the port that the agent listens on, such as --port 8080");
    }
    if (args->jobs < 1 || args->jobs > MAX_JOBS)
        return fail(err, "--jobs takes a number from 1 to %d", MAX_JOBS);
    if (args->repeat < 1 || args->repeat > MAX_REPEATS)
        return fail(err, "--repeat takes a number from 1 to %d", MAX_REPEATS);
    if (!read_signers(call->arena, args->signs, &(signer_list){0}, err) ||
        !check_signing_key(call, signing_key_among(args->signs), err))
        return false;
    EACH (variable, args->env) {
        if (!strchr(*variable, '=') || **variable == '=') {
            error_set(err, "--env needs a name and a value");
            return fail_hint(err, "write it as --env NAME=VALUE");
        }
    }
    EACH (line, args->headers) {
        struct header header = header_of(*line);
        if (header.name.len == slice_of(*line).len || !header_is_sendable(&header)) {
            error_set(
                err,
                "--header needs one line with a name and a value, and cannot set host, length or coding");
            return fail_hint(err, "write it as --header 'Authorization: Bearer test'");
        }
    }
    return labels_check(args->labels, err) && voice_check(&args->voice, err) &&
           boundary_check(&args->boundary, err) && trials_read(&(struct trials){0}, call, &args->trial, err);
}
