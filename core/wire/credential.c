#include "core/wire/credential.h"

#include "core/base/attributes.h"

enum { MAX_NAME_LETTERS = 96 };

struct ending {
    struct slice letters;
    const char *unless_after; /* words that give the ending another meaning */
};

/* Comparisons skip credentials, so a token that says what to act on must not pass for one. */
static const struct ending endings[] = {
    {S_INIT("token"),
     "page paging pagination next prev previous continuation continue cursor sync delta resume "
     "scroll idempotency idempotence clientrequest progress max min per first last stop eos bos "
     "pad payment paymentmethod card source bank quote offer booking order cart checkout"},
    {S_INIT("signature"), "mail function method thought has require requires required"},
    {S_INIT("secret"), "is"},
    {S_INIT("password"), "has require requires"},
    {S_INIT("credentials"), "allow with"},
    {S_INIT("authorization"), "prior pre return payment requires"},
    {S_INIT("cookie")},
    {S_INIT("credential")},
    {S_INIT("passwd")},
    {S_INIT("passphrase")},
    {S_INIT("passcode")},
    {S_INIT("passwordhash")},
    {S_INIT("passwordconfirmation")},
    {S_INIT("apikey")},
    {S_INIT("appkey")},
    {S_INIT("applicationkey")},
    {S_INIT("authkey")},
    {S_INIT("accesskey")},
    {S_INIT("accesskeyid")},
    {S_INIT("secretkey")},
    {S_INIT("privatekey")},
    {S_INIT("signingkey")},
    {S_INIT("encryptionkey")},
    {S_INIT("subscriptionkey")},
    {S_INIT("functionskey")},
    {S_INIT("masterkey")},
    {S_INIT("licensekey")},
    {S_INIT("sessionkey")},
    {S_INIT("clientassertion")},
    {S_INIT("codeverifier")},
    {S_INIT("hmacsha")},
    {S_INIT("jwt")},
};

static bool ends_with_any(struct slice letters, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len;)
        if (slice_ends_with(letters, slice_cut(&rest, ' ')))
            return true;
    return false;
}

bool is_credential_name(struct slice name)
{
    char kept[MAX_NAME_LETTERS];
    struct slice letters = slice_at(kept, 0);
    for (size_t i = name.len - min_size(name.len, sizeof(kept)); i < name.len; i++)
        if (is_alpha(name.ptr[i]))
            kept[letters.len++] = to_lower(name.ptr[i]);
    if (letters.len == 0)
        return false;
    char last = kept[letters.len - 1];
    for (const struct ending *e = endings; e < endings + COUNT_OF(endings); e++)
        if (e->letters.ptr[e->letters.len - 1] == last && slice_ends_with(letters, e->letters))
            return !ends_with_any(slice_head(letters, letters.len - e->letters.len), e->unless_after);
    return slice_is_one_of(letters, "auth xauth authentication bearer pwd sig otp totp");
}
