#include "sink/drift/census.h"

#include "core/base/utf8.h"

enum { MAX_FINDINGS = 10 * 1000, MAX_HOSTS = 1000, MAX_NAME_BYTES = 300 };

const char *const drift_kind_names[] = {
    [DRIFT_OPERATION] = "undocumented-operation",
    [DRIFT_STATUS] = "undocumented-status",
    [DRIFT_FIELD] = "undocumented-field",
    [DRIFT_MISSING] = "missing-field",
    [DRIFT_TYPE] = "wrong-type",
    [DRIFT_VALUE] = "invalid-value",
};

static const struct counter left_out_rows[LEFT_OUT_COUNT] = {
    [LEFT_OUT_NOT_REAL] = {"not_real", "calls were not checked, since understudy made up their answers"},
    [LEFT_OUT_TARGET] = {"target_omitted", "calls were not checked, since redaction left out their paths"},
    [LEFT_OUT_BODY] = {"body_omitted", "bodies were not checked, since they were omitted or cut off"},
    [LEFT_OUT_COSTLY] = {"body_too_costly", "bodies took too much work to check",
                         "simplify the schema's patterns and cycles"},
    [LEFT_OUT_FINDINGS] = {"findings_not_listed", "further findings are not listed", "deal with these first"},
    [LEFT_OUT_HOSTS] = {"hosts_not_listed", "calls went to further hosts, which are not listed"},
};

struct host_entry {
    struct drift_host host;
    bool is_covered;
};

struct group {
    struct drift_finding finding;
    uint64_t last_call;
};

void census_init(struct census *census)
{
    *census = (struct census){0};
    memcpy(census->left_out, left_out_rows, sizeof(left_out_rows));
}

void census_free(struct census *census)
{
    map_free(&census->findings);
    map_free(&census->hosts);
    arena_free(&census->arena);
}

static struct slice clipped(struct slice name)
{
    return utf8_head(name, MAX_NAME_BYTES);
}

void census_call(struct census *census, struct slice host, enum coverage coverage)
{
    census->checked += coverage != COVERED_BY_NOTHING;
    census->any_covered |= coverage == COVERED;
    struct host_entry *known = map_get(&census->hosts, clipped(host));
    if (!known && census->hosts.count == MAX_HOSTS) {
        census->left_out[LEFT_OUT_HOSTS].value++;
        return;
    }
    if (!known) {
        known = arena_new(&census->arena, struct host_entry);
        known->host.name = arena_copy(&census->arena, clipped(host));
        map_put(&census->hosts, known->host.name, known);
    }
    known->host.checked += coverage != COVERED_BY_NOTHING;
    known->host.without_contract += coverage == COVERED_BY_NOTHING;
    known->is_covered |= coverage == COVERED;
}

void census_finding(struct census *census, struct drift_finding finding)
{
    struct slice *texts[] = {&finding.host, &finding.operation, &finding.field, &finding.problem};
    AUTO_BUFFER struct buffer key = {0};
    buffer_printf(&key, "%d %s %d", finding.kind, finding.side, finding.status);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_add_byte(&key, '\0');
        buffer_add(&key, clipped(*texts[i]));
    }
    struct group *group = map_get(&census->findings, buffer_slice(&key));
    if (!group && census->findings.count == MAX_FINDINGS) {
        census->left_out[LEFT_OUT_FINDINGS].value++;
        return;
    }
    if (!group) {
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_copy(&census->arena, clipped(*texts[i]));
        finding.example = arena_copy(&census->arena, clipped(finding.example));
        group = arena_new(&census->arena, struct group);
        group->finding = finding;
        map_put(&census->findings, arena_copy(&census->arena, buffer_slice(&key)), group);
    }
    group->finding.calls += group->last_call != census->checked;
    group->last_call = census->checked;
}

static int by_place(const void *left, const void *right)
{
    const struct drift_finding *a = left, *b = right;
    const int orders[] = {
        slice_compare(a->host, b->host),   slice_compare(a->operation, b->operation),
        strcmp(a->side, b->side),          (a->status > b->status) - (a->status < b->status),
        slice_compare(a->field, b->field), slice_compare(a->problem, b->problem),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return slice_compare(((const struct drift_host *)a)->name, ((const struct drift_host *)b)->name);
}

/* The contract turned out to describe other hosts, and nothing that this one was asked. */
static bool is_stranger(const struct census *census, struct slice host)
{
    const struct host_entry *known = map_get(&census->hosts, host);
    return census->any_covered && known && !known->is_covered;
}

struct drift_report census_report(struct census *census)
{
    struct drift_report report = {
        .cases = census->cases, .checked = census->checked, .left_out = {census->left_out, LEFT_OUT_COUNT}};
    const struct map_entry *entry;
    for (size_t cursor = 0; (entry = map_next(&census->findings, &cursor));) {
        const struct group *group = entry->value;
        if (!is_stranger(census, group->finding.host))
            *list_push(&census->arena, &report.findings) = group->finding;
    }
    for (size_t cursor = 0; (entry = map_next(&census->hosts, &cursor));) {
        struct drift_host host = ((struct host_entry *)entry->value)->host;
        if (is_stranger(census, host.name)) {
            report.checked -= host.checked;
            host = (struct drift_host){host.name, .without_contract = host.without_contract + host.checked};
        }
        *list_push(&census->arena, &report.hosts) = host;
    }
    if (report.findings.count)
        qsort(report.findings.items, report.findings.count, sizeof(*report.findings.items), by_place);
    if (report.hosts.count)
        qsort(report.hosts.items, report.hosts.count, sizeof(*report.hosts.items), by_name);
    return report;
}
