/* Pairs the raises and clears of the stream faults into episodes. */
#include "site/model.h"

#include "base/hash.h"
#include "base/memory.h"
#include "store/rows.h"

#include <strings.h>

/* A rule that raises again within this has been restarted, and means the same fault. */
#define SAME_FAULT_US SN_HOUR_US

/* The order in which they are selected. */
enum { TIME, DEVICE, ARRIVAL, RULE, KIND, SEVERITY, STATE, SINCE, MESSAGE, COLUMNS };

static const char *const column_names[COLUMNS] = {
    "time", "device", "_arrival", "rule", "kind", "severity", "state", "since", "message"};
static const char *const kinds_of_silence[] = {"offline", "silent", "silence"};

static int64_t time_at(sqlite3_stmt *row, int column, int64_t otherwise)
{
    const bool is_time = sqlite3_column_type(row, column) == SQLITE_INTEGER &&
                         sn_time_is_valid(sqlite3_column_int64(row, column));
    return is_time ? sqlite3_column_int64(row, column) : otherwise;
}

int64_t sn_site_read_acknowledgements(sn_site *site)
{
    int64_t first_us = SN_NEVER_US;
    sqlite3_stmt *row = SN_SQL(site->db,
                               "SELECT id, fault, raised_us, acknowledged_us, closed_us, who, note"
                               " FROM sn_acknowledgements WHERE id > ? ORDER BY id",
                               site->acknowledgement);
    while (sn_db_next(site->db, row)) {
        const uint32_t code = sn_dict_add(site->acknowledged, sn_sql_text(row, 1));
        site->acknowledgements = sn_grow(site->acknowledgements, &site->acknowledgement_capacity,
                                         (size_t)code + 1, sizeof *site->acknowledgements);
        site->acknowledgements[code] = (sn_acknowledgement){
            time_at(row, 3, SN_NEVER_US), time_at(row, 4, SN_NEVER_US),
            sn_site_keep(site, sn_sql_text(row, 5)), sn_site_keep(site, sn_sql_text(row, 6))};
        site->acknowledgement = sqlite3_column_int64(row, 0);
        first_us = sn_earlier(first_us, sqlite3_column_int64(row, 2));
    }
    return first_us;
}

/* Leaves the episode as if no rule had cleared it. */
static void apply_acknowledgement(const sn_site *site, sn_episode *episode)
{
    const uint32_t code = sn_dict_find(site->acknowledged, sn_bytes_of(episode->id));
    const sn_acknowledgement found = code != SN_DICT_ABSENT
                                         ? site->acknowledgements[code]
                                         : (sn_acknowledgement){SN_NEVER_US, SN_NEVER_US, "", ""};
    episode->acknowledged_us = found.acknowledged_us;
    episode->cleared_us = found.closed_us;
    episode->is_superseded = false;
    episode->acknowledged_by = found.who;
    episode->note = found.note;
}

/* Undoes the records from a time on. */
static void rewind_to(sn_site *site, int64_t from_us)
{
    while (site->episode_count > 0 &&
           site->episodes[site->episode_count - 1].raised_us >= from_us) {
        const size_t last = --site->episode_count;
        site->notes[last].alarm->last = site->notes[last].previous;
        if (site->episodes[last].is_silence)
            sn_site_track_of(site, site->episodes[last].device)->silence_count--;
    }
    for (uint32_t i = 0; i < sn_map_count(site->alarms); i++) {
        sn_site_alarm *alarm = sn_map_item(site->alarms, i);
        if (alarm->last != SN_SITE_NONE && site->episodes[alarm->last].cleared_us >= from_us)
            apply_acknowledgement(site, &site->episodes[alarm->last]);
        if (alarm->stray.time_us >= from_us)
            alarm->stray.arrival_us = SN_DAWN_US;
    }
}

static void identify(sn_episode *episode)
{
    uint64_t hash = sn_hash_word(0, (uint64_t)episode->raised_us);
    hash = sn_hash_bytes(sn_hash_bytes(hash, sn_bytes_of(episode->device)),
                         sn_bytes_of(episode->rule));
    episode->id[0] = 'F';
    for (size_t i = 1; i < SN_EPISODE_ID_SIZE - 1; i++, hash >>= 4U)
        episode->id[i] = "0123456789abcdef"[hash & 15U];
    episode->is_leak = strcasestr(episode->kind, "leak") != NULL;
    for (size_t i = 0; i < SN_COUNT(kinds_of_silence); i++)
        episode->is_silence |= strcasecmp(episode->kind, kinds_of_silence[i]) == 0;
}

static void open_episode(sn_site *site, sn_site_alarm *alarm, sqlite3_stmt *row, int64_t time_us)
{
    const uint32_t index = (uint32_t)site->episode_count++;
    const sn_bytes kind = sn_sql_text(row, KIND);
    site->episodes = sn_grow(site->episodes, &site->episode_capacity, site->episode_count,
                             sizeof *site->episodes);
    site->notes =
        sn_grow(site->notes, &site->note_capacity, site->episode_count, sizeof *site->notes);
    site->notes[index] = (sn_episode_notes){.alarm = alarm, .previous = alarm->last};
    alarm->last = index;

    sn_episode *episode = &site->episodes[index];
    *episode = (sn_episode){
        .is_system = sn_bytes_is_word(sn_sql_text(row, SEVERITY), "system"),
        .device = alarm->device,
        .rule = alarm->rule,
        .kind = kind.size > 0 ? sn_site_keep(site, kind) : alarm->rule,
        .message = sn_site_keep(site, sn_sql_text(row, MESSAGE)),
        .since_us = sn_earlier(time_at(row, SINCE, time_us), time_us),
        .raised_us = time_us,
        .arrival_us = time_at(row, ARRIVAL, SN_DAWN_US),
    };
    identify(episode);
    apply_acknowledgement(site, episode);
    if (episode->arrival_us != SN_DAWN_US && episode->arrival_us < alarm->stray.arrival_us)
        episode->cleared_us = time_us;
    if (episode->is_silence) {
        sn_site_track *track = sn_site_track_of(site, episode->device);
        track->silences = sn_grow(track->silences, &track->silence_capacity,
                                  track->silence_count + 1, sizeof *track->silences);
        track->silences[track->silence_count++] = index;
    }
}

static sn_site_alarm *alarm_of(const sn_site *site, sn_bytes device, sn_bytes rule, sn_buffer *key)
{
    key->size = 0;
    sn_buffer_put_sized(key, device);
    sn_buffer_put(key, rule);
    sn_site_alarm *alarm = sn_map_get(site->alarms, sn_buffer_bytes(key));
    if (alarm->device == NULL)
        *alarm = (sn_site_alarm){sn_site_keep(site, device),
                                 sn_site_keep(site, rule),
                                 SN_SITE_NONE,
                                 {SN_DAWN_US, SN_DAWN_US}};
    return alarm;
}

/* An old fault whose clear was missed must not swallow a new one. Nor must one that was closed by
 * hand, at a time that the device's clock has yet to reach. */
static bool gives_way(sn_episode *active, int64_t time_us, int64_t arrival_us)
{
    if (arrival_us <= active->arrival_us ||
        (arrival_us <= active->cleared_us && time_us - active->raised_us <= SAME_FAULT_US))
        return false;
    active->is_superseded = sn_episode_is_open(active);
    active->cleared_us = time_us;
    return true;
}

/* Records come in the order of the device's clock, which may have stepped back. Then arrivals tell
 * that a clear belongs to a raise dated after it, and not to the one before it. */
static void take_record(sn_site *site, sn_site_alarm *alarm, sqlite3_stmt *row)
{
    const int64_t time_us = time_at(row, TIME, 0), arrival_us = time_at(row, ARRIVAL, SN_DAWN_US);
    sn_episode *last = alarm->last != SN_SITE_NONE ? &site->episodes[alarm->last] : NULL;
    const bool is_active = last != NULL && last->cleared_us > time_us;
    if (sn_bytes_is_word(sn_sql_text(row, STATE), "raised")) {
        if (!is_active || gives_way(last, time_us, arrival_us))
            open_episode(site, alarm, row, time_us);
    } else if (!is_active) {
        alarm->stray.time_us = time_us;
        alarm->stray.arrival_us = arrival_us;
    } else if (arrival_us == SN_DAWN_US || arrival_us >= last->arrival_us) {
        last->cleared_us = time_us;
    }
}

static sqlite3_stmt *select_faults(const sn_stream *faults)
{
    sn_buffer select = {0};
    for (size_t i = 0; i < COLUMNS; i++) {
        const uint32_t column = sn_schema_find(faults->schema, column_names[i]);
        sn_buffer_printf(&select, "%s %s", i == 0 ? "SELECT" : ",",
                         column != SN_COLUMN_ABSENT ? faults->columns[column].sql_name : "NULL");
    }
    sn_buffer_put_string(&select, " FROM");
    sqlite3_stmt *statement = sn_rows_statement(faults, sn_buffer_string(&select),
                                                "WHERE time >= ? ORDER BY time, device, _seq");
    sn_buffer_free(&select);
    return statement;
}

void sn_site_read_episodes(sn_site *site, int64_t from_us)
{
    sn_stream faults = {0};
    if (from_us == SN_NEVER_US && site->is_judged)
        return;
    rewind_to(site, from_us);
    site->is_judged = sn_stream_load(&faults, site->db, SN_FAULTS_STREAM);
    sqlite3_stmt *row = site->is_judged ? select_faults(&faults) : NULL;
    if (row != NULL) {
        sn_buffer key = {0};
        sqlite3_bind_int64(row, 1, from_us);
        while (sn_db_next(site->db, row))
            take_record(
                site, alarm_of(site, sn_sql_text(row, DEVICE), sn_sql_text(row, RULE), &key), row);
        sn_buffer_free(&key);
    }
    sn_stream_free(&faults);
}

const sn_episode *sn_site_episode_at(const sn_site *site, const char *device, const char *rule,
                                     int64_t time_us)
{
    sn_buffer key = {0};
    const sn_site_alarm *alarm = alarm_of(site, sn_bytes_of(device), sn_bytes_of(rule), &key);
    uint32_t index = alarm->last;
    sn_buffer_free(&key);
    while (index != SN_SITE_NONE && site->episodes[index].raised_us > time_us)
        index = site->notes[index].previous;
    return index != SN_SITE_NONE && site->episodes[index].cleared_us >= time_us
               ? &site->episodes[index]
               : NULL;
}

const sn_episode *sn_site_heir(const sn_site *site, const sn_episode *episode)
{
    return episode->is_superseded
               ? sn_site_episode_at(site, episode->device, episode->rule, episode->cleared_us)
               : NULL;
}
