/* sampler.h - the one way that records are dropped: by a hash of their identity.
 *
 * A record's draw is the same at every drop point with the same seed. So a smaller sample lies
 * within a larger one, and after two drops the weight is the larger, never the product. */
#ifndef SN_RECORD_SAMPLER_H
#define SN_RECORD_SAMPLER_H

#include "record/batch.h"

#define SN_DEFAULT_SEED UINT64_C(0)

/* False for faults, keyed streams and sn_* streams. */
bool sn_sampler_applies(const sn_schema *schema);
/* The seed to use on a stream: the one it was sampled with, if it was, else `wanted`. */
uint64_t sn_sampler_seed(const sn_schema *schema, uint64_t wanted);
/* A copy of the schema, flagged as sampled with that seed. The caller releases it. */
const sn_schema *sn_sampler_schema(const sn_schema *schema, uint64_t wanted);
/* Each row's draw, in [0, 1): a record is kept at fraction p when its draw is below p. */
void sn_sampler_draw(const sn_batch *batch, uint64_t seed, double *draws);
/* Lists in `rows` those kept at fraction `keep`, with their new weights in `weights`, and
 * returns how many. A row of weight 0 stands for nothing, and is kept as it is. */
uint32_t sn_sampler_choose(const sn_batch *batch, uint64_t seed, double keep, uint32_t *rows,
                           double *weights);
/* The same as a batch, perhaps an empty one, under `schema`, which sn_sampler_schema made from the
 * batch's. `rows` is filled in unless `keep` is 1. The caller releases the batch. */
sn_batch *sn_sampler_thin(const sn_batch *batch, const sn_schema *schema, double keep,
                          uint32_t rows[static SN_BATCH_ROWS]);

#endif
