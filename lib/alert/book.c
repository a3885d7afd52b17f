#include "alert/book.h"

#include "base/memory.h"
#include "store/layout.h"

#include <stdio.h>

static const sn_annex annex = {
    .name = "alert",
    .version = 1,
    .sql = "CREATE TABLE sn_alerts (fault TEXT PRIMARY KEY, device TEXT NOT NULL,"
           " rule TEXT NOT NULL, raised_us INTEGER NOT NULL, seen_us INTEGER NOT NULL,"
           " place TEXT NOT NULL, dependants INTEGER NOT NULL, message TEXT,"
           " done INTEGER NOT NULL) WITHOUT ROWID;"
           "CREATE INDEX sn_alerts_open ON sn_alerts (seen_us) WHERE NOT done;"
           "CREATE TABLE sn_told (fault TEXT NOT NULL, route TEXT NOT NULL,"
           " told_us INTEGER NOT NULL, PRIMARY KEY (fault, route)) WITHOUT ROWID;"
           "CREATE TABLE sn_outbox (id INTEGER PRIMARY KEY, fault TEXT NOT NULL,"
           " route TEXT NOT NULL, channel INTEGER NOT NULL, notice TEXT NOT NULL,"
           " urgent INTEGER NOT NULL, queued_us INTEGER NOT NULL, attempts INTEGER NOT NULL,"
           " error TEXT, ended_us INTEGER);"
           "CREATE INDEX sn_outbox_waiting ON sn_outbox (id) WHERE ended_us IS NULL",
};

sn_followed *sn_book_find(const sn_book *book, const char *id)
{
    const uint32_t code =
        book->ids != NULL ? sn_dict_find(book->ids, sn_bytes_of(id)) : SN_DICT_ABSENT;
    return code != SN_DICT_ABSENT ? book->alarms[code] : NULL;
}

static void enter(sn_book *book, sn_followed *alarm)
{
    if (book->ids == NULL)
        book->ids = sn_dict_new();
    sn_dict_add(book->ids, sn_bytes_of(alarm->id));
    book->alarms =
        sn_grow(book->alarms, &book->alarm_capacity, book->alarm_count + 1, sizeof(sn_followed *));
    book->alarms[book->alarm_count++] = alarm;
}

sn_followed *sn_book_follow(sn_book *book, const sn_episode *episode, int64_t now_us)
{
    sn_followed *alarm = sn_book_find(book, episode->id);
    if (alarm != NULL)
        return alarm;
    alarm = sn_alloc(1, sizeof *alarm);
    *alarm = (sn_followed){.device = sn_strdup(episode->device),
                           .rule = sn_strdup(episode->rule),
                           .raised_us = episode->raised_us,
                           .seen_us = now_us,
                           .cleared_us = SN_NEVER_US,
                           .place = sn_strdup(""),
                           .changed = true};
    memcpy(alarm->id, episode->id, sizeof alarm->id);
    enter(book, alarm);
    return alarm;
}

sn_telling *sn_followed_telling(const sn_followed *alarm, const char *route)
{
    for (size_t i = 0; i < alarm->told_count; i++)
        if (strcmp(alarm->told[i].route, route) == 0)
            return &alarm->told[i];
    return NULL;
}

void sn_followed_tell(sn_followed *alarm, const char *route, int64_t time_us)
{
    sn_telling *telling = sn_followed_telling(alarm, route);
    if (telling == NULL) {
        alarm->told = sn_resize(alarm->told, alarm->told_count + 1, sizeof *alarm->told);
        telling = &alarm->told[alarm->told_count++];
        telling->route = sn_strdup(route);
    }
    telling->time_us = time_us;
    alarm->changed = true;
}

void sn_followed_forget_tellings(sn_followed *alarm)
{
    while (alarm->told_count > 0)
        free(alarm->told[--alarm->told_count].route);
    alarm->changed = true;
}

sn_letter *sn_book_post(sn_book *book, const char *fault, const char *route, const char *notice)
{
    book->letters =
        sn_grow(book->letters, &book->letter_capacity, book->letter_count + 1, sizeof(sn_letter));
    sn_letter *letter = &book->letters[book->letter_count++];
    *letter = (sn_letter){.route = sn_strdup(route), .notice = sn_strdup(notice), .changed = true};
    snprintf(letter->fault, sizeof letter->fault, "%s", fault);
    return letter;
}

static char *copy_or_null(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) != SQLITE_NULL ? sn_bytes_dup(sn_sql_text(row, column))
                                                           : NULL;
}

static void load_alarm(sn_book *book, sn_db *db, sqlite3_stmt *row)
{
    sn_episode episode = {.device = sn_sql_text(row, 1).data,
                          .rule = sn_sql_text(row, 2).data,
                          .raised_us = sqlite3_column_int64(row, 3)};
    snprintf(episode.id, sizeof episode.id, "%s", sn_sql_text(row, 0).data);
    if (sn_book_find(book, episode.id) != NULL)
        return;
    sn_followed *alarm = sn_book_follow(book, &episode, sqlite3_column_int64(row, 4));
    free(alarm->place);
    alarm->place = sn_bytes_dup(sn_sql_text(row, 5));
    alarm->dependants = (uint32_t)sqlite3_column_int64(row, 6);
    alarm->message = copy_or_null(row, 7);
    sqlite3_stmt *told = SN_SQL_VALUES(db, "SELECT route, told_us FROM sn_told WHERE fault = ?",
                                       sn_sql_string(alarm->id));
    while (sn_db_next(db, told))
        sn_followed_tell(alarm, sn_sql_text(told, 0).data, sqlite3_column_int64(told, 1));
    alarm->changed = false;
}

static void load_letter(sn_book *book, sqlite3_stmt *row)
{
    const int64_t id = sqlite3_column_int64(row, 0);
    sn_letter *letter = sn_book_post(book, sn_sql_text(row, 1).data, sn_sql_text(row, 2).data,
                                     sn_sql_text(row, 4).data);
    letter->id = id;
    letter->channel = (size_t)sqlite3_column_int64(row, 3);
    letter->is_urgent = sqlite3_column_int(row, 5) != 0;
    letter->queued_us = sqlite3_column_int64(row, 6);
    letter->attempts = sqlite3_column_int64(row, 7);
    letter->error = copy_or_null(row, 8);
    letter->changed = false;
}

void sn_book_load(sn_book *book, sn_db *db)
{
    book->is_new = !sn_layout_has_annex(db, &annex);
    book->cursor =
        sn_db_int(db, sn_db_prepare(db, "SELECT change FROM sn_cursors WHERE name = 'snalert'"), 0);
    if (!book->is_new) {
        sqlite3_stmt *row = sn_db_prepare(
            db,
            "SELECT * FROM sn_alerts INDEXED BY sn_alerts_open WHERE NOT done ORDER BY seen_us");
        while (sn_db_next(db, row))
            load_alarm(book, db, row);
        row = sn_db_prepare(db, "SELECT * FROM sn_outbox WHERE ended_us IS NULL ORDER BY id");
        while (sn_db_next(db, row))
            load_letter(book, row);
    }
    book->is_loaded = sn_db_ok(db);
}

bool sn_book_has_handled(sn_db *db, const char *id)
{
    static const char sql[] = "SELECT done FROM sn_alerts WHERE fault = ?";
    return sn_layout_has_annex(db, &annex) &&
           sn_db_int(db, SN_SQL_VALUES(db, sql, sn_sql_string(id)), 0) != 0;
}

bool sn_book_has_handled_within(sn_db *db, const sn_episode *episode)
{
    static const char sql[] = "SELECT 1 FROM sn_alerts WHERE done AND device = ? AND rule = ?"
                              " AND raised_us BETWEEN ? AND ?";
    return sn_layout_has_annex(db, &annex) &&
           sn_db_int(db,
                     SN_SQL_VALUES(db, sql, sn_sql_string(episode->device),
                                   sn_sql_string(episode->rule), sn_int(episode->since_us),
                                   sn_int(episode->cleared_us)),
                     0) != 0;
}

bool sn_book_has_changed(const sn_book *book)
{
    bool changed = false;
    for (size_t i = 0; i < book->alarm_count; i++)
        changed |= book->alarms[i]->changed;
    for (size_t i = 0; i < book->letter_count; i++)
        changed |= book->letters[i].changed;
    return changed;
}

static void save_alarm(sn_db *db, const sn_followed *alarm)
{
    const sn_value id = sn_sql_string(alarm->id);
    sn_db_run(db, SN_SQL_VALUES(db, "REPLACE INTO sn_alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                                sn_sql_string(alarm->device), sn_sql_string(alarm->rule),
                                sn_int(alarm->raised_us), sn_int(alarm->seen_us),
                                sn_sql_string(alarm->place), sn_int(alarm->dependants),
                                sn_sql_string_or_null(alarm->message), sn_bool(alarm->done)));
    sn_db_run(db, SN_SQL_VALUES(db, "DELETE FROM sn_told WHERE fault = ?", id));
    for (size_t i = 0; !alarm->done && i < alarm->told_count; i++)
        sn_db_run(db, SN_SQL_VALUES(db, "INSERT INTO sn_told VALUES (?, ?, ?)", id,
                                    sn_sql_string(alarm->told[i].route),
                                    sn_int(alarm->told[i].time_us)));
}

/* Returns its id. */
static int64_t save_letter(sn_db *db, const sn_letter *letter)
{
    const sn_value none = sn_null(SN_TYPE_INT);
    sn_db_run(db, SN_SQL_VALUES(db, "REPLACE INTO sn_outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                letter->id != 0 ? sn_int(letter->id) : none,
                                sn_sql_string(letter->fault), sn_sql_string(letter->route),
                                sn_int((int64_t)letter->channel), sn_sql_string(letter->notice),
                                sn_bool(letter->is_urgent), sn_int(letter->queued_us),
                                sn_int(letter->attempts), sn_sql_string_or_null(letter->error),
                                letter->ended_us != 0 ? sn_int(letter->ended_us) : none));
    return sqlite3_last_insert_rowid(sn_db_handle(db));
}

static void free_alarm(sn_followed *alarm)
{
    sn_followed_forget_tellings(alarm);
    free(alarm->told);
    free(alarm->device);
    free(alarm->rule);
    free(alarm->message);
    free(alarm->place);
    free(alarm);
}

static void clear_letter(sn_letter *letter)
{
    if (letter->delivery != NULL)
        letter->delivery->free(letter->delivery);
    free(letter->route);
    free(letter->notice);
    free(letter->error);
}

static void settle(sn_book *book, const int64_t *letter_ids)
{
    const size_t alarms = book->alarm_count, letters = book->letter_count;
    sn_dict_release(book->ids);
    book->ids = NULL;
    book->alarm_count = book->letter_count = 0;
    for (size_t i = 0; i < alarms; i++) {
        book->alarms[i]->changed = false;
        if (book->alarms[i]->done)
            free_alarm(book->alarms[i]);
        else
            enter(book, book->alarms[i]);
    }
    for (size_t i = 0; i < letters; i++) {
        book->letters[i].changed = false;
        book->letters[i].id = letter_ids[i];
        if (book->letters[i].ended_us != 0)
            clear_letter(&book->letters[i]);
        else
            book->letters[book->letter_count++] = book->letters[i];
    }
}

sn_status sn_book_save(sn_book *book, sn_db *db, sn_error *err)
{
    int64_t *ids = sn_alloc(book->letter_count, sizeof *ids);
    sn_layout_begin_annex(db, &annex);
    sn_db_run(db, SN_SQL(db, "REPLACE INTO sn_cursors VALUES ('snalert', ?)", book->cursor));
    for (size_t i = 0; i < book->alarm_count; i++)
        if (book->alarms[i]->changed)
            save_alarm(db, book->alarms[i]);
    for (size_t i = 0; i < book->letter_count; i++)
        ids[i] =
            book->letters[i].changed ? save_letter(db, &book->letters[i]) : book->letters[i].id;
    const sn_status status = sn_db_commit(db, err);
    if (status == SN_OK)
        settle(book, ids);
    free(ids);
    return status;
}

void sn_book_free(sn_book *book)
{
    for (size_t i = 0; i < book->alarm_count; i++)
        free_alarm(book->alarms[i]);
    for (size_t i = 0; i < book->letter_count; i++)
        clear_letter(&book->letters[i]);
    free(book->alarms);
    free(book->letters);
    sn_dict_release(book->ids);
}
