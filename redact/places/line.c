#include "redact/places/line.h"

#include "redact/dates.h"
#include "redact/lexicon.h"

struct line line_of(struct scan *s, struct token t)
{
    return (struct line){s, {t, t}};
}

struct token line_step(const struct line *line, struct token from, enum side side)
{
    struct token t = (side == LEFT ? token_before : token_after)(line->s->text, from.span);
    if (t.span.start < max_size(line->s->street_end, line->s->phones_end))
        t.gap = GAP_END;
    return t;
}

struct token line_beyond(const struct line *line, enum side side)
{
    return line_step(line, line->ends[side], side);
}

bool token_is_ordinal(struct token t)
{
    return t.numeric && slice_is_one_of(slice_from(t.text, digits_end(t.text, 0)), "st nd rd th");
}

bool line_admits(const struct line *line, struct token t)
{
    if (t.numeric || count_digits(t.text))
        return token_is_ordinal(t);
    bool is_letter = t.upper && t.text.len == 1 && t.text.ptr[0] != 'I';
    unsigned barred = NEVER_NAMES | (t.upper ? 0 : TERM_MEASURE | TERM_UNIT | TERM_PHONE | TERM_DELIVERY);
    return t.text.len && (is_letter || !(t.terms & barred)) && glyph_at(t.text, 0).class != GLYPH_UNSPACED &&
           !is_any_of(byte_at(line->s->text, t.span.end), "@_") &&
           !(line->s->k->listed.count && value_is_surrogate(knowledge_find(line->s->k, FAMILY_WORD, t.text)));
}

void line_take_names(struct line *line, enum side side, bool any_case, unsigned most)
{
    struct token t = line->ends[side];
    for (unsigned i = 0, taken = 0; i < MAX_NAME_WORDS + 2 && taken < most; i++) {
        t = line_step(line, t, side);
        if (t.gap > GAP_SPACE || !line_admits(line, t) ||
            (side == RIGHT && t.terms & TERM_UNIT && line->names))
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

bool token_is_house_number(struct token t)
{
    size_t digits = digits_end(t.text, 0);
    return digits >= 1 && digits <= 5 && t.text.len <= digits + 1;
}

bool token_is_year(struct token t)
{
    return t.text.len == 4 && (slice_starts_with(t.text, S("19")) || slice_starts_with(t.text, S("20")));
}

bool line_take_number(struct line *line, enum side side, enum gap widest)
{
    struct slice text = line->s->text;
    struct token first = line_beyond(line, side);
    if (side == RIGHT && first.gap <= GAP_COMMA && slice_is_one_of(first.text, "no nr n nº"))
        first = line_step(line, first, RIGHT);
    if (first.gap > widest || first.gap == GAP_JOINED || !token_is_house_number(first))
        return false;
    struct token last = first, next = line_step(line, last, side);
    for (int i = 1; i < MAX_NUMBER_PARTS && next.gap == GAP_JOINED && token_is_house_number(next); i++) {
        last = next;
        next = line_step(line, last, side);
    }
    struct written_date date;
    bool is_other =
        side == LEFT
            ? number_continues_before(text, last.span.start) || date_scan(text, last.span.start, &date) ||
                  (next.gap == GAP_SPACE && (next.terms & TERM_OTHER || month_named(next.text)) &&
                   last.text.len <= 2)
            : number_continues_after(text, last.span.end) || date_scan(text, first.span.start, &date) ||
                  (next.gap == GAP_SPACE &&
                   (next.terms & TERM_MEASURE || slice_is_one_of(next.text, "am pm")));
    if (is_other)
        return false;
    line->ends[side] = last;
    line->numbered = true;
    return true;
}

bool line_take_numbers_before(struct line *line, enum gap widest)
{
    bool taken = line_take_number(line, LEFT, widest);
    if (taken)
        line_take_number(line, LEFT, GAP_SPACE);
    return taken;
}

/* "Park Avenue", "Hyde Park Gate", "K Street NW". */
static void take_later_types(struct line *line)
{
    for (int i = 0; i < 3; i++) {
        struct token last = line->ends[RIGHT], t = line_beyond(line, RIGHT), next = line_step(line, t, RIGHT);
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
    if (!line->lower_case && (type.upper || type.text.len == 2 || line_beyond(line, RIGHT).gap >= GAP_COMMA))
        return line->plain_names || type.terms & TERM_GENERIC;
    return type.terms & TERM_GENERIC && line->ends[LEFT].text.len >= 2 && line->names <= 2 &&
           (line->plain_names == line->names || type.text.len == 2);
}

/* "Baker Street" is an address; "Wall Street" and "Abbey Road Studios" are not. */
static bool is_bare_street(const struct line *line, struct token type)
{
    struct token next = line_beyond(line, RIGHT);
    bool is_plain = !(type.terms & TERM_WEAK) || slice_is_one_of(type.text, "drive highway");
    return is_plain && type.upper && line->plain_names &&
           !slice_is_one_of(line->ends[LEFT].text, "wall sesame") &&
           !(next.gap == GAP_SPACE && next.upper && !next.terms);
}

static bool grow_from_trailing(struct line *line, struct token type, bool cued)
{
    struct line numbered = *line;
    line_take_names(&numbered, LEFT, true, MAX_NAME_WORDS);
    if (line_take_numbers_before(&numbered, numbered.lower_case ? GAP_SPACE : GAP_COMMA) &&
        is_numbered_street(&numbered, type, cued))
        *line = numbered;
    else
        line_take_names(line, LEFT, cued && !type.upper, MAX_NAME_WORDS - 2);
    bool foreign = type.terms & TERM_NUMBERED, weak = type.terms & TERM_WEAK;
    if (!line->names && foreign && !weak)
        line_take_names(line, LEFT, true, 1);
    if (!line->names)
        return false;
    take_later_types(line);
    struct line longer = *line;
    if ((foreign || !weak || line->numbered) && line_take_number(&longer, RIGHT, GAP_SPACE)) {
        struct token next = line_beyond(&longer, RIGHT);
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
    bool named_by_number = !weak && line_take_number(&numbered, RIGHT, GAP_SPACE);
    if (named_by_number)
        *line = numbered;
    line_take_names(&numbered, RIGHT, !named_by_number, MAX_NAME_WORDS);
    if (numbered.names && line_take_number(&numbered, RIGHT, numbered.lower_case ? GAP_SPACE : GAP_COMMA))
        *line = numbered;
    bool number_before = line_take_numbers_before(line, GAP_COMMA);
    if (!line->names)
        line_take_names(line, RIGHT, false, MAX_NAME_WORDS);
    if (!line->names && !named_by_number && (cued || (number_before && !weak)))
        line_take_names(line, RIGHT, true, 3);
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
    if (line_take_number(&longer, RIGHT, GAP_SPACE) && !(weak && token_is_year(longer.ends[RIGHT])))
        *line = longer;
    /* "Karl-Marx-Allee", "Alte Landstraße", but not the first word of the sentence. */
    for (int i = 0; i < 3; i++) {
        struct token t = line_beyond(line, LEFT);
        if (t.gap != GAP_JOINED && (t.gap != GAP_SPACE || line_step(line, t, LEFT).gap >= GAP_STOP))
            break;
        line_take_names(line, LEFT, false, 1);
    }
    if (word.upper || cued)
        line_take_numbers_before(line, GAP_SPACE);
    line->lower_case = !word.upper;
    return cued ||
           (weak ? word.upper && line->numbered : line->numbered || (word.upper && word.text.len >= 10));
}

bool grow_from_type(struct line *line, struct token type, bool cued)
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
