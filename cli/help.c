#include "cli/help.h"

#include "cli/options.h"
#include "cli/terminal.h"

enum { MAX_COLUMNS = 100, MIN_COLUMNS = 60, OPTION_COLUMNS = 28 };

const char help_purpose[] =
    "understudy shows what a new release of an AI agent would have done. It mirrors the agent's production "
    "traffic, redacts it, replays it into the sandboxed release, and records the actions without executing "
    "them.";

const char help_exit_statuses[] =
    "Exit status: 0 fine; 1 a case did not pass, or a check failed; 2 wrong usage "
    "or bad input; 3 the machine cannot do it.";

/* The cursor stands at column `indent`. */
static void print_wrapped(FILE *to, struct slice text, size_t indent)
{
    size_t width = terminal_width(to);
    width = width ? max_size(min_size(width - 1, MAX_COLUMNS), MIN_COLUMNS) : MAX_COLUMNS;
    for (size_t column = indent; text.len;) {
        struct slice word = slice_cut(&text, ' ');
        if (column > indent && column + 1 + visible_width(word) > width) {
            fprintf(to, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(to, "%s%.*s", column > indent ? " " : "", FMT(word));
        column += (column > indent) + visible_width(word);
    }
    fputc('\n', to);
}

static void print_heading(FILE *to, const char *heading)
{
    fputc('\n', to);
    print_lines(to, STYLE_BOLD, slice_of(heading), 0);
}

void print_overview(FILE *to, const struct command *const *commands)
{
    print_wrapped(to, slice_of(help_purpose), 0);
    print_heading(to, "Usage:");
    fputs("  understudy COMMAND [OPTION]...\n  understudy help COMMAND\n  understudy --version\n", to);
    print_heading(to, "Commands:");
    for (; *commands; commands++) {
        print_styled(to, STYLE_ACCENT, "  %-12s", (*commands)->name);
        print_wrapped(to, slice_of((*commands)->summary), 14);
    }
    print_heading(to, "Examples:");
    fputs("  understudy capture -i any --port 8080 -o today.jsonl.zst\n"
          "  understudy replay today.jsonl.zst --port 8080 -o run.jsonl.zst -- node agent.mjs\n"
          "  understudy show run.jsonl.zst --outcome changed\n\n",
          to);
    print_wrapped(to, slice_of(help_exit_statuses), 0);
}

static struct slice option_synopsis(struct arena *arena, const struct option_def *option)
{
    const char *letter = option->letter ? arena_printf(arena, "-%c, ", option->letter).ptr : "    ";
    return arena_printf(arena, "%s--%s%s%s", letter, option->name, option->value ? " " : "",
                        option->value ? option->value : "");
}

struct slice option_meaning(struct arena *arena, const struct option_def *option)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, slice_of(option->help));
    if (option->choices)
        buffer_printf(&text, ": %s", list_choices(arena, option->choices));
    if (option->preset)
        buffer_printf(&text, " (default: %s)", option->preset);
    if (option->type == OPTION_TEXTS && !slice_contains(slice_of(option->help), S("repeat")))
        buffer_add(&text, S(" (may be repeated)"));
    return buffer_move(&text, arena);
}

static void print_option(FILE *to, const struct option_def *option)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice synopsis = option_synopsis(&arena, option);
    print_styled(to, STYLE_ACCENT, "  %s", synopsis.ptr);
    if (synopsis.len + 4 > OPTION_COLUMNS)
        fprintf(to, "\n%*s", OPTION_COLUMNS, "");
    else
        fprintf(to, "%*s", (int)(OPTION_COLUMNS - 2 - synopsis.len), "");
    print_wrapped(to, option_meaning(&arena, option), OPTION_COLUMNS);
}

/* Whether or not the row indented them. */
static void print_examples(FILE *to, const char *examples, const char *margin)
{
    bool indented = slice_starts_with(slice_of(examples), S("  "));
    for (struct slice rest = slice_of(examples); rest.len;) {
        struct slice line = slice_cut_line(&rest);
        if (indented)
            slice_skip(&line, S("  "));
        fprintf(to, "%s%.*s\n", line.len ? margin : "", FMT(line));
    }
}

struct slice take_paragraph(struct arena *arena, struct slice *rest)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, slice_cut_line(rest));
    while (text.len && text.ptr[0] != ' ' && rest->len && !is_space(rest->ptr[0])) {
        buffer_add_byte(&text, ' ');
        buffer_add(&text, slice_cut_line(rest));
    }
    return buffer_move(&text, arena);
}

static void print_description(FILE *to, const char *description)
{
    AUTO_ARENA struct arena arena = {0};
    for (struct slice rest = slice_of(description); rest.len;) {
        struct slice paragraph = take_paragraph(&arena, &rest);
        if (paragraph.ptr[0] == ' ')
            fprintf(to, "%s\n", paragraph.ptr);
        else
            print_wrapped(to, paragraph, 0);
    }
}

void print_command_help(FILE *to, const struct command *command)
{
    print_wrapped(to, slice_of(command->summary), 0);
    print_heading(to, "Usage:");
    fprintf(to, "  understudy %s %s\n\n", command->name, command->usage);
    print_description(to, command->description);
    print_heading(to, "Options:");
    EACH_OPTION (group, option, command)
        print_option(to, option);
    print_option(to, &(struct option_def){.name = "help", .letter = 'h', .help = "Show this help"});
    print_heading(to, "Examples:");
    print_examples(to, command->examples, "  ");
}

static void print_cell(FILE *to, struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        fprintf(to, "%s%c", text.ptr[i] == '|' ? "\\" : "", text.ptr[i]);
}

static void print_command_reference(FILE *to, const struct command *command)
{
    AUTO_ARENA struct arena arena = {0};
    fprintf(to, "\n## %s\n\n```\nunderstudy %s %s\n```\n\n", command->name, command->name, command->usage);
    print_description(to, command->description);
    if (command->groups)
        fputs("\n| option | meaning |\n| --- | --- |\n", to);
    EACH_OPTION (group, option, command) {
        fputs("| `", to);
        print_cell(to, slice_trim(option_synopsis(&arena, option)));
        fputs("` | ", to);
        print_cell(to, option_meaning(&arena, option));
        fputs(" |\n", to);
    }
    fputs("\n```sh\n", to);
    print_examples(to, command->examples, "");
    fputs("```\n", to);
}

void print_reference(FILE *to, const struct command *const *commands)
{
    fputs("<!-- Generated by: build/understudy help --markdown > docs/commands.md -->\n# Commands\n\n"
          "| command | what it does |\n| --- | --- |\n",
          to);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(to, "| [`%s`](#%s) | %s |\n", (*command)->name, (*command)->name, (*command)->summary);
    fputs("\nOptions may stand before or after operands, as `--name value` or `--name=value`. Results go to\n"
          "standard output; progress and errors go to standard error. Colour and progress show only on a\n"
          "terminal, and `NO_COLOR` turns colour off.\n\n",
          to);
    print_wrapped(to, slice_of(help_exit_statuses), 0);
    for (; *commands; commands++)
        print_command_reference(to, *commands);
}
