/* Making and changing a stream's table, so that it holds the records of a schema. */
#include "store/catalog.h"

#include "base/memory.h"

/* The flags that describe stored records; the others describe a pipe. */
enum {
    LASTING_FLAGS = SN_STREAM_SAMPLED | SN_STREAM_DERIVED,
    STORED_FLAGS = SN_STREAM_KEYED | LASTING_FLAGS,
};

/* `name`, or else the first of name_2, name_3... for which `taken` finds no row. */
static char *unused_name(sn_db *db, const char *name, const char *taken, int64_t scope)
{
    char *candidate = sn_strdup(name);
    for (unsigned number = 2;; number++) {
        if (sn_db_int(db, SN_SQL_VALUES(db, taken, sn_sql_string(candidate), sn_int(scope)), 0) ==
            0)
            return candidate;
        free(candidate);
        candidate = sn_format("%s_%u", name, number);
    }
}

static void list_column(sn_db *db, int64_t stream, uint32_t position, const sn_column *column,
                        const char *sql_name)
{
    sn_db_run(db,
              SN_SQL_VALUES(db, "INSERT INTO sn_columns VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7)",
                            sn_int(stream), sn_int(position), sn_sql_string(column->name),
                            sn_sql_string(sql_name), sn_sql_string(sn_type_name(column->type)),
                            sn_sql_string(column->units), sn_int(column->marks)));
}

/* The name under which a new column is listed. The caller frees it. */
static char *list_new_column(sn_db *db, int64_t stream, uint32_t position, const sn_column *column)
{
    char *sql_name = unused_name(
        db, column->name,
        "SELECT 1 FROM sn_columns WHERE sql_name = ? COLLATE NOCASE AND stream = ?", stream);
    list_column(db, stream, position, column, sql_name);
    return sql_name;
}

/* A column that may widen has no declared type, or SQLite would turn the text 007 into 7. */
static const char *declared_type(const sn_column *column)
{
    return column->type == SN_TYPE_TEXT ? " TEXT" : "";
}

static void create_stream(sn_db *db, const sn_schema *schema)
{
    const char *name = sn_schema_stream(schema);
    char *allowed = sn_format("%s%s", sqlite3_strnicmp(name, "sqlite_", 7) == 0 ? "_" : "", name);
    char *table = unused_name(db, allowed,
                              "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE AND ?", 1);
    sn_db_run(db,
              SN_SQL_VALUES(db, "INSERT INTO sn_streams (name, sql_name, flags) VALUES (?, ?, 0)",
                            sn_sql_string(name), sn_sql_string(table)));
    const int64_t id = sqlite3_last_insert_rowid(sn_db_handle(db));
    sqlite3_str *columns = sqlite3_str_new(NULL);
    for (uint32_t i = 0; i < sn_schema_count(schema); i++) {
        const sn_column *column = sn_schema_column(schema, i);
        char *sql_name = list_new_column(db, id, i, column);
        if (i >= SN_OWN_COLUMNS)
            sqlite3_str_appendf(columns, "\"%w\"%s, ", sql_name, declared_type(column));
        free(sql_name);
    }
    sn_db_script(db,
                 "CREATE TABLE \"%w\" (time INTEGER NOT NULL, device TEXT NOT NULL,"
                 " _seq INTEGER NOT NULL, _arrival INTEGER, _weight REAL NOT NULL, %z"
                 "PRIMARY KEY (time, device, _seq)) WITHOUT ROWID",
                 table, sqlite3_str_finish(columns));
    free(table);
    free(allowed);
}

/* sn_as_text(value, type): what widening to text makes of a stored value. */
static void as_text(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const sn_type type = (sn_type)sqlite3_value_int(arguments[1]);
    sn_buffer text = {0};
    sn_value_print(&text, type == SN_TYPE_FLOAT
                              ? sn_float(sqlite3_value_double(arguments[0]))
                              : (sn_value){type, .integer = sqlite3_value_int64(arguments[0])});
    sqlite3_result_text(call, sn_buffer_string(&text), -1, SQLITE_TRANSIENT);
    sn_buffer_free(&text);
}

static void widen_to_text(const sn_stream *stream, uint32_t position)
{
    const char *column = stream->columns[position].sql_name;
    sqlite3_create_function(sn_db_handle(stream->db), "sn_as_text", 2, SQLITE_UTF8, NULL, as_text,
                            NULL, NULL);
    sn_db_script(stream->db,
                 "UPDATE \"%w\" SET \"%w\" = sn_as_text(\"%w\", %d) WHERE \"%w\" IS NOT NULL",
                 stream->sql_name, column, column,
                 (int)sn_schema_column(stream->schema, position)->type, column);
}

/* Whether a column that began with a stray word turns out to be one of numbers. It is too late
 * once detail has expired without a summary of it. */
static bool becomes_field(const sn_stream *stream, uint32_t position, const sn_column *fed)
{
    static const char sealed[] = "SELECT 1 FROM sn_series s JOIN sn_periods ON series = s.id"
                                 " WHERE stream = ? AND sealed = 1";
    return stream->columns[position].first_type == SN_TYPE_TEXT &&
           (fed->type == SN_TYPE_INT || fed->type == SN_TYPE_FLOAT) &&
           sn_db_int(stream->db, SN_SQL(stream->db, sealed, stream->id), 0) == 0;
}

/* Returns whether anything had to change. */
static bool update_column(const sn_stream *stream, uint32_t position, const sn_column *fed)
{
    sn_db *db = stream->db;
    const sn_column *old = sn_schema_column(stream->schema, position);
    const sn_type type = sn_type_widest(old->type, fed->type);
    const char *units = fed->units[0] != '\0' ? fed->units : old->units;
    const uint32_t marks =
        position == SN_COLUMN_WEIGHT ? old->marks : fed->marks | (old->marks & SN_MARK_ANGLE);
    const bool same_units = strcmp(units, old->units) == 0;
    const bool new_field = becomes_field(stream, position, fed);
    const sn_type first_type = new_field ? fed->type : stream->columns[position].first_type;
    if (type == old->type && marks == old->marks && same_units && !new_field)
        return false;
    if (!same_units && old->units[0] != '\0')
        sn_warn(sn_db_log(db), "%s: %s.%s was in %s and is now in %s; no value is converted",
                sn_db_path(db), sn_schema_stream(stream->schema), old->name, old->units, units);
    if (type == SN_TYPE_TEXT && old->type != SN_TYPE_TEXT)
        widen_to_text(stream, position);
    if (new_field || (marks & ~old->marks & SN_MARK_ANGLE) != 0) /* the summaries lack something */
        sn_db_script(db,
                     "DELETE FROM sn_periods WHERE sealed = 0"
                     " AND series IN (SELECT id FROM sn_series WHERE stream = %lld);"
                     "UPDATE sn_levels SET change = -1 WHERE stream = %lld",
                     (long long)stream->id, (long long)stream->id);
    sn_db_run(db, SN_SQL_VALUES(
                      db,
                      "UPDATE sn_columns SET type = ?, first_type = ?, units = ?, marks = ?"
                      " WHERE stream = ? AND position = ?",
                      sn_sql_string(sn_type_name(type)), sn_sql_string(sn_type_name(first_type)),
                      sn_sql_string(units), sn_int(marks), sn_int(stream->id), sn_int(position)));
    return true;
}

static bool update_columns(const sn_stream *stream, const sn_schema *schema)
{
    sn_db *db = stream->db;
    uint32_t count = sn_schema_count(stream->schema);
    bool changed = false;
    for (uint32_t i = 0; i < sn_schema_count(schema); i++) {
        const sn_column *column = sn_schema_column(schema, i);
        const uint32_t position = sn_schema_find(stream->schema, column->name);
        if (position != SN_COLUMN_ABSENT) {
            changed |= update_column(stream, position, column);
            continue;
        }
        if (count == SN_STORED_COLUMNS_MAX)
            sn_db_fail(db, SN_EDATA, "stream %s would have more than %d columns",
                       sn_schema_stream(schema), SN_STORED_COLUMNS_MAX);
        char *sql_name = list_new_column(db, stream->id, count++, column);
        sn_db_script(db, "ALTER TABLE \"%w\" ADD COLUMN \"%w\"%s", stream->sql_name, sql_name,
                     declared_type(column));
        free(sql_name);
        changed = true;
    }
    return changed;
}

static bool update_flags(const sn_stream *stream, const sn_schema *schema)
{
    const uint32_t old = sn_schema_flags(stream->schema);
    const uint32_t flags = (sn_schema_flags(schema) & STORED_FLAGS) | (old & LASTING_FLAGS);
    if (flags == old)
        return false;
    const sn_schema *seeded = (old & SN_STREAM_SAMPLED) != 0 ? stream->schema : schema;
    sn_db_run(stream->db,
              SN_SQL(stream->db, "UPDATE sn_streams SET flags = ?, seed = ? WHERE id = ?", flags,
                     (int64_t)sn_schema_seed(seeded), stream->id));
    return true;
}

bool sn_stream_admit(sn_stream *stream, sn_db *db, const sn_schema *schema)
{
    const char *name = sn_schema_stream(schema);
    if (!sn_stream_load(stream, db, name)) {
        create_stream(db, schema);
        if (!sn_stream_load(stream, db, name))
            return false;
    }
    const bool new_columns = update_columns(stream, schema);
    if (update_flags(stream, schema) || new_columns)
        return sn_stream_load(stream, db, name);
    return sn_db_ok(db);
}
