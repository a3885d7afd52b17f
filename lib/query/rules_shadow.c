#include "query/rules_shadow.h"

#include "query/engine.h"
#include "query/rules_taps.h"

#define WATCH_PERIOD_US (250 * SN_MILLISECOND_US)
/* snquery reloads in its own time, and until then may judge by other rules than these. */
#define RELOADING_US (2 * SN_SECOND_US)
#define GOING_ON "going on with the former rules"

enum { NEED_ALL = SN_NEED_RECORD | SN_NEED_PREVIOUS };

/* The verdicts of one stream that have not been taken. */
typedef struct {
    sn_buffer needs;
    uint64_t taken; /* beats before them */
} docket;

/* The rules of one reading of the files. */
typedef struct {
    sn_query *query; /* NULL if there are none, or after a failure */
    sn_rule_taps taps;
} version;

/* snquery runs those of its start or latest SIGHUP; but with --watch, those of the latest edit. */
enum { SETTLED, EDITED, VERSIONS };

struct sn_shadow {
    sn_buffer name; /* the files' */
    sn_query_settings settings;
    const sn_run *run;
    sn_run mute; /* the query's: nothing that it counts or says is seen */
    version versions[VERSIONS];
    sn_roster dockets; /* by stream */
    sn_tardiness *tardiness;
    sn_watch *watcher;
    uint64_t files_stamp;
    int64_t reloaded_us; /* steady: when the latest reload is over */
};

static sn_status discard(void *context, const sn_message *message, sn_error *err)
{
    (void)context, (void)message, (void)err;
    return SN_OK;
}

static uint32_t stream_id(sn_shadow *shadow, const sn_schema *schema)
{
    return sn_roster_add(&shadow->dockets, sn_bytes_of(sn_schema_stream(schema)));
}

static docket *docket_at(const sn_shadow *shadow, uint32_t stream)
{
    return sn_roster_item(&shadow->dockets, stream);
}

static size_t count_taps(const sn_shadow *shadow)
{
    return shadow->versions[SETTLED].taps.count + shadow->versions[EDITED].taps.count;
}

static sn_rule_tap *tap_at(const sn_shadow *shadow, size_t index)
{
    const sn_rule_taps *settled = &shadow->versions[SETTLED].taps;

    return index < settled->count ? &settled->items[index]
                                  : &shadow->versions[EDITED].taps.items[index - settled->count];
}

/* Moves the verdicts from the taps to the dockets, where they still wait to be taken. */
static void collect(const sn_shadow *shadow)
{
    for (size_t i = 0; i < count_taps(shadow); i++) {
        sn_rule_tap *tap = tap_at(shadow, i);
        if (tap->needs.size == 0)
            continue;

        const docket *d = docket_at(shadow, tap->stream);
        uint8_t *needs = (uint8_t *)d->needs.data;
        for (size_t beat = 0; beat < tap->needs.size; beat++, tap->judged++)
            if (tap->judged >= d->taken)
                needs[tap->judged - d->taken] |= (uint8_t)tap->needs.data[beat];
        tap->needs.size = 0;
    }
}

/* What has not been taken may be judged otherwise by whatever rules come next. */
static void forget_taps(const sn_shadow *shadow, version *v)
{
    for (uint32_t stream = 0; stream < shadow->dockets.count; stream++) {
        const sn_buffer *needs = &docket_at(shadow, stream)->needs;
        if (needs->size > 0)
            memset(needs->data, NEED_ALL, needs->size);
    }
    sn_rule_taps_free(&v->taps);
}

static void give_up(const sn_shadow *shadow, version *v)
{
    sn_query_free(v->query);
    v->query = NULL;
    forget_taps(shadow, v);
}

static void warn_of(const sn_shadow *shadow, const sn_error *err, const char *outcome)
{
    sn_warn(&shadow->run->log, "%.*s; %s", (int)strcspn(err->text, "\n"), err->text, outcome);
}

static void settle(const sn_shadow *shadow, version *v, sn_status status, const sn_error *err)
{
    if (status == SN_OK)
        return;
    warn_of(shadow, err,
            v == &shadow->versions[EDITED]
                ? GOING_ON
                : "the rules cannot be followed, so every record is kept");
    give_up(shadow, v);
}

/* Has every join answer the records that wait in it. */
static void empty_joins(sn_shadow *shadow)
{
    for (version *v = shadow->versions; v < shadow->versions + VERSIONS; v++) {
        sn_graph *graph = v->query != NULL ? &v->query->program->graph : NULL;
        sn_status st = SN_OK;
        sn_error err;

        for (size_t i = 0; graph != NULL && st == SN_OK && i < graph->count; i++)
            if (sn_as_rules(graph->operators[i]) == NULL && graph->operators[i]->reader_count > 0)
                st = sn_graph_finish(graph, graph->operators[i], &err);
        settle(shadow, v, st, &err);
    }
    collect(shadow);
}

/* A new version starts from the state of the settled one, as it would in snquery. */
static sn_status start_version(sn_shadow *shadow, version *v, sn_error *err)
{
    sn_query *settled = shadow->versions[SETTLED].query;
    sn_buffer snapshot = {0};
    sn_query *query;

    SN_TRY(sn_query_new(&query, &shadow->settings, &shadow->mute, err));
    query->context.tardiness = shadow->tardiness;
    v->query = query;
    if (settled == NULL)
        return SN_OK;
    sn_query_snapshot(settled, &snapshot);

    const sn_status st = sn_query_load(v->query, sn_buffer_bytes(&snapshot), err);
    sn_buffer_free(&snapshot);
    if (st != SN_OK)
        give_up(shadow, v);
    return st;
}

static sn_status load(sn_shadow *shadow, version *v, sn_error *err)
{
    shadow->files_stamp = sn_query_stamp_files(&shadow->settings);
    SN_TRY(v->query != NULL ? sn_query_job(v->query).reload(v->query, err)
                            : start_version(shadow, v, err));
    forget_taps(shadow, v);
    v->taps = sn_rule_taps_open(&v->query->program->graph, sn_buffer_string(&shadow->name),
                                &shadow->run->log);
    return SN_OK;
}

static sn_status reload(sn_shadow *shadow, version *v, sn_error *err)
{
    shadow->reloaded_us = sn_loop_steady_us(shadow->run->loop) + RELOADING_US;
    empty_joins(shadow);
    SN_TRY(load(shadow, v, err));
    sn_warn(
        &shadow->run->log, "%s: the rules have been reloaded%s", sn_buffer_string(&shadow->name),
        v == &shadow->versions[EDITED] ? "; the former ones are followed too, until SIGHUP" : "");
    return SN_OK;
}

sn_status sn_shadow_reload(sn_shadow *shadow, sn_error *err)
{
    SN_TRY(reload(shadow, &shadow->versions[SETTLED], err));
    give_up(shadow, &shadow->versions[EDITED]);
    return SN_OK;
}

static sn_status check_files(void *context, sn_error *err)
{
    sn_shadow *shadow = context;
    version *v = &shadow->versions[shadow->versions[SETTLED].query != NULL ? EDITED : SETTLED];

    if (sn_query_stamp_files(&shadow->settings) != shadow->files_stamp &&
        reload(shadow, v, err) != SN_OK)
        warn_of(shadow, err, GOING_ON);
    return SN_OK;
}

sn_status sn_shadow_new(sn_shadow **out, const char *const *paths, size_t count, const sn_run *run,
                        sn_error *err)
{
    sn_shadow *shadow = sn_alloc(1, sizeof *shadow);

    *shadow = (sn_shadow){
        .settings = {.files = paths,
                     .file_count = count,
                     .idle_us = -1,
                     .memory_limit = SN_QUERY_MEMORY_DEFAULT},
        .run = run,
        .mute = {.loop = run->loop, .ledger = sn_ledger_new("", "", 0), .out = {.put = discard}},
        .dockets.item_size = sizeof(docket),
        .tardiness = sn_tardiness_new(&run->log),
        .watcher = sn_loop_timer(run->loop, check_files, shadow),
        .reloaded_us = SN_NO_TIME,
    };
    for (size_t i = 0; i < count; i++)
        sn_buffer_printf(&shadow->name, "%s%s", i > 0 ? ", " : "", paths[i]);
    sn_watch_arm(shadow->watcher, WATCH_PERIOD_US, WATCH_PERIOD_US);

    sn_status st = sn_control_create(&shadow->mute.control, NULL, "", 0, err);
    if (st == SN_OK)
        st = load(shadow, &shadow->versions[SETTLED], err);
    *out = st == SN_OK ? shadow : NULL;
    if (st != SN_OK)
        sn_shadow_free(shadow);
    return st;
}

static bool reads(const sn_rule_tap *tap, const sn_schema *schema)
{
    const sn_schema *bound = tap->source->op.inputs[0].schema;

    return bound != NULL && strcmp(sn_schema_stream(bound), sn_schema_stream(schema)) == 0;
}

static void open_verdicts(sn_shadow *shadow, const sn_batch *batch)
{
    const uint32_t stream = stream_id(shadow, batch->schema);
    docket *d = docket_at(shadow, stream);
    bool whole = shadow->versions[SETTLED].query == NULL ||
                 sn_loop_steady_us(shadow->run->loop) < shadow->reloaded_us;

    for (size_t i = 0; i < count_taps(shadow); i++) {
        sn_rule_tap *tap = tap_at(shadow, i);
        if (tap->stream == SN_DICT_ABSENT && reads(tap, batch->schema)) {
            tap->stream = stream;
            tap->judged = d->taken + d->needs.size;
        }
        whole |= tap->stream == stream && tap->rules == NULL;
    }
    sn_buffer_fill(&d->needs, whole ? NEED_ALL : 0, batch->rows);
}

void sn_shadow_put(sn_shadow *shadow, const sn_message *message)
{
    sn_error err;

    for (version *v = shadow->versions; v < shadow->versions + VERSIONS; v++)
        if (v->query != NULL)
            settle(shadow, v, sn_query_job(v->query).put(v->query, message, &err), &err);
    if (message->batch != NULL)
        open_verdicts(shadow, message->batch);
    collect(shadow);
}

void sn_shadow_finish(sn_shadow *shadow)
{
    sn_watch_pause(shadow->watcher, true);
    empty_joins(shadow);
}

/* How many of the stream's waiting beats, up to `most`, every rule has seen. */
static uint32_t count_judged(const sn_shadow *shadow, uint32_t stream, uint32_t most)
{
    const uint64_t taken = docket_at(shadow, stream)->taken;

    for (size_t i = 0; i < count_taps(shadow); i++) {
        const sn_rule_tap *tap = tap_at(shadow, i);
        if (tap->stream == stream && tap->rules != NULL && tap->judged < taken + most)
            most = tap->judged > taken ? (uint32_t)(tap->judged - taken) : 0;
    }
    return most;
}

bool sn_shadow_has_judged(sn_shadow *shadow, const sn_schema *stream, uint32_t count)
{
    return count_judged(shadow, stream_id(shadow, stream), count) == count;
}

/* The next limits may be slower than any so far, but a join stops waiting for them. */
int64_t sn_shadow_wait_us(const sn_shadow *shadow)
{
    return sn_earlier(2 * sn_tardiness_us(shadow->tardiness), SN_TRANSIT_US + SN_TRANSIT_US / 4);
}

/* A beat that only tells the right side of a join that the arrival clock has got this far. A tick
 * would go on to the rules, and bring their deadlines forward. */
static sn_flow *idle_beat(int64_t arrival_us)
{
    const sn_schema *own = sn_schema_new("beats", 0);
    sn_batch *beats = sn_batch_new(own, 1);

    beats->columns[SN_COLUMN_ARRIVAL] = sn_vector_constant(sn_time(arrival_us), 1);
    sn_batch_complete(beats);

    sn_flow *flow = sn_flow_new(NULL, beats, SN_BEAT_IDLE);
    sn_batch_release(beats);
    sn_schema_release(own);
    return flow;
}

void sn_shadow_hurry(sn_shadow *shadow, const sn_batch *batch)
{
    const uint32_t stream = stream_id(shadow, batch->schema);
    const sn_vector *arrivals = batch->columns[SN_COLUMN_ARRIVAL];
    int64_t latest_us = SN_NO_TIME;
    sn_error err;

    for (uint32_t row = 0; row < batch->rows; row++)
        if (!sn_vector_is_null(arrivals, row))
            latest_us = sn_later(latest_us, arrivals->ints[row]);
    if (latest_us == SN_NO_TIME)
        return;

    sn_flow *flow = idle_beat(latest_us + SN_TRANSIT_US + 1);
    for (size_t i = 0; i < count_taps(shadow); i++) {
        const sn_rule_tap *tap = tap_at(shadow, i);
        if (tap->stream != stream || tap->rules == NULL)
            continue;
        for (sn_operator *op = &tap->rules->op; (op = sn_join_before(op)) != NULL;)
            sn_operator_post(op, (sn_parcel){.port = 1, .flow = flow});
    }
    sn_flow_release(flow);
    for (version *v = shadow->versions; v < shadow->versions + VERSIONS; v++)
        if (v->query != NULL)
            settle(shadow, v, sn_graph_run(&v->query->program->graph, &err), &err);
    collect(shadow);
}

sn_vigil sn_shadow_take(sn_shadow *shadow, const sn_batch *batch, uint8_t *needs)
{
    const uint32_t stream = stream_id(shadow, batch->schema);
    docket *d = docket_at(shadow, stream);
    sn_vigil vigil = {0};

    memcpy(needs, d->needs.data, batch->rows);
    for (uint32_t row = count_judged(shadow, stream, batch->rows); row < batch->rows; row++)
        needs[row] |= SN_NEED_UNKNOWN;
    sn_buffer_consume(&d->needs, batch->rows);
    d->taken += batch->rows;
    for (size_t i = 0; i < count_taps(shadow); i++) {
        const sn_rule_tap *tap = tap_at(shadow, i);
        if (tap->stream != stream)
            continue;
        vigil.watched = true;
        if (tap->silence_us > 0 && (vigil.silence_us == 0 || tap->silence_us < vigil.silence_us))
            vigil.silence_us = tap->silence_us;
    }
    return vigil;
}

void sn_shadow_free(sn_shadow *shadow)
{
    if (shadow == NULL)
        return;
    sn_watch_remove(shadow->watcher);
    for (version *v = shadow->versions; v < shadow->versions + VERSIONS; v++)
        give_up(shadow, v);
    sn_buffer_free(&shadow->name);
    for (uint32_t stream = 0; stream < shadow->dockets.count; stream++)
        sn_buffer_free(&docket_at(shadow, stream)->needs);
    sn_roster_free(&shadow->dockets);
    sn_tardiness_free(shadow->tardiness);
    sn_ledger_free(shadow->mute.ledger);
    sn_control_close(shadow->mute.control);
    free(shadow);
}
