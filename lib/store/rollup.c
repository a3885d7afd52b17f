#include "store/rollup.h"

#include "base/memory.h"
#include "base/signals.h"
#include "store/archive.h"
#include "store/expire.h"
#include "store/journal.h"
#include "store/layout.h"
#include "store/pack.h"
#include "store/summarise.h"

#include <sys/stat.h>

typedef struct {
    const sn_rollup_settings *settings;
    sn_db *db, *archive;
    sn_dict *streams;
    int64_t seen; /* the latest change when the run began */
    sn_recent recent;
} rollup;

static bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static sn_status open_archive(rollup *r, const char *zone, sn_error *err)
{
    const char *path = r->settings->archive;
    if (is_same_file(path, r->settings->path))
        return SN_FAIL(err, SN_ECONFIG, "%s: a store cannot be its own archive", path);
    SN_TRY(sn_db_open(&r->archive, path, SN_ACCESS_CREATE, sn_db_log(r->db), err));
    sn_db_begin(r->archive);
    if (sn_journal_latest(r->archive) == 0)
        sn_layout_set_zone(r->archive, zone);
    return sn_db_commit(r->archive, err);
}

static sn_status prepare(rollup *r, sn_error *err)
{
    const sn_rollup_settings *settings = r->settings;
    sn_zone *zone = NULL;
    if (settings->zone != NULL)
        SN_TRY(sn_zone_open(&zone, settings->zone, err));
    sn_db_begin(r->db);
    if (zone != NULL)
        sn_layout_set_zone(r->db, sn_zone_name(zone));
    else
        zone = sn_layout_zone(r->db);
    r->streams = sn_stream_names(r->db);
    r->seen = sn_journal_latest(r->db);
    sn_loads_give_up(r->db);
    sn_policy_check_streams(settings->keeps, settings->keep_count, r->streams, sn_db_log(r->db));
    sn_status status = sn_db_commit(r->db, err);
    if (status == SN_OK && settings->archive != NULL)
        status = open_archive(r, sn_zone_name(zone), err);
    sn_zone_free(zone);
    return status;
}

static sn_status settle_chosen(const rollup *r, const char *stream, sn_error *err)
{
    sn_pass pass;
    if (sn_pass_begin(&pass, r->db, stream, r->settings->devices))
        sn_late_settle(&pass, r->settings->late);
    return sn_pass_end(&pass, err);
}

static void pack(sn_pass *pass, const sn_horizons *horizons)
{
    sn_span *spans = sn_alloc(pass->cohort.count, sizeof *spans);
    for (uint32_t i = 0; i < pass->cohort.count; i++)
        spans[i] = (sn_span){SN_DAWN_US,
                             sn_horizon_of_rows(horizons, pass->cohort.series[i].bounds.end_us)};
    while (sn_pass_breathe(pass) && sn_pack_rows(&pass->stream, &pass->cohort, spans))
        continue;
    free(spans);
}

static void roll_up(rollup *r, sn_pass *pass, const sn_horizons *horizons)
{
    pass->interruptible = true;
    if (r->settings->late == SN_LATE_HOLD)
        sn_late_settle(pass, SN_LATE_HOLD);
    /* Pages are much the quicker to summarise. */
    pack(pass, horizons);
    sn_summarise(pass, horizons, r->seen, &r->recent);
    if (r->archive != NULL)
        sn_archive_detail(pass, r->archive, horizons->detail_us);
    sn_expire(pass, horizons, r->settings->sample, r->archive != NULL);
}

static sn_status roll_up_stream(rollup *r, const char *stream, sn_error *err)
{
    const sn_rollup_settings *settings = r->settings;
    sn_pass pass;
    sn_horizons horizons;
    if (sn_pass_begin(&pass, r->db, stream, NULL) && !pass.stream.plain &&
        sn_policy_apply(&horizons, settings->keeps, settings->keep_count, stream, settings->now_us,
                        pass.zone, err) == SN_OK)
        roll_up(r, &pass, &horizons);
    return sn_pass_end(&pass, err);
}

static sn_status give_space_back(const rollup *r, sn_error *err)
{
    sn_db *db = r->db;
    sn_db_begin(db);
    sn_journal_prune(db, r->seen);
    for (int64_t before = INT64_MAX; !sn_signals_stopping();) {
        const int64_t free_pages = sn_db_int(db, sn_db_prepare(db, "PRAGMA freelist_count"), 0);
        if (free_pages == 0 || free_pages >= before)
            break;
        before = free_pages;
        sn_db_script(db, "PRAGMA incremental_vacuum(8192)");
        sn_db_yield(db);
    }
    SN_TRY(sn_db_commit(db, err));
    sn_db_checkpoint(db);
    return SN_OK;
}

static sn_status run(rollup *r, sn_error *err)
{
    const sn_rollup_settings *settings = r->settings;
    SN_TRY(prepare(r, err));
    if (settings->late != SN_LATE_HOLD && settings->stream != NULL)
        SN_TRY(settle_chosen(r, settings->stream, err));
    /* Damage in one stream must not stop the others from being kept small. */
    sn_status status = SN_OK;
    for (uint32_t i = 0; i < sn_dict_count(r->streams); i++) {
        const char *stream = sn_dict_text(r->streams, i).data;
        sn_log_progress(sn_db_log(r->db), "streams", i, sn_dict_count(r->streams));
        if (settings->late != SN_LATE_HOLD && settings->stream == NULL)
            SN_TRY(settle_chosen(r, stream, err));
        const sn_status rolled = roll_up_stream(r, stream, err);
        if (rolled != SN_OK && rolled != SN_EDATA)
            return rolled;
        if (rolled == SN_EDATA) {
            sn_warn(sn_db_log(r->db), "%s", err->text);
            status = rolled;
        }
    }
    if (status != SN_OK)
        return SN_FAIL(err, status, "%s: some streams were not rolled up", settings->path);
    return give_space_back(r, err);
}

sn_status sn_rollup(const sn_rollup_settings *settings, const sn_log *log, sn_error *err)
{
    rollup r = {.settings = settings};
    SN_TRY(sn_db_open(&r.db, settings->path, SN_ACCESS_WRITE, log, err));
    const sn_status status = run(&r, err);
    sn_recent_free(&r.recent);
    sn_dict_release(r.streams);
    sn_db_close(r.archive);
    sn_db_close(r.db);
    return status;
}
