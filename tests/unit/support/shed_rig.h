/* shed_rig.h - a shedder on a simulated clock, before a reader of a chosen speed. */
#ifndef SN_SUPPORT_SHED_RIG_H
#define SN_SUPPORT_SHED_RIG_H

#include "shed/shedder.h"

enum { RIG_RECORD_BYTES = 100 };

/* A record that the shedder has written. */
typedef struct {
    int64_t arrival_us, written_us;
    int64_t done_us; /* when the reader had finished with it; 0 until then */
    int64_t time_us;
    double weight;
    int64_t first_value; /* of the first column after the own ones, as an integer */
} rig_record;

typedef struct {
    int64_t now_us;
    sn_clock clock;
    sn_run run;
    sn_shedder *shedder;
    sn_buffer said; /* the warnings, one a line */
    uint32_t warnings;

    double capacity; /* of the reader, in records a second; at 0 it is stalled */
    size_t gulp;     /* the most that it takes from the pipe at once */
    sn_sink copy;    /* if `put` is set, it gets every message as that is written */
    bool input_held;

    rig_record *records;
    size_t count, room, read, done;
    double busy_until_us;
} shed_rig;

/* Fills in the pipes of the settings, and the spill if it is 0. The rig must not move. */
void rig_start(shed_rig *rig, sn_shed_settings settings, double capacity);
sn_sink rig_sink(shed_rig *rig);
void rig_wait(shed_rig *rig, int64_t duration_us);
/* Ends the input, and checks that the ledger balances. */
void rig_finish(shed_rig *rig);
void rig_free(shed_rig *rig);
/* A new file with this text, whose path the caller unlinks and frees. */
char *rig_file(const char *text);

#endif
