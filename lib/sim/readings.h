/* readings.h - what a simulated device reads.
 *
 * A reading depends only on the seed, the device's name, the time and the scene. So it is the
 * same at any speed, in a plant of any size, and wherever the run started. */
#ifndef SN_SIM_READINGS_H
#define SN_SIM_READINGS_H

#include "sim/scene.h"

/* One report of one device. */
typedef struct {
    const sn_plant_report *report;
    uint32_t device;
    uint64_t key; /* a hash of the seed, the device's name and the stream */
} sn_reporter;

/* Fills in a value for each of the report's readings. Text is borrowed from plant and scenario. */
void sn_readings_take(const sn_reporter *reporter, const sn_scene *scene, int64_t time_us,
                      sn_value *values);

#endif
