/* simulator.h - makes the raw frames of a plant, in order of time. It reads no clock. */
#ifndef SN_SIM_SIMULATOR_H
#define SN_SIM_SIMULATOR_H

#include "sim/scenario.h"

typedef struct {
    const char *platform; /* the only one to be heard, or NULL for all */
    uint64_t seed;
    sn_span span;
    double rate;   /* reports a second, limits and bursts aside; 0 for the plant's own periods */
    double damage; /* the fraction of frames to damage */
} sn_simulator_settings;

typedef struct {
    uint64_t frames, damaged;
} sn_simulator_counts;

typedef struct sn_simulator sn_simulator;

/* Borrows the plant and the scenario of its tree. SN_ECONFIG if the plant's adapter is bad, or has
 * no frame that can carry one of its reports. */
SN_MUST_USE sn_status sn_simulator_new(sn_simulator **out, const sn_plant *plant,
                                       const sn_scenario *scenario,
                                       const sn_simulator_settings *settings, sn_error *err);
/* The time of the next frame, or the end of the span if there is none. */
int64_t sn_simulator_next_us(const sn_simulator *simulator);
/* Appends the next frame, which must exist. SN_EDATA if a reading does not fit its field. */
SN_MUST_USE sn_status sn_simulator_step(sn_simulator *simulator, sn_buffer *out, sn_error *err);
sn_simulator_counts sn_simulator_tally(const sn_simulator *simulator);
/* Appends a CSV table of the devices that are heard. */
void sn_simulator_list(const sn_simulator *simulator, sn_buffer *out);
void sn_simulator_free(sn_simulator *simulator); /* accepts NULL */

#endif
