#include "cli/capturing_options.h"

#include "cli/finishing.h"

const struct option_def capturing_options[] = {
    {.name = "interface",
     .letter = 'i',
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, interface),
     .help = "The network interface to listen on, or \"any\""},
    {.name = "read",
     .letter = 'r',
     .value = "FILE",
     .type = OPTION_TEXTS,
     .greedy = true,
     .field = offsetof(struct capturing_args, files),
     .help = "A pcap, pcapng, HAR or GoReplay file to read, or - for standard input. Several pcap or pcapng "
             "files, or a folder of them, are read as one capture"},
    {.name = "listen",
     .value = "ADDR",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, listen),
     .help = "Take the requests that a proxy mirrors to HOST:PORT, or to a PORT on loopback"},
    {.name = "filter",
     .value = "BPF",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, filter),
     .help = "Read only the packets that match, as in tcpdump. It must let the agent's calls through too"},
    {.name = "port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct capturing_args, port),
     .help = "The port that the agent listens on. Requests to it are turns, and all others are calls"},
    {.name = "keylog",
     .value = "FILE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct capturing_args, keylogs),
     .help = "A log of TLS secrets, as SSLKEYLOGFILE makes. It is followed as it grows and rotates"},
    {.name = "settle",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct capturing_args, settle_ns),
     .preset = "5m",
     .help = "How long a conversation must be quiet before it counts as over"},
    {.name = "max-memory",
     .value = "SIZE",
     .type = OPTION_SIZE,
     .field = offsetof(struct capturing_args, memory_bytes),
     .preset = "512M",
     .help =
         "The most memory for the whole process, which needs 128M. Past it, cases are stored early or shed"},
    {.name = "threads",
     .value = "N",
     .type = OPTION_COUNT,
     .field = offsetof(struct capturing_args, threads),
     .preset = "1",
     .help = "How many threads redact and compress; above 1, another reads ahead. The cases are the same"},
    {.name = "host",
     .value = "GLOB",
     .type = OPTION_TEXTS,
     .field = offsetof(struct capturing_args, hosts),
     .help = "Keep only calls to such hosts; without --port, only such exchanges"},
    {.name = "skip-host",
     .value = "GLOB",
     .type = OPTION_TEXTS,
     .field = offsetof(struct capturing_args, skipped_hosts),
     .help = "Leave out turns and calls to such hosts"},
    {.name = "path",
     .value = "GLOB",
     .type = OPTION_TEXTS,
     .field = offsetof(struct capturing_args, paths),
     .help = "Keep only turns with such paths, and their calls"},
    {.name = "skip-path",
     .value = "GLOB",
     .type = OPTION_TEXTS,
     .field = offsetof(struct capturing_args, skipped_paths),
     .help = "Leave out turns and calls with such paths"},
    {.name = "keep-health-checks",
     .type = OPTION_FLAG,
     .field = offsetof(struct capturing_args, keep_health_checks),
     .help = "Keep the GET and HEAD health checks that reach --port"},
    {.name = "sample",
     .value = "SHARE",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, sample),
     .help = "Keep this share of whole conversations, such as 0.1 or 10%"},
    {.name = "trace-header",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, trace_header),
     .help = "A header that the agent passes on from a turn to its calls, besides traceparent and B3"},
    {.name = "conversation",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, conversation),
     .help = "The field, header or cookie that holds a conversation's id"},
    {.name = "user",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct capturing_args, user),
     .help = "Become this user once the socket is open. Needs root"},
    {0},
};

bool capturing_check_args(const struct capturing_args *args, struct error *err)
{
    if (args->listen && (args->interface || args->files.count)) {
        error_set(err, "both --listen and %s were given", args->interface ? "-i" : "-r");
        return fail_hint(err, "give one source of traffic");
    }
    if (!args->listen && !args->interface == !args->files.count) {
        error_set(err, args->files.count ? "both -i and -r were given" : "no source of traffic was given");
        return fail_hint(err, "use either -i INTERFACE to listen, such as -i any, or -r FILE to read a "
                              "capture, or --listen PORT to take copies from a proxy");
    }
    if (args->threads < 1 || args->threads > MAX_THREADS)
        return fail(err, "--threads takes a number from 1 to %d", MAX_THREADS);
    if (args->memory_bytes == 0) {
        error_set(err, "--max-memory 0 leaves no room for any case");
        return fail_hint(err, "give a size such as 512M");
    }
    return true;
}

static bool read_sample(const char *text, double *share, struct error *err)
{
    char *end;
    *share = strtod(text, &end);
    bool percent = *end == '%';
    *share /= percent ? 100 : 1;
    if (!end[percent] && *share > 0 && *share <= 1)
        return true;
    error_set(err, "--sample must be above 0 and at most 1, or 100%%");
    return fail_hint(err, "give a share such as 0.1 or 10%%");
}

static bool check_paths(const char *option, word_list globs, struct error *err)
{
    EACH (glob, globs) {
        if (**glob != '/' && **glob != '*') {
            error_set(err, "--%s has a pattern that no path can match", option);
            return fail_hint(err, "start it with / or *, as in '/chat*'");
        }
    }
    return true;
}

bool capturing_read_rules(const struct capturing_args *args, struct capture_rules *rules, struct error *err)
{
    *rules = (struct capture_rules){
        .hosts = {args->hosts.items, args->hosts.count},
        .paths = {args->paths.items, args->paths.count},
        .skipped_hosts = {args->skipped_hosts.items, args->skipped_hosts.count},
        .skipped_paths = {args->skipped_paths.items, args->skipped_paths.count},
        .keep_health_checks = args->keep_health_checks,
        .trace_header = args->trace_header,
        .conversation = args->conversation,
    };
    return check_paths("path", args->paths, err) && check_paths("skip-path", args->skipped_paths, err) &&
           (!args->sample || read_sample(args->sample, &rules->sample, err));
}
