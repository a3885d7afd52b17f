#include "store/layout.h"

#include "base/memory.h"
#include "store/levels.h"
#include "store/spans.h"

#include <inttypes.h>

enum { APPLICATION_ID = 0x534E5354 /* "SNST" */, VERSION = 1 };

static const char *const tables[] = {
    "CREATE TABLE sn_settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "INSERT INTO sn_settings VALUES ('zone', 'UTC'), ('pruned', 0)",

    "CREATE TABLE sn_streams (id INTEGER PRIMARY KEY, name TEXT NOT NULL, sql_name TEXT NOT NULL,"
    " flags INTEGER NOT NULL, seed INTEGER NOT NULL DEFAULT 0,"
    " equidistant INTEGER NOT NULL DEFAULT 0)",

    "CREATE TABLE sn_columns (stream INTEGER NOT NULL, position INTEGER NOT NULL,"
    " name TEXT NOT NULL, sql_name TEXT NOT NULL, type TEXT NOT NULL, first_type TEXT NOT NULL,"
    " units TEXT NOT NULL, marks INTEGER NOT NULL, PRIMARY KEY (stream, position)) WITHOUT ROWID",

    "CREATE TABLE sn_series (id INTEGER PRIMARY KEY, stream INTEGER NOT NULL,"
    " device TEXT NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL,"
    " rows_from_us INTEGER NOT NULL, archived_us INTEGER NOT NULL, UNIQUE (stream, device))",

    "CREATE TABLE sn_pages (id INTEGER PRIMARY KEY, series INTEGER NOT NULL,"
    " shelf INTEGER NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL,"
    " records INTEGER NOT NULL, original INTEGER NOT NULL, data BLOB NOT NULL);"
    "CREATE INDEX sn_pages_by_time ON sn_pages (shelf, series, end_us, start_us)",

    "CREATE TABLE sn_periods (id INTEGER PRIMARY KEY, series INTEGER NOT NULL,"
    " level INTEGER NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL,"
    " first_us INTEGER NOT NULL, last_us INTEGER NOT NULL, records INTEGER NOT NULL,"
    " sealed INTEGER NOT NULL, gone INTEGER NOT NULL, digest INTEGER NOT NULL, state BLOB,"
    " UNIQUE (series, sealed, level, start_us));"
    "CREATE INDEX sn_periods_sealed ON sn_periods (series, end_us) WHERE sealed = 1",

    "CREATE TABLE sn_figures (period INTEGER NOT NULL REFERENCES sn_periods ON DELETE CASCADE,"
    " position INTEGER NOT NULL, count REAL, min REAL, max REAL, mean REAL, stddev REAL,"
    " PRIMARY KEY (period, position)) WITHOUT ROWID",

    "CREATE TABLE sn_levels (stream INTEGER NOT NULL, level INTEGER NOT NULL,"
    " change INTEGER NOT NULL, until_us INTEGER NOT NULL, PRIMARY KEY (stream, level))"
    " WITHOUT ROWID",

    "CREATE TABLE sn_changes (id INTEGER PRIMARY KEY AUTOINCREMENT, series INTEGER NOT NULL,"
    " start_us INTEGER NOT NULL, end_us INTEGER NOT NULL, first_seq INTEGER NOT NULL,"
    " last_seq INTEGER NOT NULL, live INTEGER NOT NULL, written_us INTEGER NOT NULL)",

    "CREATE TABLE sn_cursors (name TEXT PRIMARY KEY, change INTEGER NOT NULL) WITHOUT ROWID",

    "CREATE TABLE sn_loads (id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL,"
    " live INTEGER NOT NULL, started_us INTEGER NOT NULL, heartbeat_us INTEGER NOT NULL,"
    " finished INTEGER NOT NULL)",

    "CREATE TABLE sn_writing (series INTEGER NOT NULL, load INTEGER NOT NULL,"
    " start_us INTEGER NOT NULL, end_us INTEGER NOT NULL, since_us INTEGER NOT NULL,"
    " PRIMARY KEY (series, load)) WITHOUT ROWID",

    "CREATE VIEW sn_summaries AS SELECT t.name AS stream, s.device, p.level,"
    " strftime('%Y-%m-%dT%H:%M:%SZ', p.start_us / 1e6, 'unixepoch') AS time, p.start_us,"
    " p.end_us, c.name AS field, c.units, f.count, f.min, f.max, f.mean,"
    " CASE WHEN c.marks & 1 = 0 THEN f.count * f.mean END AS sum, f.stddev"
    " FROM sn_streams t JOIN sn_series s ON s.stream = t.id"
    " JOIN sn_periods p ON p.series = s.id AND p.sealed IN (0, 1)"
    " JOIN sn_figures f ON f.period = p.id"
    " JOIN sn_columns c ON c.stream = t.id AND c.position = f.position",
};

static int64_t ask(sn_db *db, const char *sql)
{
    return sn_db_int(db, sn_db_prepare(db, sql), 0);
}

static bool is_empty(sn_db *db)
{
    return ask(db, "SELECT count(*) FROM main.sqlite_master") == 0;
}

/* Two writers that start at once can refuse each other this change without waiting. Pages of twice
 * the usual size load a sixth faster; larger ones would make each live commit write too much. */
static void use_write_ahead_log(sn_db *db)
{
    static const char sql[] =
        "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";
    int result = SQLITE_BUSY;
    while (sn_db_ok(db) && result == SQLITE_BUSY)
        if ((result = sqlite3_exec(sn_db_handle(db), sql, NULL, NULL, NULL)) == SQLITE_BUSY)
            sqlite3_sleep(2);
    if (result != SQLITE_OK)
        sn_db_script(db, "%s", sql);
}

static void create(sn_db *db)
{
    use_write_ahead_log(db);
    sn_db_script(db, "BEGIN IMMEDIATE");
    if (is_empty(db)) {
        for (size_t i = 0; i < SN_COUNT(tables); i++)
            sn_db_script(db, "%s", tables[i]);
        for (size_t i = 0; i < SN_CALENDAR_LEVELS; i++)
            sn_db_script(db, "CREATE VIEW sn_%s AS SELECT * FROM sn_summaries WHERE level = %lld",
                         sn_calendar_levels[i].name,
                         (long long)sn_level_of(sn_calendar_levels[i].length));
        sn_db_script(db, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                     VERSION);
    }
    sn_db_script(db, "COMMIT");
}

void sn_layout_open(sn_db *db, sn_access access)
{
    if (access != SN_ACCESS_READ && is_empty(db))
        create(db);
    const int64_t version = ask(db, "PRAGMA main.user_version");
    if (ask(db, "PRAGMA main.application_id") != APPLICATION_ID)
        sn_db_fail(db, SN_EDATA, "not a database that snstore made");
    else if (version > VERSION)
        sn_db_fail(db, SN_EDATA,
                   "store format %" PRId64 " is newer than this release, which knows format %d",
                   version, VERSION);
    else if (access != SN_ACCESS_READ) /* a copy made by VACUUM INTO comes without the log */
        sn_db_script(db, "PRAGMA journal_mode = WAL");
}

bool sn_layout_has_annex(sn_db *db, const sn_annex *annex)
{
    static const char sql[] = "SELECT value FROM sn_settings WHERE name = ?";
    const int64_t version = sn_db_int(db, SN_SQL_VALUES(db, sql, sn_sql_string(annex->name)), 0);
    if (version > annex->version)
        sn_db_fail(db, SN_EDATA,
                   "%s format %" PRId64 " is newer than this release, which knows format %" PRId64,
                   annex->name, version, annex->version);
    return version > 0 && sn_db_ok(db);
}

void sn_layout_begin_annex(sn_db *db, const sn_annex *annex)
{
    sn_db_begin(db);
    if (!sn_layout_has_annex(db, annex))
        sn_db_script(db, "%s; INSERT INTO sn_settings VALUES (%Q, %lld)", annex->sql, annex->name,
                     (long long)annex->version);
}

sn_zone *sn_layout_zone(sn_db *db)
{
    sqlite3_stmt *row = sn_db_prepare(db, "SELECT value FROM sn_settings WHERE name = 'zone'");
    sn_zone *zone = NULL;
    sn_error err;
    if (sn_db_next(db, row) && sn_zone_open(&zone, sn_sql_text(row, 0).data, &err) != SN_OK)
        sn_db_fail(db, SN_EDATA, "%s", err.text);
    sqlite3_reset(row);
    return zone;
}

bool sn_layout_has_zone(sn_db *db, const char *name)
{
    static const char same[] = "SELECT value = ? FROM sn_settings WHERE name = 'zone'";
    return sn_db_int(db, SN_SQL_VALUES(db, same, sn_sql_string(name)), 0) != 0;
}

void sn_layout_set_zone(sn_db *db, const char *name)
{
    if (sn_layout_has_zone(db, name))
        return;
    if (ask(db, "SELECT 1 FROM sn_periods WHERE sealed = 1") != 0)
        sn_db_fail(db, SN_ECONFIG, "cannot change the time zone to %s once detail has expired",
                   name);
    sn_db_script(db,
                 "DELETE FROM sn_periods; DELETE FROM sn_levels;"
                 "UPDATE sn_settings SET value = %Q WHERE name = 'zone'",
                 name);
}

sn_span sn_layout_span(sn_db *db, const char *from, const char *to, int64_t now_us,
                       const sn_zone *zone)
{
    sn_span span = SN_ALL_TIME;
    const char *bad = NULL;
    if (to != NULL && !sn_parse_moment(sn_bytes_of(to), now_us, zone, &span.end_us))
        bad = to;
    if (from != NULL && !sn_parse_moment(sn_bytes_of(from), now_us, zone, &span.start_us))
        bad = from;
    if (bad != NULL)
        sn_db_fail(db, SN_ECONFIG,
                   "'%s' is not a time, such as 2026-01-31, 2026-01-31T12:00:00Z or -2h", bad);
    else if (span.start_us > span.end_us)
        sn_db_fail(db, SN_ECONFIG, "--from %s is after --to %s", from, to);
    return span;
}
