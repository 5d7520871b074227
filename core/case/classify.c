#include "core/case/classify.h"

#include "core/case/document.h"
#include "core/case/operation.h"
#include "core/wire/dialect.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"

/* The intake of tracing and error services. A rule needs both its host, if it has one, and its path. */
static const struct telemetry_row {
    struct slice domain;
    struct slice path_prefix;
} telemetry[] = {
    {{0}, S_INIT("/opentelemetry.proto.collector.")},
    {{0}, S_INIT("/v0.4/traces")},
    {{0}, S_INIT("/v0.5/traces")},
    {{0}, S_INIT("/telemetry/proxy/api/v2/apmtelemetry")},
    {{0}, S_INIT("/api/v2/spans")},
    {{0}, S_INIT("/api/public/ingestion")},
    {{0}, S_INIT("/api/public/otel/")},
    {{0}, S_INIT("/loki/api/v1/push")},
    {S_INIT("api.openai.com"), S_INIT("/v1/traces/ingest")},
    {S_INIT("api.smith.langchain.com"), S_INIT("/runs")},
    {S_INIT("ingest.sentry.io"), S_INIT("/api/")},
    {S_INIT("ingest.us.sentry.io"), S_INIT("/api/")},
    {S_INIT("ingest.de.sentry.io"), S_INIT("/api/")},
    {S_INIT("http-intake.logs.datadoghq.com"), S_INIT("/")},
    {S_INIT("http-intake.logs.datadoghq.eu"), S_INIT("/")},
    {S_INIT("api.honeycomb.io"), S_INIT("/1/batch/")},
};

static bool is_within_domain(struct slice host, struct slice domain)
{
    return slice_ends_with_nocase(host, domain) &&
           (domain.len == 0 || host.len == domain.len || host.ptr[host.len - domain.len - 1] == '.');
}

/* OTLP's paths are too plain to go by, so its body must be there too. */
static bool is_otlp(const struct message *request, struct slice path)
{
    if (!slice_ends_with(path, S("/v1/traces")) && !slice_ends_with(path, S("/v1/metrics")) &&
        !slice_ends_with(path, S("/v1/logs")))
        return false;
    struct slice start = slice_head(request->body, 64);
    return slice_equal_nocase(message_media_type(request), S("application/x-protobuf")) ||
           slice_contains(start, S("\"resourceSpans\"")) || slice_contains(start, S("\"resourceMetrics\"")) ||
           slice_contains(start, S("\"resourceLogs\""));
}

static bool is_telemetry(const struct message *request, struct slice path)
{
    for (size_t i = 0; i < COUNT_OF(telemetry); i++)
        if (slice_starts_with(path, telemetry[i].path_prefix) &&
            is_within_domain(host_without_port(request->host), telemetry[i].domain))
            return true;
    return is_otlp(request, path);
}

bool is_token_grant(const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    return slice_is_one_of(target_last_segment(request->target), "token access_token") &&
           json_get(document_of_body(&scratch, request), "grant_type");
}

static bool is_read_only_post(const struct message *request, struct slice path)
{
    struct slice last = target_last_segment(path);
    if (slice_is_one_of(last, "search _search _msearch _mget _count") ||
        slice_ends_with(last, S(":search")) || is_token_grant(request))
        return true;
    AUTO_ARENA struct arena scratch = {0};
    return operation_of(&scratch, request).only_reads;
}

/* GraphQL over HTTP forbids one in a GET, but not every server does. */
static bool has_mutation(const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    return graphql_fields_of(&scratch, request).mutate;
}

/* Google's API guidelines reserve these verbs for methods that change nothing. */
static bool is_read_only_rpc(struct slice path)
{
    static const struct slice verbs[] = {S_INIT("Get"), S_INIT("List"), S_INIT("Search"), S_INIT("BatchGet")};
    struct slice method = target_last_segment(path);
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (slice_skip(&method, verbs[i]))
            return method.len == 0 || (is_upper(method.ptr[0]) && !slice_contains(method, S("OrCreate")) &&
                                       !slice_contains(method, S("And")));
    return slice_starts_with(path, S("/grpc.health.")) || slice_starts_with(path, S("/grpc.reflection."));
}

enum call_kind classify_call(const struct message *request)
{
    struct slice path = target_path(request->target);
    if (message_is_websocket(request))
        return CALL_WRITE; /* a GET, but any of its messages may act */
    if (message_is_grpc(request) && is_read_only_rpc(path))
        return CALL_READ;
    if (message_header(request, "x-http-method-override").len)
        return slice_is_one_of(message_header(request, "x-http-method-override"), "GET HEAD") ? CALL_READ
                                                                                              : CALL_WRITE;
    if (slice_is_one_of(request->method, "GET HEAD OPTIONS QUERY"))
        return has_mutation(request) ? CALL_WRITE : CALL_READ;
    if (mcp_ends_session(request))
        return CALL_READ;
    if (is_model_request(request))
        return CALL_MODEL;
    if (is_telemetry(request, path))
        return CALL_TELEMETRY;
    return slice_equal(request->method, S("POST")) && is_read_only_post(request, path) &&
                   !has_mutation(request)
               ? CALL_READ
               : CALL_WRITE;
}
