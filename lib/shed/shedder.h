/* shedder.h - the job of snshed: keep a weighted sample of each stream that may be sampled. */
#ifndef SN_SHED_SHEDDER_H
#define SN_SHED_SHEDDER_H

#include "record/run.h"

typedef struct {
    double keep; /* in (0, 1] */
    uint64_t seed;
} sn_shed_settings;

typedef struct sn_shedder sn_shedder;

sn_shedder *sn_shedder_new(const sn_shed_settings *settings, const sn_run *run);
sn_job sn_shedder_job(sn_shedder *shedder);
void sn_shedder_free(sn_shedder *shedder);

#endif
