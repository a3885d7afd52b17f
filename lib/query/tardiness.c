#include "query/tardiness.h"

#include "base/map.h"
#include "query/operators.h"
#include "query/packed.h"

#define GRAIN_US (10 * SN_MILLISECOND_US)
#define PERIOD_US SN_HOUR_US

enum { KEYS_MAX = 1 << 18 }; /* past this, the trails start afresh */

/* The records of one key that arrived within a grain. */
typedef struct {
    int64_t arrival_us; /* the first's */
    int64_t time_us;    /* the greatest */
} mark;

/* The marks of one key for which limits can still come, oldest first. */
typedef struct {
    mark *marks;
    size_t count, capacity;
} trail;

struct sn_tardiness {
    const sn_log *log;
    sn_map *trails; /* by join and key */
    sn_buffer name;
    int64_t most_us[2]; /* in this period, and in the one before */
    int64_t period_end_us;
};

sn_tardiness *sn_tardiness_new(const sn_log *log)
{
    sn_tardiness *tardiness = sn_alloc(1, sizeof *tardiness);

    *tardiness = (sn_tardiness){
        .log = log, .trails = sn_map_new(sizeof(trail)), .period_end_us = SN_NO_TIME};
    return tardiness;
}

static void clear_trail(void *item)
{
    free(((trail *)item)->marks);
}

/* The row's trail, without the marks that limits arriving with it are too late for. */
static trail *trail_of(sn_tardiness *tardiness, uint64_t join, const sn_held *row)
{
    if (sn_map_count(tardiness->trails) == KEYS_MAX) {
        sn_map_free(tardiness->trails, clear_trail);
        tardiness->trails = sn_map_new(sizeof(trail));
    }
    tardiness->name.size = 0;
    sn_buffer_put_u64(&tardiness->name, join);
    sn_buffer_put(&tardiness->name, row->key);

    trail *t = sn_map_get(tardiness->trails, sn_buffer_bytes(&tardiness->name));
    size_t stale = 0;

    while (stale < t->count &&
           t->marks[stale].arrival_us + GRAIN_US + SN_TRANSIT_US < row->beat.arrival_us)
        stale++;
    t->count -= stale;
    if (stale > 0)
        memmove(t->marks, t->marks + stale, t->count * sizeof *t->marks);
    return t;
}

void sn_tardiness_note_record(sn_tardiness *tardiness, uint64_t join, const sn_held *record)
{
    const sn_beat beat = record->beat;

    if (beat.arrival_us == SN_NO_TIME)
        return;

    trail *t = trail_of(tardiness, join, record);
    if (t->count == 0 || beat.arrival_us >= t->marks[t->count - 1].arrival_us + GRAIN_US) {
        t->marks = sn_grow(t->marks, &t->capacity, t->count + 1, sizeof *t->marks);
        t->marks[t->count++] = (mark){beat.arrival_us, beat.time_us};
    }
    t->marks[t->count - 1].time_us = sn_later(t->marks[t->count - 1].time_us, beat.time_us);
}

static sn_bytes readings_of(const sn_held *row)
{
    sn_cursor in = {.rest = row->values};

    for (uint32_t i = 0; i < SN_OWN_COLUMNS; i++)
        sn_packed_take_any(&in);
    return in.rest;
}

static void remember(sn_tardiness *tardiness, int64_t delay_us, int64_t now_us)
{
    if (now_us >= tardiness->period_end_us) {
        tardiness->most_us[1] = tardiness->most_us[0];
        tardiness->most_us[0] = 0;
        tardiness->period_end_us = now_us + PERIOD_US;
    }
    tardiness->most_us[0] = sn_later(tardiness->most_us[0], sn_earlier(delay_us, SN_TRANSIT_US));
}

void sn_tardiness_note_limits(sn_tardiness *tardiness, uint64_t join, const sn_held *limits,
                              const sn_held *former, int64_t now_us)
{
    const sn_beat beat = limits->beat;
    const bool repeats = former != NULL && sn_bytes_equal(readings_of(former), readings_of(limits));

    /* A second copy says nothing of how long a first one takes. */
    if (beat.arrival_us == SN_NO_TIME || (repeats && former->beat.time_us == beat.time_us))
        return;

    const trail *t = trail_of(tardiness, join, limits);
    size_t first = 0;

    while (first < t->count && t->marks[first].time_us < beat.time_us)
        first++;

    const int64_t needed_us = first < t->count ? t->marks[first].arrival_us : SN_FOREVER;
    remember(tardiness, beat.arrival_us - sn_earlier(needed_us, beat.arrival_us), beat.arrival_us);
    if (now_us > beat.arrival_us && now_us - SN_TRANSIT_US > needed_us && !repeats)
        sn_warn(tardiness->log,
                "new limits of device '%.*s' at %s came after their first records were shed by the "
                "former ones; a fault there can be shifted, missed or raised in error",
                SN_BYTES_ARG(beat.device), sn_time_text(beat.time_us).text);
}

int64_t sn_tardiness_us(const sn_tardiness *tardiness)
{
    return sn_later(tardiness->most_us[0], tardiness->most_us[1]);
}

void sn_tardiness_free(sn_tardiness *tardiness)
{
    if (tardiness == NULL)
        return;
    sn_map_free(tardiness->trails, clear_trail);
    sn_buffer_free(&tardiness->name);
    free(tardiness);
}
