/* A command is a row, and so is each of its options. Parsing, --help and the reference docs walk these rows.
 */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "replay/replay.h"

enum exit_status { EXIT_FINE, EXIT_NOT_PASSED, EXIT_BAD_INPUT, EXIT_MACHINE };

typedef LIST(const char *) word_list;

/* Each names the type of the field that the option fills. */
enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_TEXTS,    /* word_list; may be repeated */
    OPTION_CHOICE,   /* int: an index into `choices` */
    OPTION_COUNT,    /* uint64_t */
    OPTION_PORT,     /* uint16_t, not 0 */
    OPTION_DURATION, /* int64_t nanoseconds, from "5m" */
    OPTION_SIZE,     /* uint64_t bytes, from "512M" */
};

struct option_def {
    const char *name;  /* without dashes; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* what --help calls the value: "FILE" */
    enum option_type type;
    bool greedy;  /* OPTION_TEXTS: also takes the words up to the next option, as a shell expands them */
    size_t field; /* its offset in the group's struct */
    const char *const *choices;
    const char *preset; /* the default, as a user would type it */
    const char *help;
};

/* A table of options that fills one struct, so that commands can share both. */
struct option_group {
    const struct option_def *options; /* NULL ends a list of groups */
    size_t offset;                    /* of that struct in the command's arguments */
};

struct typed_option {
    const struct option_def *option;
    const char *value; /* NULL for a flag */
};

struct invocation {
    struct arena *arena; /* lasts as long as the command */
    void *args;          /* `args_size` bytes, filled from the options */
    const struct command *command;
    char *const *words; /* that followed its name */
    word_list operands;
    LIST(struct typed_option) typed;   /* those on the command line */
    char *const *agent_command;        /* what follows "--", ending in NULL; NULL if nothing does */
    const char *config_file;           /* the one that was read, or NULL */
    const struct yaml *config;         /* what it held */
    struct rules *rules;               /* from the configuration's `redact:`, or NULL */
    live_host_list hosts;              /* from its `hosts:` */
    struct slice faults;               /* from its `faults:`, as --faults takes them */
    struct slice budgets;              /* from its `budgets:`, as --budget takes them */
    struct gate_rules *gates;          /* from its `gates:`, or NULL */
    const struct score_parts *weights; /* from its `weights:`, or NULL */
    struct world world; /* from `hosts:`, `tools:` and the like; world_load() reads the files that it names */
};

struct command {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* what follows the name */
    const char *description;
    const char *examples;
    const struct option_group *groups;
    size_t args_size;
    bool takes_operands, takes_agent_command;
    enum exit_status (*run)(const struct invocation *call);
};

/* Prints the error with its hint on standard error, and returns the status that goes with it. */
enum exit_status report_error(const struct error *err);
