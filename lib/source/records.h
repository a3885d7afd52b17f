/* records.h - read sn(5) from a tool's operands into a sink. */
#ifndef SN_SOURCE_RECORDS_H
#define SN_SOURCE_RECORDS_H

#include "base/time.h"
#include "record/decoder.h"
#include "record/run.h"
#include "source/feed.h"

/* After a signal, how long a filter waits for the tools before it to end their stream. */
#define SN_INTAKE_GRACE_US (5 * SN_SECOND_US)

/* The state that the inputs of one run share. */
typedef struct {
    const sn_run *run;
    sn_sink sink;
    size_t faults; /* how often an input was found damaged or cut; each was reported */
} sn_record_intake;

/* A handler for sn_feed that counts each batch as taken, and sends every message but the end
 * marks to the sink. It reports damage and goes on. */
sn_feed_handler sn_intake_handler(sn_record_intake *intake);

#endif
