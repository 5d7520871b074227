/* Records as people export them: a JSON array, JSON Lines, YAML or CSV. */
#pragma once

#include "core/base/yaml.h"

enum { DATA_FILE_MAX_MIB = 256 };

struct data_row {
    struct slice json; /* an object */
    size_t line;
};

struct data_rows {
    LIST(struct data_row) list;
    bool is_table;
};

/*
 * With `as_text`, each cell of a table is a string, and an empty one is left out, for a schema to give them
 * types. An error starts with the file and line, and quotes no value.
 */
MUST_CHECK bool data_file_read(struct arena *arena, const char *path, bool as_text, struct data_rows *rows,
                               struct error *err);
/* `list` stands in the file `path`. */
MUST_CHECK bool data_rows_of_yaml(struct arena *arena, const char *path, const struct yaml *list,
                                  struct data_rows *rows, struct error *err);
