/* rules_shadow.h - run a spec's rules ahead of a drop point, to learn which records they need.
 *
 * The rules run in the same operators as in snquery, on every record, and their faults are thrown
 * away. A record without SN_NEED_RECORD changes no alarm: it only shows that its device is alive.
 * Behind a join a verdict takes time, so each stream's verdicts queue until they are taken. */
#ifndef SN_QUERY_RULES_SHADOW_H
#define SN_QUERY_RULES_SHADOW_H

#include "record/run.h"

/* The bits of a verdict. */
enum {
    SN_NEED_RECORD = 1,
    SN_NEED_PREVIOUS = 2, /* the device's record before it too */
    SN_NEED_UNKNOWN = 4,  /* it was taken before every rule had seen the record */
};

/* How the rules depend on a stream's records that they do not need. */
typedef struct {
    bool watched;       /* some rule follows its devices' times */
    int64_t silence_us; /* the shortest FOR of a SILENT rule; 0 if there is none */
} sn_vigil;

typedef struct sn_shadow sn_shadow;

/* Reads the spec, says which streams have to stay whole, and watches the files. Once they change it
 * follows both versions, as snquery may run either. SN_ECONFIG if the spec is wrong. Borrows
 * `paths` and `run`. On SN_OK the caller owns *out; otherwise *out is NULL. */
SN_MUST_USE sn_status sn_shadow_new(sn_shadow **out, const char *const *paths, size_t count,
                                    const sn_run *run, sn_error *err);
/* Follows only what the files hold now; for a while every record is needed. After SN_ECONFIG the
 * former rules go on. */
SN_MUST_USE sn_status sn_shadow_reload(sn_shadow *shadow, sn_error *err);
/* Takes each message of the input but those of sn_* streams. If the rules cannot run on it, that
 * is reported, and every record is needed until a reload. */
void sn_shadow_put(sn_shadow *shadow, const sn_message *message);
/* The input is over. */
void sn_shadow_finish(sn_shadow *shadow);

/* Whether the stream's next `count` verdicts are ready to be taken. */
bool sn_shadow_has_judged(sn_shadow *shadow, const sn_schema *stream, uint32_t count);
/* How long a record should wait for its verdict before it is hurried, going by earlier limits. */
int64_t sn_shadow_wait_us(const sn_shadow *shadow);
/* Has the records judged by the limits that have come so far, if they have arrival times. */
void sn_shadow_hurry(sn_shadow *shadow, const sn_batch *batch);
/* Writes a verdict for each row of the oldest records or progress of a stream that have none. */
sn_vigil sn_shadow_take(sn_shadow *shadow, const sn_batch *batch, uint8_t *needs);
void sn_shadow_free(sn_shadow *shadow); /* accepts NULL */

#endif
