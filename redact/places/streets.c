/* Street addresses in prose. Each is grown both ways from a word such as "Street", a unit, a cue or a number.
 */
#include "redact/dates.h"
#include "redact/lexicon.h"
#include "redact/places/places.h"
#include "redact/places/tokens.h"

enum {
    MAX_NAME_WORDS = 6,
    MAX_NUMBER_PARTS = 3,
    MAX_CUE_WORDS = 8,
    MAX_UNITS = 4,
    STREET_TYPES = TERM_TRAILING | TERM_LEADING | TERM_COMPOUND,
    NEVER_NAMES = TERM_STOP | TERM_DWELLING | TERM_ADDRESS | TERM_POSTCODE,
};

enum side { LEFT, RIGHT };

/* The words of a street line so far. */
struct line {
    struct scan *s;
    struct token ends[2];
    unsigned names, plain_names; /* the second leaves out the words of business and software */
    bool lower_case;             /* some name has no capital */
    bool numbered;
};

static struct line line_of(struct scan *s, struct token t)
{
    return (struct line){s, {t, t}};
}

static struct token step(const struct line *line, struct token from, enum side side)
{
    struct token t = (side == LEFT ? token_before : token_after)(line->s->text, from.span);
    if (t.span.start < max_size(line->s->street_end, line->s->phones_end))
        t.gap = GAP_END;
    return t;
}

static struct token beyond(const struct line *line, enum side side)
{
    return step(line, line->ends[side], side);
}

static bool is_ordinal(struct token t)
{
    return t.numeric && slice_is_one_of(slice_from(t.text, digits_end(t.text, 0)), "st nd rd th");
}

static bool is_name(const struct line *line, struct token t)
{
    if (t.numeric || count_digits(t.text))
        return is_ordinal(t);
    bool is_letter = t.upper && t.text.len == 1 && t.text.ptr[0] != 'I';
    unsigned barred = NEVER_NAMES | (t.upper ? 0 : TERM_MEASURE | TERM_UNIT | TERM_PHONE | TERM_DELIVERY);
    return t.text.len && (is_letter || !(t.terms & barred)) && glyph_at(t.text, 0).class != GLYPH_UNSPACED &&
           !is_any_of(byte_at(line->s->text, t.span.end), "@_") &&
           !(line->s->k->listed.count && value_is_surrogate(knowledge_find(line->s->k, FAMILY_WORD, t.text)));
}

/* Takes up to `most` words of a name. A particle counts only if a name follows it. */
static void take_names(struct line *line, enum side side, bool any_case, unsigned most)
{
    struct token t = line->ends[side];
    for (unsigned i = 0, taken = 0; i < MAX_NAME_WORDS + 2 && taken < most; i++) {
        t = step(line, t, side);
        if (t.gap > GAP_SPACE || !is_name(line, t) || (side == RIGHT && t.terms & TERM_UNIT && line->names))
            return;
        bool capitalised = t.upper || t.numeric;
        if (!capitalised && (t.terms & TERM_PARTICLE || slice_equal(t.text, S("s"))))
            continue;
        if (!capitalised && !any_case && t.gap != GAP_JOINED)
            return;
        line->ends[side] = t;
        line->names++;
        line->plain_names += !word_is(t.text, WORD_COMMON) && !month_named(t.text);
        line->lower_case |= !capitalised && t.gap != GAP_JOINED;
        taken++;
    }
}

/* "12", "221B". */
static bool is_house_number(struct token t)
{
    size_t digits = digits_end(t.text, 0);
    return digits >= 1 && digits <= 5 && t.text.len <= digits + 1;
}

static bool is_year(struct token t)
{
    return t.text.len == 4 && (slice_starts_with(t.text, S("19")) || slice_starts_with(t.text, S("20")));
}

/* Takes a house number, with all its parts ("12-14", "3/45"), unless it is a time, an amount or a count. */
static bool take_number(struct line *line, enum side side, enum gap widest)
{
    struct slice text = line->s->text;
    struct token first = beyond(line, side);
    if (side == RIGHT && first.gap <= GAP_COMMA && slice_is_one_of(first.text, "no nr n nº"))
        first = step(line, first, RIGHT);
    if (first.gap > widest || first.gap == GAP_JOINED || !is_house_number(first))
        return false;
    struct token last = first, next = step(line, last, side);
    for (int i = 1; i < MAX_NUMBER_PARTS && next.gap == GAP_JOINED && is_house_number(next); i++) {
        last = next;
        next = step(line, last, side);
    }
    struct written_date date;
    bool is_other = side == LEFT
                        ? number_continues_before(text, last.span.start) ||
                              (next.gap == GAP_SPACE && (next.terms & TERM_OTHER || month_named(next.text)) &&
                               last.text.len <= 2)
                        : number_continues_after(text, last.span.end) ||
                              date_scan(text, first.span.start, &date) ||
                              (next.gap == GAP_SPACE &&
                               (next.terms & TERM_MEASURE || slice_is_one_of(next.text, "am pm")));
    if (is_other)
        return false;
    line->ends[side] = last;
    line->numbered = true;
    return true;
}

/* A lot or a unit may have its number before the building's: "402 12 High Street". */
static bool take_numbers_before(struct line *line, enum gap widest)
{
    bool taken = take_number(line, LEFT, widest);
    if (taken)
        take_number(line, LEFT, GAP_SPACE);
    return taken;
}

/* "Park Avenue", "Hyde Park Gate", "K Street NW". */
static void take_later_types(struct line *line)
{
    for (int i = 0; i < 3; i++) {
        struct token last = line->ends[RIGHT], t = beyond(line, RIGHT), next = step(line, t, RIGHT);
        if (t.gap != GAP_SPACE || t.upper != last.upper || (!t.upper && t.terms & TERM_WEAK))
            return;
        bool starts_town = next.gap == GAP_SPACE && next.upper && !(next.terms & (TERM_UNIT | TERM_TRAILING));
        if (t.terms & (TERM_TRAILING | TERM_COMPASS) && !starts_town)
            line->ends[RIGHT] = t;
        else if (last.terms & TERM_WEAK && t.upper && next.gap == GAP_SPACE && next.terms & TERM_TRAILING)
            line->ends[RIGHT] = next;
        else
            return;
    }
}

static bool is_numbered_street(const struct line *line, struct token type, bool cued)
{
    if (!line->names)
        return false;
    if (cued || !(type.terms & TERM_WEAK))
        return true;
    if (!line->lower_case && (type.upper || type.text.len == 2 || beyond(line, RIGHT).gap >= GAP_COMMA))
        return line->plain_names || type.terms & TERM_GENERIC;
    return type.terms & TERM_GENERIC && line->ends[LEFT].text.len >= 2 && line->names <= 2 &&
           (line->plain_names == line->names || type.text.len == 2);
}

/* "Baker Street" is an address; "Wall Street" and "Abbey Road Studios" are not. */
static bool is_bare_street(const struct line *line, struct token type)
{
    struct token next = beyond(line, RIGHT);
    bool is_plain = !(type.terms & TERM_WEAK) || slice_is_one_of(type.text, "drive highway");
    return is_plain && type.upper && line->plain_names &&
           !slice_is_one_of(line->ends[LEFT].text, "wall sesame") &&
           !(next.gap == GAP_SPACE && next.upper && !next.terms);
}

static bool grow_from_trailing(struct line *line, struct token type, bool cued)
{
    struct line numbered = *line;
    take_names(&numbered, LEFT, true, MAX_NAME_WORDS);
    if (take_numbers_before(&numbered, numbered.lower_case ? GAP_SPACE : GAP_COMMA) &&
        is_numbered_street(&numbered, type, cued))
        *line = numbered;
    else
        take_names(line, LEFT, cued && !type.upper, MAX_NAME_WORDS - 2);
    bool foreign = type.terms & TERM_NUMBERED, weak = type.terms & TERM_WEAK;
    if (!line->names && foreign && !weak)
        take_names(line, LEFT, true, 1);
    if (!line->names)
        return false;
    take_later_types(line);
    struct line longer = *line;
    if ((foreign || !weak || line->numbered) && take_number(&longer, RIGHT, GAP_SPACE)) {
        struct token next = beyond(&longer, RIGHT);
        /* In "12 High Street 10115 Berlin" the second number is the postcode. */
        if (foreign ||
            (longer.ends[RIGHT].text.len <= 3 && (next.gap > GAP_SPACE || next.upper || next.numeric)))
            *line = longer;
    }
    return line->numbered || (cued && (type.upper || type.terms & TERM_GENERIC || !weak)) ||
           (foreign && !weak && !line->lower_case) || is_bare_street(line, type);
}

static bool grow_from_leading(struct line *line, struct token type, bool cued)
{
    bool weak = type.terms & TERM_WEAK;
    if (weak && slice_is_one_of(type.text, "c r al") &&
        !is_any_of(byte_at(line->s->text, type.span.end), "./"))
        return false;
    struct line numbered = *line;
    /* "Calle 72", "Jalan 17/2", "Rua 25 de Março". */
    bool named_by_number = !weak && take_number(&numbered, RIGHT, GAP_SPACE);
    if (named_by_number)
        *line = numbered;
    take_names(&numbered, RIGHT, !named_by_number, MAX_NAME_WORDS);
    if (numbered.names && take_number(&numbered, RIGHT, numbered.lower_case ? GAP_SPACE : GAP_COMMA))
        *line = numbered;
    bool number_before = take_numbers_before(line, GAP_COMMA);
    if (!line->names)
        take_names(line, RIGHT, false, MAX_NAME_WORDS);
    if (!line->names && !named_by_number && (cued || (number_before && !weak)))
        take_names(line, RIGHT, true, 3);
    if (!line->names || cued)
        return line->names || named_by_number;
    if (!weak)
        return line->numbered || !line->lower_case;
    /* One flies "via Denver", and may "place Order 12". */
    bool is_english = !type.upper && (slice_is_one_of(type.text, "via route") ||
                                      (!number_before && type.terms & TERM_GENERIC && type.text.len > 2));
    return line->numbered && !line->lower_case && line->plain_names && !is_english;
}

static bool grow_from_compound(struct line *line, struct token word, bool cued)
{
    bool weak = word.terms & TERM_WEAK;
    struct line longer = *line;
    if (take_number(&longer, RIGHT, GAP_SPACE) && !(weak && is_year(longer.ends[RIGHT])))
        *line = longer;
    /* "Karl-Marx-Allee", "Alte Landstraße", but not the first word of the sentence. */
    for (int i = 0; i < 3; i++) {
        struct token t = beyond(line, LEFT);
        if (t.gap != GAP_JOINED && (t.gap != GAP_SPACE || step(line, t, LEFT).gap >= GAP_STOP))
            break;
        take_names(line, LEFT, false, 1);
    }
    if (word.upper || cued)
        take_numbers_before(line, GAP_SPACE);
    line->lower_case = !word.upper;
    return cued ||
           (weak ? word.upper && line->numbered : line->numbered || (word.upper && word.text.len >= 10));
}

static bool grow_from_type(struct line *line, struct token type, bool cued)
{
    static const struct {
        unsigned term;
        bool (*grow)(struct line *line, struct token type, bool cued);
    } orders[] = {{TERM_TRAILING, grow_from_trailing},
                  {TERM_LEADING, grow_from_leading},
                  {TERM_COMPOUND, grow_from_compound}};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        struct line grown = line_of(line->s, type);
        if (type.terms & orders[i].term && orders[i].grow(&grown, type, cued)) {
            *line = grown;
            return true;
        }
    }
    return false;
}

/* A run of names that starts at `first`, with a number at either end. A street word in it knows better. */
static bool grow_run(struct line *line, struct token first, bool any_case, bool cued)
{
    struct token t = first;
    for (int i = 0; i <= MAX_NAME_WORDS && (i == 0 || t.gap <= GAP_SPACE); i++, t = step(line, t, RIGHT)) {
        if (t.terms & STREET_TYPES && grow_from_type(line, t, cued)) {
            if (first.span.start < line->ends[LEFT].span.start)
                line->ends[LEFT] = first;
            return true;
        }
        if (!t.numeric && !is_name(line, t))
            break;
    }
    *line = line_of(line->s, first);
    if (is_house_number(first) && !number_continues_before(line->s->text, first.span.start)) {
        line->numbered = true;
        if ((t = beyond(line, RIGHT)).gap <= GAP_SPACE && is_house_number(t))
            line->ends[RIGHT] = t;
    } else if (is_name(line, first) && (first.upper || any_case)) {
        line->names = 1;
        line->plain_names = !word_is(first.text, WORD_COMMON) && !month_named(first.text);
        line->lower_case = !first.upper;
    } else {
        return false;
    }
    take_names(line, RIGHT, false, MAX_NAME_WORDS);
    if (any_case && (line->lower_case || !line->names))
        take_names(line, RIGHT, true, 3);
    if (line->names)
        take_number(line, RIGHT, cued && !line->numbered ? GAP_COMMA : GAP_SPACE);
    return false;
}

static bool is_other_address(const struct line *line, struct token cue)
{
    struct token before = step(line, cue, LEFT);
    return before.gap <= GAP_SPACE &&
           slice_is_one_of(before.text,
                           "email mail ip mac web wallet server memory network host url go goes went");
}

/* The second half of "Haight and Ashbury". */
static bool take_cross_street(struct line *line)
{
    struct token t = beyond(line, RIGHT);
    if (t.gap == GAP_SPACE && slice_is_one_of(t.text, "and"))
        t = step(line, t, RIGHT);
    else if (!slice_starts_with(slice_from(line->s->text, line->ends[RIGHT].span.end), S(" & ")))
        return false;
    struct line cross = *line;
    if (t.gap > GAP_MARK || !(t.upper || t.numeric) || !(grow_run(&cross, t, false, true) || cross.names))
        return false;
    line->ends[RIGHT] = cross.ends[RIGHT];
    return true;
}

/* "I live at",  "the address of the clinic is", "ship it to". */
static bool grow_from_cue(struct line *line, struct token cue)
{
    bool strong = cue.terms & TERM_ADDRESS, is_noun = to_lower(cue.text.ptr[0]) == 'a', linked = false;
    struct token t = step(line, cue, RIGHT);
    for (int i = 0; i < (is_noun ? MAX_CUE_WORDS : 4) && t.gap < GAP_STOP; i++, t = step(line, t, RIGHT)) {
        bool is_link = slice_is_one_of(t.text, "is at on to of");
        bool announced = linked || (is_noun && i == 0 && (t.gap >= GAP_LINE || t.numeric));
        linked = is_link && (!slice_is_one_of(t.text, "of") || slice_is_one_of(cue.text, "corner"));
        if (!announced || is_link || is_other_address(line, cue))
            continue;
        bool is_street = grow_run(line, t, strong, strong || t.upper || t.numeric);
        if (slice_is_one_of(cue.text, "corner") && (is_street || line->plain_names))
            return take_cross_street(line) || is_street || line->numbered;
        if (is_street)
            return true;
        if (line->plain_names && line->numbered && (strong || !is_year(line->ends[RIGHT])))
            return true;
        /* With no number only "the address is" tells a street from a town. */
        if (line->plain_names && is_noun && !line->lower_case && i <= 1 && line->names > 1)
            return true;
    }
    return false;
}

/* "Apt 4B", "Suite #200", "#12-34", "3rd Floor". Empty if `t` starts none. */
static struct line unit_at(const struct line *street, struct token t)
{
    struct line unit = line_of(street->s, t);
    struct token next = beyond(&unit, RIGHT);
    bool is_code =
        next.text.len <= 6 && (count_digits(next.text) || (next.upper && next.text.len == 1 && t.upper));
    if (next.gap <= GAP_SPACE &&
        ((t.terms & TERM_UNIT && is_code) || (is_ordinal(t) && slice_is_one_of(next.text, "floor fl"))))
        unit.ends[RIGHT] = next;
    else if (byte_at(street->s->text, t.span.start - 1) != '#' || t.text.len > 5)
        return unit;
    for (int i = 1;
         i < MAX_NUMBER_PARTS && (next = beyond(&unit, RIGHT)).gap == GAP_JOINED && next.text.len <= 4; i++)
        unit.ends[RIGHT] = next;
    unit.numbered = true;
    return unit;
}

/* Whether a unit or a town with its state follows, as they only do a street. */
static bool has_address_tail(const struct line *line)
{
    struct token t = beyond(line, RIGHT);
    if (t.gap <= GAP_LINE && t.terms & TERM_DWELLING)
        return unit_at(line, t).numbered;
    if (t.gap != GAP_COMMA && t.gap != GAP_LINE)
        return false;
    for (int i = 0; i < 5 && t.gap <= GAP_LINE && (t.upper || t.numeric); i++, t = step(line, t, RIGHT))
        if (t.numeric)
            return i > 0 ? t.text.len >= 4 && t.text.len <= 6 && count_digits(t.text) == t.text.len &&
                               !is_year(t)
                         : count_digits(t.text) >= 4 && !is_year(t) &&
                               step(line, t, RIGHT).gap == GAP_SPACE && step(line, t, RIGHT).upper;
    return false;
}

static bool is_ascii(struct slice word)
{
    for (size_t i = 0; i < word.len; i++)
        if ((uint8_t)word.ptr[i] >= 0x80)
            return false;
    return true;
}

/* With no street word: "at 631 Howard", "100 North Main", "Kesk 53, 10115 Tallinn". */
static bool grow_from_number(struct line *line, struct token number)
{
    if (!is_house_number(number))
        return false;
    struct token before = beyond(line, LEFT), after = beyond(line, RIGHT);
    if (before.gap == GAP_SPACE && (before.terms & TERM_OTHER || month_named(before.text)))
        return false;
    if (after.gap == GAP_SPACE && after.upper && !(after.terms & TERM_UNIT)) {
        if (grow_run(line, number, false, false))
            return true;
        bool is_long = number.text.len >= 3 && !is_year(number);
        bool placed = before.gap == GAP_SPACE &&
                      slice_is_one_of(before.text, line->plain_names > 1 ? "at on to from" : "at");
        if (line->plain_names && !(after.terms & (TERM_MEASURE | TERM_OTHER)) &&
            ((is_long && (placed || line->ends[RIGHT].numeric)) ||
             (after.terms & TERM_COMPASS && line->names > 1 && number.text.len > 1) ||
             has_address_tail(line)))
            return true;
    }
    *line = line_of(line->s, number);
    if (before.gap != GAP_SPACE || !before.upper || before.terms & TERM_UNIT)
        return false;
    *line = line_of(line->s, before);
    if (!is_name(line, before) || word_is(before.text, WORD_COMMON) || !take_number(line, RIGHT, GAP_SPACE))
        return false;
    take_names(line, LEFT, false, 3);
    /* Products have numbers too ("on Windows 11"), but seldom accents. */
    bool placed = !is_ascii(before.text) && !is_year(number) &&
                  slice_is_one_of(beyond(line, LEFT).text, "at on to from of");
    take_numbers_before(line, GAP_SPACE);
    return placed || has_address_tail(line);
}

/* "Apt 4B", "PO Box 12", "Unit 4012 Box 77", "Blk 123 Ang Mo Kio Ave 3". */
static bool grow_from_unit(struct line *line, struct token word)
{
    struct token before = beyond(line, LEFT);
    *line = unit_at(line, word);
    if (!line->numbered || !count_digits(line->ends[RIGHT].text))
        return false;
    struct token next = beyond(line, RIGHT);
    struct line street = *line;
    if (next.gap == GAP_SPACE && !(next.terms & TERM_UNIT) &&
        grow_run(&street, next, false, word.terms & TERM_DWELLING)) {
        line->ends[RIGHT] = street.ends[RIGHT];
        return true;
    }
    if (slice_is_one_of(word.text, "box bag"))
        return slice_is_one_of(before.text, "po o gpo office post private locked");
    if (next.gap <= GAP_COMMA && slice_is_one_of(next.text, "box"))
        return true;
    return word.terms & TERM_DWELLING && !(next.gap == GAP_SPACE && next.terms & TERM_MEASURE) &&
           !number_continues_after(line->s->text, line->ends[RIGHT].span.end) &&
           (word.upper || slice_is_one_of(word.text, "apt blk"));
}

/* Where the listed surrogate of a street that starts at `at` ends, or 0. */
static size_t surrogate_end(const struct scan *s, size_t at)
{
    size_t end = 0;
    if (!s->k->listed.count || !s->k->has[KIND_STREET])
        return 0;
    struct trie_walk walk = trie_walk_from(&s->k->wholes, s->text, at);
    for (const struct value *v; (v = trie_next(&walk));)
        end = v->kind == KIND_STREET && value_is_surrogate(v) ? walk.at : end;
    return end;
}

/* A surrogate's words may be grouped otherwise than its original's were, and must teach nothing. */
static bool learn_line(const struct line *line)
{
    struct scan *s = line->s;
    struct span span = {line->ends[LEFT].span.start, line->ends[RIGHT].span.end};
    for (struct span word = {.end = span.start}; next_word(slice_head(s->text, span.end), &word);)
        if (surrogate_end(s, word.start))
            return false;
    scan_learn(s, KIND_STREET, span);
    s->street_end = span.end;
    return true;
}

static void learn_address(struct line line)
{
    bool lower_case = line.lower_case;
    if (!learn_line(&line))
        return;
    for (int i = 0; i < MAX_UNITS; i++) {
        struct token t = beyond(&line, RIGHT);
        struct line unit = unit_at(&line, t);
        if (t.gap > GAP_STOP || (t.gap > GAP_LINE && !(t.terms & TERM_DWELLING)) || !unit.numbered ||
            !learn_line(&unit))
            break;
        line = unit;
    }
    learn_postcode_after(line.s, line.ends[RIGHT].span, lower_case);
}

/* "USNS Comfort, FPO AE 09566": a ship's name is its crew's street. */
static bool grow_from_fleet_post(struct line *line, struct token office)
{
    struct token ship = beyond(line, LEFT), prefix = step(line, ship, LEFT);
    *line = (struct line){line->s, {prefix, ship}};
    return office.upper && ship.gap <= GAP_LINE && prefix.gap == GAP_SPACE &&
           slice_is_one_of(prefix.text, "uss usns usnv uscgc");
}

void detect_street(struct scan *s, struct span word)
{
    s->street_end = max_size(s->street_end, surrogate_end(s, word.start));
    if (word.start < s->street_end || word.start < s->phones_end)
        return;
    struct token t = token_of(s->text, word);
    if (!t.numeric && !(t.terms & (STREET_TYPES | TERM_UNIT | TERM_ADDRESS | TERM_DELIVERY | TERM_FLEET)))
        return;
    struct line line = line_of(s, t);
    if (t.numeric                ? grow_from_number(&line, t)
        : t.terms & STREET_TYPES ? grow_from_type(&line, t, false)
        : t.terms & TERM_UNIT    ? grow_from_unit(&line, t)
        : t.terms & TERM_FLEET   ? grow_from_fleet_post(&line, t)
                                 : grow_from_cue(&line, t))
        learn_address(line);
}

bool names_street_or_unit(struct slice line)
{
    for (struct span word = {0}; next_word(line, &word);) {
        unsigned terms = terms_of(span_text(line, word));
        if (terms & TERM_WEAK ? word.start > 0 && terms & TERM_GENERIC : terms & (STREET_TYPES | TERM_UNIT))
            return true;
    }
    return false;
}
