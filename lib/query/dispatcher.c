/* One lock guards everything here. It is let go only to call an operator, or to sleep. */
#include "query/dispatcher.h"

#include "base/memory.h"
#include "base/time.h"
#include "query/backlog.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SLICE_US SN_MILLISECOND_US /* of lane 0's work, before the loop looks for input again */
#define NONE SIZE_MAX

typedef struct {
    sn_dispatcher *dispatcher;
    uint32_t number;
    pthread_t thread;
    pthread_cond_t wake;
    bool asleep;
    int64_t charged_ns; /* by its thread's CPU clock */
} lane;

struct sn_dispatcher {
    sn_dispatch_settings settings;
    sn_graph *graph;
    pthread_mutex_t lock;
    sn_backlog backlog;
    sn_task *tasks;
    uint64_t rounds;
    int64_t arrange_at_us;
    uint64_t rounds_seen; /* when the doorbell was last answered */
    int64_t worked_us;    /* when lane 0 last worked at its call */

    lane *lanes;
    uint32_t lanes_used, lanes_started;
    pthread_cond_t room; /* for lanes that wait in the middle of an operator's call */
    int doorbell;        /* calls lane 0 from the loop */
    sn_watch *watch;
    bool rung, at_hand; /* lane 0 is inside one of our calls, and needs no ringing */
    bool closing;

    uint64_t failed_round;
    sn_status status;
    sn_error error;
};

static void fail(sn_dispatcher *d, uint64_t round, sn_status status, const sn_error *err)
{
    if (round >= d->failed_round)
        return;
    d->failed_round = round;
    d->status = status;
    d->error = *err;
}

static bool is_overfull(const sn_dispatcher *d)
{
    return d->backlog.bytes / 2 > d->settings.backlog_bytes;
}

/* An overfull backlog lets only the oldest round go on, and operators that cannot add to it. */
static bool may_begin(const sn_dispatcher *d, size_t index)
{
    const sn_errand *ready = d->backlog.stations[index].ready;

    return ready != NULL && (!is_overfull(d) || ready->round == d->backlog.oldest ||
                             d->tasks[index].reader_count == 0);
}

static size_t choose(const sn_dispatcher *d, const lane *l)
{
    const sn_station *stations = d->backlog.stations;
    size_t best = NONE;

    for (size_t i = 0; i < d->graph->count; i++)
        if (d->tasks[i].lane == l->number && may_begin(d, i) &&
            (best == NONE || sn_task_precedes(&d->tasks[i], stations[i].ready->round,
                                              &d->tasks[best], stations[best].ready->round)))
            best = i;
    return best;
}

static void rouse(sn_dispatcher *d, lane *l)
{
    if (l->asleep)
        pthread_cond_signal(&l->wake);
    else if (l->number == 0 && !d->at_hand && !d->rung)
        d->rung = eventfd_write(d->doorbell, 1) == 0;
    l->asleep = false;
}

static void sleep_in(lane *l)
{
    l->asleep = true;
    pthread_cond_wait(&l->wake, &l->dispatcher->lock);
    l->asleep = false;
}

/* Tells of a change to every lane that it may concern. */
static void announce(sn_dispatcher *d)
{
    const uint64_t oldest = d->backlog.oldest;

    sn_backlog_survey(&d->backlog);
    for (size_t i = 0; i < d->graph->count; i++)
        if (may_begin(d, i))
            rouse(d, &d->lanes[d->tasks[i].lane]);
    if (d->backlog.oldest > oldest)
        rouse(d, &d->lanes[0]);
    pthread_cond_broadcast(&d->room);
}

static void relay(void *context, sn_operator *op, sn_parcel parcel);

static void run_errand(lane *l, size_t index)
{
    sn_dispatcher *d = l->dispatcher;
    sn_operator *op = d->graph->operators[index];
    const sn_errand *errand = sn_backlog_begin(&d->backlog, index);
    const bool wanted = errand->round < d->failed_round;
    sn_status st = SN_OK;
    sn_error err;

    pthread_mutex_unlock(&d->lock);
    op->relay = relay;
    op->scheduler = l;
    op->sent_us = errand->sent_us;
    l->charged_ns = sn_thread_cpu_ns();
    if (wanted)
        st = sn_operator_deliver(op, errand->parcel, &err);
    sn_emit_flush(op);
    sn_operator_charge(op, &l->charged_ns);
    op->relay = NULL;
    op->scheduler = NULL;
    pthread_mutex_lock(&d->lock);

    if (st != SN_OK)
        fail(d, errand->round, st, &err);
    sn_errand_free(sn_backlog_end(&d->backlog, index));
    announce(d);
}

/* Whether the operator has to wait for a reader that is far behind, and able to catch up. */
static bool is_crowded(const sn_dispatcher *d, const sn_operator *op)
{
    for (size_t i = 0; is_overfull(d) && i < op->reader_count; i++) {
        const sn_station *reader = &d->backlog.stations[op->readers[i].op->index];
        if (reader->waiting > SN_QUEUED_MAX && (reader->ready != NULL || reader->current != NULL))
            return true;
    }
    return false;
}

/* A lane that waits for room works for later operators meanwhile, whoever's they are. The last
 * operator that waits can thus always get on, and lanes cannot wait for each other in a circle. */
static void make_room(lane *l, sn_operator *op)
{
    sn_dispatcher *d = l->dispatcher;

    sn_operator_charge(op, &l->charged_ns);
    for (announce(d); is_crowded(d, op);) {
        size_t i = d->graph->count - 1;

        while (i > op->index &&
               (d->backlog.stations[i].ready == NULL || (d->tasks[i].pinned && l->number != 0)))
            i--;
        if (i > op->index)
            run_errand(l, i);
        else
            pthread_cond_wait(&d->room, &d->lock);
    }
}

static void relay(void *context, sn_operator *op, sn_parcel parcel)
{
    lane *l = context;
    sn_dispatcher *d = l->dispatcher;

    pthread_mutex_lock(&d->lock);

    const uint64_t round = d->backlog.stations[op->index].current->round;
    for (size_t i = 0; i < op->reader_count; i++) {
        parcel.port = op->readers[i].port;
        sn_backlog_add(&d->backlog, op->readers[i].op, parcel, round, op->sent_us);
    }
    if (is_overfull(d))
        make_room(l, op);
    pthread_mutex_unlock(&d->lock);
}

static void run_or_sleep(lane *l)
{
    const size_t index = choose(l->dispatcher, l);

    if (index != NONE)
        run_errand(l, index);
    else
        sleep_in(l);
}

static void *serve(void *context)
{
    lane *l = context;

    pthread_mutex_lock(&l->dispatcher->lock);
    while (!l->dispatcher->closing)
        run_or_sleep(l);
    pthread_mutex_unlock(&l->dispatcher->lock);
    return NULL;
}

/* If the system has no more threads to give, lanes share those that it gave. */
static void start_lanes(sn_dispatcher *d)
{
    while (d->lanes_started < d->lanes_used) {
        lane *l = &d->lanes[d->lanes_started];
        if (pthread_create(&l->thread, NULL, serve, l) != 0)
            break;
        d->lanes_started++;
    }
    for (size_t i = 0; i < d->graph->count; i++)
        d->tasks[i].lane %= d->lanes_started;
}

static void arrange_if_due(sn_dispatcher *d)
{
    const int64_t now_us = sn_loop_steady_us(d->settings.loop);

    if (now_us < d->arrange_at_us)
        return;
    d->arrange_at_us = now_us + SN_ARRANGE_EVERY_US;
    for (size_t i = 0; i < d->graph->count; i++) {
        const sn_operator *op = d->graph->operators[i];
        const sn_station *station = &d->backlog.stations[i];
        sn_task *task = &d->tasks[i];

        task->behind = station->waiting > 0 || station->current != NULL;
        task->done = (sn_effort){(double)op->cpu_ns, (double)op->flows, 0, (double)op->rows_out};
        for (uint32_t port = 0; port < op->input_count; port++)
            task->done.rows_in += (double)op->inputs[port].rows;
    }
    d->lanes_used = sn_schedule_arrange(d->settings.schedule, d->tasks, (uint32_t)d->graph->count);
    start_lanes(d);
    announce(d);
}

static void enter(sn_dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    d->at_hand = true;
}

static void work_off(sn_dispatcher *d)
{
    while (d->backlog.oldest != SN_NO_ROUND)
        run_or_sleep(&d->lanes[0]);
}

static sn_status leave(sn_dispatcher *d, sn_error *err)
{
    const bool failed = d->status != SN_OK;

    if (failed) {
        work_off(d);
        *err = d->error;
    }
    d->at_hand = false;
    if (choose(d, &d->lanes[0]) != NONE)
        rouse(d, &d->lanes[0]);

    const sn_status st = d->status;
    pthread_mutex_unlock(&d->lock);
    return st;
}

/* Does what lane 0 can do now, but starts nothing after `end_us`. */
static void work_until(sn_dispatcher *d, int64_t end_us)
{
    for (size_t index; (index = choose(d, &d->lanes[0])) != NONE;) {
        run_errand(&d->lanes[0], index);
        if (sn_loop_steady_us(d->settings.loop) >= end_us)
            return;
    }
}

/* Reading ahead takes all the input that there is, within a slice, before it chooses any work. */
static void work_a_slice(sn_dispatcher *d)
{
    const int64_t now_us = sn_loop_steady_us(d->settings.loop);
    const bool reading =
        sn_schedule_reads_ahead(d->settings.schedule) && d->rounds > d->rounds_seen;

    d->rounds_seen = d->rounds;
    if (reading && now_us - d->worked_us < SLICE_US)
        return;
    work_until(d, now_us + SLICE_US);
    d->worked_us = sn_loop_steady_us(d->settings.loop);
}

static sn_status on_doorbell(void *context, sn_error *err)
{
    sn_dispatcher *d = context;
    eventfd_t rings;

    enter(d);
    d->rung = eventfd_read(d->doorbell, &rings) != 0 && d->rung;
    arrange_if_due(d);
    work_a_slice(d);
    SN_TRY(leave(d, err));
    return d->settings.on_progress(d->settings.context, err);
}

static bool is_source(const sn_operator *op)
{
    return op->inputs[0].from == NULL;
}

/* Sources run at once, since the caller looks at them to post the next round. */
static void admit(sn_dispatcher *d)
{
    const uint64_t round = d->rounds++;

    for (size_t i = 0; i < d->graph->count; i++) {
        sn_operator *op = d->graph->operators[i];
        for (size_t at = 0; at < op->queued; at++) {
            sn_backlog_add(&d->backlog, op, op->queue[at], round, d->graph->context->sent_us);
            sn_parcel_release(op->queue[at]);
        }
        op->queued = 0;
    }
    sn_backlog_survey(&d->backlog);
    for (size_t i = 0; i < d->graph->count; i++)
        while (is_source(d->graph->operators[i]) && d->backlog.stations[i].ready != NULL)
            run_errand(&d->lanes[0], i);
}

/* One lane that never reads ahead has no choice to make, and the plain pass is cheaper. */
static void run_plainly(sn_dispatcher *d)
{
    sn_error err;
    const sn_status st = sn_graph_run(d->graph, &err);

    if (st != SN_OK)
        fail(d, d->rounds, st, &err);
    d->rounds++;
}

sn_status sn_dispatcher_submit(sn_dispatcher *dispatcher, sn_error *err)
{
    sn_dispatcher *d = dispatcher;
    const bool reads_ahead = sn_schedule_reads_ahead(d->settings.schedule);

    enter(d);
    arrange_if_due(d);
    if (d->lanes_used == 1 && !reads_ahead && d->backlog.oldest == SN_NO_ROUND &&
        d->status == SN_OK) {
        run_plainly(d);
        return leave(d, err);
    }
    admit(d);
    if (!reads_ahead)
        work_until(d, SN_FOREVER);
    while (d->backlog.bytes > d->settings.backlog_bytes)
        run_or_sleep(&d->lanes[0]);
    return leave(d, err);
}

sn_status sn_dispatcher_drain(sn_dispatcher *dispatcher, sn_error *err)
{
    enter(dispatcher);
    work_off(dispatcher);
    return leave(dispatcher, err);
}

sn_dispatch_state sn_dispatcher_state(sn_dispatcher *dispatcher)
{
    sn_dispatcher *d = dispatcher;

    pthread_mutex_lock(&d->lock);

    sn_dispatch_state state = {.rounds = d->rounds,
                               .rounds_done = d->backlog.oldest,
                               .peak_backlog_bytes = d->backlog.peak_bytes,
                               .threads = d->lanes_started};
    if (state.rounds_done > d->failed_round)
        state.rounds_done = d->failed_round;
    if (state.rounds_done > d->rounds)
        state.rounds_done = d->rounds;
    for (size_t i = 0; i < d->graph->count; i++)
        state.state_bytes += d->graph->operators[i]->state_bytes;
    pthread_mutex_unlock(&d->lock);
    return state;
}

static sn_task task_of(const sn_operator *op)
{
    const sn_task task = {.readers = sn_alloc(op->reader_count + 1, sizeof *task.readers),
                          .reader_count = (uint32_t)op->reader_count,
                          .pinned = is_source(op) || op->type->use == SN_USE_PASSES};

    for (size_t i = 0; i < op->reader_count; i++)
        task.readers[i] = (uint32_t)op->readers[i].op->index;
    return task;
}

sn_status sn_dispatcher_new(sn_dispatcher **out, sn_graph *graph, sn_dispatch_settings settings,
                            sn_error *err)
{
    const int doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    *out = NULL;
    if (doorbell < 0)
        return SN_FAIL_ERRNO(err, "eventfd");

    sn_dispatcher *d = *out = sn_alloc(1, sizeof *d);
    *d = (sn_dispatcher){.settings = settings,
                         .graph = graph,
                         .backlog = sn_backlog_start(graph),
                         .tasks = sn_alloc(graph->count, sizeof *d->tasks),
                         .arrange_at_us = INT64_MIN,
                         .lanes = sn_alloc(graph->count + 1, sizeof *d->lanes),
                         .lanes_started = 1,
                         .doorbell = doorbell,
                         .watch = sn_loop_on_readable(settings.loop, doorbell, on_doorbell, d),
                         .failed_round = SN_NO_ROUND};
    pthread_mutex_init(&d->lock, NULL);
    pthread_cond_init(&d->room, NULL);
    for (size_t i = 0; i < graph->count; i++)
        d->tasks[i] = task_of(graph->operators[i]);
    for (uint32_t i = 0; i <= graph->count; i++) {
        d->lanes[i] = (lane){.dispatcher = d, .number = i};
        pthread_cond_init(&d->lanes[i].wake, NULL);
    }
    return SN_OK;
}

static void stop_lanes(sn_dispatcher *d)
{
    enter(d);
    d->failed_round = 0;
    work_off(d);
    d->closing = true;
    for (uint32_t i = 1; i < d->lanes_started; i++)
        rouse(d, &d->lanes[i]);
    pthread_mutex_unlock(&d->lock);
    for (uint32_t i = 1; i < d->lanes_started; i++)
        pthread_join(d->lanes[i].thread, NULL);
}

void sn_dispatcher_free(sn_dispatcher *dispatcher)
{
    sn_dispatcher *d = dispatcher;

    if (d == NULL)
        return;
    stop_lanes(d);
    for (size_t i = 0; i <= d->graph->count; i++)
        pthread_cond_destroy(&d->lanes[i].wake);
    for (size_t i = 0; i < d->graph->count; i++)
        free(d->tasks[i].readers);
    pthread_cond_destroy(&d->room);
    pthread_mutex_destroy(&d->lock);
    sn_watch_remove(d->watch);
    close(d->doorbell);
    sn_backlog_free(&d->backlog);
    free(d->tasks);
    free(d->lanes);
    free(d);
}
