/* Loads a contract: its files, then the references between them, then its operations and routes. */
#include "sink/contract/model.h"

static bool read_version(struct contract *contract, const struct sources *sources,
                         enum schema_dialect *dialect)
{
    const struct json *root = sources->files.items[0]->root, *version = json_get(root, "openapi");
    contract->is_swagger = !version;
    version = version ? version : json_get(root, "swagger");
    if (!version)
        return refuse_at(sources, root,
                         "this is not an OpenAPI document: it has no 'openapi' or 'swagger' field",
                         "check that it is the right file, and that it has a line such as 'openapi: 3.1.0'");
    struct slice rest = json_text(&contract->arena, version);
    struct slice major = slice_cut(&rest, '.'), minor = slice_cut(&rest, '.');
    if (!slice_equal(major, contract->is_swagger ? S("2") : S("3")))
        return refuse_at(sources, version, "this version is not supported",
                         "use 'openapi: 3.0.3', 'openapi: 3.1.0' or 'swagger: \"2.0\"'");
    *dialect =
        contract->is_swagger || minor.len == 0 || minor.ptr[0] == '0' ? SCHEMA_OPENAPI_30 : SCHEMA_2020;
    /* Since 3.1, a document may hold only webhooks or components. */
    if (json_get(root, "paths") ||
        (*dialect == SCHEMA_2020 && (json_get(root, "webhooks") || json_get(root, "components"))))
        return true;
    return refuse_at(sources, root, "the document has no 'paths'", "list the operations under 'paths'");
}

static void read_key_names(struct contract *contract, const struct json *root)
{
    EACH_JSON (scheme,
               json_path(root, contract->is_swagger ? "securityDefinitions" : "components.securitySchemes"))
        if (json_get(scheme, "name"))
            *list_push(&contract->arena, &contract->key_names) =
                json_text(&contract->arena, json_get(scheme, "name"));
}

static bool read_contract(struct contract *contract, struct sources *sources)
{
    const struct json *root = sources->files.items[0]->root;
    enum schema_dialect dialect = SCHEMA_2020;
    if (!read_version(contract, sources, &dialect) || !sources_link(sources))
        return false;
    if (contract->is_swagger)
        read_swagger_server(contract, root);
    else
        read_servers(contract, json_get(root, "servers"));
    if (!read_endpoints(contract, sources, dialect))
        return false;
    read_key_names(contract, root);
    build_routes(contract);
    contract->schemas = schemas_new(root, dialect);
    return true;
}

static struct contract *load(const char *path, const struct slice *text, struct error *err)
{
    struct contract *contract = must_alloc(sizeof(*contract));
    AUTO(sources_free) struct sources sources = {&contract->arena, err, .may_open_files = !text};
    const struct source *first = text ? source_parse(&sources, path, arena_copy(&contract->arena, *text))
                                      : source_open(&sources, path);
    if (first && read_contract(contract, &sources))
        return contract;
    contract_free(contract);
    return NULL;
}

struct contract *contract_load(const char *path, struct error *err)
{
    return load(path, NULL, err);
}

struct contract *contract_parse(const char *name, struct slice text, struct error *err)
{
    return load(name, &text, err);
}

void contract_free(struct contract *contract)
{
    if (!contract)
        return;
    schemas_free(contract->schemas);
    arena_free(&contract->arena);
    free(contract);
}

const struct schemas *contract_schemas(const struct contract *contract)
{
    return contract->schemas;
}

endpoint_list contract_endpoints(const struct contract *contract)
{
    return contract->endpoints;
}

slice_list contract_hosts(const struct contract *contract)
{
    return contract->hosts;
}
