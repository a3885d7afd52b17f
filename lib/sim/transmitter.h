/* transmitter.h - sends a simulator's frames from the loop, at a pace or as fast as they go. */
#ifndef SN_SIM_TRANSMITTER_H
#define SN_SIM_TRANSMITTER_H

#include "record/run.h"
#include "sim/simulator.h"

typedef struct {
    sn_span span; /* the simulator's; a paced run lasts all of it, even through silence */
    double speed; /* simulated seconds a second, or 0 for no pacing */
    sn_status (*write)(void *context, sn_bytes frames, sn_error *err);
    void *context;
} sn_transmitter_settings;

typedef struct sn_transmitter sn_transmitter;

/* The span starts now. Borrows the simulator, and the run's loop, log and control block. */
sn_transmitter *sn_transmitter_new(sn_simulator *simulator, const sn_transmitter_settings *settings,
                                   const sn_run *run);
/* These two take the transmitter, and fit a tool's driver. It stops only between frames. */
bool sn_transmitter_done(void *transmitter);
sn_status sn_transmitter_stop(void *transmitter, sn_error *err);
void sn_transmitter_free(sn_transmitter *transmitter); /* accepts NULL */

#endif
