/* Street addresses in prose. Each is grown both ways from a word such as "Street", a unit, a cue or a number.
 */
#include "redact/dates.h"
#include "redact/lexicon.h"
#include "redact/places/line.h"
#include "redact/places/places.h"

enum { MAX_CUE_WORDS = 8, MAX_UNITS = 4 };

/* A run of names that starts at `first`, with a number at either end. A street word in it knows better. */
static bool grow_run(struct line *line, struct token first, bool any_case, bool cued)
{
    struct token t = first;
    for (int i = 0; i <= MAX_NAME_WORDS && (i == 0 || t.gap <= GAP_SPACE);
         i++, t = line_step(line, t, RIGHT)) {
        if (t.terms & STREET_TYPES && grow_from_type(line, t, cued)) {
            if (first.span.start < line->ends[LEFT].span.start)
                line->ends[LEFT] = first;
            return true;
        }
        if (!t.numeric && !line_admits(line, t))
            break;
    }
    *line = line_of(line->s, first);
    struct written_date date;
    if (date_scan(line->s->text, first.span.start, &date))
        return false;
    if (token_is_house_number(first) && !number_continues_before(line->s->text, first.span.start)) {
        line->numbered = true;
        if ((t = line_beyond(line, RIGHT)).gap <= GAP_SPACE && token_is_house_number(t))
            line->ends[RIGHT] = t;
    } else if (line_admits(line, first) && (first.upper || any_case)) {
        line->names = 1;
        line->plain_names = !word_is(first.text, WORD_COMMON) && !month_named(first.text);
        line->lower_case = !first.upper;
    } else {
        return false;
    }
    line_take_names(line, RIGHT, false, MAX_NAME_WORDS);
    if (any_case && (line->lower_case || !line->names))
        line_take_names(line, RIGHT, true, 3);
    if (line->names)
        line_take_number(line, RIGHT, cued && !line->numbered ? GAP_COMMA : GAP_SPACE);
    return false;
}

static bool is_other_address(const struct line *line, struct token cue)
{
    struct token before = line_step(line, cue, LEFT);
    return before.gap <= GAP_SPACE &&
           slice_is_one_of(before.text,
                           "email mail ip mac web wallet server memory network host url go goes went");
}

/* The second half of "Haight and Ashbury". */
static bool take_cross_street(struct line *line)
{
    struct token t = line_beyond(line, RIGHT);
    if (t.gap == GAP_SPACE && slice_is_one_of(t.text, "and"))
        t = line_step(line, t, RIGHT);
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
    struct token t = line_step(line, cue, RIGHT);
    for (int i = 0; i < (is_noun ? MAX_CUE_WORDS : 4) && t.gap < GAP_STOP;
         i++, t = line_step(line, t, RIGHT)) {
        if (touches_surrogate(line->s, t.span)) /* the cue has been answered */
            return false;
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
        if (line->plain_names && line->numbered && (strong || !token_is_year(line->ends[RIGHT])))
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
    struct token next = line_beyond(&unit, RIGHT);
    bool is_code =
        next.text.len <= 6 && (count_digits(next.text) || (next.upper && next.text.len == 1 && t.upper));
    struct written_date date;
    if (next.gap <= GAP_SPACE &&
        ((t.terms & TERM_UNIT && is_code && !date_scan(street->s->text, next.span.start, &date)) ||
         (token_is_ordinal(t) && slice_is_one_of(next.text, "floor fl"))))
        unit.ends[RIGHT] = next;
    else if (byte_at(street->s->text, t.span.start - 1) != '#' || t.text.len > 5)
        return unit;
    for (int i = 1; i < MAX_NUMBER_PARTS && (next = line_beyond(&unit, RIGHT)).gap == GAP_JOINED &&
                    (token_is_house_number(next) || next.text.len == 1);
         i++)
        unit.ends[RIGHT] = next;
    unit.numbered = true;
    return unit;
}

/* Whether a unit or a town with its state follows, as they only do a street. */
static bool has_address_tail(const struct line *line)
{
    struct token t = line_beyond(line, RIGHT);
    if (t.gap <= GAP_LINE && t.terms & TERM_DWELLING)
        return unit_at(line, t).numbered;
    if (t.gap != GAP_COMMA && t.gap != GAP_LINE)
        return false;
    for (int i = 0; i < 5 && t.gap <= GAP_LINE && (t.upper || t.numeric); i++, t = line_step(line, t, RIGHT))
        if (t.numeric)
            return i > 0 ? t.text.len >= 4 && t.text.len <= 6 && count_digits(t.text) == t.text.len &&
                               !token_is_year(t)
                         : count_digits(t.text) >= 4 && !token_is_year(t) &&
                               line_step(line, t, RIGHT).gap == GAP_SPACE && line_step(line, t, RIGHT).upper;
    return false;
}

/* With no capitals to go by, only a unit tells that "kesk 53" or "631 howard" is a street. */
static bool grow_in_lower_case(struct line *line, struct token number)
{
    for (enum side side = LEFT; side <= RIGHT; side++) {
        *line = line_of(line->s, number);
        if (side == RIGHT) {
            line_take_names(line, RIGHT, true, 3);
            line_take_number(line, RIGHT, GAP_SPACE);
        }
        struct token t = line_beyond(line, RIGHT);
        if (t.gap > GAP_LINE || !(t.terms & TERM_DWELLING) || !unit_at(line, t).numbered)
            continue;
        if (side == LEFT) {
            line_take_names(line, LEFT, true, 3);
            line_take_numbers_before(line, GAP_SPACE);
        }
        return line->plain_names;
    }
    return false;
}

/* With no street word: "at 631 Howard", "100 North Main", "Kesk 53, 10115 Tallinn". */
static bool grow_from_number(struct line *line, struct token number)
{
    if (!token_is_house_number(number))
        return false;
    struct token before = line_beyond(line, LEFT), after = line_beyond(line, RIGHT);
    if (before.gap == GAP_SPACE && (before.terms & TERM_OTHER || month_named(before.text)))
        return false;
    if (after.gap == GAP_SPACE && after.upper && !(after.terms & TERM_UNIT)) {
        if (grow_run(line, number, false, false))
            return true;
        bool is_long = number.text.len >= 3 && !token_is_year(number);
        bool placed = before.gap == GAP_SPACE &&
                      slice_is_one_of(before.text, line->plain_names > 1 ? "at on to from" : "at");
        if (line->plain_names && !(after.terms & (TERM_MEASURE | TERM_OTHER)) &&
            ((is_long && (placed || line->ends[RIGHT].numeric)) ||
             (after.terms & TERM_COMPASS && line->names > 1 && number.text.len > 1) ||
             has_address_tail(line)))
            return true;
    }
    if (before.terms & TERM_UNIT)
        return false;
    if (before.gap != GAP_SPACE || !before.upper)
        return grow_in_lower_case(line, number);
    if (before.text.len <= 3 && letter_case_of(before.text) == CASE_UPPER) /* a code: "NDC 0002-3227-30" */
        return false;
    *line = line_of(line->s, before);
    if (!line_admits(line, before) || word_is(before.text, WORD_COMMON) ||
        !line_take_number(line, RIGHT, GAP_SPACE))
        return false;
    line_take_names(line, LEFT, false, 3);
    /* Products have numbers too ("on Windows 11"), but seldom accents. */
    bool placed = !is_ascii(before.text) && !token_is_year(number) &&
                  slice_is_one_of(line_beyond(line, LEFT).text, "at on to from of");
    line_take_numbers_before(line, GAP_SPACE);
    return placed || has_address_tail(line);
}

/* "Apt 4B", "PO Box 12", "Unit 4012 Box 77", "Blk 123 Ang Mo Kio Ave 3". */
static bool grow_from_unit(struct line *line, struct token word)
{
    struct token before = line_beyond(line, LEFT);
    *line = unit_at(line, word);
    if (!line->numbered || !count_digits(line->ends[RIGHT].text))
        return false;
    struct token next = line_beyond(line, RIGHT);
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

/* A surrogate's words may be grouped otherwise than its original's were, and must teach nothing. */
static bool learn_line(const struct line *line)
{
    struct scan *s = line->s;
    struct span span = {line->ends[LEFT].span.start, line->ends[RIGHT].span.end};
    if (touches_surrogate(s, span))
        return false;
    scan_learn(s, KIND_STREET, span);
    s->street_end = span.end;
    return true;
}

static void learn_address(struct line line)
{
    bool lower_case = line.lower_case || is_lower(line.ends[LEFT].text.ptr[0]);
    if (!learn_line(&line))
        return;
    for (int i = 0; i < MAX_UNITS; i++) {
        struct token t = line_beyond(&line, RIGHT);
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
    struct token ship = line_beyond(line, LEFT), prefix = line_step(line, ship, LEFT);
    *line = (struct line){line->s, {prefix, ship}};
    return office.upper && ship.gap <= GAP_LINE && prefix.gap == GAP_SPACE &&
           slice_is_one_of(prefix.text, "uss usns usnv uscgc");
}

void detect_street(struct scan *s, struct span word)
{
    s->street_end = max_size(s->street_end, surrogate_end(s, word.start, KIND_STREET));
    if (word.start < s->street_end || word.start < s->phones_end)
        return;
    struct token t = token_of(s->text, word);
    if (!t.numeric && !(t.terms & STREET_SEEDS))
        return;
    /* "Bearer sk-…" is a key, though "sk" is short for a Turkish street. */
    if (slice_equal(t.text, S("sk")) && is_any_of(byte_at(s->text, word.end), "-_"))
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
