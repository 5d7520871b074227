#include "redact/places/vocabulary.h"

enum { LONGEST_WORD = 48, SHORTEST_ENDING = 3, LONGEST_ENDING = 9, SHORTEST_STEM = 3 };

struct word_list {
    unsigned terms;
    const char *words; /* folded */
};

static const struct word_list words[] = {
    {TERM_TRAILING, "street streets avenue ave road rd boulevard blvd lane ln terrace parkway pkwy crescent "
                    "expressway expy freeway fwy turnpike tpke causeway esplanade mews"},
    {TERM_TRAILING | TERM_WEAK,
     "st drive dr way court ct place pl square sq circle cir close highway hwy trail trl alley gardens grove "
     "row walk loop plaza quay parade pde cres ter tce av pike wharf embankment promenade crossing "
     "heights hill park ridge rise view green gate vale cove creek path mall center centre estate circuit "
     "bypass link real commons landing manor meadows point run bend hollow trace yard wynd brae quadrant "
     "garden groves estates springs spring station junction viaduct underpass overpass tunnel bridge canyon "
     "brook cliffs falls "
     "ferry field fields ford forest fork glen harbor harbour haven hills island isle knoll knolls lake "
     "lakes lodge meadow mews "
     "mill mills mission motorway mount mountain orchard oval pass pines plain plains port prairie ranch "
     "rapids rest "
     "river shore shores spur stream summit throughway track valley village ville vista wells fairway "
     "ridgeway approach chase "
     "arcade broadwalk boardwalk concourse courts extension"},
    {TERM_TRAILING | TERM_NUMBERED,
     "straße strasse gasse allee platz chaussee straat laan steenweg gatan vagen torget stigen backen "
     "bulevardi vej gade veien vegen katu "
     "utca utja korut krt rakpart rkp caddesi cad sokak sokagi sokağı sk bulvari bulvarı mahallesi mah iela "
     "gatve tanav maantee mnt puiestee cesta ulica aqq aqqusinersuaq terrasse"},
    {TERM_TRAILING | TERM_NUMBERED | TERM_WEAK, "str weg ring damm ufer markt plein vag gata vei tie tee ut "
                                                "u ter kapu sor tn pst alle torg trg plads"},
    {TERM_LEADING,
     "rue impasse chemin quai calle avenida avda paseo carrer carretera ctra calzada carrera rambla placa "
     "rua "
     "travessa praca rodovia estrada viale piazza piazzale piazzetta vicolo corso strada contrada jalan jln "
     "jl lorong lebuh persiaran lengkok soi thanon đuong kalye ulica ulice aleja aleje osiedle namesti trida "
     "bulevar bulevardul calea ulitsa prospekt улица ул проспект переулок вулиця вул οδός λεωφόρος λεωφ "
     "πλατεία"},
    {TERM_LEADING | TERM_WEAK,
     "via avenue av ave boulevard bd blvd allee place plaza pl cours route camino "
     "largo alameda ronda pasaje ul al os plac str trg gang gg lor taman pho duong "
     "cite passage quadra beco cra c r nam cuesta glorieta pasadizo urbanizacion acceso borgo rotonda "
     "viaduto vereda ladeira viela praia conjunto residencial lungomare salita"},
    {TERM_UNIT | TERM_DWELLING, "apartment apt apto suite ste blk psc postbus postfach postboks apartado"},
    {TERM_UNIT, "unit flat floor fl building bldg block blok room rm box bag lot level piso depto wohnung "
                "appartement appartamento piano interno puerta planta studio bp rt rw kav moo shop"},
    {TERM_COMPASS | TERM_GENERIC,
     "north south east west northeast northwest southeast southwest ne nw se sw"},
    {TERM_COMPASS, "n s e w"},
    {TERM_FLEET, "fpo"},
    {TERM_COMPOUND | TERM_WEAK, "broadway kingsway queensway"},
    {TERM_PARTICLE,
     "de del della delle dei degli di da do dos das du des la le les las los el al l d van von "
     "der den ten y e i bin ibn"},
    {TERM_GENERIC, "street st avenue ave road rd boulevard blvd lane ln drive dr way place court ct circle "
                   "square terrace highway hwy parkway pkwy crescent apartment apt suite ste unit flat floor "
                   "building blk po box psc no rue via viale piazza corso calle paseo rua avenida strasse ul "
                   "ulica utca jalan jl soi de la du des del di da do and uss usns usnv uscgc"},
    {TERM_STOP,
     "a about after all also am an and any are as at be because been before between but by call can could "
     "did does each every for from had has have he hello her here hi him his how i if in into is it its just "
     "me meet more my near next no not now of off ok okay on only or other our out over per please she "
     "should "
     "so some take than thanks that the their them then there these they this those to today tomorrow too "
     "until up us visit was we were what when where which who why will with would yes you your pm monday "
     "tuesday wednesday thursday friday saturday sunday"},
    {TERM_MEASURE,
     "second seconds sec ms minute minutes min mins hour hours hr hrs day days week weeks month "
     "months year years mile miles km kg mb gb bytes meters metres feet blocks percent people "
     "guests passengers adults tickets seats items units times stars points tokens rows records "
     "views users stops bags bedroom bedrooms dollars euros pounds yen baht rupiah ringgit pesos "
     "dong usd eur gbp sgd myr idr thb php vnd inr jpy"},
    {TERM_ADDRESS, "address addr adresse direccion indirizzo endereco alamat live lives lived living reside "
                   "resides resided residing located situated wohne habite vivo"},
    {TERM_DELIVERY, "ship shipped deliver delivered delivery send sent mail mailed move moved moving "
                    "relocated staying home house office corner location destination"},
    {TERM_POSTCODE, "zip zipcode postcode postal plz cep pincode eircode poskod postleitzahl kodepos"},
    {TERM_PHONE,
     "phone phones phoned telephone tel ph mobile mob cell cellphone handphone hp landline hotline helpline "
     "fax whatsapp wa viber telegram wechat zalo imessage facetime sms call calls called calling caller "
     "callback text texts texted texting reach reached reachable contact contacted dial dialled dialed ring "
     "rang voicemail telefon telefono telefone telefoon telp telepon celular movil portable handy rufnummer "
     "hubungi thoai sđt тел телефон"},
    {TERM_OTHER,
     "order orders invoice tracking track ref reference confirmation booking reservation ticket case account "
     "acct serial sku isbn ean upc barcode id code version build transaction txn receipt policy claim parcel "
     "shipment item product part model batch total amount balance price cost costs paid revenue budget "
     "population timestamp epoch flight pin otp card routing iban ssn passport license licence membership "
     "loyalty voucher coupon issue error port seed usd eur gbp sgd myr idr thb php vnd inr jpy rp rs gate "
     "terminal page chapter step row"},
    {TERM_FILLER,
     "number numbers no nr num numero nomor is was s are at on me us him her them to back my our "
     "your his their the new now or it be a via code please"},
    {TERM_BIRTH,
     "born dob birth birthday birthdate bday geboren geburtsdatum geburtstag naissance nacimiento "
     "nacido nacida nascimento nascita geboortedatum lahir sinh"},
};

static const struct word_list endings[] = {
    {TERM_COMPOUND, "straße strasse gasse allee platz straat steenweg gracht plein dreef gatan vagen "
                    "vej gade stræde strade vænget veien vegen gaten katu kuja polku straeti stræti vegur "
                    "braut"},
    {TERM_COMPOUND | TERM_WEAK, "str weg damm ufer markt steig laan kade dijk singel hof vag gata vei veg "
                                "stien bakken baan pad steeg grand vangen tie ntie raitti ranta tori ova "
                                "nska vska lska cka eva iceva skeho"},
};

void mark_words_of_terms(struct word_table *table, unsigned terms, uint32_t bits)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].terms & terms)
            word_table_mark(table, words[i].words, bits);
}

static void fill_words(struct word_table *table)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        word_table_mark(table, words[i].words, words[i].terms);
}

static void fill_endings(struct word_table *table)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        word_table_mark(table, endings[i].words, endings[i].terms);
}

/* By its last letters, a bit for each length of ending. */
static void fill_tails(struct word_table *table)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        for (struct slice rest = slice_of(endings[i].words); rest.len;) {
            struct slice ending = slice_cut(&rest, ' ');
            *word_table_put(table, slice_from(ending, ending.len - SHORTEST_ENDING)) |= 1U << ending.len;
        }
    }
}

unsigned terms_of_ending(struct slice folded)
{
    static struct word_table by_tail = {fill_tails}, by_ending = {fill_endings};
    size_t tail = min_size(folded.len, SHORTEST_ENDING);
    uint32_t lengths = word_table_get(&by_tail, slice_at(folded.ptr + folded.len - tail, tail));
    unsigned terms = 0;
    for (size_t len = LONGEST_ENDING; lengths && !terms && len >= SHORTEST_ENDING; len--)
        if (lengths >> len & 1 && folded.len >= len + SHORTEST_STEM - (len > 4))
            terms = word_table_get(&by_ending, slice_from(folded, folded.len - len));
    return terms;
}

static unsigned terms_of_folded(struct slice word)
{
    static struct word_table by_word = {fill_words};
    unsigned terms = word_table_get(&by_word, word);
    return terms || word.len == 0 ? terms : terms_of_ending(word);
}

unsigned terms_of(struct slice word)
{
    if (word.len > LONGEST_WORD)
        return 0;
    if (is_ascii(word))
        return terms_of_folded(word);
    AUTO_BUFFER struct buffer folded = {0};
    fold(&folded, word);
    return terms_of_folded(buffer_slice(&folded));
}
