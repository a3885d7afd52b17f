#include "site/model.h"

#include "base/memory.h"
#include "site/tables.h"
#include "store/journal.h"

enum {
    PATIENCE_MS = 5000,
    RECENT_CHANGES = 5000, /* enough to hold a write by every device that reports often */
};

const char *sn_site_keep(const sn_site *site, sn_bytes text)
{
    char **kept = sn_map_get(site->texts, text);
    if (*kept == NULL)
        *kept = sn_bytes_dup(text);
    return *kept;
}

sn_site_track *sn_site_track_of(const sn_site *site, const char *device)
{
    return sn_map_get(site->tracks, sn_bytes_of(device));
}

static void start(sn_site *site, const char *path, const sn_log *log)
{
    *site = (sn_site){
        .path = path,
        .log = log,
        .heartbeat_us = SN_DAWN_US,
        .texts = sn_map_new(sizeof(char *)),
        .tracks = sn_map_new(sizeof(sn_site_track)),
        .alarms = sn_map_new(sizeof(sn_site_alarm)),
        .acknowledged = sn_dict_new(),
    };
}

static void clear_text(void *text)
{
    free(*(char **)text);
}

static void clear_track(void *track)
{
    free(((sn_site_track *)track)->silences);
}

static void stop(sn_site *site)
{
    sn_site_drop_nodes(site);
    sn_db_close(site->db);
    sn_map_free(site->texts, clear_text);
    sn_map_free(site->tracks, clear_track);
    sn_map_free(site->alarms, NULL);
    sn_dict_release(site->acknowledged);
    free(site->acknowledgements);
    free(site->episodes);
    free(site->notes);
    free(site->windows);
}

sn_site *sn_site_new(const char *path, const sn_log *log)
{
    sn_site *site = sn_alloc(1, sizeof *site);
    start(site, path, log);
    return site;
}

void sn_site_free(sn_site *site)
{
    if (site != NULL)
        stop(site);
    free(site);
}

/* The earliest time at which the faults may differ from those that have been read. */
static int64_t first_changed_fault_us(const sn_site *site)
{
    if (site->change == 0 || sn_journal_pruned(site->db) > site->change)
        return SN_DAWN_US;
    return sn_db_int(site->db,
                     SN_SQL(site->db,
                            "SELECT min(start_us) FROM sn_changes WHERE id > ? AND series IN"
                            " (SELECT s.id FROM sn_series s JOIN sn_streams t ON t.id = s.stream"
                            " WHERE t.name = 'faults')",
                            site->change),
                     SN_NEVER_US);
}

static void read_writes(sn_site *site, int64_t latest)
{
    sqlite3_stmt *row = SN_SQL(site->db,
                               "SELECT s.device, max(c.written_us) FROM sn_changes c"
                               " CROSS JOIN sn_series s ON s.id = c.series"
                               " CROSS JOIN sn_streams t ON t.id = s.stream"
                               " WHERE c.id > ? AND c.live AND t.flags & ? = 0 GROUP BY s.device",
                               sn_later(site->change, latest - RECENT_CHANGES), SN_STREAM_KEYED);
    while (sn_db_next(site->db, row))
        sn_site_track_of(site, sn_sql_text(row, 0).data)->written_us = sqlite3_column_int64(row, 1);
}

static void read_windows(sn_site *site)
{
    sqlite3_stmt *row = sn_db_prepare(site->db, "SELECT * FROM sn_maintenance ORDER BY start_us");
    while (sn_db_next(site->db, row)) {
        site->windows = sn_grow(site->windows, &site->window_capacity, site->window_count + 1,
                                sizeof *site->windows);
        site->windows[site->window_count++] = (sn_maintenance){
            .id = sqlite3_column_int64(row, 0),
            .device = sn_site_keep(site, sn_sql_text(row, 1)),
            .span = {sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)},
            .covers_leaks = sqlite3_column_int(row, 4) != 0,
            .who = sn_site_keep(site, sn_sql_text(row, 5)),
            .note = sn_site_keep(site, sn_sql_text(row, 6)),
        };
    }
}

static sn_status catch_up(sn_site *site, sn_error *err)
{
    if (site->db == NULL)
        SN_TRY(sn_db_open_impatient(&site->db, site->path, SN_ACCESS_READ, PATIENCE_MS, site->log,
                                    err));
    sn_db_expect_in_place(site->db);
    SN_TRY(sn_db_check(site->db, err));
    sn_db_begin(site->db);
    const int64_t latest = sn_journal_latest(site->db);
    const bool has_tables = sn_layout_has_annex(site->db, &sn_site_annex);
    int64_t from_us = first_changed_fault_us(site);
    site->window_count = 0;
    if (has_tables) {
        from_us = sn_earlier(from_us, sn_site_read_acknowledgements(site));
        read_windows(site);
    }
    sn_site_read_episodes(site, from_us);
    read_writes(site, latest);
    sn_site_read_nodes(site, has_tables);
    site->heartbeat_us = sn_loads_heartbeat_us(site->db);
    site->change = latest;
    return sn_db_commit(site->db, err);
}

sn_status sn_site_refresh(sn_site *site, int64_t wall_us, sn_error *err)
{
    const bool was_open = site->db != NULL;
    const sn_status status = catch_up(site, err);
    if (status != SN_OK) {
        stop(site);
        start(site, site->path, site->log);
        /* A connection that may not write is spoilt when a writer comes, and a new one is not. */
        return was_open ? sn_site_refresh(site, wall_us, err) : status;
    }
    site->wall_us = wall_us;
    sn_site_judge(site);
    return SN_OK;
}

int64_t sn_site_now_us(const sn_site *site)
{
    return site->now_us;
}

int64_t sn_site_change(const sn_site *site)
{
    return site->change;
}

int64_t sn_site_heartbeat_us(const sn_site *site)
{
    return site->heartbeat_us;
}

const sn_maintenance *sn_site_windows(const sn_site *site, size_t *count)
{
    *count = site->window_count;
    return site->windows;
}

bool sn_site_is_maintained(const sn_site *site, const char *device, sn_span span, bool is_leak)
{
    for (size_t i = 0; i < site->window_count; i++) {
        const sn_maintenance *window = &site->windows[i];
        if (sn_span_covers(window->span, span) && (window->covers_leaks || !is_leak) &&
            (window->device[0] == '\0' || sn_site_is_within(site, device, window->device)))
            return true;
    }
    return false;
}

/* People set windows by the wall clock. Only a store that was never live has a time of its own. */
bool sn_site_is_maintained_now(const sn_site *site, const char *device, bool is_leak)
{
    return sn_site_is_maintained(site, device, sn_span_at(site->wall_us), is_leak) ||
           (site->heartbeat_us == SN_DAWN_US &&
            sn_site_is_maintained(site, device, sn_span_at(site->now_us), is_leak));
}
