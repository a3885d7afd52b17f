#include "sim/timetable.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>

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

static bool precedes(const sn_timetable_beat *a, const sn_timetable_beat *b)
{
    return a->time_us != b->time_us ? a->time_us < b->time_us : a->id < b->id;
}

void sn_timetable_add(sn_timetable *table, sn_timetable_beat beat)
{
    size_t at = table->count++;

    table->beats = sn_grow(table->beats, &table->capacity, table->count, sizeof beat);
    beat.time_us = turn_from(&beat, beat.time_us);
    for (; at > 0 && precedes(&beat, &table->beats[(at - 1) / 2]); at = (at - 1) / 2)
        table->beats[at] = table->beats[(at - 1) / 2];
    table->beats[at] = beat;
}

void sn_timetable_advance(sn_timetable *table)
{
    sn_timetable_beat *beats = table->beats, beat = beats[0];
    size_t at = 0;

    beat.time_us = turn_from(&beat, beat.time_us + 1);
    for (size_t child = 1; child < table->count; at = child, child = 2 * child + 1) {
        if (child + 1 < table->count && precedes(&beats[child + 1], &beats[child]))
            child++;
        if (!precedes(&beats[child], &beat))
            break;
        beats[at] = beats[child];
    }
    beats[at] = beat;
}
