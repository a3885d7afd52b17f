/* deposit.h - put records of one stream where they belong: in rows, in pages, or aside. */
#ifndef SN_STORE_DEPOSIT_H
#define SN_STORE_DEPOSIT_H

#include "record/ledger.h"
#include "store/database.h"

typedef struct {
    int64_t load;          /* its id in sn_loads, or 0 if the writer is not a load */
    bool live;             /* the records are arriving now */
    bool pack;             /* straight to pages */
    bool stage;            /* onto the load's own shelf, for sn_swap_in */
    bool equidistant;      /* the writer has sampled them so */
    sn_dict *late_devices; /* if not NULL, gains the devices that have late records */
} sn_deposit_terms;

/* Within the caller's transaction. The batches may differ in their columns. Adds each record's
 * fate to `fates`. */
void sn_deposit(sn_db *db, const sn_batch *const *batches, size_t count,
                const sn_deposit_terms *terms, uint64_t fates[static SN_FATES]);

#endif
