#include "cli/account.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "cli/terminal.h"
#include "core/base/codec.h"
#include "core/store/store.h"

struct verify_args {
    bool account, provenance;
};

static const struct option_def verify_options[] = {
    {.name = "account",
     .type = OPTION_FLAG,
     .field = offsetof(struct verify_args, account),
     .help = "Also print what the capture took in, lost and could not read"},
    {.name = "provenance",
     .type = OPTION_FLAG,
     .field = offsetof(struct verify_args, provenance),
     .help = "Also print what a run was made from: its labels, its agent and the digest of each input"},
    {0},
};

static void read_through(struct store_reader *reader)
{
    struct progress progress = progress_start("verifying", "cases", store_case_count(reader));
    for (struct agent_case *c; (c = store_next(reader));) {
        case_free(c);
        progress_update(&progress, store_tally(reader)->cases);
    }
    progress_clear();
}

static void print_state(const char *path, enum style style, const char *state,
                        const struct store_tally *tally)
{
    print_styled(stdout, STYLE_PLAIN, "%s: ", path);
    print_text(stdout, style, slice_of(state));
    printf(", %s case%s", count_text(tally->cases).text, plural(tally->cases));
}

static void print_seal(const struct store_tally *tally)
{
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, slice_at(tally->last_seal, sizeof(tally->last_seal)));
    printf(" in %s frames", count_text(tally->frames).text);
    if (tally->sealed_fixtures == 1)
        printf(", seal %.*s\n", FMT(buffer_slice(&hex)));
    else
        printf(" of %s concatenated fixtures\n", count_text(tally->sealed_fixtures).text);
}

static enum exit_status print_findings(const char *path, const struct store_reader *reader)
{
    const struct store_tally *tally = store_tally(reader);
    if (tally->damaged_places) {
        print_state(path, STYLE_BAD, "damaged", tally);
        printf(" readable, %s fault%s\n", count_text(tally->damaged_places).text,
               plural(tally->damaged_places));
        for (size_t i = 0; store_damage(reader, i); i++)
            report_error(store_damage(reader, i));
    } else if (tally->live_fixtures) {
        print_state(path, STYLE_WARNING, "unsealed", tally);
        puts(" so far: it is still being written");
    } else if (tally->unchained_records || tally->sealed_fixtures == 0) {
        print_state(path, STYLE_WARNING, "unsealed", tally);
        printf(": %s no hash chain, so a change cannot be found\n",
               tally->frames ? "part of it has" : "it has");
    } else {
        print_state(path, STYLE_GOOD, "intact and sealed", tally);
        print_seal(tally);
        return EXIT_FINE;
    }
    return EXIT_NOT_PASSED;
}

static enum exit_status worse(enum exit_status a, enum exit_status b)
{
    return a > b ? a : b;
}

static enum exit_status verify_path(const struct verify_args *args, const char *path)
{
    struct error err;
    AUTO_STORE_READER struct store_reader *reader = store_open(path, &err);
    if (!reader)
        return report_error(&err);
    bool is_folder = strcmp(store_file(reader, 0), path) != 0;
    if (!is_folder) {
        read_through(reader);
        enum exit_status status = print_findings(path, reader);
        if (args->provenance)
            provenance_print(stdout, store_provenance(reader));
        slice_list accounts = args->account ? store_accounts(reader) : (slice_list){0};
        EACH (account, accounts)
            account_print(stdout, *account);
        if (args->account && accounts.count == 0)
            puts("it keeps no account of its capture");
        return status;
    }
    enum exit_status status = EXIT_FINE;
    for (size_t i = 0; store_file(reader, i); i++)
        status = worse(status, verify_path(args, store_file(reader, i)));
    return status;
}

static enum exit_status run_verify(const struct invocation *call)
{
    if (call->operands.count == 0) {
        struct error err;
        error_set(&err, "no file was named");
        error_hint(&err, "name a fixture or a run, a folder of them, or - for standard input");
        return report_error(&err);
    }
    enum exit_status status = EXIT_FINE;
    EACH (path, call->operands)
        status = worse(status, verify_path(call->args, *path));
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Check that fixtures and runs are as they were written",
    .usage = "FILE... [--account] [--provenance]",
    .description =
        "Reads every case, and checks each frame against the hash chain and the chain against its "
        "seal. Exits with 0 only if every file is intact and sealed, and with 1 if one is damaged, "
        "truncated or unsealed. A plain .jsonl, or one that zstd compressed, is unsealed.\n\n"
        "The chain has no key, so whoever can rewrite a file can seal it again. To detect that, keep "
        "the seal that this prints somewhere else.",
    .examples = "understudy verify run.jsonl.zst\n"
                "understudy verify fixtures/",
    .groups = (const struct option_group[]){{verify_options, 0}, {0}},
    .args_size = sizeof(struct verify_args),
    .takes_operands = true,
    .run = run_verify,
};
