/* batch_edit.h - change some columns of a batch without copying the others. */
#ifndef SN_INGEST_BATCH_EDIT_H
#define SN_INGEST_BATCH_EDIT_H

#include "record/batch.h"

/* A batch that the caller may change, sharing the columns of `batch`, which fit `schema`. */
sn_batch *sn_batch_share(const sn_batch *batch, const sn_schema *schema);
/* Takes over the reference to `vector`. */
void sn_batch_replace(sn_batch *batch, uint32_t column, const sn_vector *vector);

#endif
