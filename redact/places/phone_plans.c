#include "redact/places/phone_plans.h"

#include "core/base/attributes.h"

enum { CALLING_CODES = 1000, MAY_END = 1 << 10, LAST_STEP = 1 << 11 };

/* A state of the automaton is a run of steps. State 0 accepts nothing. */
struct step {
    uint16_t bits; /* one for each digit that takes this step, and the two flags */
    uint16_t next;
};

struct form {
    uint32_t shape;
    uint16_t calling_code;
    char trunk[3];
};

#include "redact/places/phone_plans.inc"

static bool accepts(uint16_t state, struct slice digits)
{
    for (size_t i = 0; i < digits.len && state; i++) {
        unsigned digit = 1U << (digits.ptr[i] - '0');
        const struct step *step = &steps[state];
        while (!(step->bits & (digit | LAST_STEP)))
            step++;
        state = step->bits & digit ? step->next : 0;
    }
    return steps[state].bits & MAY_END;
}

static uint16_t plan_of(struct slice code)
{
    uint64_t number;
    return slice_to_u64(code, &number) && code.ptr[0] != '0' ? plans[number] : 0;
}

size_t calling_code_len(struct slice digits)
{
    for (size_t len = 1; len <= 3 && len <= digits.len; len++)
        if (plan_of(slice_head(digits, len)))
            return len;
    return 0;
}

bool is_valid_international(struct slice digits)
{
    size_t len = calling_code_len(digits);
    uint16_t plan = plan_of(slice_head(digits, len));
    struct slice rest = slice_from(digits, len);
    /* People leave the trunk prefix in: "+44 (0)20". */
    return accepts(plan, rest) || (slice_skip(&rest, S("0")) && accepts(plan, rest));
}

static bool fits(const struct form *form, struct slice digits)
{
    return slice_skip(&digits, slice_of(form->trunk)) && accepts(plans[form->calling_code], digits);
}

bool is_national_form(struct slice digits, uint32_t shape)
{
    for (const struct form *form = forms; form < forms + COUNT_OF(forms) && form->shape <= shape; form++)
        if (form->shape == shape && fits(form, digits))
            return true;
    return false;
}

bool is_valid_after_trunk(struct slice digits)
{
    if (!slice_starts_with(digits, S("0")))
        return false;
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (form->trunk[0] == '0' && fits(form, digits))
            return true;
    return false;
}
