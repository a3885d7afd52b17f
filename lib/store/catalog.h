/* catalog.h - the streams of a store: their columns, and the tables that hold their rows.
 *
 * Another writer may add or widen columns, so what is loaded here holds for one transaction. */
#ifndef SN_STORE_CATALOG_H
#define SN_STORE_CATALOG_H

#include "base/dict.h"
#include "record/schema.h"
#include "store/database.h"
#include "store/levels.h"

enum { SN_STORED_COLUMNS_MAX = 2000 }; /* SQLite's limit */

typedef struct {
    char *sql_name;     /* differs from ours where SQLite, ignoring case, would confuse two */
    sn_type first_type; /* before any widening */
} sn_stored_column;

/* Zero it to start. */
typedef struct {
    sn_db *db;
    int64_t id;
    const sn_schema *schema; /* columns are only ever appended and widened */
    char *sql_name;
    sn_stored_column *columns;
    bool equidistant; /* some weights come from sampling that was not random */
    bool plain;       /* never packed, summarised or expired */
    sn_level *levels; /* coarsest first */
    size_t level_count;
    bool *wanted; /* NULL, or which columns need be read; freed with the stream */
} sn_stream;

/* Frees what `stream` held and loads the one with this name. False if there is none. */
bool sn_stream_load(sn_stream *stream, sn_db *db, const char *name);
/* Loads the stream of `schema`, first making or changing it so that it holds such records.
 * False after a failure. */
bool sn_stream_admit(sn_stream *stream, sn_db *db, const sn_schema *schema);
/* Loads the stream that a user named, ignoring case if need be, or fails the connection. */
bool sn_stream_load_typed(sn_stream *stream, sn_db *db, const char *name);
void sn_stream_free(sn_stream *stream); /* leaves it zeroed */

static inline bool sn_stream_is_keyed(const sn_stream *stream)
{
    return (sn_schema_flags(stream->schema) & SN_STREAM_KEYED) != 0;
}

/* Whether a column is summarised: it holds numbers, or did before some text widened it. */
bool sn_stream_is_field(const sn_stream *stream, uint32_t column);
/* The names of all streams, in order. The caller releases them. */
sn_dict *sn_stream_names(sn_db *db);

#endif
