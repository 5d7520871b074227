/* The `accounts:` section. */
#include "cli/config_tools.h"
#include "core/case/money.h"

enum { BALANCE, CURRENCY };

static const char *const account_keys[] = {"balance", "currency", NULL};

static bool read_account(struct config *config, const struct yaml *entry, struct money *opening,
                         struct error *err)
{
    struct arena *arena = config->call->arena;
    const struct yaml *members[COUNT_OF(account_keys)] = {[BALANCE] = entry->type == YAML_MAP ? NULL : entry};
    if (entry->type == YAML_MAP && !settings_sort(&config->file, entry, account_keys, members, err))
        return false;
    if (members[BALANCE] && !money_parse(arena, yaml_text(members[BALANCE]), opening))
        return settings_must_be(&config->file, members[BALANCE],
                                "a sum such as 1000.50 GBP, with no other signs", err);
    struct slice code =
        members[CURRENCY] ? currency_code(arena, yaml_text(members[CURRENCY])) : opening->currency;
    if (code.len == 0)
        return settings_must_be(&config->file, entry, "in a currency, as in '500 GBP' or {currency: GBP}",
                                err);
    if (opening->currency.len && !slice_equal(opening->currency, code))
        return settings_must_be(&config->file, members[CURRENCY], "that of the balance", err);
    opening->currency = code;
    if (currency_places(code) >= 0 && decimal_places(money_amount(*opening)) > currency_places(code))
        return settings_must_be(&config->file, entry, "a sum with no more decimals than its currency has",
                                err);
    return true;
}

static bool read_accounts_section(struct config *config, const struct yaml *section, struct error *err)
{
    struct accounts *accounts = config->call->world.accounts =
        arena_new(config->call->arena, struct accounts);
    EACH_YAML (entry, section) {
        struct account *account = list_push(config->call->arena, &accounts->list);
        account->name = entry->key->text;
        if (!read_account(config, entry, &account->opening, err))
            return false;
    }
    return true;
}

const struct config_section accounts_section = {
    {"accounts", "The opening balance and the currency of each account that tools move money between",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": [\"string\", \"object\"], "
     "\"additionalProperties\": false, \"properties\": {\"balance\": {\"type\": [\"string\", \"number\"]}, "
     "\"currency\": {\"type\": \"string\"}}}"},
    read_accounts_section};
