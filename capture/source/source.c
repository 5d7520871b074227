#include "capture/source/kind.h"

#include <assert.h>

enum source_status source_next(struct source *source, struct packet *packet, struct error *err)
{
    for (;; source->filtered++) {
        enum source_status status = source->ops->next(source, packet, err);
        if (status != SOURCE_PACKET || !source->filter)
            return status;
        bool passes;
        if (!packet_filter_test(source->filter, *packet, &passes, err))
            return SOURCE_FAILED;
        if (passes)
            return SOURCE_PACKET;
    }
}

bool source_set_filter(struct source *source, const char *expression, struct error *err)
{
    if (source->ops->set_filter)
        return source->ops->set_filter(source, expression, err);
    source->filter = packet_filter_new(expression, err);
    return source->filter;
}

void source_on_secrets(struct source *source, void (*on_secrets)(void *user, struct slice key_log),
                       void *user)
{
    source->on_secrets = on_secrets;
    source->secrets_user = user;
}

int64_t source_seen_until_ns(const struct source *source)
{
    return source->ops->seen_until_ns(source);
}

const struct steady_clock *source_clock(const struct source *source)
{
    return source->clock;
}

struct outage source_look_for_outage(struct source *source)
{
    return source->ops->look_for_outage ? source->ops->look_for_outage(source) : (struct outage){0};
}

int source_fd(const struct source *source)
{
    return source->fd;
}

void source_stop(struct source *source)
{
    source->stopping = true;
}

struct source_progress source_progress(const struct source *source)
{
    return source->ops->progress(source);
}

struct counters source_counters(struct source *source)
{
    struct counters own = source->ops->counters ? source->ops->counters(source) : (struct counters){0};
    if (!source->filter)
        return own;
    assert(own.count < MAX_SOURCE_COUNTERS);
    for (size_t i = 0; i < own.count; i++)
        source->account[i] = own.items[i];
    source->account[own.count] =
        (struct counter){"packets_filtered", "packets did not match the filter", NULL, source->filtered};
    return (struct counters){source->account, own.count + 1};
}

void source_close(struct source *source)
{
    if (!source)
        return;
    packet_filter_free(source->filter);
    source->ops->close(source);
}

bool check_link_type(int link_type, struct error *err)
{
    if (packet_link_is_read(link_type))
        return true;
    error_set(err, "its link type, %s, is not one that understudy reads",
              pcap_datalink_val_to_description_or_dlt(link_type));
    return fail_hint(err, "capture on an Ethernet or loopback interface, or on \"any\"");
}
