/* equidistant.h - keep one record in every 1/F of each device, starting with its first. */
#ifndef SN_STORE_EQUIDISTANT_H
#define SN_STORE_EQUIDISTANT_H

#include "record/batch.h"

/* The state of one stream. Zero it to start. */
typedef struct {
    sn_dict *devices;
    uint64_t *seen; /* by the device's code */
    size_t capacity;
} sn_equidistant;

/* The records that are kept, perhaps none, with their weights divided by `fraction`. Those of
 * weight 0 stand for nothing, and are all kept. The caller releases the batch. */
sn_batch *sn_equidistant_sample(sn_equidistant *state, const sn_batch *batch, double fraction);
void sn_equidistant_free(sn_equidistant *state);

#endif
