#include "redact/ids/schemes.h"

#include "redact/kinds.h"
#include "redact/words.h"

static unsigned value_of(char c)
{
    return (unsigned)(is_digit(c) ? c - '0' : c - 'a' + 10);
}

static uint64_t number_of(const char *digits, size_t len)
{
    uint64_t number = 0;
    for (size_t i = 0; i < len; i++)
        number = number * 10 + value_of(digits[i]);
    return number;
}

/* A weight is a digit, or a letter from "a" for 10. */
static unsigned weighted(const char *id, const char *weights)
{
    unsigned sum = 0;
    for (size_t i = 0; weights[i]; i++)
        sum += value_of(id[i]) * value_of(weights[i]);
    return sum;
}

static bool us_ssn(const char *id)
{
    uint64_t area = number_of(id, 3);
    return area && area != 666 && area < 900 && number_of(id + 3, 2) && number_of(id + 5, 4);
}

static bool us_itin(const char *id)
{
    uint64_t group = number_of(id + 3, 2);
    return id[0] == '9' && group >= 70 && group != 89 && group != 93;
}

static bool uk_nino(const char *id)
{
    return !is_any_of(id[0], "dfiquv") && !is_any_of(id[1], "dfioquv") && is_any_of(id[8], "abcd") &&
           !slice_is_one_of(slice_at(id, 2), "bg gb kn nk nt tn zz");
}

static bool uk_nhs(const char *id)
{
    return weighted(id, "a987654321") % 11 == 0;
}

static bool es_dni(const char *id)
{
    uint64_t first = is_digit(id[0]) ? value_of(id[0]) : value_of(id[0]) - value_of('x');
    return first < 10 && id[8] == "trwagmyfpdxbnjzsqvhlcke"[(first * 10000000 + number_of(id + 1, 7)) % 23];
}

static bool it_fiscal_code(const char *id)
{
    static const uint8_t worth[] = {1,  0,  5, 7, 9, 13, 15, 17, 19, 21, 2,  4,  18,
                                    20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24, 23};
    unsigned sum = 0;
    for (size_t i = 0; i < 15; i++) {
        unsigned index = value_of(id[i]) - (is_digit(id[i]) ? 0 : 10);
        sum += i % 2 ? index : worth[index];
    }
    return is_any_of(id[8], "abcdehlmprst") && value_of(id[15]) - 10 == sum % 26;
}

/* Corsica's departments, 2A and 2B, count as 19 and 18. */
static bool fr_nir(const char *id)
{
    uint64_t department = is_digit(id[6]) ? number_of(id + 5, 2) : id[6] == 'a' ? 19 : 18;
    uint64_t number = (number_of(id, 5) * 100 + department) * 1000000 + number_of(id + 7, 6);
    return is_any_of(id[0], "1278") && (is_digit(id[6]) || (id[5] == '2' && id[6] <= 'b')) &&
           97 - number % 97 == number_of(id + 13, 2);
}

static bool de_identity_card(const char *id)
{
    for (size_t i = 0; i < 9; i++)
        if (is_any_of(id[i], "abdeioqsu"))
            return false;
    return weighted(id, "731731731") % 10 == value_of(id[9]);
}

/* Exactly one digit of the first ten is repeated, and the last is their ISO 7064 check. */
static bool de_tax_id(const char *id)
{
    unsigned seen[10] = {0}, repeated = 0, product = 10;
    for (size_t i = 0; i < 10; i++) {
        unsigned times = ++seen[value_of(id[i])];
        repeated += times == 2 || times == 4;
        product = ((value_of(id[i]) + product + 9) % 10 + 1) * 2 % 11;
    }
    return id[0] != '0' && repeated == 1 && (11 - product) % 10 == value_of(id[10]);
}

static bool nl_bsn(const char *id)
{
    return weighted(id, "98765432a") % 11 == 0;
}

static bool be_born_before_2000(const char *id)
{
    return 97 - number_of(id, 9) % 97 == number_of(id + 9, 2);
}

static bool be_born_since_2000(const char *id)
{
    return 97 - (2000000000 + number_of(id, 9)) % 97 == number_of(id + 9, 2);
}

static bool pl_pesel(const char *id)
{
    return weighted(id, "13791379131") % 10 == 0;
}

static bool se_short(const char *id)
{
    return passes_luhn(slice_at(id, 10));
}

static bool se_long(const char *id)
{
    return (number_of(id, 2) == 19 || number_of(id, 2) == 20) && se_short(id + 2);
}

static bool fi_check(const char *date, const char *serial)
{
    uint64_t number = number_of(serial, 3);
    return number >= 2 && number < 900 &&
           serial[3] == "0123456789abcdefhjklmnprstuvwxy"[(number_of(date, 6) * 1000 + number) % 31];
}

static bool fi_with_dash(const char *id)
{
    return fi_check(id, id + 6);
}

static bool fi_with_letter(const char *id)
{
    return is_any_of(id[6], "abcdefuvwxy") && fi_check(id, id + 7);
}

static bool pt_nif(const char *id)
{
    return id[0] != '0' && (11 - weighted(id, "98765432") % 11) % 11 % 10 == value_of(id[8]);
}

static bool pt_citizen_card(const char *id)
{
    unsigned sum = 0;
    for (size_t i = 0; i < 12; i++) {
        unsigned value = value_of(id[i]);
        sum += i % 2 ? value : value > 4 ? value * 2 - 9 : value * 2;
    }
    return sum % 10 == 0;
}

static bool ie_check(const char *id, unsigned second_letter)
{
    return id[7] == "wabcdefghijklmnopqrstuv"[(weighted(id, "8765432") + 9 * second_letter) % 23];
}

static bool ie_pps(const char *id)
{
    return ie_check(id, 0);
}

static bool ie_pps_long(const char *id)
{
    return is_any_of(id[8], "abh") ? ie_check(id, value_of(id[8]) - 9)
                                   : is_any_of(id[8], "wtx") && ie_check(id, 0);
}

static bool sg_nric(const char *id)
{
    const char *letters = is_any_of(id[0], "st") ? "jzihgfedcba"
                          : id[0] == 'm'         ? "xwutrqpnjlk"
                                                 : "xwutrqpnmlk";
    unsigned offset = is_any_of(id[0], "tg") ? 4 : id[0] == 'm' ? 3 : 0;
    return is_any_of(id[0], "stfgm") && id[8] == letters[(weighted(id + 1, "2765432") + offset) % 11];
}

/* There is no check digit, but some codes for the place of birth are not in use. */
static bool my_mykad(const char *id)
{
    return !slice_is_one_of(slice_at(id + 6, 2), "00 17 18 19 20 69 70 73 80 81 94 95 96 97");
}

static bool id_nik(const char *id)
{
    return slice_is_one_of(slice_at(id, 2),
                           "11 12 13 14 15 16 17 18 19 21 31 32 33 34 35 36 51 52 53 61 62 63 "
                           "64 65 71 72 73 74 75 76 81 82 91 92 93 94 95 96") &&
           number_of(id + 2, 2) && number_of(id + 4, 2) && number_of(id + 12, 4);
}

static bool th_citizen_id(const char *id)
{
    return !is_any_of(id[0], "09") && (11 - weighted(id, "dcba98765432") % 11) % 10 == value_of(id[12]);
}

static bool vn_cccd(const char *id)
{
    return number_of(id, 3) >= 1 && number_of(id, 3) <= 96;
}

#define BE_CUES "rijksregisternummer|registre national|niss|insz|national number"
#define SE_CUES "personnummer|personnr|samordningsnummer"
#define FI_CUES "hetu|henkilotunnus|sotu"
#define IE_CUES "pps|ppsn"
#define PH_TIN_CUES "tin|bir"

const struct scheme schemes[] = {
    {S_INIT("999999999"), us_ssn, "my social|ss|tin", "999-99-9999"},
    {S_INIT("k99999999"), us_itin, "itin|tin", "999-99-9999"},
    {S_INIT("aa999999a"), uk_nino, "nino|ni", "AA 99 99 99 A|AA 999999 A|AA999999A"},
    {S_INIT("9999999999"), uk_nhs, "nhs|chi"},
    {S_INIT("99999999a"), es_dni, "dni|nif", "99999999A|99999999-A|99.999.999-A"},
    {S_INIT("K9999999a"), es_dni, "nie|nif", "A9999999A|A-9999999-A"},
    {S_INIT("aaaaaayyMdda999a"), it_fiscal_code, "cf", "AAAAAA99A99A999A|aaaaaa99a99a999a", 40},
    {S_INIT("kyymm9x99999999"), fr_nir, "nir|insee|secu|vitale",
     "9 99 99 99 999 999 99|9 99 99 9A 999 999 99"},
    {S_INIT("Kxxxxxxxx9"), de_identity_card, "ausweis|perso"},
    {S_INIT("99999999999"), de_tax_id, "idnr|steuer|steuernummer|identifikationsnummer|tin"},
    {S_INIT("999999999"), nl_bsn, "bsn|sofinummer"},
    {S_INIT("yymmdd99999"), be_born_before_2000, BE_CUES, "99.99.99-999.99", 0, 20},
    {S_INIT("yymmdd99999"), be_born_since_2000, BE_CUES, "99.99.99-999.99", 0, 20},
    {S_INIT("yymmdd99999"), pl_pesel, "pesel", NULL, 0, 20},
    {S_INIT("yymmdd9999"), se_short, SE_CUES, "999999-9999", 60},
    {S_INIT("yyyymmdd9999"), se_long, SE_CUES, NULL, 60},
    {S_INIT("ddmmyy999x"), fi_with_dash, FI_CUES, "999999-999A|999999-9999"},
    {S_INIT("ddmmyyK999x"), fi_with_letter, FI_CUES, "999999A999A|999999A9999"},
    {S_INIT("ddmmyyk999"), NULL, "cpr|personnummer"}, /* Denmark gave up its check in 2007 */
    {S_INIT("k99999999"), pt_nif, "nif|contribuinte"},
    {S_INIT("999999999KK9"), pt_citizen_card, "cc|cidadao", "99999999 9 AA9"},
    {S_INIT("9999999a"), ie_pps, IE_CUES, "9999999A"},
    {S_INIT("9999999aK"), ie_pps_long, IE_CUES, "9999999AA"},
    {S_INIT("K9999999a"), sg_nric, "fin|ic|singpass", "A9999999A|a9999999a"},
    {S_INIT("yymmdd999999"), my_mykad, "ic|kp", "999999-99-9999"},
    {S_INIT("kk9999ddmmyy9999"), id_nik, "nik|kk", NULL, 40},
    {S_INIT("k999999999999"), th_citizen_id, "thai id|บัตร", "9-9999-99999-99-9|9 9999 99999 99 9"},
    {S_INIT("999999999999"), NULL, "psn|umid|crn|philhealth|" PH_TIN_CUES}, /* the Philippines */
    {S_INIT("9999999999999999"), NULL, "pcn|philid"},
    {S_INIT("9999999999"), NULL, "sss", "99-9999999-9"},
    {S_INIT("999999999"), NULL, PH_TIN_CUES},
    {S_INIT("k99kyy999999"), vn_cccd, "cmt|dinh danh"},
};

const size_t scheme_count = COUNT_OF(schemes);
_Static_assert(COUNT_OF(schemes) <= 64, "a set of schemes is one word");

bool scheme_fits(const struct scheme *scheme, struct slice id)
{
    if (id.len != scheme->form.len)
        return false;
    for (size_t i = 0; i < id.len; i++) {
        char mark = scheme->form.ptr[i], c = id.ptr[i];
        if (!(mark == 'x' ? is_alnum(c) : is_any_of(mark, "aMK") ? is_lower(c) : is_digit(c)))
            return false;
    }
    return true;
}

unsigned scheme_part(const struct scheme *scheme, const char *id, char letter)
{
    size_t at = slice_find_byte(scheme->form, letter);
    return at == NOT_FOUND ? 0 : (unsigned)number_of(id + at, 2);
}

static bool part_is_within(const struct scheme *scheme, const char *id, char letter, unsigned shift,
                           unsigned most)
{
    unsigned part = scheme_part(scheme, id, letter) % (shift ? shift : 100);
    return (part >= 1 && part <= most) || slice_find_byte(scheme->form, letter) == NOT_FOUND;
}

bool scheme_accepts(const struct scheme *scheme, const char *id)
{
    return part_is_within(scheme, id, 'm', scheme->month_shift, 12) &&
           part_is_within(scheme, id, 'd', scheme->day_shift, 31) && (!scheme->check || scheme->check(id));
}
