/* timetable.h - merges many regular beats into one order of time. */
#ifndef SN_SIM_TIMETABLE_H
#define SN_SIM_TIMETABLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t time_us;  /* of its next turn */
    uint32_t id;      /* the caller's; of two beats at one time, the lower goes first */
    double period_us; /* at least 1 */
    double phase_us;  /* turns fall this long after the multiples of the period, from 1970 */
} sn_timetable_beat;

/* Zero it to start, and set `count` to 0 to empty it. Free `beats`. */
typedef struct {
    sn_timetable_beat *beats; /* a heap: the first is the next due */
    size_t count, capacity;
} sn_timetable;

/* Adds a beat, whose first turn is at or after its `time_us`. */
void sn_timetable_add(sn_timetable *table, sn_timetable_beat beat);
/* Moves the first beat on to its next turn. */
void sn_timetable_advance(sn_timetable *table);

#endif
