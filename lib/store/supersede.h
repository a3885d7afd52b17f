/* supersede.h - put the results of a clean replay in place of those that a live run made.
 *
 * The span is one of arrivals. A disturbed run leaves results at times for which the replay has
 * none, and a device's own clock may be anywhere; but both runs saw the same arrivals. */
#ifndef SN_STORE_SUPERSEDE_H
#define SN_STORE_SUPERSEDE_H

#include "record/message.h"
#include "store/deposit.h"
#include "store/spans.h"

/* What an input answers for. */
typedef struct {
    sn_dict *devices; /* all that it names, in any stream */
    sn_span arrivals;
    /* The first reading's arrival. A window may be dated by a tick before that, but no fault is,
     * and those of that moment are the former run's. */
    int64_t opened_us;
} sn_supersession;

/* Covers only the device of results over all devices. The caller releases `devices`. */
sn_supersession sn_supersession_new(void);
void sn_supersession_extend(sn_supersession *coverage, const sn_message *message);

/* Whether a stream holds results, which a replay can make again, and not readings. */
bool sn_is_supersedable(const sn_schema *schema);

/* In the caller's transaction, deletes the stream's covered records, unless their detail has
 * expired, and deposits what the load has staged. Those were counted as passed when they were
 * staged, and `fates` is corrected. */
void sn_supersede(sn_db *db, const char *name, const sn_supersession *coverage,
                  const sn_deposit_terms *terms, uint64_t fates[static SN_FATES]);

#endif
