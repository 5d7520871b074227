/* Chooses among an operation's responses and media types. */
#include "sink/contract/model.h"

const struct documented_response *endpoint_response(const struct endpoint *endpoint, int status)
{
    const struct documented_response *of_class = NULL, *otherwise = NULL;
    EACH (response, endpoint->responses) {
        uint64_t code;
        if (slice_to_u64(response->status, &code) && code == (uint64_t)status)
            return response;
        if (slice_equal_nocase(slice_from(response->status, 1), S("xx")) &&
            response->status.ptr[0] - '0' == status / 100)
            of_class = response;
        else if (slice_equal_nocase(response->status, S("default")))
            otherwise = response;
    }
    return of_class ? of_class : otherwise;
}

static struct slice without_parameters(struct slice media_type)
{
    return slice_trim(slice_cut(&media_type, ';'));
}

bool media_is_json(struct slice media_type)
{
    media_type = without_parameters(media_type);
    return slice_ends_with_nocase(media_type, S("/json")) || slice_ends_with_nocase(media_type, S("+json"));
}

bool media_is_form(struct slice media_type)
{
    return slice_equal_nocase(without_parameters(media_type), S("application/x-www-form-urlencoded"));
}

/* Higher is better, and 0 is no fit. Servers seldom tell one flavour of JSON from another. */
static int fit(struct slice offered, struct slice wanted)
{
    if (slice_equal_nocase(offered, wanted))
        return 4;
    if (media_is_json(offered) && media_is_json(wanted))
        return 3;
    if (slice_equal(offered, S("*/*")))
        return 1;
    return slice_ends_with(offered, S("/*")) &&
                   slice_starts_with_nocase(wanted, slice_head(offered, offered.len - 1))
               ? 2
               : 0;
}

const struct payload *payload_for(payload_list payloads, struct slice media_type)
{
    struct slice wanted = media_type.len ? without_parameters(media_type) : S("application/json");
    const struct payload *best = media_type.len || payloads.count == 0 ? NULL : payloads.items;
    int best_fit = 0;
    EACH (payload, payloads) {
        int its_fit = fit(without_parameters(payload->media_type), wanted);
        if (its_fit > best_fit) {
            best = payload;
            best_fit = its_fit;
        }
    }
    return best;
}
