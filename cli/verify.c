#include "cli/account.h"
#include "cli/audit.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "cli/signing.h"
#include "cli/terminal.h"
#include "core/base/codec.h"
#include "core/store/store.h"

struct verify_args {
    bool account, provenance;
    word_list keys;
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

static enum exit_status print_findings(const char *path, const struct store_reader *reader,
                                       slice_list trusted)
{
    AUTO_ARENA struct arena arena = {0};
    const struct store_tally *tally = store_tally(reader);
    struct audit audit = audit_file(&arena, reader, trusted);
    bool is_damaged = tally->damaged_places;
    print_state(path,
                audit.passes                  ? STYLE_GOOD
                : is_damaged || trusted.count ? STYLE_BAD
                                              : STYLE_WARNING,
                audit.state, tally);
    if (audit.passes && tally->streams)
        puts("; a stream has no seal, so it cannot show that none was changed");
    else if (audit.passes)
        print_seal(tally);
    else if (is_damaged)
        printf(" readable, %s fault%s: %s\n", count_text(tally->damaged_places).text,
               plural(tally->damaged_places), audit.reason);
    else
        printf("%s: %s\n", tally->live_fixtures ? " so far" : "", audit.reason);
    if (audit.passes && audit.signer.len)
        printf("  signed by %.*s, %s\n", FMT(audit.signer),
               trusted.count ? "a trusted key" : "which was not checked against a trusted key: add --key");
    fflush(stdout);
    for (size_t i = 0; store_damage(reader, i); i++)
        report_error(store_damage(reader, i));
    return audit.passes ? EXIT_FINE : EXIT_NOT_PASSED;
}

static enum exit_status worse(enum exit_status a, enum exit_status b)
{
    return a > b ? a : b;
}

static enum exit_status verify_path(const struct verify_args *args, slice_list trusted, const char *path)
{
    struct error err;
    AUTO_STORE_READER struct store_reader *reader = store_open(path, &err);
    if (!reader)
        return report_error(&err);
    bool is_folder = strcmp(store_file(reader, 0), path) != 0;
    if (!is_folder) {
        read_through(reader);
        enum exit_status status = print_findings(path, reader, trusted);
        if (!args->account)
            account_print_stream_lacks(stdout, reader);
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
        status = worse(status, verify_path(args, trusted, store_file(reader, i)));
    return status;
}

static enum exit_status run_verify(const struct invocation *call)
{
    const struct verify_args *args = call->args;
    struct error err;
    if (call->operands.count == 0) {
        error_set(&err, "no file was named");
        error_hint(&err, "name a fixture or a run, a folder of them, or - for standard input");
        return report_error(&err);
    }
    slice_list trusted;
    if (!trusted_keys_load(call->arena, args->keys, &trusted, &err))
        return report_error(&err);
    enum exit_status status = EXIT_FINE;
    EACH (path, call->operands)
        status = worse(status, verify_path(args, trusted, *path));
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Check that fixtures and runs are as they were written",
    .usage = "FILE... [--key PUBLIC]... [--account] [--provenance]",
    .description =
        "Reads every case, and checks each frame against the hash chain and the chain against its "
        "seal. Exits with 0 only if every file is intact and sealed, and with 1 if one is damaged, "
        "truncated or unsealed. A plain .jsonl, or one that zstd compressed, is unsealed.\n\n"
        "The chain has no key, so whoever can rewrite a file can seal it again. To detect that, "
        "write it with --sign and check it with --key, or keep the seal that this prints somewhere else.",
    .examples = "understudy verify run.jsonl.zst\n"
                "understudy verify run.jsonl.zst --key ci.pub\n"
                "understudy verify fixtures/",
    .groups = (const struct option_group[]){{verify_options, 0},
                                            {trusted_key_options, offsetof(struct verify_args, keys)},
                                            {0}},
    .args_size = sizeof(struct verify_args),
    .takes_operands = true,
    .run = run_verify,
};
