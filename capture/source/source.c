#include "capture/source/kind.h"

enum source_status source_next(struct source *source, struct packet *packet, struct error *err)
{
    return source->ops->next(source, packet, err);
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
    return source->ops->counters ? source->ops->counters(source) : (struct counters){0};
}

void source_close(struct source *source)
{
    if (source)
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
