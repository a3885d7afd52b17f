#include "store/periods.h"

sn_seal sn_seal_at(sn_db *db, int64_t series, int64_t time_us)
{
    sqlite3_stmt *row = SN_SQL(db,
                               "SELECT id, level, start_us, end_us, first_us, last_us, gone, digest"
                               " FROM sn_periods INDEXED BY sn_periods_sealed"
                               " WHERE series = ? AND sealed = 1 AND end_us > ? ORDER BY end_us",
                               series, time_us);
    if (!sn_db_next(db, row))
        return (sn_seal){.span = {SN_NEVER_US, SN_NEVER_US}};
    const sn_seal seal = {
        .id = sqlite3_column_int64(row, 0),
        .level = sqlite3_column_int64(row, 1),
        .span = {sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)},
        .extent = {sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5) + 1},
        .gone = {sqlite3_column_int64(row, 6), (uint64_t)sqlite3_column_int64(row, 7)},
    };
    sqlite3_reset(row);
    return seal;
}

static void save_figures(sn_db *db, int64_t period, const sn_figures *figures)
{
    for (uint32_t i = 0; i < figures->columns; i++) {
        const sn_moments *moments = &figures->fields[i].moments;
        if (moments->records == 0)
            continue;
        const sn_centre centre = sn_figures_centre(figures, i);
        sn_db_run(db, SN_SQL_VALUES(db, "INSERT INTO sn_figures VALUES (?, ?, ?, ?, ?, ?, ?)",
                                    sn_int(period), sn_int(i), sn_float(moments->weight),
                                    sn_float(moments->min), sn_float(moments->max),
                                    sn_float(centre.mean), sn_float(centre.stddev)));
    }
}

static void save(int64_t series, const sn_seal *period, bool sealed, const sn_figures *figures,
                 bool with_state)
{
    sn_db *db = figures->stream->db;
    sqlite3_stmt *insert =
        SN_SQL(db, "INSERT INTO sn_periods VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", series,
               period->level, period->span.start_us, period->span.end_us, figures->extent.start_us,
               figures->extent.end_us - 1, figures->records, sealed, period->gone.count,
               (int64_t)period->gone.sum);
    if (insert == NULL)
        return;
    sn_buffer state = {0};
    if (with_state)
        sn_figures_save(figures, &state);
    sqlite3_bind_blob64(insert, 11, with_state ? sn_buffer_bytes(&state).data : NULL, state.size,
                        SQLITE_STATIC);
    sn_db_run(db, insert);
    sn_buffer_free(&state);
    save_figures(db, sqlite3_last_insert_rowid(sn_db_handle(db)), figures);
}

void sn_period_save(int64_t series, sn_level level, sn_span span, const sn_figures *figures,
                    bool state)
{
    save(series, &(sn_seal){.level = level, .span = span}, false, figures, state);
}

void sn_seal_save(int64_t series, const sn_seal *seal, const sn_figures *figures)
{
    sn_seals_delete(figures->stream->db, series, seal->span);
    sn_periods_forget(figures->stream, series, seal->level, seal->span);
    const bool state = seal->gone.count > 0 || seal->level != SN_HOUR_LEVEL;
    save(series, seal, true, figures, state);
}

bool sn_period_exists(sn_db *db, int64_t series, sn_level level, sn_span span)
{
    sqlite3_stmt *open = SN_SQL(
        db,
        "SELECT 1 FROM sn_periods WHERE series = ? AND sealed = 0 AND level = ? AND start_us = ?",
        series, level, span.start_us);
    return sn_db_int(db, open, 0) != 0 ||
           sn_span_covers(sn_seal_at(db, series, span.start_us).span, span);
}

/* One question is far quicker than deleting nothing at each level. A level is listed in sn_levels
 * before it has a summary. */
static bool overlaps_open_summary(const sn_stream *stream, int64_t series, sn_span span)
{
    sqlite3_stmt *any =
        SN_SQL(stream->db,
               "SELECT 1 FROM sn_levels l CROSS JOIN sn_periods p WHERE stream = ?1"
               " AND series = ?2 AND sealed = 0 AND p.level = l.level"
               " AND start_us >= ?3 - l.level * ?5 AND start_us < ?4 AND end_us > ?3",
               stream->id, series, span.start_us, span.end_us, sn_level_longest_us(1));
    return sn_db_int(stream->db, any, 0) != 0;
}

void sn_periods_forget(const sn_stream *stream, int64_t series, sn_level level, sn_span span)
{
    if (level == 0 && !overlaps_open_summary(stream, series, span))
        return;
    for (size_t i = 0; i < stream->level_count; i++) {
        const sn_level each = stream->levels[i];
        if (level == 0 || level == each)
            sn_db_run(stream->db,
                      SN_SQL(stream->db,
                             "DELETE FROM sn_periods WHERE series = ? AND sealed = 0 AND level = ?"
                             " AND start_us >= ? AND start_us < ? AND end_us > ?",
                             series, each, span.start_us - sn_level_longest_us(each), span.end_us,
                             span.start_us));
    }
}

sn_digest sn_seals_delete(sn_db *db, int64_t series, sn_span span)
{
    sqlite3_stmt *row = SN_SQL(db,
                               "DELETE FROM sn_periods INDEXED BY sn_periods_sealed"
                               " WHERE series = ?1 AND sealed = 1 AND end_us > ?2 AND end_us <= ?3"
                               " AND start_us >= ?2 RETURNING gone, digest",
                               series, span.start_us, span.end_us);
    sn_digest gone = {0};
    while (sn_db_next(db, row)) {
        gone.count += sqlite3_column_int64(row, 0);
        gone.sum += (uint64_t)sqlite3_column_int64(row, 1);
    }
    return gone;
}

#define SELECT_STATES(sealed) \
    "SELECT start_us, end_us, first_us, last_us, records, state FROM sn_periods" \
    " WHERE series = ?1 AND sealed = " sealed " AND level = ?2 AND start_us >= ?3" \
    " AND start_us < ?4 AND +end_us <= ?4 AND state IS NOT NULL"

void sn_periods_merge(int64_t series, sn_level level, sn_span span, sn_figures *figures,
                      sn_spans *gaps)
{
    sn_db *db = figures->stream->db;
    sqlite3_stmt *row =
        SN_SQL(db, SELECT_STATES("0") " UNION ALL " SELECT_STATES("1") " ORDER BY start_us", series,
               level, span.start_us, span.end_us);
    while (sn_db_next(db, row)) {
        sn_spans_add(gaps, (sn_span){span.start_us, sqlite3_column_int64(row, 0)});
        span.start_us = sqlite3_column_int64(row, 1);
        figures->extent =
            sn_span_hull(figures->extent,
                         (sn_span){sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3) + 1});
        figures->records += sqlite3_column_int64(row, 4);
        sn_figures_merge_state(figures, sn_sql_blob(row, 5));
    }
    sn_spans_add(gaps, span);
}
