/* bus_worker.h - a thread that waits for the servers so that the loop need not, for the bus_*
 * files alone. It repeats a step, pausing while the bus is away, until that fails for good. */
#ifndef SN_CLUSTER_BUS_WORKER_H
#define SN_CLUSTER_BUS_WORKER_H

#include "cluster/bus_link.h"

#include <pthread.h>

typedef struct {
    /* Set these before starting. */
    sn_bus *bus;
    void *owner;
    sn_status (*step)(void *owner, const sn_bus_link *link, sn_error *err); /* SN_END to finish */
    sn_callback on_news; /* by the loop, with `owner`, after sn_bus_worker_tell or a failure */

    pthread_mutex_t lock; /* of these four, and of whatever the owner shares with its step */
    pthread_cond_t changed;
    bool stopping;
    sn_status status; /* of the last step */
    sn_error error;

    pthread_t thread;
    bool started, reported_away;
    int event_fd;
    sn_watch *watch;
} sn_bus_worker;

/* A failure to start is that of the first step. */
void sn_bus_worker_start(sn_bus_worker *worker);
/* Wakes the loop. */
void sn_bus_worker_tell(const sn_bus_worker *worker);
/* The final failure, or SN_OK. Hold the lock. */
SN_MUST_USE sn_status sn_bus_worker_failure(const sn_bus_worker *worker, sn_error *err);
/* Sets `stopping`, and signals `changed`. */
void sn_bus_worker_stop(sn_bus_worker *worker);
/* After that: waits for the step to return, and frees what the worker holds. */
void sn_bus_worker_join(sn_bus_worker *worker);

#endif
