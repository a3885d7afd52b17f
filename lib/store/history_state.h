/* history_state.h - what the files that implement history.h share. */
#ifndef SN_STORE_HISTORY_STATE_H
#define SN_STORE_HISTORY_STATE_H

#include "store/history.h"

struct sn_history {
    sn_history_settings settings;
    const sn_run *run;
    sn_db *db;
    sn_zone *zone;
    bool borrowed; /* those two */
    sn_span span;
    /* The selection. */
    sn_stream stream;
    sn_cohort cohort;
    uint32_t *columns;
    uint32_t column_count;
    /* What has been sent. */
    uint64_t sent;
    bool sampled; /* some of it rests on a sample */
    bool partial; /* some of the range is known only by longer periods */
    /* While following. */
    sn_watch *timer;
    int64_t change;
    bool stopped;
};

/* Loads the stream, its chosen devices and its chosen columns: by default all, or all fields. */
SN_MUST_USE sn_status sn_history_select(sn_history *history, const char *stream, bool fields_only,
                                        sn_error *err);
/* Notes that what is about to be sent falls short. Warns the first time, or fails under --exact. */
SN_MUST_USE sn_status sn_history_falls_short(sn_history *history, bool sampled, bool partial,
                                             sn_error *err);
/* A sink function, whose context is the history: counts records, and sends them out. */
SN_MUST_USE sn_status sn_history_send(void *history, const sn_message *message, sn_error *err);
/* Writes the file of --metadata, if that was asked for. */
SN_MUST_USE sn_status sn_history_describe(const sn_history *history, bool summarised,
                                          sn_error *err);

#endif
