#include "redact/fields.h"

#include "core/wire/credential.h"
#include "redact/word_table.h"
#include "redact/words.h"

#include <assert.h>

enum { MAX_NAME_BYTES = 96, MAX_RULE_WORDS = 4, MAX_MEANINGS = 1024 };

#define ANY_SUBJECT SUBJECT_COUNT

/* A rule fits a name whose last words, joined, are one of its endings. The longest ending wins. */
static const struct {
    enum role role;
    enum subject within;
    const char *endings;
} rules[] = {
    {ROLE_NAME, ANY_SUBJECT,
     "firstname lastname middlename givenname givennames familyname surname forename maidenname nickname "
     "preferredname fname lname nameoncard cardholder accountholder vorname nachname prenom apellido "
     "apellidos nombrecompleto familienname geburtsname nomdefamille nomcomplet cognome sobrenome "
     "nomecompleto "
     "voornaam achternaam imie nazwisko fornamn efternamn fornavn efternavn etunimi sukunimi namalengkap "
     "namadepan namabelakang namapenuh hoten hovaten birthname"},
    {ROLE_PERSON, ANY_SUBJECT, "fullname legalname realname"},
    {ROLE_BARE_NAME, SUBJECT_UNKNOWN, "name displayname"},
    {ROLE_NAME, SUBJECT_PERSON,
     "name names displayname fullname legalname realname nombre nom nome naam nama"},
    {ROLE_NAME, SUBJECT_NAME, "first last middle given family full formatted display text value"},
    {ROLE_PERSON, SUBJECT_ADDRESS, "name"},
    {ROLE_PERSON, SUBJECT_CARD, "name"},
    {ROLE_USERNAME, ANY_SUBJECT, "username screenname"},
    {ROLE_USERNAME, SUBJECT_PERSON, "login handle"},
    {ROLE_TOKEN_SUBJECT, SUBJECT_PERSON, "sub"},
    {ROLE_EMAIL, ANY_SUBJECT, "email emails emailaddress correo courriel"},
    {ROLE_PHONE, ANY_SUBJECT,
     "phone phones phonenumber phonenumbers phoneno telephone telephonenumber tel mobile mobilenumber "
     "mobileno "
     "cell cellphone fax msisdn whatsapp contactnumber callerid waid "
     "telefon telefono telefone telefoon telefonnummer telefoonnummer handynummer celular movil cellulare "
     "telepon "
     "nohp nomorhp sodienthoai dienthoai"},
    {ROLE_PHONE, SUBJECT_PHONE, "number value home work national international"},
    {ROLE_CARD, ANY_SUBJECT,
     "cardnumber cardno cardnum ccnumber ccnum pan creditcard debitcard kartennummer kreditkartennummer "
     "numerotarjeta numerodetarjeta numerocarte numerodecarte nomorkartu"},
    {ROLE_CARD_EXPIRY, ANY_SUBJECT, "expmonth expirymonth expirationmonth ccexp cardexp"},
    {ROLE_CARD_EXPIRY, SUBJECT_CARD,
     "exp expiry expiration expires expdate expirydate expirationdate validthru month"},
    {ROLE_CARD, SUBJECT_CARD, "number"},
    {ROLE_STREET, ANY_SUBJECT,
     "street streetaddress streetname streetnumber housenumber addressline addresslines streetline "
     "strasse hausnummer straat huisnummer calle ulica"},
    {ROLE_STREET, SUBJECT_ADDRESS, "line lines unit apartment apt suite flat building number"},
    {ROLE_ADDRESS, ANY_SUBJECT,
     "address addresses addr adresse anschrift direccion domicilio indirizzo endereco morada adres alamat "
     "diachi"},
    {ROLE_ADDRESS, SUBJECT_ADDRESS, "formatted full text value"},
    {ROLE_POSTCODE, ANY_SUBJECT,
     "zip zipcode postcode postalcode postal plz postleitzahl codigopostal codepostal cep kodepos poskod "
     "kodpocztowy postnummer eircode"},
    {ROLE_BIRTH_DATE, ANY_SUBJECT,
     "dob dateofbirth birthdate birthday born bornon geburtsdatum geburtstag fechanacimiento "
     "fechadenacimiento "
     "datenaissance datedenaissance datadinascita datanascimento datadenascimento geboortedatum "
     "dataurodzenia "
     "tanggallahir tarikhlahir ngaysinh"},
    {ROLE_BIRTH_DATE, SUBJECT_BIRTH, "day dd date value iso"},
    {ROLE_IDENTIFIER, ANY_SUBJECT,
     "ssn socialsecuritynumber passport passportnumber passportno nationalid taxid nric iban "
     "bankaccountnumber "
     "driverslicense driverlicense drivinglicence driverslicensenumber cvv cvc securitycode pin "
     "cardverificationvalue cvn accountnumber accountno acctnumber acctno bankaccount kontonummer "
     "rekeningnummer "
     "nomorrekening norekening sotaikhoan driverslicence driverlicence drivinglicense driverlicensenumber "
     "driverslicencenumber drivinglicencenumber drivinglicensenumber licensenumber licencenumber dlnumber "
     "passportid pasaporte passeport passaporto paspor reisepassnummer passnummer hochieu socialsecurity "
     "ssnlast "
     "itin taxnumber taxidnumber tinnumber idnumber nationalidnumber identitynumber idcardnumber citizenid "
     "governmentid personalnumber nino ninumber nationalinsurancenumber nhsnumber nhsno dni nie nif "
     "codicefiscale "
     "fiscalcode nir numerosecu steuerid steuernummer ausweisnummer bsn rijksregisternummer niss pesel "
     "personnummer hetu henkilotunnus cpr cprnummer ppsn ppsnumber nricnumber nricno nricfin finnumber mykad "
     "icnumber icno nokp nik ktp npwp thaiid philsys philsysnumber psn sss sssnumber sssno umid cccd cmnd "
     "aadhaar cpf mrn medicalrecordnumber licenseplate licenceplate numberplate"},
    {ROLE_IDENTIFIER, SUBJECT_PERSON, "tin fin ic pps"},
    {ROLE_IDENTIFIER, SUBJECT_CARD, "verificationvalue csc cid"},
    {ROLE_IDENTIFIER, SUBJECT_DOCUMENT, "number value"},
    {ROLE_SECRET, SUBJECT_SECRET, "key value pass"},
    {ROLE_SECRET, ANY_SUBJECT,
     "passwort kennwort contrasena motdepasse senha wachtwoord haslo katasandi katalaluan matkhau "
     "securityanswer secretanswer"},
    {ROLE_COOKIES, ANY_SUBJECT, "cookie cookies"},
    {ROLE_SET_COOKIE, ANY_SUBJECT, "setcookie"},
    {ROLE_LABEL, ANY_SUBJECT,
     "city town locality state province region county country role type object model currency timezone color "
     "colour month brand useragent version forwardedhost sku"},
};

/* A plural names the same subject. */
static const struct {
    enum subject subject;
    const char *nouns;
} subjects[] = {
    {SUBJECT_PERSON,
     "applicant attendee author beneficiary billing buyer caller child children client contact customer "
     "dependent driver employee guardian guest holder insured kin me member owner participant passenger "
     "patient "
     "payee payer people person policyholder profile recipient requester rider sender shopper spouse student "
     "subscriber traveler traveller user visitor assignee submitter collaborator cliente kunde klant "
     "pelanggan usuario "
     "utilisateur pasajero passager"},
    {SUBJECT_THING,
     "agent airline airport app brand business category company event file function hotel "
     "merchant model organisation organization plan product project repo repository restaurant "
     "schema server service shop store team tool vendor venue"},
    {SUBJECT_NAME, "name"},
    {SUBJECT_ADDRESS, "address addresses addr shipping"},
    {SUBJECT_PHONE, "phone phonenumber telephone mobile"},
    {SUBJECT_BIRTH, "dob birth birthday birthdate born"},
    {SUBJECT_CARD, "card"},
    {SUBJECT_DOCUMENT,
     "passport licence ssn nationalid idcard driverslicense identitydocument taxid bankaccount"},
    {SUBJECT_SECRET, "auth credential password secret token apikey"},
};

/* These only wrap what their parent, or the word before them, describes. */
static const char wrappers[] = "attributes data details edges fields info information list node nodes "
                               "properties record records result results";

struct meaning {
    uint8_t roles[SUBJECT_COUNT];
    uint8_t subject;
    bool wraps;
};

/* A table gives each word its place here, and 0 to all others. They never change once it is filled. */
static struct meaning meanings[MAX_MEANINGS];

static struct meaning *next_meaning(struct word_table *table, struct slice *words)
{
    if (words->len == 0)
        return NULL;
    uint32_t *place = word_table_put(table, slice_cut(words, ' '));
    if (!*place)
        *place = (uint32_t)table->count;
    assert(*place < MAX_MEANINGS);
    return &meanings[*place];
}

static void fill_meanings(struct word_table *table)
{
    struct meaning *meaning;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        for (struct slice rest = slice_of(rules[i].endings); (meaning = next_meaning(table, &rest));)
            for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
                if (rules[i].within == subject || rules[i].within == ANY_SUBJECT)
                    meaning->roles[subject] = (uint8_t)rules[i].role;
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        for (struct slice rest = slice_of(subjects[i].nouns); (meaning = next_meaning(table, &rest));)
            meaning->subject = (uint8_t)subjects[i].subject;
    for (struct slice rest = slice_of(wrappers); (meaning = next_meaning(table, &rest));)
        meaning->wraps = true;
}

/* A name's letters in lower case, and where each of its words starts among them. */
struct name {
    char letters[MAX_NAME_BYTES];
    uint8_t starts[MAX_NAME_BYTES + 1];
    size_t words;
};

static void split_name(struct name *name, struct slice text)
{
    text = slice_from(text, text.len - min_size(text.len, MAX_NAME_BYTES));
    uint8_t len = 0;
    name->words = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i], before = byte_at(text, i - 1);
        if (!is_alpha(c))
            continue;
        if (!is_alpha(before) || (is_upper(c) && (is_lower(before) || is_lower(byte_at(text, i + 1)))))
            name->starts[name->words++] = len;
        name->letters[len++] = to_lower(c);
    }
    name->starts[name->words] = len;
}

static struct slice joined(const struct name *name, size_t first, size_t end)
{
    return slice_at(name->letters + name->starts[first], (size_t)(name->starts[end] - name->starts[first]));
}

static const struct meaning *meaning_of(struct slice letters)
{
    static struct word_table places = {fill_meanings};
    return &meanings[word_table_get(&places, letters)];
}

static enum subject subject_of_noun(struct slice noun)
{
    enum subject subject = meaning_of(noun)->subject;
    if (!subject && slice_ends_with(noun, S("s")))
        return meaning_of(slice_head(noun, noun.len - 1))->subject;
    return subject;
}

/* What the first `end` words of a name describe. */
static enum subject subject_of_words(const struct name *name, size_t end, enum subject within)
{
    while (end && meaning_of(joined(name, end - 1, end))->wraps)
        end--;
    if (end == 0)
        return within;
    enum subject compound = end > 1 ? subject_of_noun(joined(name, end - 2, end)) : SUBJECT_UNKNOWN;
    return compound ? compound : subject_of_noun(joined(name, end - 1, end));
}

static enum role role_of_words(const struct name *name, enum subject within)
{
    for (size_t taken = min_size(name->words, MAX_RULE_WORDS); taken; taken--) {
        size_t first = name->words - taken;
        const struct meaning *meaning = meaning_of(joined(name, first, name->words));
        enum role role =
            meaning == meanings ? ROLE_TEXT : meaning->roles[subject_of_words(name, first, within)];
        /* In "file_name" or "queue_name" the first word has already said whose name it is. */
        if (role && !(role == ROLE_BARE_NAME && first > 0))
            return role;
    }
    return ROLE_TEXT;
}

struct field field_named(struct slice text, enum subject within)
{
    struct name name;
    split_name(&name, text);
    struct field field = {role_of_words(&name, within), subject_of_words(&name, name.words, within)};
    if (field.role == ROLE_ADDRESS && is_digit(byte_at(text, text.len - 1)))
        field.role = ROLE_STREET;
    if (field.role == ROLE_COOKIES || field.role == ROLE_SET_COOKIE)
        return field;
    if (is_credential_name(text))
        field.role = slice_ends_with_nocase(text, S("authorization")) ? ROLE_AUTHORIZATION : ROLE_SECRET;
    else if (!field.role && field.subject == SUBJECT_PERSON && name.words &&
             !meaning_of(joined(&name, name.words - 1, name.words))->wraps)
        field.role = ROLE_PERSON;
    return field;
}

bool names_quantity(struct slice text)
{
    struct name name;
    split_name(&name, text);
    return name.words &&
           slice_is_one_of(
               joined(&name, name.words - 1, name.words),
               "amount price total subtotal balance fee cost cents quantity qty count tokens points miles "
               "timestamp created updated at ms");
}

static enum subject subject_named(struct slice text)
{
    struct name name;
    split_name(&name, text);
    return subject_of_words(&name, name.words, SUBJECT_UNKNOWN);
}

enum subject subject_of_path(struct slice path)
{
    /* The last segment may be an id or a verb, so the one before it counts too. */
    for (int tried = 0; tried < 2; tried++) {
        while (slice_ends_with(path, S("/")))
            path.len--;
        size_t start = slice_find_last_byte(path, '/') + 1;
        struct slice segment = slice_from(path, start);
        bool is_id = count_digits(segment) > 0;
        enum subject subject = is_id ? SUBJECT_UNKNOWN : subject_named(segment);
        if (subject || !(is_id || slice_is_one_of(segment, "search lookup find create update")))
            return subject;
        path.len = start;
    }
    return SUBJECT_UNKNOWN;
}
