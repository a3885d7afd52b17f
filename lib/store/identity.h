/* identity.h - when two records are the same, and what becomes of one that meets another. */
#ifndef SN_STORE_IDENTITY_H
#define SN_STORE_IDENTITY_H

#include "store/catalog.h"
#include "store/pile.h"

/* Tells a set of records from any other, in whatever order they come. Zero it to start. */
typedef struct {
    int64_t count;
    uint64_t sum;
} sn_digest;

/* Adds a record's time and values. Later new or widened columns leave its share unchanged. */
void sn_digest_add(sn_digest *digest, const sn_ref *ref);

/* Merges one series' `fed` records, in order of time, with `stored`, in order of time and _seq, by
 * the rules of sn-store(5). Appends the result to `merged`, which borrows from both, and sets the
 * flags of `fed`. Returns whether any is fresh. */
bool sn_identity_merge(const sn_stream *stream, sn_refs stored, sn_refs fed, sn_pile *merged);

#endif
