#include "sim/timetable.h"

#include "base/heap.h"
#include "base/memory.h"

#include <math.h>

/* Counts from 1970 rather than from the last turn, so that rounding never adds up. */
static int64_t turn_from(const sn_timetable_beat *beat, int64_t from_us)
{
    int64_t turn = (int64_t)floor(((double)from_us - beat->phase_us) / beat->period_us);

    for (;; turn++) {
        const int64_t time_us = (int64_t)floor((double)turn * beat->period_us + beat->phase_us);
        if (time_us >= from_us)
            return time_us;
    }
}

static bool precedes(const void *left, const void *right)
{
    const sn_timetable_beat *a = left, *b = right;

    return a->time_us != b->time_us ? a->time_us < b->time_us : a->id < b->id;
}

void sn_timetable_add(sn_timetable *table, sn_timetable_beat beat)
{
    table->beats = sn_grow(table->beats, &table->capacity, table->count + 1, sizeof beat);
    beat.time_us = turn_from(&beat, beat.time_us);
    sn_heap_push(table->beats, table->count++, &beat, sizeof beat, precedes);
}

void sn_timetable_advance(sn_timetable *table)
{
    sn_timetable_beat beat = table->beats[0];

    beat.time_us = turn_from(&beat, beat.time_us + 1);
    sn_heap_replace_top(table->beats, table->count, &beat, sizeof beat, precedes);
}
