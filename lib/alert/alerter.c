#include "alert/alerter.h"

#include "alert/dispatch.h"
#include "alert/intake.h"
#include "alert/postman.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define GLANCE_EVERY_US (100 * SN_MILLISECOND_US)
#define LOOK_EVERY_US SN_SECOND_US /* though nothing is written, things fall due */
#define CARRY_EVERY_US (5 * SN_MILLISECOND_US)
#define SAVE_CURSOR_EVERY_US SN_MINUTE_US
#define SAVE_AGAIN_US (2 * SN_SECOND_US)
/* A service waits this long for trouble with the store to pass, before it is an alarm. */
#define TROUBLE_US (15 * SN_SECOND_US)

/* How long to wait for another writer. A service tries again soon, and a single run cannot. */
enum { SERVICE_PATIENCE_MS = 300, ONCE_PATIENCE_MS = 10000 };

typedef struct {
    bool failing;
    int64_t since_us; /* on the steady clock */
    sn_error error;
} trouble;

struct sn_alerter {
    sn_alerter_settings settings;
    const sn_run *run;
    sn_routes *routes;
    sn_site *site;
    sn_db *reader, *writer; /* each NULL until it is needed, and after a failure */
    int lock;               /* the store's file, or -1 */
    sn_book book;
    trouble reading, writing;
    int64_t looked_us, saved_us; /* when each was last tried, on the steady clock */
    int64_t data_version;
    sn_watch *look_timer, *carry_timer;
    bool is_carrying, is_stopping, has_looked;
};

static void note(const sn_alerter *a, trouble *t, sn_status status, const sn_error *err)
{
    if (status != SN_OK && !t->failing) {
        t->since_us = sn_loop_steady_us(a->run->loop);
        if (!a->settings.once)
            sn_warn(&a->run->log, "%s; trying again", err->text);
    }
    t->failing = status != SN_OK;
    if (t->failing)
        t->error = *err;
}

static sn_status connect_to(const sn_alerter *a, sn_db **db, sn_access access, sn_error *err)
{
    if (*db != NULL)
        return SN_OK;
    return sn_db_open_impatient(db, a->settings.path, access,
                                a->settings.once ? ONCE_PATIENCE_MS : SERVICE_PATIENCE_MS,
                                &a->run->log, err);
}

static void disconnect(sn_db **db)
{
    sn_db_close(*db);
    *db = NULL;
}

static void save(sn_alerter *a, bool at_once)
{
    const int64_t waited_us = sn_loop_steady_us(a->run->loop) - a->saved_us;
    const bool is_due = a->writing.failing
                            ? waited_us >= SAVE_AGAIN_US
                            : sn_book_has_changed(&a->book) || waited_us >= SAVE_CURSOR_EVERY_US;
    if (!a->book.is_loaded || !(at_once || is_due))
        return;
    sn_error err;
    sn_status status = connect_to(a, &a->writer, SN_ACCESS_WRITE, &err);
    if (status == SN_OK && (status = sn_book_save(&a->book, a->writer, &err)) != SN_OK)
        disconnect(&a->writer);
    note(a, &a->writing, status, &err);
    a->saved_us = sn_loop_steady_us(a->run->loop);
}

/* Two alerters would send everything twice. Closing any descriptor of the store would drop
 * SQLite's own locks, so this one outlives the connections. */
static sn_status lock_store(sn_alerter *a, sn_error *err)
{
    if (a->lock >= 0 || (a->lock = open(a->settings.path, O_RDONLY | O_CLOEXEC)) < 0)
        return SN_OK;
    if (flock(a->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return SN_FAIL(err, SN_EIO, "%s: another snalert is watching it", a->settings.path);
    return SN_OK;
}

static sn_status read_store(sn_alerter *a, int64_t now_us, sn_error *err)
{
    /* The book and its cursor belong to the former file. */
    if (a->reader != NULL && sn_db_is_replaced(a->reader))
        return SN_FAIL(err, SN_EIO, "%s: the file has been replaced, so snalert must be restarted",
                       a->settings.path);
    SN_TRY(sn_site_refresh(a->site, now_us, err));
    SN_TRY(connect_to(a, &a->reader, SN_ACCESS_READ, err));
    sn_db_begin(a->reader);
    if (!a->book.is_loaded) {
        sn_book_load(&a->book, a->reader);
        a->book.cursor = a->settings.replays ? 0 : a->book.cursor;
    }
    if (sn_intake_faults(&a->book, a->reader, a->site, a->settings.replays, now_us))
        sn_warn(&a->run->log,
                "%s: not notifying faults that came from a file or a replay, or are long over;"
                " to send them, run again with --replays",
                a->settings.path);
    const sn_status status = sn_db_commit(a->reader, err);
    if (status != SN_OK)
        disconnect(&a->reader);
    return status;
}

static void check_subtrees(const sn_alerter *a)
{
    for (const sn_alert_route *r = a->routes->routes; r < a->routes->routes + a->routes->count; r++)
        if (r->subtree != NULL && sn_site_find(a->site, r->subtree) == NULL)
            sn_warn(&a->run->log, "route '%s': no device is named '%s'", r->name, r->subtree);
}

static void check_pipeline(sn_alerter *a, int64_t now_us)
{
    const int64_t beat_us = sn_site_heartbeat_us(a->site);
    const bool stopped = a->settings.stale_us > 0 && beat_us != SN_DAWN_US &&
                         now_us - beat_us > a->settings.stale_us;
    char *message = stopped ? sn_format("nothing has been written to %s since %s", a->settings.path,
                                        sn_time_text(beat_us).text)
                            : NULL;
    sn_dispatch_own(&a->book, "pipeline", message, now_us);
    free(message);
}

/* It clears only with a tenth to spare, as the free space may hover at the limit. */
static void check_disk(sn_alerter *a, int64_t now_us)
{
    struct statvfs disk;
    if (statvfs(a->settings.path, &disk) != 0)
        return;
    const uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize, least = a->settings.least_free;
    char *message =
        sn_format("the disk of %s has %" PRIu64 " MiB free", a->settings.path, room >> 20U);
    if (room < least || room - least >= least / 10)
        sn_dispatch_own(&a->book, "disk", room < least ? message : NULL, now_us);
    free(message);
}

static void check_store(sn_alerter *a, int64_t now_us)
{
    const trouble *t = a->reading.failing ? &a->reading : &a->writing;
    if (!t->failing)
        sn_dispatch_own(&a->book, "store", NULL, now_us);
    else if (a->settings.once || sn_loop_steady_us(a->run->loop) - t->since_us >= TROUBLE_US)
        sn_dispatch_own(&a->book, "store", t->error.text, now_us);
}

static sn_status carry(void *alerter, sn_error *err)
{
    sn_alerter *a = alerter;
    const sn_postman postman = {a->routes, a->run->loop, &a->run->log, !a->is_stopping,
                                !a->settings.once};
    (void)err;
    a->is_carrying = sn_postman_step(&postman, &a->book);
    if (a->is_carrying)
        sn_watch_arm(a->carry_timer, CARRY_EVERY_US, 0);
    if (!a->writing.failing)
        save(a, false);
    return SN_OK;
}

static sn_status look(sn_alerter *a, sn_error *err)
{
    const int64_t now_us = sn_loop_wall_us(a->run->loop);
    a->looked_us = sn_loop_steady_us(a->run->loop);
    SN_TRY(lock_store(a, err));
    note(a, &a->reading, read_store(a, now_us, err), err);
    if (!a->reading.failing)
        check_pipeline(a, now_us);
    if (!a->reading.failing && !a->has_looked) {
        check_subtrees(a);
        save(a, true);
        a->has_looked = true;
    }
    check_disk(a, now_us);
    check_store(a, now_us);
    sn_dispatch(&a->book, a->routes, a->reading.failing ? NULL : a->site, now_us, &a->run->log);
    save(a, false);
    return carry(a, err);
}

/* Asking whether anyone has written costs far less than a look. */
static sn_status glance(void *alerter, sn_error *err)
{
    sn_alerter *a = alerter;
    const int64_t before = a->data_version;
    if (!a->reading.failing)
        a->data_version = sn_db_int(a->reader, sn_db_prepare(a->reader, "PRAGMA data_version"), 0);
    if (a->data_version == before && sn_loop_steady_us(a->run->loop) - a->looked_us < LOOK_EVERY_US)
        return SN_OK;
    return look(a, err);
}

static sn_status begin(sn_alerter *a, sn_error *err)
{
    SN_TRY(sn_routes_load(&a->routes, a->settings.routes_path, err));
    if (a->settings.test == NULL) {
        if (!a->settings.once)
            sn_watch_arm(a->look_timer, GLANCE_EVERY_US, GLANCE_EVERY_US);
        return look(a, err);
    }
    const sn_alert_route *route = sn_routes_find(a->routes, a->settings.test);
    if (route == NULL)
        return SN_FAIL(err, SN_ECONFIG, "%s: no route is named '%s'", a->settings.routes_path,
                       a->settings.test);
    sn_dispatch_test(&a->book, a->routes, route, sn_loop_wall_us(a->run->loop));
    return carry(a, err);
}

sn_status sn_alerter_new(sn_alerter **out, const sn_alerter_settings *settings, const sn_run *run,
                         sn_error *err)
{
    sn_alerter *a = sn_alloc(1, sizeof *a);
    a->settings = *settings;
    a->settings.once |= settings->test != NULL;
    a->book.looks_again = !a->settings.once;
    a->run = run;
    a->lock = -1;
    a->site = sn_site_new(settings->path, &run->log);
    a->look_timer = sn_loop_timer(run->loop, glance, a);
    a->carry_timer = sn_loop_timer(run->loop, carry, a);
    const sn_status status = begin(a, err);
    if (status != SN_OK)
        sn_alerter_free(a);
    *out = status == SN_OK ? a : NULL;
    return status;
}

static sn_status reload(void *alerter, sn_error *err)
{
    sn_alerter *a = alerter;
    sn_routes *routes;
    SN_TRY(sn_routes_load(&routes, a->settings.routes_path, err));
    sn_routes_free(a->routes);
    a->routes = routes;
    a->has_looked = false;
    return SN_OK;
}

static sn_status finish(void *alerter, bool whole, sn_error *err)
{
    sn_alerter *a = alerter;
    size_t waiting = 0;
    (void)whole;
    save(a, true);
    for (size_t i = 0; i < a->book.letter_count; i++)
        waiting += a->book.letters[i].ended_us == 0;
    if (a->reading.failing || a->writing.failing)
        return SN_FAIL(err, SN_EIO, "%s",
                       (a->reading.failing ? &a->reading : &a->writing)->error.text);
    if (waiting > 0 && a->settings.test != NULL)
        return SN_FAIL(err, SN_EIO, "route '%s' does not work", a->settings.test);
    if (waiting > 0 && a->settings.once)
        return SN_FAIL(err, SN_EIO, "%s: messages left in the outbox: %zu", a->settings.path,
                       waiting);
    return SN_OK;
}

sn_job sn_alerter_job(sn_alerter *alerter)
{
    return (sn_job){.context = alerter, .reload = reload, .finish = finish};
}

bool sn_alerter_done(void *alerter)
{
    const sn_alerter *a = alerter;
    return (a->settings.once || a->is_stopping) && !a->is_carrying;
}

sn_status sn_alerter_stop(void *alerter, sn_error *err)
{
    sn_alerter *a = alerter;
    (void)err;
    a->is_stopping = true;
    sn_watch_pause(a->look_timer, true);
    return SN_OK;
}

void sn_alerter_free(sn_alerter *alerter)
{
    if (alerter == NULL)
        return;
    sn_watch_remove(alerter->look_timer);
    sn_watch_remove(alerter->carry_timer);
    sn_book_free(&alerter->book);
    sn_site_free(alerter->site);
    sn_db_close(alerter->reader);
    sn_db_close(alerter->writer);
    if (alerter->lock >= 0)
        close(alerter->lock);
    sn_routes_free(alerter->routes);
    free(alerter);
}
