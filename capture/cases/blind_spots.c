/* Which cases a loss or an unreadable connection may have touched. */
#include "capture/cases/held.h"

enum { ADDRESS_BYTES = 16, IPV4_AT = 12 };

static bool is_ipv4(const uint8_t *address)
{
    static const uint8_t mapped[IPV4_AT] = {[10] = 0xFF, 0xFF};
    return memcmp(address, mapped, sizeof(mapped)) == 0;
}

static bool is_loopback(const uint8_t *address)
{
    static const uint8_t ipv6[ADDRESS_BYTES] = {[15] = 1};
    return is_ipv4(address) ? address[IPV4_AT] == 127 : memcmp(address, ipv6, sizeof(ipv6)) == 0;
}

static bool is_agent_address(const struct blind_spots *spots, const uint8_t *address)
{
    for (size_t i = 0; i < spots->agent_address_count; i++)
        if (memcmp(spots->agent_addresses[i], address, ADDRESS_BYTES) == 0)
            return true;
    return false;
}

void agent_address_add(struct blind_spots *spots, struct endpoint host)
{
    if (spots->agent_address_count < MAX_AGENT_ADDRESSES && !is_loopback(host.address) &&
        !is_agent_address(spots, host.address))
        memcpy(spots->agent_addresses[spots->agent_address_count++], host.address, ADDRESS_BYTES);
}

bool may_be_from_agent(const struct blind_spots *spots, struct endpoint client)
{
    if (is_loopback(client.address) || is_agent_address(spots, client.address) ||
        spots->agent_address_count == MAX_AGENT_ADDRESSES)
        return true;
    /* An agent that is reached over IPv4 may well call out over IPv6. */
    for (size_t i = 0; i < spots->agent_address_count; i++)
        if (is_ipv4(spots->agent_addresses[i]) == is_ipv4(client.address))
            return false;
    return true;
}

bool is_inbound(const struct blind_spots *spots, struct endpoint client, struct endpoint server)
{
    return is_agent_address(spots, server.address) && !may_be_from_agent(spots, client);
}

static struct span time_at_work(const struct held_turn *turn)
{
    return (struct span){turn->started_ns,
                         turn->worked_on ? time_after(turn->active_ns, WORK_PAUSE_NS) : turn->ended_ns};
}

static bool lost_bytes(const struct message *m)
{
    return m && slice_equal(m->omitted, S(OMITTED_GAP));
}

static bool turn_has_gap(const struct blind_spots *spots, const struct held_turn *turn)
{
    if (turn->has_gap || lost_bytes(turn->request) || lost_bytes(turn->response) ||
        spans_overlap(&spots->lost_calls, time_at_work(turn)))
        return true;
    bool lost_turn = spans_overlap(&spots->lost_turns, time_at_work(turn));
    EACH (placed, turn->calls) {
        const struct call *call = &placed->call;
        if (call->kind != CALL_TELEMETRY && (lost_bytes(call->request) || lost_bytes(call->response)))
            return true;
        /* It was not the only turn open after all. */
        if (lost_turn && call->kind == CALL_WRITE && call->placed != PLACED_BY_TRACE)
            return true;
    }
    return lost_turn && !turn->response;
}

bool case_has_gap(const struct blind_spots *spots, const struct held_case *held)
{
    const struct held_turn *previous = NULL;
    EACH (turn, held->turns) {
        if (turn_has_gap(spots, *turn))
            return true;
        /* A turn lost after the last one leaves a shorter conversation, but a true one. */
        if (previous && previous->ended_ns < (*turn)->started_ns &&
            spans_overlap(&spots->lost_turns, (struct span){previous->ended_ns, (*turn)->started_ns}))
            return true;
        previous = *turn;
    }
    return false;
}

bool case_has_undecrypted_call(const struct blind_spots *spots, const struct held_case *held)
{
    EACH (turn, held->turns)
        if (spans_overlap(&spots->undecrypted, time_at_work(*turn)))
            return true;
    return false;
}

void blind_spots_free(struct blind_spots *spots)
{
    spans_free(&spots->lost_turns);
    spans_free(&spots->lost_calls);
    spans_free(&spots->undecrypted);
}
