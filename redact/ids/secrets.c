/* Keys, tokens and passwords in text. */
#include "core/wire/credential.h"
#include "redact/ids/ids.h"
#include "redact/lexicon.h"
#include "redact/word_table.h"

enum {
    MIN_TOKEN_BYTES = 16,
    MIN_PASSWORD_BYTES = 4,
    MAX_SECRET_BYTES = 512,
    MAX_LINKING_WORDS = 5,
    MAX_COMMAND_BYTES = 512,
    KEY_LINE = 64
};

/* The first word of keys that announce themselves, and what follows it. */
static const struct slice prefixes[] = {
    S_INIT("sk-"),       S_INIT("sk_"),      S_INIT("rk_live_"), S_INIT("rk_test_"),    S_INIT("whsec_"),
    S_INIT("ghp_"),      S_INIT("gho_"),     S_INIT("ghs_"),     S_INIT("ghu_"),        S_INIT("ghr_"),
    S_INIT("glpat-"),    S_INIT("gsk_"),     S_INIT("hf_"),      S_INIT("github_pat_"), S_INIT("xoxb-"),
    S_INIT("xoxp-"),     S_INIT("xoxa-"),    S_INIT("xoxr-"),    S_INIT("xoxs-"),       S_INIT("xapp-"),
    S_INIT("xai-"),      S_INIT("xkeysib-"), S_INIT("AKIA"),     S_INIT("ASIA"),        S_INIT("AIza"),
    S_INIT("ya29."),     S_INIT("GOCSPX-"),  S_INIT("SG."),      S_INIT("shpat_"),      S_INIT("shpss_"),
    S_INIT("shpca_"),    S_INIT("sq0atp-"),  S_INIT("sq0csp-"),  S_INIT("npm_"),        S_INIT("pypi-AgE"),
    S_INIT("dop_v1_"),   S_INIT("pplx-"),    S_INIT("r8_"),      S_INIT("lin_api_"),    S_INIT("ntn_"),
    S_INIT("dckr_pat_"), S_INIT("hvs."),     S_INIT("ATATT"),    S_INIT("eyJ"),
};

enum { OPENING_BYTES = 2 };

static void fill_openings(struct word_table *table)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        *word_table_put(table, slice_head(prefixes[i], OPENING_BYTES)) = true;
}

static struct span token_at(struct slice text, size_t start, const char *punctuation)
{
    struct span token = {start, start};
    for (char c; is_alnum(c = byte_at(text, token.end)) || is_any_of(c, punctuation);)
        token.end++;
    while (token.end > start && text.ptr[token.end - 1] == '.')
        token.end--;
    return token;
}

/* Whether a long stretch of it switches between digits, capitals and small letters as no word does. */
static bool looks_random(struct slice token)
{
    for (struct span word = {0}; next_word(token, &word);) {
        struct slice run = span_text(token, word);
        size_t capitals = 0, digits = count_digits(run);
        for (size_t i = 0; i < run.len; i++)
            capitals += is_upper(run.ptr[i]);
        if ((run.len >= 8 && digits) || (run.len >= 12 && capitals * 4 >= run.len) || run.len >= 24)
            return true;
    }
    return false;
}

/* Keys that announce themselves, and whatever follows "Bearer". */
void detect_token(struct scan *s, struct span word)
{
    struct slice rest = slice_from(s->text, word.start);
    size_t len = word.end - word.start;
    /* Only the first word of a token starts one, so that no stretch is read twice. */
    if (is_any_of(byte_at(s->text, word.start - 1), "-_."))
        return;
    if (len == strlen("bearer") && slice_starts_with_nocase(rest, S("bearer "))) {
        struct span token = token_at(s->text, word.end + 1, "-_.~+/=");
        struct slice text = span_text(s->text, token);
        if (text.len >= MIN_TOKEN_BYTES && (count_digits(text) || looks_random(text)))
            scan_learn(s, KIND_CREDENTIAL, token);
    }
    static struct word_table openings = {fill_openings};
    if ((len < MIN_TOKEN_BYTES && !is_any_of(byte_at(s->text, word.end), "-_.")) ||
        rest.len < MIN_TOKEN_BYTES || !word_table_get(&openings, slice_head(rest, OPENING_BYTES)))
        return;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (rest.ptr[0] != prefixes[i].ptr[0] || !slice_starts_with(rest, prefixes[i]))
            continue;
        struct span token = token_at(s->text, word.start, "-_.");
        struct slice text = span_text(s->text, token);
        bool is_plain_base64 = rest.ptr[0] == 'e' && !slice_contains(text, S("."));
        if (text.len >= MIN_TOKEN_BYTES && !is_plain_base64 &&
            (looks_random(text) || count_digits(text) >= 4))
            scan_learn(s, KIND_CREDENTIAL, token);
        return;
    }
}

const char password_names[] = "password passwd passphrase passcode pwd passwort kennwort wachtwoord "
                              "contraseña contrasena senha hasło lösenord sandi laluan passe";
const char key_names[] = "key token secret apikey";

enum secret { NO_SECRET, PASSWORD, KEY };

static enum secret secret_named(struct slice text, struct span word)
{
    struct slice name = span_text(text, word);
    char first = to_lower(name.ptr[0]);
    if (slice_is_one_of(name, password_names))
        return PASSWORD;
    if (!slice_is_one_of(name, key_names))
        return NO_SECRET;
    struct span before = word_before(text, word.start);
    bool is_owned = first == 'k' && slice_is_one_of(span_text(text, before), "my our your");
    return is_owned || is_credential_name(slice_between(text, before.start, word.end)) ? KEY : NO_SECRET;
}

struct mention {
    struct span value;
    bool stated, quoted; /* after "is" or a colon; in quotation marks */
};

/* What stands at `at`: the inside of quotation marks, or all up to a space but for closing punctuation. */
static struct mention mention_at(struct slice text, size_t at)
{
    char quote = byte_at(text, at);
    bool quoted = is_any_of(quote, "\"'`");
    struct span value = {at + quoted, at + quoted};
    for (char c; (c = byte_at(text, value.end)) && value.end - at < MAX_SECRET_BYTES; value.end++)
        if (quoted ? c == quote || c == '\n' : is_space(c) || is_any_of(c, "\"<"))
            break;
    while (!quoted && value.end > value.start && is_any_of(text.ptr[value.end - 1], ".,;:!?)*'"))
        value.end--;
    return (struct mention){value, .quoted = quoted};
}

/* Skips " is ", ": " or " for my account is " after the name of a secret. */
static struct mention mention_after(struct slice text, size_t at)
{
    bool stated = false, in_aside = false;
    for (int i = 0; i <= MAX_LINKING_WORDS; i++) {
        size_t start = skip_any_of(slice_head(text, at + 8), at, " :=*");
        if (start == at)
            break;
        struct slice link = slice_between(text, at, start);
        bool marked = slice_contains(link, S(":")) || slice_contains(link, S("="));
        struct mention next = mention_at(text, start);
        struct slice word = span_text(text, next.value);
        bool states = slice_is_one_of(word, "is was to ist lautet es est é adalah ialah");
        stated |= marked;
        in_aside = !marked && !states && (in_aside || slice_is_one_of(word, "for on of"));
        if (!states && !in_aside && !slice_is_one_of(word, "now still just saya")) {
            next.stated = stated;
            return next;
        }
        stated |= states;
        at = next.value.end;
    }
    return (struct mention){0};
}

/* "my password is sunshine.", but not "my password is wrong." */
static bool is_plain_password(struct slice text, struct span name, struct span value)
{
    struct slice word = span_text(text, value);
    return slice_is_one_of(span_text(text, word_before(text, name.start)), "my") && word.len >= 6 &&
           slice_starts_with(slice_from(text, name.end), S(" is ")) && byte_at(text, value.end) != ' ' &&
           !slice_ends_with(word, S("ed")) && !slice_ends_with(word, S("ing")) &&
           !word_is(word, WORD_COMMON) &&
           !slice_is_one_of(word, "incorrect correct invalid strong secure insecure secret private forgotten "
                                  "stolen broken simple different unknown");
}

static bool looks_like_password(struct slice word)
{
    size_t unusual = 0;
    for (size_t i = 1; i < word.len; i++)
        unusual +=
            is_any_of(word.ptr[i], "!@#$%^&*+") || (is_upper(word.ptr[i]) && is_lower(word.ptr[i - 1]));
    size_t digits = count_digits(word);
    return unusual || (digits && word.len >= 6 && !(is_digit(word.ptr[0]) && slice_contains(word, S("-"))));
}

/* "my password is tr0ub4dor&3", "use API key 9f8e7d6c5b4a39281706" */
void detect_announced_secret(struct scan *s, struct span word)
{
    char next = byte_at(s->text, word.end);
    bool is_argument = next == '=' && is_any_of(byte_at(s->text, word.end + 1), "\"'");
    enum secret secret = is_argument || is_any_of(next, " :") ? secret_named(s->text, word) : NO_SECRET;
    if (!secret)
        return;
    struct mention m = mention_after(s->text, word.end);
    struct slice value = span_text(s->text, m.value);
    if (value.len < MIN_PASSWORD_BYTES || is_any_of(value.ptr[0], "{[(%/") ||
        slice_starts_with(value, S("${")) || word_is(value, WORD_PLACEHOLDER))
        return;
    if (secret == KEY
            ? value.len >= MIN_TOKEN_BYTES && looks_random(value)
            : looks_like_password(value) || (m.stated && m.quoted) ||
                  (m.stated && count_digits(value) == value.len) || is_plain_password(s->text, word, m.value))
        scan_learn(s, KIND_CREDENTIAL, m.value);
}

/* A URL is read by itself, so the options after one come as a text that starts with an option. */
static bool is_in_curl_command(struct slice text, size_t at)
{
    size_t first = skip_any_of(slice_head(text, 8), 0, " \"'\\\r\n");
    return (first > 0 && byte_at(text, first) == '-' && byte_at(text, first + 1) != ' ') ||
           slice_contains(slice_between(text, at - min_size(at, MAX_COMMAND_BYTES), at), S("curl "));
}

/* "curl -u ana:hunter2". To other commands the same option gives a user and a group. */
void detect_curl_user(struct scan *s, struct span word)
{
    struct slice text = s->text;
    if (byte_at(text, word.start - 1) != '-' || !is_any_of(byte_at(text, word.end), " =") ||
        !slice_is_one_of(span_text(text, word), "u user") || !is_in_curl_command(text, word.start))
        return;
    struct span pair = mention_at(text, word.end + 1).value;
    size_t colon = slice_find_byte(span_text(text, pair), ':');
    if (colon == NOT_FOUND)
        return;
    const struct span halves[] = {{pair.start, pair.start + colon}, {pair.start + colon + 1, pair.end}};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        struct slice half = span_text(text, halves[i]);
        bool is_email = i == 0 && slice_contains(half, S("@"));
        if (!is_email && !is_any_of(byte_at(half, 0), "${<"))
            read_as(s, ROLE_SECRET, halves[i]);
    }
}

bool read_private_key(struct scan *s, struct span span)
{
    scan_learn(s, KIND_PRIVATE_KEY, span);
    return true;
}

/* One line, of no shape: where the capitals and digits stood would give away a fifth of the key's bits. */
void make_private_key(struct buffer *out, struct dice *dice, struct slice original UNUSED)
{
    for (int i = 0; i < KEY_LINE; i++)
        buffer_add_byte(out, (char)('a' + roll(dice, 26)));
}
