#include "shed/shedder.h"

#include "base/map.h"
#include "base/memory.h"
#include "record/sampler.h"

/* A stream's schema as it comes, and as it goes on. */
typedef struct {
    const sn_schema *in, *out;
} binding;

struct sn_shedder {
    sn_shed_settings settings;
    const sn_run *run;
    sn_map *bindings; /* by stream */
};

sn_shedder *sn_shedder_new(const sn_shed_settings *settings, const sn_run *run)
{
    sn_shedder *shedder = sn_alloc(1, sizeof *shedder);

    *shedder =
        (sn_shedder){.settings = *settings, .run = run, .bindings = sn_map_new(sizeof(binding))};
    return shedder;
}

static const sn_schema *sampled_schema(sn_shedder *shedder, const sn_schema *schema)
{
    binding *known = sn_map_get(shedder->bindings, sn_bytes_of(sn_schema_stream(schema)));

    if (known->in != schema) {
        sn_schema *out = sn_schema_copy(schema, NULL);

        sn_schema_set_sampled(out, sn_sampler_seed(schema, shedder->settings.seed));
        sn_schema_hold(&known->in, schema);
        sn_schema_release(known->out);
        known->out = out;
    }
    return known->out;
}

/* Sends as progress each device's last row, where that was dropped, so that windows close and
 * the device is not taken for silent. */
static sn_status send_progress(const sn_shedder *shedder, const sn_batch *batch,
                               const uint32_t *kept, uint32_t kept_count, sn_error *err)
{
    const sn_vector *devices = batch->columns[SN_COLUMN_DEVICE];
    bool *seen = sn_alloc(sn_dict_count(devices->dict), sizeof *seen);
    uint32_t rows[SN_BATCH_ROWS], first = SN_BATCH_ROWS;

    for (uint32_t row = batch->rows; row-- > 0;) {
        const bool was_kept = kept_count > 0 && kept[kept_count - 1] == row;

        kept_count -= was_kept;
        if (!was_kept && !seen[devices->codes[row]])
            rows[--first] = row;
        seen[devices->codes[row]] = true;
    }
    free(seen);
    return sn_send_progress(shedder->run->out, batch, rows + first, SN_BATCH_ROWS - first, err);
}

static sn_status shed(sn_shedder *shedder, const sn_batch *batch, sn_error *err)
{
    const sn_schema *schema = sampled_schema(shedder, batch->schema);
    sn_vector *weights = sn_vector_new(SN_TYPE_FLOAT, batch->rows);
    uint32_t rows[SN_BATCH_ROWS];
    const uint32_t count = sn_sampler_choose(batch, sn_schema_seed(schema), shedder->settings.keep,
                                             rows, weights->floats);
    sn_batch *kept = count < batch->rows ? sn_batch_take_as(batch, schema, rows, count)
                                         : sn_batch_conform(batch, schema);

    sn_vector_release(kept->columns[SN_COLUMN_WEIGHT]);
    kept->columns[SN_COLUMN_WEIGHT] = weights;
    sn_run_count(shedder->run, schema, SN_PASSED, count);
    sn_run_count(shedder->run, schema, SN_SHED, batch->rows - count);

    const sn_status st = sn_send_batch(shedder->run->out, kept, err);
    sn_batch_release(kept);
    return st == SN_OK && count < batch->rows ? send_progress(shedder, batch, rows, count, err)
                                              : st;
}

static sn_status put(void *context, const sn_message *message, sn_error *err)
{
    sn_shedder *shedder = context;

    if (message->kind == SN_MESSAGE_SCHEMA && sn_sampler_applies(message->schema))
        return sn_send_schema(shedder->run->out, sampled_schema(shedder, message->schema), err);
    if (message->kind == SN_MESSAGE_BATCH && sn_sampler_applies(message->schema))
        return shed(shedder, message->batch, err);
    return sn_run_pass(sn_unconst(shedder->run), message, err);
}

sn_job sn_shedder_job(sn_shedder *shedder)
{
    return (sn_job){.context = shedder, .put = put};
}

static void clear_binding(void *item)
{
    const binding *known = item;

    sn_schema_release(known->in);
    sn_schema_release(known->out);
}

void sn_shedder_free(sn_shedder *shedder)
{
    sn_map_free(shedder->bindings, clear_binding);
    free(shedder);
}
