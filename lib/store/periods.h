/* periods.h - the stored summaries of a series.
 *
 * An open summary is a cache: writers delete it when its records change, so one that exists is
 * right. A sealed summary stands for detail that has expired. Seals never overlap, and a record
 * that arrives within one is held aside. */
#ifndef SN_STORE_PERIODS_H
#define SN_STORE_PERIODS_H

#include "store/figures.h"
#include "store/identity.h"

typedef struct {
    int64_t id; /* 0 for no seal, whose span then starts at SN_NEVER_US */
    sn_level level;
    sn_span span;
    sn_span extent; /* from its first record to its last */
    sn_digest gone; /* of the records that are no longer stored losslessly */
} sn_seal;

/* The first seal that ends after `time_us`. */
sn_seal sn_seal_at(sn_db *db, int64_t series, int64_t time_us);
/* Stores a sealed summary, in place of every seal within its span and the summary that it was. */
void sn_seal_save(int64_t series, const sn_seal *seal, const sn_figures *figures);

/* Stores an open summary. Without `state` it has only what the SQL views show. */
void sn_period_save(int64_t series, sn_level level, sn_span span, const sn_figures *figures,
                    bool state);
/* Whether there is such a summary, or the period lies within a seal. */
bool sn_period_exists(sn_db *db, int64_t series, sn_level level, sn_span span);
/* Deletes the open summaries that overlap a span; only those of `level`, if it is not 0. */
void sn_periods_forget(const sn_stream *stream, int64_t series, sn_level level, sn_span span);
/* Deletes the seals that lie within a span, and returns the digest of what they stood for. */
sn_digest sn_seals_delete(sn_db *db, int64_t series, sn_span span);

/* Merges the summaries of a level that lie within `span`, and adds what they leave to `gaps`. */
void sn_periods_merge(int64_t series, sn_level level, sn_span span, sn_figures *figures,
                      sn_spans *gaps);

#endif
