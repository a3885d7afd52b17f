/* tardiness.h - how long after the records that they apply to the limits of ASOF joins arrive.
 *
 * A drop point cannot wait for limits as long as snquery does, and hold a short lag too. So it
 * waits as long as they have lately taken. Limits that only repeat those in force teach it that
 * before a change depends on it. Times are by the arrival clock. */
#ifndef SN_QUERY_TARDINESS_H
#define SN_QUERY_TARDINESS_H

#include "base/log.h"
#include "query/held.h"

typedef struct sn_tardiness sn_tardiness;

sn_tardiness *sn_tardiness_new(const sn_log *log); /* borrows `log` */
/* The join with this id has taken a row with a key on its left side. */
void sn_tardiness_note_record(sn_tardiness *tardiness, uint64_t join, const sn_held *record);
/* The same on its right side, where `former`, or NULL, had been in force for that key and time.
 * The join has answered as if that side had got to `now_us`; if that was too soon, this warns. */
void sn_tardiness_note_limits(sn_tardiness *tardiness, uint64_t join, const sn_held *limits,
                              const sn_held *former, int64_t now_us);
/* The most in the last hour or two in which limits came, which is no more than a join waits. */
int64_t sn_tardiness_us(const sn_tardiness *tardiness);
void sn_tardiness_free(sn_tardiness *tardiness); /* accepts NULL */

#endif
