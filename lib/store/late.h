/* late.h - records that came for periods whose detail has expired. */
#ifndef SN_STORE_LATE_H
#define SN_STORE_LATE_H

#include "store/pass.h"

/* What to do with those that are not known for duplicates. */
typedef enum { SN_LATE_HOLD, SN_LATE_ADD, SN_LATE_REPLACE, SN_LATE_DISCARD } sn_late_choice;

/* An sn_option_setter for an sn_late_choice. */
bool sn_set_late_choice(void *target, const char *argument, sn_error *err);

typedef struct {
    uint64_t duplicates; /* among the records that had not been looked at before */
    uint64_t stored;
} sn_late_outcome;

/* Drops the duplicates among the late records of the pass's series, applies the choice to the
 * rest, and warns of those still held. It leaves alone what a load is writing. */
sn_late_outcome sn_late_settle(sn_pass *pass, sn_late_choice choice);

#endif
