#include "ingest/batch_edit.h"

sn_batch *sn_batch_share(const sn_batch *batch, const sn_schema *schema)
{
    sn_batch *shared = sn_batch_new(schema, batch->rows);

    shared->sent_us = batch->sent_us;
    for (uint32_t i = 0; i < sn_schema_count(schema); i++)
        shared->columns[i] = sn_vector_retain(batch->columns[i]);
    return shared;
}

void sn_batch_replace(sn_batch *batch, uint32_t column, const sn_vector *vector)
{
    sn_vector_release(batch->columns[column]);
    batch->columns[column] = vector;
}
