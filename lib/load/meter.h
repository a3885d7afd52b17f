/* meter.h - the counters of a tool or of one of its parts, and how fast they have moved. */
#ifndef SN_LOAD_METER_H
#define SN_LOAD_METER_H

#include <stdint.h>

/* Totals at one moment. */
typedef struct {
    int64_t at_us;
    uint64_t taken, sent, set_aside;
    int64_t cpu_us;
    int64_t busy_us; /* in which it could have done no more */
} sn_gauge;

/* What was done in some time. */
typedef struct {
    double seconds;
    double taken, sent;
    double cpu_s, busy_s;
} sn_work;

typedef struct {
    sn_gauge now;
    sn_gauge reported; /* the meter's user's to keep */
    sn_work recent;    /* all of it, faded by its age: mostly that of the last half second */
} sn_meter;

sn_meter sn_meter_from(int64_t start_us);
void sn_meter_advance(sn_meter *meter, sn_gauge now);
sn_work sn_work_between(sn_gauge from, sn_gauge to);
/* The records that it has dealt with: one that makes them from none, or took them so long ago that
 * they have faded, is known by what it sends. */
double sn_work_records(sn_work work);

#endif
