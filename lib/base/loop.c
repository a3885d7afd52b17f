#include "base/loop.h"

#include "base/memory.h"
#include "base/time.h"

#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#define NEVER INT64_MAX

enum { CROWD = 200, GATHER_US_A_WATCH = 4 };

typedef enum { DESCRIPTOR, TIMER, IDLE, REMOVED } watch_kind;

struct sn_watch {
    sn_loop *loop;
    watch_kind kind;
    bool paused;
    sn_callback callback;
    void *context;
    struct pollfd wanted; /* revents is set while its callback is due */
    int64_t deadline_us, period_us;
};

struct sn_loop {
    sn_clock clock;
    sn_watch **watches;
    size_t count, capacity;
    struct pollfd *polled;
    size_t polled_capacity;
    uint32_t depth; /* of steps within callbacks */
};

static int64_t read_clock(clockid_t id)
{
    struct timespec now;

    clock_gettime(id, &now);
    return now.tv_sec * SN_SECOND_US + now.tv_nsec / 1000;
}

static int64_t system_wall_us(void *context)
{
    (void)context;
    return read_clock(CLOCK_REALTIME);
}

static int64_t system_steady_us(void *context)
{
    (void)context;
    return read_clock(CLOCK_MONOTONIC);
}

const sn_clock sn_system_clock = {.wall_us = system_wall_us, .steady_us = system_steady_us};

sn_loop *sn_loop_new(const sn_clock *clock)
{
    sn_loop *loop = sn_alloc(1, sizeof *loop);

    loop->clock = *clock;
    return loop;
}

int64_t sn_loop_wall_us(const sn_loop *loop)
{
    return loop->clock.wall_us(loop->clock.context);
}

int64_t sn_loop_steady_us(const sn_loop *loop)
{
    return loop->clock.steady_us(loop->clock.context);
}

static sn_watch *add(sn_loop *loop, watch_kind kind, struct pollfd wanted, sn_callback callback,
                     void *context)
{
    sn_watch *watch = sn_alloc(1, sizeof *watch);

    *watch = (sn_watch){loop, kind, kind == TIMER, callback, context, wanted, NEVER, 0};
    loop->watches = sn_grow(loop->watches, &loop->capacity, loop->count + 1, sizeof(sn_watch *));
    loop->watches[loop->count++] = watch;
    return watch;
}

sn_watch *sn_loop_on_readable(sn_loop *loop, int fd, sn_callback callback, void *context)
{
    return add(loop, DESCRIPTOR, (struct pollfd){.fd = fd, .events = POLLIN}, callback, context);
}

sn_watch *sn_loop_on_writable(sn_loop *loop, int fd, sn_callback callback, void *context)
{
    return add(loop, DESCRIPTOR, (struct pollfd){.fd = fd, .events = POLLOUT}, callback, context);
}

sn_watch *sn_loop_timer(sn_loop *loop, sn_callback callback, void *context)
{
    return add(loop, TIMER, (struct pollfd){0}, callback, context);
}

sn_watch *sn_loop_on_idle(sn_loop *loop, sn_callback callback, void *context)
{
    return add(loop, IDLE, (struct pollfd){0}, callback, context);
}

void sn_watch_arm(sn_watch *timer, int64_t delay_us, int64_t period_us)
{
    timer->paused = false;
    timer->deadline_us = sn_loop_steady_us(timer->loop) + delay_us;
    timer->period_us = period_us;
}

void sn_watch_pause(sn_watch *watch, bool paused)
{
    watch->paused = paused;
    if (paused)
        watch->deadline_us = NEVER;
}

/* The watch is freed between steps, when no callback can be using it. */
void sn_watch_remove(sn_watch *watch)
{
    if (watch != NULL)
        watch->kind = REMOVED;
}

static void sweep(sn_loop *loop)
{
    size_t kept = 0;

    for (size_t i = 0; i < loop->count; i++) {
        if (loop->watches[i]->kind == REMOVED)
            free(loop->watches[i]);
        else
            loop->watches[kept++] = loop->watches[i];
    }
    loop->count = kept;
}

static bool is_active(const sn_watch *watch, watch_kind kind)
{
    return watch->kind == kind && !watch->paused;
}

/* How long until the next timer: 0 if one is due, NEVER if none is armed. */
static int64_t time_to_next_us(const sn_loop *loop)
{
    int64_t next_us = NEVER;

    for (size_t i = 0; i < loop->count; i++)
        if (is_active(loop->watches[i], TIMER) && loop->watches[i]->deadline_us < next_us)
            next_us = loop->watches[i]->deadline_us;
    if (next_us == NEVER)
        return NEVER;

    const int64_t now_us = sn_loop_steady_us(loop);
    return next_us > now_us ? next_us - now_us : 0;
}

/* Marks the descriptors that are ready. SN_AGAIN if none is. */
static sn_status poll_descriptors(sn_loop *loop, int64_t wait_us, sn_error *err)
{
    const struct timespec limit = {wait_us / SN_SECOND_US, wait_us % SN_SECOND_US * 1000};
    size_t count = 0;

    loop->polled = sn_grow(loop->polled, &loop->polled_capacity, loop->count, sizeof *loop->polled);
    for (size_t i = 0; i < loop->count; i++)
        if (is_active(loop->watches[i], DESCRIPTOR))
            loop->polled[count++] = loop->watches[i]->wanted;

    const int ready = ppoll(loop->polled, count, wait_us == NEVER ? NULL : &limit, NULL);
    if (ready < 0 && errno != EINTR)
        return SN_FAIL_ERRNO(err, "poll");
    count = 0;
    for (size_t i = 0; i < loop->count; i++) {
        sn_watch *watch = loop->watches[i];
        watch->wanted.revents = 0;
        if (ready > 0 && is_active(watch, DESCRIPTOR))
            watch->wanted.revents = loop->polled[count++].revents;
    }
    return ready > 0 ? SN_OK : SN_AGAIN;
}

/* A step costs time for every watch. So a crowded loop pauses before it waits, which lets events
 * gather, and keeps that cost to a few percent of a core however many there are. */
static void let_events_gather(const sn_loop *loop)
{
    const int64_t pause_us = (int64_t)loop->count * GATHER_US_A_WATCH,
                  next_us = time_to_next_us(loop);

    if (loop->count >= CROWD && loop->clock.skip == NULL)
        usleep((useconds_t)(pause_us < next_us ? pause_us : next_us));
}

static sn_status idle_and_wait(sn_loop *loop, sn_error *err)
{
    for (size_t i = 0; i < loop->count; i++)
        if (is_active(loop->watches[i], IDLE))
            SN_TRY(loop->watches[i]->callback(loop->watches[i]->context, err));

    let_events_gather(loop);

    const int64_t wait_us = time_to_next_us(loop);
    if (loop->clock.skip == NULL || wait_us == NEVER)
        return poll_descriptors(loop, wait_us, err);

    const sn_status st = poll_descriptors(loop, 0, err);
    if (st == SN_AGAIN)
        loop->clock.skip(loop->clock.context, wait_us);
    return st;
}

/* Whether the watch's callback is due. If so, it no longer is. */
static bool take_turn(sn_watch *watch, int64_t now_us)
{
    if (is_active(watch, DESCRIPTOR) && watch->wanted.revents != 0) {
        watch->wanted.revents = 0;
        return true;
    }
    if (!is_active(watch, TIMER) || watch->deadline_us > now_us)
        return false;
    if (watch->period_us > 0)
        watch->deadline_us +=
            ((now_us - watch->deadline_us) / watch->period_us + 1) * watch->period_us;
    else
        sn_watch_pause(watch, true);
    return true;
}

static sn_status dispatch(sn_loop *loop, sn_error *err)
{
    const int64_t now_us = sn_loop_steady_us(loop);
    const size_t count = loop->count; /* a watch added now waits for the next step */

    for (size_t i = 0; i < count; i++)
        if (take_turn(loop->watches[i], now_us))
            SN_TRY(loop->watches[i]->callback(loop->watches[i]->context, err));
    return SN_OK;
}

static sn_status step(sn_loop *loop, bool may_wait, sn_error *err)
{
    sn_status st = poll_descriptors(loop, 0, err);

    loop->depth++;
    if (st == SN_AGAIN && may_wait && time_to_next_us(loop) > 0)
        st = idle_and_wait(loop, err);
    if (st == SN_OK || st == SN_AGAIN)
        st = dispatch(loop, err);
    if (--loop->depth == 0)
        sweep(loop);
    return st;
}

sn_status sn_loop_step(sn_loop *loop, sn_error *err)
{
    return step(loop, true, err);
}

sn_status sn_loop_poll(sn_loop *loop, sn_error *err)
{
    return step(loop, false, err);
}

void sn_loop_free(sn_loop *loop)
{
    if (loop == NULL)
        return;
    for (size_t i = 0; i < loop->count; i++)
        free(loop->watches[i]);
    free(loop->watches);
    free(loop->polled);
    free(loop);
}
