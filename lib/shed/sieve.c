#include "shed/sieve.h"

#include "base/memory.h"
#include "query/agenda.h"
#include "query/roster.h"
#include "record/builder.h"
#include "record/sampler.h"

#include <math.h>

#define DROPPED (-1.0) /* in place of a weight */

typedef enum {
    HOLDS_NOTHING,
    HOLDS_PROGRESS, /* the record has been counted as shed */
    HOLDS_RECORD,   /* a rule may yet want it, so its fate is open */
} holding;

/* Moments are by the arrival clock if the stream has one, and else the records' own times. */
typedef struct {
    bool known, listed;
    int64_t told_us;   /* of its latest record that went out */
    int64_t passed_us; /* the same, at a weight above 0 */
    int64_t passed_steady_us;
    holding holds; /* its latest record, if that was dropped */
    int64_t held_us;
    const sn_batch *batch; /* that has it; NULL while that is the one being sifted */
    uint32_t row;
} device;

struct sn_sieve {
    uint64_t seed;
    bool paces;
    const sn_run *run;
    const sn_classes *classes;
    sn_sink out;
    const sn_schema *in, *sampled;
    sn_builder *released, *progress;
    sn_roster devices;
    uint32_t *owed; /* the devices that are `listed` for progress */
    size_t owed_count, owed_capacity;
    sn_agenda silences;      /* when a rule would miss a device whose record is held */
    int64_t now_us, told_us; /* the arrival clock, here and as far as the output shows it */
    uint32_t leader;         /* the device whose record last set it */
};

/* One batch on its way through. */
typedef struct {
    sn_sieve *sieve;
    const sn_batch *batch;
    const sn_sifting *how;
    int64_t steady_us;
    uint32_t devices[SN_BATCH_ROWS];
    int64_t moments_us[SN_BATCH_ROWS];
    double weights[SN_BATCH_ROWS];
    uint64_t shed;
} sifting;

sn_sieve *sn_sieve_new(uint64_t seed, bool paces, const sn_run *run, const sn_classes *classes,
                       sn_sink out)
{
    sn_sieve *sieve = sn_alloc(1, sizeof *sieve);

    *sieve = (sn_sieve){.seed = seed,
                        .paces = paces,
                        .run = run,
                        .classes = classes,
                        .out = out,
                        .devices.item_size = sizeof(device),
                        .now_us = SN_NO_TIME,
                        .told_us = SN_NO_TIME};
    return sieve;
}

static device *device_at(const sn_sieve *sieve, uint32_t id)
{
    return sn_roster_item(&sieve->devices, id);
}

static void let_go(device *d)
{
    sn_batch_release(d->batch);
    d->batch = NULL;
    d->holds = HOLDS_NOTHING;
}

static void note_told(sn_sieve *sieve, uint32_t id, int64_t moment_us)
{
    device *d = device_at(sieve, id);

    if (d->holds == HOLDS_RECORD)
        sn_agenda_set(&sieve->silences, id, SN_FOREVER);
    let_go(d);
    d->told_us = moment_us;
    if (sieve->now_us != SN_NO_TIME)
        sieve->told_us = sn_later(sieve->told_us, moment_us);
}

/* Its arrival is the one that the rules would have given it, which never goes back. */
static sn_status copy_held(sn_builder *builder, const device *d, double weight, sn_error *err)
{
    sn_builder_copy(builder, d->batch, d->row);
    sn_builder_set(builder, SN_COLUMN_WEIGHT, sn_float(weight));
    if (!sn_vector_is_null(d->batch->columns[SN_COLUMN_ARRIVAL], d->row))
        sn_builder_set(builder, SN_COLUMN_ARRIVAL, sn_time(d->held_us));
    return sn_builder_end_row(builder, err);
}

/* Sends a device's held record at weight 0: ahead of the batch in `s`, unless it is part of it. */
static sn_status release(sn_sieve *sieve, sifting *s, uint32_t id, sn_error *err)
{
    const device *d = device_at(sieve, id);

    if (d->holds != HOLDS_RECORD)
        return SN_OK;
    if (s != NULL && d->batch == NULL) {
        s->weights[d->row] = 0;
    } else {
        sn_run_count(sieve->run, sieve->in, SN_PASSED, 1);
        SN_TRY(copy_held(sieve->released, d, 0, err));
    }
    note_told(sieve, id, d->held_us);
    return SN_OK;
}

static sn_status release_due(sn_sieve *sieve, sifting *s, sn_error *err)
{
    uint32_t id;
    int64_t due_us;

    while (sn_agenda_is_due(&sieve->silences, sieve->now_us) &&
           sn_agenda_take(&sieve->silences, sieve->now_us, &id, &due_us))
        SN_TRY(release(sieve, s, id, err));
    return SN_OK;
}

/* Moves the clock to a row, and releases what the rules have to see before it. */
static sn_status approach(sifting *s, uint32_t row, sn_error *err)
{
    sn_sieve *sieve = s->sieve;
    const sn_value arrival = sn_vector_get(s->batch->columns[SN_COLUMN_ARRIVAL], row);
    const uint32_t id = s->devices[row];

    if (!arrival.is_null && arrival.integer >= sieve->now_us) {
        sieve->now_us = arrival.integer;
        sieve->leader = id;
    } else if (sieve->told_us < sieve->now_us) {
        SN_TRY(release(sieve, s, sieve->leader, err));
    }
    s->moments_us[row] =
        sieve->now_us != SN_NO_TIME ? sieve->now_us : sn_batch_time_us(s->batch, row);
    if (!s->how->vigil.watched && s->how->needs[row] == 0)
        return SN_OK;
    SN_TRY(release_due(sieve, s, err));

    const int64_t silence_us = s->how->vigil.silence_us;
    if ((s->how->needs[row] & (SN_NEED_PREVIOUS | SN_NEED_UNKNOWN)) != 0 ||
        (silence_us > 0 && s->moments_us[row] - device_at(sieve, id)->told_us > silence_us))
        return release(sieve, s, id, err);
    return SN_OK;
}

static void hold(sifting *s, uint32_t row)
{
    device *d = device_at(s->sieve, s->devices[row]);
    const sn_vigil vigil = s->how->vigil;

    if (vigil.silence_us > 0 && d->holds != HOLDS_RECORD && s->sieve->now_us != SN_NO_TIME)
        sn_agenda_set(&s->sieve->silences, s->devices[row], d->told_us + vigil.silence_us);
    let_go(d);
    d->holds = vigil.watched ? HOLDS_RECORD : HOLDS_PROGRESS;
    d->held_us = s->moments_us[row];
    d->row = row;
    s->shed += !vigil.watched;
}

static bool is_starved(const sifting *s, const device *d, int64_t moment_us)
{
    return s->how->patience_us > 0 &&
           (!d->known || (llabs(moment_us - d->passed_us) >= s->how->patience_us &&
                          s->steady_us - d->passed_steady_us >= s->how->respite_us));
}

static void weigh(sifting *s, uint32_t row, double draw)
{
    device *d = device_at(s->sieve, s->devices[row]);
    const double former = s->batch->columns[SN_COLUMN_WEIGHT]->floats[row];
    const bool spared = s->how->needs[row] != 0 || is_starved(s, d, s->moments_us[row]);
    const double keep = spared ? 1 : s->sieve->classes->items[s->how->classes[row]].keep;

    s->shed += d->holds == HOLDS_RECORD;
    if (former > 0 && draw >= keep) {
        s->weights[row] = DROPPED;
        hold(s, row);
        return;
    }
    s->weights[row] = former > 0 ? fmax(former, 1 / keep) : 0;
    note_told(s->sieve, s->devices[row], s->moments_us[row]);
    if (former > 0) {
        d->passed_us = s->moments_us[row];
        d->passed_steady_us = s->steady_us;
        d->known = true;
    }
}

/* Copies the held records out, so that a device which falls silent does not pin a whole batch. */
static void set_held_aside(const sifting *s)
{
    sn_sieve *sieve = s->sieve;
    uint32_t rows[SN_BATCH_ROWS], count = 0;

    for (uint32_t row = 0; row < s->batch->rows; row++) {
        const device *d = device_at(sieve, s->devices[row]);
        if (d->holds != HOLDS_NOTHING && d->row == row)
            rows[count++] = row;
    }
    if (count == 0)
        return;

    sn_batch *held = sn_batch_take(s->batch, rows, count);
    sieve->owed =
        sn_grow(sieve->owed, &sieve->owed_capacity, sieve->owed_count + count, sizeof *sieve->owed);
    for (uint32_t i = 0; i < count; i++) {
        device *d = device_at(sieve, s->devices[rows[i]]);
        d->batch = sn_batch_retain(held);
        d->row = i;
        if (!d->listed)
            sieve->owed[sieve->owed_count++] = s->devices[rows[i]];
        d->listed = true;
    }
    sn_batch_release(held);
}

/* The rows that were not dropped, under their new weights. */
static sn_batch *gather(const sifting *s)
{
    const sn_batch *batch = s->batch;
    sn_vector *weights = sn_vector_new(SN_TYPE_FLOAT, batch->rows);
    uint32_t rows[SN_BATCH_ROWS], count = 0, sent[SN_SHED_CLASSES_MAX] = {0};

    for (uint32_t row = 0; row < batch->rows; row++) {
        if (s->weights[row] < 0)
            continue;
        weights->floats[count] = s->weights[row];
        rows[count++] = row;
        sent[s->how->classes[row]]++;
    }
    for (size_t i = 0; i < s->sieve->classes->count; i++)
        s->sieve->classes->items[i].slot->sent += sent[i];

    sn_batch *kept = count < batch->rows ? sn_batch_take_as(batch, s->sieve->sampled, rows, count)
                                         : sn_batch_conform(batch, s->sieve->sampled);
    sn_vector *arrivals = sn_vector_take(batch->columns[SN_COLUMN_ARRIVAL], rows, count);
    for (uint32_t i = 0; i < count; i++)
        if (weights->floats[i] == 0 && !sn_vector_is_null(arrivals, i) &&
            batch->columns[SN_COLUMN_WEIGHT]->floats[rows[i]] > 0)
            arrivals->ints[i] = s->moments_us[rows[i]];
    sn_vector_release(kept->columns[SN_COLUMN_ARRIVAL]);
    sn_vector_release(kept->columns[SN_COLUMN_WEIGHT]);
    kept->columns[SN_COLUMN_ARRIVAL] = arrivals;
    kept->columns[SN_COLUMN_WEIGHT] = weights;
    return kept;
}

static sn_status sift(sifting *s, sn_error *err)
{
    sn_sieve *sieve = s->sieve;
    double draws[SN_BATCH_ROWS];

    sn_sampler_draw(s->batch, sn_schema_seed(sieve->sampled), draws);
    for (uint32_t row = 0; row < s->batch->rows; row++) {
        SN_TRY(approach(s, row, err));
        weigh(s, row, draws[row]);
    }
    set_held_aside(s);
    SN_TRY(sn_builder_flush(sieve->released, err));

    sn_batch *kept = gather(s);
    sn_run_count(sieve->run, sieve->in, SN_PASSED, kept->rows);
    sn_run_count(sieve->run, sieve->in, SN_SHED, s->shed);

    const sn_status st = sn_send_batch(sieve->out, kept, err);
    sn_batch_release(kept);
    return st;
}

/* Progress from further up is later than what is held, which cannot follow it. */
static sn_status make_way(sifting *s, sn_error *err)
{
    for (uint32_t row = 0; row < s->batch->rows; row++) {
        SN_TRY(approach(s, row, err));
        SN_TRY(release(s->sieve, s, s->devices[row], err));
        let_go(device_at(s->sieve, s->devices[row]));
    }
    return sn_builder_flush(s->sieve->released, err);
}

static sn_status put_as_progress(void *context, const sn_message *message, sn_error *err)
{
    sn_message progress = *message;

    progress.kind = SN_MESSAGE_PROGRESS;
    return sn_send(((const sn_sieve *)context)->out, &progress, err);
}

static const sn_schema *output_schema(const sn_sieve *sieve, const sn_schema *input)
{
    sn_schema *schema = sn_schema_copy(input, NULL);

    sn_schema_set_sampled(schema, sn_sampler_seed(input, sieve->seed));
    if (sieve->paces && (sn_schema_flags(input) & SN_STREAM_LIVE) != 0)
        sn_schema_set_flags(schema, sn_schema_flags(schema) | SN_STREAM_PACED);
    return schema;
}

static sn_status bind(sn_sieve *sieve, const sn_schema *schema, sn_error *err)
{
    if (sieve->in == schema)
        return SN_OK;
    SN_TRY(sn_sieve_finish(sieve, err));

    const sn_schema *sampled = output_schema(sieve, schema);
    const sn_schema *own = sn_schema_new(sn_schema_stream(schema), sn_schema_flags(schema));
    sn_schema_hold(&sieve->in, schema);
    sn_schema_release(sieve->sampled);
    sieve->sampled = sampled;
    sn_builder_free(sieve->released);
    sn_builder_free(sieve->progress);
    sieve->released = sn_builder_new(sampled, sieve->out);
    sieve->progress = sn_builder_new(own, (sn_sink){sieve, put_as_progress});
    sn_schema_release(own);
    return SN_OK;
}

sn_status sn_sieve_put(sn_sieve *sieve, const sn_message *message, const sn_sifting *how,
                       sn_error *err)
{
    sifting s;

    if (message->kind == SN_MESSAGE_PROGRESS && sieve->in == NULL)
        return sn_send(sieve->out, message, err);
    if (message->kind != SN_MESSAGE_PROGRESS)
        SN_TRY(bind(sieve, message->schema, err));
    if (message->kind == SN_MESSAGE_SCHEMA)
        return sn_send_schema(sieve->out, sieve->sampled, err);
    s.sieve = sieve;
    s.batch = message->batch;
    s.how = how;
    s.steady_us = sn_loop_steady_us(sieve->run->loop);
    s.shed = 0;
    sn_roster_add_devices(&sieve->devices, s.batch, s.devices);
    if (message->kind == SN_MESSAGE_BATCH)
        return sift(&s, err);
    SN_TRY(make_way(&s, err));
    return sn_send(sieve->out, message, err);
}

sn_status sn_sieve_tick(sn_sieve *sieve, int64_t tick_us, sn_error *err)
{
    if (sieve->in == NULL || (sn_schema_flags(sieve->in) & SN_STREAM_CLOCKED) == 0)
        return SN_OK;
    sieve->now_us = sn_later(sieve->now_us, tick_us);
    sieve->told_us = sn_later(sieve->told_us, tick_us);
    SN_TRY(release_due(sieve, NULL, err));
    return sn_builder_flush(sieve->released, err);
}

bool sn_sieve_owes_progress(const sn_sieve *sieve)
{
    return sieve->owed_count > 0;
}

sn_status sn_sieve_send_progress(sn_sieve *sieve, sn_error *err)
{
    if (sieve->owed_count == 0)
        return SN_OK;
    for (size_t i = 0; i < sieve->owed_count; i++) {
        device *d = device_at(sieve, sieve->owed[i]);

        d->listed = false;
        if (d->holds != HOLDS_NOTHING)
            SN_TRY(copy_held(sieve->progress, d,
                             d->batch->columns[SN_COLUMN_WEIGHT]->floats[d->row], err));
        if (d->holds == HOLDS_PROGRESS)
            let_go(d);
    }
    sieve->owed_count = 0;
    return sn_builder_flush(sieve->progress, err);
}

sn_status sn_sieve_finish(sn_sieve *sieve, sn_error *err)
{
    if (sieve->in == NULL)
        return SN_OK;
    for (uint32_t id = 0; id < sieve->devices.count; id++)
        SN_TRY(release(sieve, NULL, id, err));
    SN_TRY(sn_builder_flush(sieve->released, err));
    return sn_sieve_send_progress(sieve, err);
}

uint32_t sn_sieve_devices(const sn_sieve *sieve)
{
    return sieve->devices.count;
}

void sn_sieve_free(sn_sieve *sieve)
{
    if (sieve == NULL)
        return;
    for (uint32_t id = 0; id < sieve->devices.count; id++)
        let_go(device_at(sieve, id));
    sn_roster_free(&sieve->devices);
    sn_agenda_free(&sieve->silences);
    sn_builder_free(sieve->released);
    sn_builder_free(sieve->progress);
    sn_schema_release(sieve->in);
    sn_schema_release(sieve->sampled);
    free(sieve->owed);
    free(sieve);
}
