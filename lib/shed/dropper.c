#include "shed/dropper.h"

#include "record/sampler.h"

#include <math.h>

/* The longest that a device goes without a record. */
#define LIVE_PATIENCE_US (10 * SN_SECOND_US)
#define PATIENCE_US SN_MINUTE_US
#define FAIR_SHARE 0.25 /* of the reader's time; if that is too little, they all wait longer */

void sn_dropper_init(sn_dropper *dropper, uint64_t seed, bool paces, const sn_run *run, sn_sink out)
{
    *dropper = (sn_dropper){.seed = seed,
                            .paces = paces,
                            .run = run,
                            .out = out,
                            .sieves = sn_map_new(sizeof(sn_sieve *))};
    sn_classes_init(&dropper->classes, run);
}

static sn_sieve *sieve_at(const sn_dropper *dropper, uint32_t index)
{
    return *(sn_sieve **)sn_map_item(dropper->sieves, index);
}

static sn_sieve *sieve_of(sn_dropper *dropper, const sn_schema *schema)
{
    sn_sieve **sieve = sn_map_get(dropper->sieves, sn_bytes_of(sn_schema_stream(schema)));

    if (*sieve == NULL)
        *sieve = sn_sieve_new(dropper->seed, dropper->paces, dropper->run, &dropper->classes,
                              dropper->out);
    return *sieve;
}

static bool keeps_less(const sn_classes *classes, double keep)
{
    for (size_t i = 0; i < classes->count; i++)
        if (classes->items[i].keep < keep)
            return true;
    return false;
}

bool sn_dropper_drops(sn_dropper *dropper, const sn_ration *ration)
{
    sn_classes_limit(&dropper->classes, ration->most, ration->live);
    return isfinite(ration->share) || keeps_less(&dropper->classes, 1);
}

/* A record that has not been judged counts in its own class while nothing is dropped, or else the
 * plan would be made as if none could be. */
static void classify(sn_dropper *dropper, const sn_batch *batch, const uint8_t *needs, bool drops,
                     uint8_t *of_row)
{
    const uint8_t protects = SN_NEED_RECORD | (drops ? SN_NEED_UNKNOWN : 0);
    uint32_t counts[SN_SHED_CLASSES_MAX] = {0};

    if (sn_sampler_applies(batch->schema))
        sn_classes_sort(&dropper->classes, batch, of_row);
    else
        memset(of_row, SN_CLASS_PROTECTED, batch->rows);
    for (uint32_t row = 0; row < batch->rows; row++) {
        of_row[row] = (needs[row] & protects) != 0 ? SN_CLASS_PROTECTED : of_row[row];
        counts[of_row[row]]++;
    }
    for (size_t i = 0; i < dropper->classes.count; i++) {
        dropper->classes.items[i].recent += counts[i];
        dropper->classes.items[i].slot->taken += counts[i];
    }
}

static void allot(sn_dropper *dropper, const sn_ration *ration)
{
    sn_classes *classes = &dropper->classes;

    if (isfinite(ration->share))
        *ration->was_short = sn_classes_fit(classes, ration->share);
    for (size_t i = 0; i < classes->count; i++)
        classes->items[i].slot->applied = classes->items[i].keep;
}

/* A plain --keep is the sample that sn(5) defines, and no more. */
static int64_t patience_us(const sn_dropper *dropper, const sn_ration *ration)
{
    if (dropper->shadow == NULL && !keeps_less(&dropper->classes, ration->most))
        return 0;
    return ration->live ? LIVE_PATIENCE_US : PATIENCE_US;
}

static sn_status pass_tick(const sn_dropper *dropper, int64_t tick_us, sn_error *err)
{
    for (uint32_t i = 0; i < sn_map_count(dropper->sieves); i++)
        SN_TRY(sn_sieve_tick(sieve_at(dropper, i), tick_us, err));
    return sn_send_tick(dropper->out, tick_us, err);
}

static sn_status pass_whole(const sn_dropper *dropper, const sn_message *message, sn_error *err)
{
    if (message->kind == SN_MESSAGE_BATCH) {
        sn_run_count(dropper->run, message->schema, SN_PASSED, message->batch->rows);
        dropper->classes.items[SN_CLASS_PROTECTED].slot->sent += message->batch->rows;
    }
    return sn_send(dropper->out, message, err);
}

sn_status sn_dropper_put(sn_dropper *dropper, const sn_message *message, const sn_ration *ration,
                         sn_error *err)
{
    uint8_t needs[SN_BATCH_ROWS] = {0}, classes[SN_BATCH_ROWS];
    sn_sifting how = {.needs = needs, .classes = classes};

    if (message->kind == SN_MESSAGE_TICK)
        return pass_tick(dropper, message->tick_us, err);
    if (sn_schema_is_system(message->schema))
        return sn_send(dropper->out, message, err);
    if (message->kind != SN_MESSAGE_SCHEMA && dropper->shadow != NULL)
        how.vigil = sn_shadow_take(dropper->shadow, message->batch, needs);
    if (message->kind == SN_MESSAGE_BATCH) {
        classify(dropper, message->batch, needs, sn_dropper_drops(dropper, ration), classes);
        allot(dropper, ration);
        how.patience_us = patience_us(dropper, ration);
        how.respite_us =
            (int64_t)fmin(dropper->devices * ration->record_us / FAIR_SHARE, SN_DAY_US);
    }
    if (!sn_sampler_applies(message->schema))
        return pass_whole(dropper, message, err);

    sn_sieve *sieve = sieve_of(dropper, message->schema);
    const uint32_t known = sn_sieve_devices(sieve);
    SN_TRY(sn_sieve_put(sieve, message, &how, err));
    dropper->devices += sn_sieve_devices(sieve) - known;
    dropper->owes_progress |= sn_sieve_owes_progress(sieve);
    return SN_OK;
}

sn_status sn_dropper_send_progress(sn_dropper *dropper, sn_error *err)
{
    for (uint32_t i = 0; dropper->owes_progress && i < sn_map_count(dropper->sieves); i++)
        SN_TRY(sn_sieve_send_progress(sieve_at(dropper, i), err));
    dropper->owes_progress = false;
    return SN_OK;
}

sn_status sn_dropper_finish(sn_dropper *dropper, sn_error *err)
{
    for (uint32_t i = 0; i < sn_map_count(dropper->sieves); i++)
        SN_TRY(sn_sieve_finish(sieve_at(dropper, i), err));
    dropper->owes_progress = false;
    sn_classes_report(&dropper->classes);
    return SN_OK;
}

static void clear_sieve(void *item)
{
    sn_sieve_free(*(sn_sieve **)item);
}

void sn_dropper_free(sn_dropper *dropper)
{
    sn_map_free(dropper->sieves, clear_sieve);
    sn_shadow_free(dropper->shadow);
    sn_classes_free(&dropper->classes);
}
