/* timing.h - date records by another of their clocks, and correct a clock's drift. */
#ifndef SN_INGEST_TIMING_H
#define SN_INGEST_TIMING_H

#include "record/batch.h"

#define SN_LOGGER_TIME "logger_time"

/* A clock that read `read_us` was `error_us` behind, and falls behind by `rate` more a unit. */
typedef struct {
    int64_t read_us, error_us;
    double rate;
} sn_drift;

/* "READ=TRUE" or "READ=TRUE,READ=TRUE": what the clock read, and when. Failure is SN_ECONFIG. */
SN_MUST_USE sn_status sn_drift_parse(sn_drift *drift, const char *text, sn_error *err);
/* The true times of the batch's records. The caller releases them. */
sn_vector *sn_drift_apply(const sn_drift *drift, const sn_batch *batch);

/* `schema` with its column `field` renamed to hold the former times. The caller releases it. */
const sn_schema *sn_swap_schema(const sn_schema *schema, uint32_t field);
/* Exchanges time and `field`, under that schema. Leaves out the rows where `field` is null, and
 * gives NULL if that is all of them. */
sn_batch *sn_swap_times(const sn_batch *batch, uint32_t field, const sn_schema *swapped);

#endif
