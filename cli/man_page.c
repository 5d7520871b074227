#include "cli/man_page.h"

#include "cli/help.h"
#include "cli/options.h"

/* Options and paths must not be hyphenated. */
static const char opening[] = ".TH UNDERSTUDY 1 " UNDERSTUDY_DATE " \"understudy " UNDERSTUDY_VERSION "\"\n"
                              ".nh\n.ad l\n"
                              ".SH NAME\n"
                              "understudy \\- show what a new release of an AI agent would have done\n"
                              ".SH SYNOPSIS\n"
                              "\\fBunderstudy\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n.br\n"
                              "\\fBunderstudy help\\fR \\fICOMMAND\\fR\n";

struct entry {
    const char *term, *meaning;
};

static const struct entry variables[] = {
    {"UNDERSTUDY_KEY", "The redaction key, unless --key-file gives it."},
    {"XDG_STATE_HOME", "Holds the key that is made when none is given. By default ~/.local/state."},
    {"TMPDIR", "Where redacted cases wait on disk. By default /tmp."},
    {"NO_COLOR", "Turns colour off."},
    {0},
};

static const struct entry files[] = {
    {"./understudy.yaml", "Settings, unless -c names another file. Flags override them."},
    {"/etc/understudy/", "The settings and the key of the systemd services."},
    {"/etc/default/understudy", "Where those services read and write cases."},
    {"/var/lib/understudy/", "What they write."},
    {"/usr/share/doc/understudy/", "The full manual, starting at README.md."},
    {0},
};

/* Left as they are, some of these would be typeset as characters that a shell does not know. */
static const char *const escapes[128] = {
    ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
};

static void print_escaped(FILE *to, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte < COUNT_OF(escapes) && escapes[byte])
            fputs(escapes[byte], to);
        else
            fputc(byte, to);
    }
}

static void print_line(FILE *to, struct slice text)
{
    if (slice_starts_with(text, S(".")))
        fputs("\\&", to);
    print_escaped(to, text);
    fputc('\n', to);
}

static void print_entries(FILE *to, const char *heading, const struct entry *entries)
{
    fprintf(to, ".SH %s\n", heading);
    for (; entries->term; entries++) {
        fputs(".TP\n.B ", to);
        print_line(to, slice_of(entries->term));
        print_line(to, slice_of(entries->meaning));
    }
}

static void print_option(FILE *to, struct arena *arena, const struct option_def *option)
{
    fputs(".TP\n", to);
    if (option->letter)
        fprintf(to, "\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", to);
    print_escaped(to, slice_of(option->name));
    if (option->value) {
        fputs("\\fR \\fI", to);
        print_escaped(to, slice_of(option->value));
    }
    fputs("\\fR\n", to);
    print_line(to, option_meaning(arena, option));
}

static void print_command(FILE *to, const struct command *command)
{
    AUTO_ARENA struct arena arena = {0};
    fprintf(to, ".SS %s\n\\fBunderstudy %s\\fR ", command->name, command->name);
    print_line(to, slice_of(command->usage));
    for (struct slice rest = slice_of(command->description); rest.len;) {
        struct slice paragraph = take_paragraph(&arena, &rest);
        if (paragraph.len) {
            fputs(paragraph.ptr[0] == ' ' ? ".IP\n" : ".PP\n", to);
            print_line(to, slice_trim(paragraph));
        }
    }
    EACH_OPTION (group, option, command)
        print_option(to, &arena, option);
    /* Filled, so that a long example wraps rather than runs off the screen. */
    fputs(".PP\nExamples:\n", to);
    for (struct slice rest = slice_of(command->examples); rest.len;) {
        struct slice line = slice_trim(slice_cut_line(&rest));
        if (line.len) {
            fputs(".IP\n", to);
            print_line(to, line);
        }
    }
}

void print_man_page(FILE *to, const struct command *const *commands)
{
    fprintf(to, "%s.SH DESCRIPTION\n", opening);
    print_line(to, slice_of(help_purpose));
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(to, ".TP 14\n.B %s\n", (*command)->name);
        print_line(to, slice_of((*command)->summary));
    }
    fputs(".SH COMMANDS\n", to);
    for (; *commands; commands++)
        print_command(to, *commands);
    fputs(".SH EXIT STATUS\n", to);
    print_line(to, slice_of(help_exit_statuses));
    print_entries(to, "ENVIRONMENT", variables);
    print_entries(to, "FILES", files);
    fputs(".SH SEE ALSO\n.BR zstd (1),\n.BR pcap\\-filter (7)\n", to);
}
