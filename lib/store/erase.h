/* erase.h - remove or replace a span of a series, summaries included, in the caller's transaction.
 *
 * The summary of a period whose detail has expired cannot be divided. Such a period goes whole if
 * the span holds all its records, and otherwise stays whole. */
#ifndef SN_STORE_ERASE_H
#define SN_STORE_ERASE_H

#include "store/cohort.h"
#include "store/deposit.h"
#include "store/periods.h"

/* Deletes the members' records in `span`, those held aside too, and returns how many there were.
 * Fails the connection if the span would divide an expired period. */
int64_t sn_erase(const sn_stream *stream, sn_cohort *cohort, sn_span span);

/* Puts the records of `shelf` in place of everything within a seal. */
void sn_replace_seal(const sn_stream *stream, sn_series *series, const sn_seal *seal,
                     int64_t shelf);

/* Puts what a load has staged of a stream in place of each device's records from its first staged
 * time to its last, as pages or as rows. Records in a period that stays whole become late ones, and
 * their number is returned. */
int64_t sn_swap_in(sn_db *db, const char *name, const sn_deposit_terms *terms);

#endif
