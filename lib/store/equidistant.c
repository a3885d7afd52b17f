#include "store/equidistant.h"

#include "base/memory.h"
#include "record/sampler.h"

#include <math.h>

/* How many of a device's first `seen` records are kept. 30 * 0.1 is a hair over 3. */
static double kept_of(uint64_t seen, double fraction)
{
    return ceil((double)seen * fraction * (1 - 1e-15));
}

static bool is_due(sn_equidistant *state, sn_bytes device, double fraction)
{
    if (state->devices == NULL)
        state->devices = sn_dict_new();
    const uint32_t code = sn_dict_add(state->devices, device);
    state->seen = sn_grow(state->seen, &state->capacity, code + 1, sizeof *state->seen);
    const uint64_t before = state->seen[code]++;
    return kept_of(before + 1, fraction) > kept_of(before, fraction);
}

sn_batch *sn_equidistant_sample(sn_equidistant *state, const sn_batch *batch, double fraction)
{
    const double *weights = batch->columns[SN_COLUMN_WEIGHT]->floats;
    sn_vector *raised = sn_vector_new(SN_TYPE_FLOAT, batch->rows);
    uint32_t rows[SN_BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (weights[row] == 0 || is_due(state, sn_batch_device(batch, row), fraction)) {
            raised->floats[count] = weights[row] / fraction;
            rows[count++] = row;
        }
    }
    sn_schema *schema = sn_schema_copy(batch->schema, NULL);
    sn_schema_set_sampled(schema, sn_sampler_seed(batch->schema, SN_DEFAULT_SEED));
    sn_batch *sample = sn_batch_take_as(batch, schema, rows, count);
    sn_schema_release(schema);
    sn_vector_release(sample->columns[SN_COLUMN_WEIGHT]);
    sample->columns[SN_COLUMN_WEIGHT] = raised;
    return sample;
}

void sn_equidistant_free(sn_equidistant *state)
{
    sn_dict_release(state->devices);
    free(state->seen);
}
