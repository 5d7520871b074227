#include "redact/lexicon.h"

#include "core/base/attributes.h"
#include "redact/word_table.h"

static const struct {
    unsigned classes;
    const char *words;
} lists[] = {
    {WORD_COMMON,
     "access account acct action active add address admin agent air airline alert alpha amount annual api "
     "app "
     "approval archive area article asset attempt audit auth auto backup bag baggage balance bank base basic "
     "batch beta bin blue board body bonus book booking bot box branch brand bucket bug build bulk bundle "
     "business cabin cache call campaign cancel car card cart case cash catalog category cert certificate "
     "change channel charge chat check checkout child claim class client cloud cluster code col column "
     "comment company config contact content contract copy cost count coupon credit cus cust custom customer "
     "cycle daily data date db deal debit default delete delivery demo deploy deposit desk dev device "
     "digital "
     "discount dispute doc document domestic draft due economy edge email employee end entry env error eu "
     "event exchange exp expense export express ext external fail failed fare feature fee feed field file "
     "final first fix flag flash flight flow folder form gate get gift global group guest header help high "
     "hold holiday home host hotel hour http id image img import inbound incident index info input "
     "insurance int internal inv inventory invoice issue item job key kit label last lead ledger leg level "
     "limit line link list live loan local log login lot low loyalty mail main max meal member membership "
     "menu merchant message meta method metric min mobile mode model month monthly msg name net new next no "
     "node noreply note notice num number object offer office old online open option ord order org outbound "
     "output pack package page paid parcel part partner pass passenger patient pay payment payout paypal "
     "pending phone pickup plan plus po pod point policy pool port post premium price primary pro prod "
     "product profile project promo promotion purchase qa query queue quote rate receipt record ref "
     "reference refund region release rental reply report req request res reservation reset response result "
     "retry return review reward role room round route row rule run sale sales sample scheduled search seat "
     "secret security segment seq serial server service session set shard ship shipment shipping shop site "
     "size sku slot source special staff stage staging standard start state status step stock store stream "
     "sub subscription supplier support sync system tab table tag task tax team temp template tenant test "
     "text thread ticket tier time tmp token tool topic total trace track tracking trade transaction "
     "transfer travel trial trip tx txn type unit update upgrade upload usage use user val value variant "
     "vendor version video view visa voucher wallet warehouse web webhook week weekly wire work worker year "
     "zone billing accounts hello enquiries notifications password assistant function approved declined "
     "accepted required provide enter confirm mastercard amex inc ltd llc corp gmbh co utf sha iso rfc"},
    {WORD_COMMON, "ids bonjour bonsoir merci hola gracias danke hallo ciao grazie obrigado obrigada namaste "
                  "congrats congratulations goodbye cheers regards god"},
    {WORD_COMMON | WORD_GRAMMAR,
     "a about after all also am and any are as at be been before but by for from had has have her here him "
     "his how i if in into is it its me more my not of on one or other our out over per please she that the "
     "their them then there these they this those to too two up us was we were what when where which who why "
     "with would yes you your minute minutes min mins hours days miles km blocks"},
    {WORD_NAMESAKE,
     "al amber an angel april archer art ash august autumn baker ball banks bar barber bass bay beach bean "
     "bear bell berry best bill bird bishop black bond booth bridge bridges bright brook brooks brown buck "
     "bud burns bush butler camp can candy carol carpenter carter case cash castle chance chase cherry chip "
     "christian church clay cliff close cole cook crane cross crystal daisy dale dawn day dean dear do dot "
     "drew duke earl early east english faith fall fields fish fisher flowers ford forest foster fox frank "
     "free french friend frost gene glass go gold golden good grace grant gray green grey guy hall hand "
     "harmony hazel he head heath hill holly hood hope house hunt hunter iris ivy jack jade jan jean joy "
     "judge june just key king knight lake lamb lance land lane law lily little lock long love low ma major "
     "man march mark marsh mason max may mercy miles mills min moon more nick noble north olive page park "
     "parks pat patience pearl penny pierce pine pool pope porter post power powers price prince rain ray "
     "read reed rice rich river rivers rob robin rock rose ruby rush sage sandy say sharp short silver "
     "singer sky small snow so son song south spring star sterling still stone storm street strong sue "
     "summer sun sunny swift tan to van violet wade walker wall ward waters way weeks wells west white wild "
     "will winter wise wolf wood woods worth young"},
    {WORD_PLACEHOLDER | WORD_COMMON,
     "anonymous boolean customer deleted empty false guest integer na nil none null number redacted string "
     "tbd test true undefined unknown user"},
    {WORD_TITLE, "mr mrs ms miss mx dr prof sir madam mme herr frau jr sr ii iii"},
    {WORD_PARTICLE, "van von der den de del della di da dos das la bin binti bint ibn al el and of the"},
};

static void fill_lexicon(struct word_table *table)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        word_table_mark(table, lists[i].words, lists[i].classes);
}

bool word_is(struct slice word, unsigned classes)
{
    static struct word_table lexicon = {fill_lexicon};
    return word_table_get(&lexicon, word) & classes;
}
