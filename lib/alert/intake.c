#include "alert/intake.h"

#include "store/journal.h"
#include "store/rows.h"

/* A paced replay is live too, but keeps its recorded arrival times. A backlog is not a replay,
 * however long, so an arrival is compared not with the present, but with when its load took over:
 * the last sign of life of the live load before, or else its own start. */
#define ARRIVAL_MARGIN_US (10 * SN_MINUTE_US)
/* Arrivals never go back, so they are ahead of a wall clock that has been set back. */
#define ARRIVAL_LEAD_US SN_DAY_US
/* A new alerter does not bring up what was over before this. */
#define NEWS_US SN_HOUR_US

typedef struct {
    sn_book *book;
    sn_db *db;
    sn_site *site;
    bool replays, passed_over;
    int64_t now_us;
    sn_stream faults;
} intake;

enum { DEVICE, START, END, LIVE, WRITTEN, TOOK_OVER };

static const char changes_sql[] =
    "WITH beats (beat) AS (SELECT heartbeat_us FROM sn_loads WHERE live"
    " UNION ALL SELECT value FROM sn_settings WHERE name = 'heartbeat')"
    " SELECT s.device, c.start_us, c.end_us, c.live, c.written_us, ifnull((SELECT"
    " min(ifnull((SELECT max(beat) FROM beats WHERE beat <= started_us), started_us))"
    " FROM sn_loads WHERE live AND started_us <= c.written_us"
    " AND heartbeat_us >= c.written_us - ?4), c.written_us)"
    " FROM sn_changes c CROSS JOIN sn_series s ON s.id = c.series"
    " WHERE c.id > ?1 AND c.id <= ?2 AND s.stream = ?3 ORDER BY c.id";

static bool arrived_then(sqlite3_stmt *change, sqlite3_stmt *raise)
{
    const sn_span plausible = {sqlite3_column_int64(change, TOOK_OVER) - ARRIVAL_MARGIN_US,
                               sqlite3_column_int64(change, WRITTEN) + ARRIVAL_LEAD_US};
    return sqlite3_column_type(raise, 2) == SQLITE_NULL ||
           sn_span_holds(plausible, sqlite3_column_int64(raise, 2));
}

/* A raise may be stored after the one that superseded it, which then stands for both. */
static bool is_handled(const intake *in, const sn_episode *episode)
{
    const sn_episode *heir = sn_site_heir(in->site, episode);
    return sn_book_has_handled(in->db, episode->id) ||
           (heir != NULL && sn_book_has_handled(in->db, heir->id));
}

static void take_change(intake *in, sqlite3_stmt *change)
{
    const char *device = sn_sql_text(change, DEVICE).data;
    const bool is_news =
        !in->book->is_new || sqlite3_column_int64(change, WRITTEN) > in->now_us - NEWS_US;
    sqlite3_stmt *raise =
        sn_rows_statement(&in->faults, "SELECT rule, time, _arrival FROM",
                          "WHERE time >= ? AND time < ? AND device = ? AND state LIKE 'raised'");
    sn_sql_bind(raise, 1, sn_int(sqlite3_column_int64(change, START)), false);
    sn_sql_bind(raise, 2, sn_int(sqlite3_column_int64(change, END)), false);
    sn_sql_bind(raise, 3, sn_sql_string(device), true);
    while (sn_db_next(in->db, raise)) {
        const sn_episode *episode = sn_site_episode_at(in->site, device, sn_sql_text(raise, 0).data,
                                                       sqlite3_column_int64(raise, 1));
        if (episode == NULL || is_handled(in, episode))
            continue;
        if (in->replays ||
            (arrived_then(change, raise) && (is_news || sn_episode_is_open(episode))))
            sn_book_follow(in->book, episode, in->now_us);
        else
            in->passed_over = true;
    }
}

/* A raise that the live pipeline lost in a crash comes only with the recovery. All that was not
 * live is read in one go, so that a large backfill delays nothing. */
static void take_missed(intake *in, sn_span changed)
{
    sqlite3_stmt *raise =
        sn_rows_statement(&in->faults,
                          "SELECT device, rule, time, EXISTS (SELECT 1 FROM sn_loads WHERE live"
                          " AND _arrival BETWEEN started_us - ?3 AND heartbeat_us + ?3) FROM",
                          "WHERE time >= ?1 AND time < ?2 AND state LIKE 'raised'");
    sn_sql_bind(raise, 1, sn_int(changed.start_us), false);
    sn_sql_bind(raise, 2, sn_int(changed.end_us), false);
    sn_sql_bind(raise, 3, sn_int(ARRIVAL_MARGIN_US), false);
    while (sn_db_next(in->db, raise)) {
        if (sqlite3_column_int(raise, 3) == 0) {
            in->passed_over = true;
            continue;
        }
        const sn_episode *episode =
            sn_site_episode_at(in->site, sn_sql_text(raise, 0).data, sn_sql_text(raise, 1).data,
                               sqlite3_column_int64(raise, 2));
        if (episode != NULL &&
            (sn_episode_is_open(episode) || episode->arrival_us > in->now_us - NEWS_US) &&
            !is_handled(in, episode) && !sn_book_has_handled_within(in->db, episode))
            sn_book_follow(in->book, episode, in->now_us);
    }
}

/* For a fault whose change has been pruned, all that can be known is whether it may be live. */
static void take_open(intake *in)
{
    const bool was_live = sn_site_heartbeat_us(in->site) != SN_DAWN_US;
    const int64_t kept_us =
        sn_db_int(in->db, sn_db_prepare(in->db, "SELECT written_us FROM sn_changes ORDER BY id"),
                  SN_NEVER_US);
    sn_episode_filter filter = SN_EVERY_EPISODE;
    size_t cursor = 0;
    filter.open = true;
    for (const sn_episode *open; (open = sn_site_search(in->site, &filter, &cursor)) != NULL;)
        if (in->replays ||
            (was_live && open->arrival_us != SN_DAWN_US && open->arrival_us < kept_us))
            sn_book_follow(in->book, open, in->now_us);
}

bool sn_intake_faults(sn_book *book, sn_db *db, sn_site *site, bool replays, int64_t now_us)
{
    intake in = {.book = book, .db = db, .site = site, .replays = replays, .now_us = now_us};
    const int64_t until = sn_site_change(site);
    if (book->cursor != until && sn_stream_load(&in.faults, db, SN_FAULTS_STREAM)) {
        if (book->cursor < sn_journal_pruned(db))
            take_open(&in);
        sqlite3_stmt *change =
            SN_SQL(db, changes_sql, book->cursor, until, in.faults.id, SN_MINUTE_US);
        sn_span not_live = SN_EMPTY_SPAN;
        while (sn_db_next(db, change)) {
            if (replays || sqlite3_column_int(change, LIVE) != 0)
                take_change(&in, change);
            else
                not_live = sn_span_hull(not_live, (sn_span){sqlite3_column_int64(change, START),
                                                            sqlite3_column_int64(change, END)});
        }
        if (!sn_span_is_empty(not_live))
            take_missed(&in, not_live);
    }
    sn_stream_free(&in.faults);
    if (sn_db_ok(db)) {
        book->cursor = until;
        book->is_new = false;
    }
    return in.passed_over;
}
