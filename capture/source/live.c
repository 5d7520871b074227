/* A network interface. The kernel copies packets into a ring, and drops the copy if we fall behind. */
#include "capture/source/kind.h"
#include "capture/source/tether.h"

#include <net/if.h>

enum {
    SNAPSHOT_BYTES = 262144, /* libpcap's most: offloading makes packets far larger than the MTU */
    BLOCK_TIMEOUT_MS = 20,   /* the kernel hands over a block that is not full after one or two of these */
};

enum { KERNEL_DROPS, INTERFACE_DROPS, OUTAGES, DROP_KINDS };

struct live_source {
    struct source source;
    char interface[IF_NAMESIZE];
    pcap_t *pcap;
    struct pcap_stat last_stats;
    struct counter drops[DROP_KINDS];
    uint64_t done_bytes;
    int64_t stopped_ns;
    struct steady_clock clock;
    bool is_tethered; /* "any" needs no interface to stay */
    struct tether tether;
    enum tether_state state;
    int64_t looked_ns;
};

static enum source_status next_from_pcap(pcap_t *pcap, struct packet *packet)
{
    struct pcap_pkthdr *header;
    const u_char *bytes;
    int status = pcap_next_ex(pcap, &header, &bytes);
    if (status != 1)
        return status == 0 ? SOURCE_IDLE : status == PCAP_ERROR_BREAK ? SOURCE_END : SOURCE_FAILED;
    int64_t unit_ns = pcap_get_tstamp_precision(pcap) == PCAP_TSTAMP_PRECISION_NANO ? 1 : 1000;
    *packet = (struct packet){
        .link_type = pcap_datalink(pcap),
        .bytes = slice_at(bytes, header->caplen),
        .original_len = header->len,
        .time_ns = header->ts.tv_sec * NS_PER_SECOND + header->ts.tv_usec * unit_ns,
    };
    return SOURCE_PACKET;
}

static enum source_status fail_to_read(const struct live_source *live, const char *reason, struct error *err)
{
    error_set(err, "capture on %s failed: %s", live->interface, reason);
    error_hint(err, "start again, or capture on \"any\"");
    err->machine = true;
    return SOURCE_FAILED;
}

static enum source_status next(struct source *source, struct packet *packet, struct error *err)
{
    struct live_source *live = (struct live_source *)source;
    if (live->state == TETHER_MISFIT)
        return fail_to_read(live, "the interface came back as another kind of link", err);
    if (source->stopping && !live->stopped_ns)
        live->stopped_ns = steady_now_ns();
    bool drained = live->stopped_ns && steady_now_ns() >= live->stopped_ns + SOURCE_DELAY_NS;
    enum source_status status = next_from_pcap(live->pcap, packet);
    if (status == SOURCE_PACKET) {
        packet->time_ns = steady_time(&live->clock, packet->time_ns);
        if (live->stopped_ns && packet->time_ns > live->stopped_ns)
            return SOURCE_END;
        live->done_bytes += packet->bytes.len;
        return SOURCE_PACKET;
    }
    if (status == SOURCE_FAILED && !(live->is_tethered && tether_is_loose(&live->tether)))
        return fail_to_read(live, pcap_geterr(live->pcap), err);
    steady_note_idle(&live->clock, steady_now_ns() - SOURCE_DELAY_NS);
    return status == SOURCE_END || drained ? SOURCE_END : SOURCE_IDLE;
}

static int64_t seen_until_ns(const struct source *source UNUSED)
{
    return steady_now_ns() - SOURCE_DELAY_NS;
}

static struct outage look_for_outage(struct source *source)
{
    struct live_source *live = (struct live_source *)source;
    if (!live->is_tethered)
        return (struct outage){0};
    bool was_away = live->state == TETHER_AWAY;
    struct outage outage = {.from_ns = live->looked_ns};
    live->looked_ns = steady_now_ns();
    live->state = tether_look(&live->tether);
    if (!was_away && live->state == TETHER_HELD)
        return (struct outage){0};
    outage.until_ns = steady_now_ns();
    outage.is_new = !was_away;
    outage.goes_on = live->state == TETHER_AWAY;
    /* All that came before the last packet was seen. */
    if (outage.is_new && outage.goes_on && live->clock.latest_ns >= outage.from_ns)
        outage.from_ns = live->clock.latest_ns + 1;
    live->drops[OUTAGES].value += outage.is_new;
    return outage;
}

static struct source_progress progress(const struct source *source)
{
    return (struct source_progress){.done_bytes = ((const struct live_source *)source)->done_bytes};
}

/* libpcap's totals have 32 bits, and wrap. */
static struct counters counters(struct source *source)
{
    struct live_source *live = (struct live_source *)source;
    struct pcap_stat stats;
    if (pcap_stats(live->pcap, &stats) == 0) {
        live->drops[KERNEL_DROPS].value += stats.ps_drop - live->last_stats.ps_drop;
        live->drops[INTERFACE_DROPS].value += stats.ps_ifdrop - live->last_stats.ps_ifdrop;
        live->last_stats = stats;
    }
    return (struct counters){live->drops, DROP_KINDS};
}

/* In the kernel, so that what is left out takes no room in the ring. */
static bool set_filter(struct source *source, const char *expression, struct error *err)
{
    struct live_source *live = (struct live_source *)source;
    struct bpf_program program;
    if (!filter_compile(live->pcap, expression, &program, err))
        return false;
    int status = pcap_setfilter(live->pcap, &program);
    pcap_freecode(&program);
    return status == 0 ||
           fail(err, "cannot set the filter on %s: %s", live->interface, pcap_geterr(live->pcap));
}

static void close_live(struct source *source)
{
    struct live_source *live = (struct live_source *)source;
    if (live->is_tethered)
        tether_close(&live->tether);
    if (live->pcap)
        pcap_close(live->pcap);
    free(live);
}

/* This needs no privilege, so a misspelt name is reported as one to everybody. */
static bool check_interface(const char *interface, struct error *err)
{
    if (strcmp(interface, "any") == 0 || (strlen(interface) < IF_NAMESIZE && if_nametoindex(interface)))
        return true;
    AUTO_BUFFER struct buffer names = {0};
    struct if_nameindex *all = if_nameindex();
    for (const struct if_nameindex *one = all; one && one->if_name; one++)
        buffer_printf(&names, ", %s", one->if_name);
    if (all)
        if_freenameindex(all);
    error_set(err, "there is no such interface");
    return fail_hint(err, "choose one of: any%.*s", FMT(buffer_slice(&names)));
}

static bool fail_to_activate(const struct live_source *live, int status, struct error *err)
{
    if (status == PCAP_ERROR_PERM_DENIED) {
        error_set(err, "permission denied");
        error_hint(err, "live capture needs CAP_NET_RAW: use sudo, grant it with `setcap cap_net_raw+ep` on "
                        "the program, or read a capture file with -r");
    } else if (status == PCAP_ERROR_IFACE_NOT_UP) {
        error_set(err, "the interface is down");
        error_hint(err, "bring it up with `ip link set %s up`, or choose another", live->interface);
    } else {
        const char *reason = pcap_geterr(live->pcap);
        error_set(err, "%s", *reason ? reason : pcap_statustostr(status));
        error_hint(err, "see whether tcpdump can capture there, or read a capture file with -r");
    }
    err->machine = true;
    return false;
}

/* The interface is not made promiscuous: that would change production's host. */
static bool activate(struct live_source *live, const char *interface, size_t ring_bytes, struct error *err)
{
    char reason[PCAP_ERRBUF_SIZE];
    snprintf(live->interface, sizeof(live->interface), "%s", interface);
    live->pcap = pcap_create(interface, reason);
    if (!live->pcap) {
        error_set(err, "%s", reason);
        err->machine = true;
        return false;
    }
    pcap_set_snaplen(live->pcap, SNAPSHOT_BYTES);
    pcap_set_buffer_size(live->pcap, (int)ring_bytes);
    pcap_set_timeout(live->pcap, BLOCK_TIMEOUT_MS);
    pcap_set_tstamp_precision(live->pcap, PCAP_TSTAMP_PRECISION_NANO);
    int status = pcap_activate(live->pcap);
    if (status >= 0)
        status = pcap_setnonblock(live->pcap, 1, reason);
    if (status < 0)
        return fail_to_activate(live, status, err);
    live->source.fd = pcap_get_selectable_fd(live->pcap);
    live->is_tethered = strcmp(interface, "any") != 0;
    return (!live->is_tethered || tether_open(&live->tether, interface, live->source.fd, err)) &&
           check_link_type(pcap_datalink(live->pcap), err);
}

struct source *source_open_live(const char *interface, size_t ring_bytes, struct error *err)
{
    static const struct source_ops ops = {.next = next,
                                          .seen_until_ns = seen_until_ns,
                                          .progress = progress,
                                          .counters = counters,
                                          .set_filter = set_filter,
                                          .look_for_outage = look_for_outage,
                                          .close = close_live};
    struct live_source *live = must_alloc(sizeof(*live));
    live->source.ops = &ops;
    live->source.clock = &live->clock;
    live->looked_ns = live->clock.latest_ns = steady_now_ns();
    live->drops[OUTAGES] =
        (struct counter){"interface_outages", "times the interface was down or gone, and nothing was seen",
                         "if traffic takes another way meanwhile, capture on \"any\""};
    live->drops[KERNEL_DROPS] =
        (struct counter){"kernel_drops", "packets were dropped by the kernel because capture fell behind",
                         "give understudy more processor time, or capture on one interface"};
    live->drops[INTERFACE_DROPS] =
        (struct counter){"interface_drops", "packets were dropped by the interface",
                         "look at its statistics with `ip -s link`"};
    if (check_interface(interface, err) && activate(live, interface, ring_bytes, err))
        return &live->source;
    error_prefix(err, "cannot capture on %s", interface);
    close_live(&live->source);
    return NULL;
}
