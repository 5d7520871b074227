#include "cli/browse.h"

#include "cli/inputs.h"
#include "cli/person.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/store/store.h"

const struct option_def format_options[] = {
    {.name = "format",
     .value = "NAME",
     .type = OPTION_CHOICE,
     .field = offsetof(struct browse_args, format),
     .choices = (const char *const[]){"text", "json", NULL},
     .preset = "text",
     .help = "For people, or one JSON object a line"},
    {0},
};

struct walk {
    const struct browser *browser;
    struct case_filter filter;
    uint64_t read, matched, unchecked;
};

static bool is_about_them(struct walk *walk, const struct agent_case *c)
{
    enum aboutness about = walk->browser->about ? finder_check(walk->browser->about, c) : ABOUT_THEM;
    walk->unchecked += about == ABOUT_UNKNOWN;
    return about == ABOUT_THEM;
}

/* `id` may be NULL. */
static bool walk_path(struct walk *walk, const char *path, const char *id, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_INPUTS struct inputs inputs = {.scenarios.are_taken = true};
    if (!inputs_open(&inputs, &arena, (word_list){&path, 1}, (word_list){&id, id != NULL}, err))
        return false;
    struct progress progress = progress_start("reading", "cases", inputs_case_count(&inputs));
    for (uint64_t done = 1; !ferror(stdout); done++) {
        AUTO_CASE struct agent_case *c = inputs_next(&inputs);
        if (!c)
            break;
        walk->read++;
        if (filter_accepts(&walk->filter, c) && is_about_them(walk, c)) {
            walk->matched++;
            walk->browser->on_case(walk->browser->user, c);
        }
        progress_update(&progress, done);
    }
    progress_clear();
    return inputs_intact(&inputs, err);
}

static void print_notes(const struct walk *walk)
{
    fflush(stdout);
    if (walk->read == 0)
        fputs("There are no cases.\n", stderr);
    else if (walk->matched < walk->read)
        fprintf(stderr, "%s of %s case%s matched.\n", count_text(walk->matched).text,
                count_text(walk->read).text, plural(walk->read));
    if (walk->filter.unjudged)
        fprintf(stderr, "%s had no outcome: only the cases of a run do, which 'understudy replay' writes.\n",
                count_text(walk->filter.unjudged).text);
    if (walk->filter.undated)
        fprintf(stderr, "%s had no time to compare.\n", count_text(walk->filter.undated).text);
}

enum exit_status browse(struct arena *arena, const struct browser *browser)
{
    struct walk walk = {.browser = browser};
    struct error err;
    if (browser->paths.count == 0) {
        error_set(&err, "no file was named");
        error_hint(&err, "name a fixture or a run, a folder of them, or - for standard input");
        return report_error(&err);
    }
    if (!filter_prepare(&walk.filter, arena, &browser->args->filter, clock_wall_ns(), &err))
        return report_error(&err);

    LIST(struct error) errors = {0};
    EACH (path, browser->paths)
        for (size_t i = 0; i < max_size(browser->ids.count, 1); i++)
            if (!walk_path(&walk, *path, browser->ids.count ? browser->ids.items[i] : NULL, &err))
                *list_push(arena, &errors) = err;
    if (browser->on_end)
        browser->on_end(browser->user);
    if (walk.unchecked)
        person_fail_unchecked(walk.unchecked, list_push(arena, &errors));
    else if (!ferror(stdout) && (walk.read || errors.count == 0))
        print_notes(&walk);
    enum exit_status status = EXIT_FINE;
    EACH (error, errors)
        status = report_error(error);
    return status;
}
