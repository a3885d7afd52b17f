/* network.h - what measurements imply: each operator's flow and worth, and what it loads. */
#ifndef SN_LOAD_NETWORK_H
#define SN_LOAD_NETWORK_H

#include "load/decision.h"

/* Each node has these resources, numbered node * SN_NODE_RESOURCES + kind. */
enum { SN_RESOURCE_CPU, SN_RESOURCE_BANDWIDTH, SN_NODE_RESOURCES };

/* Each record a second that an operator sends takes this share of a resource. */
typedef struct {
    uint32_t resource, op;
    double share;
} sn_charge;

typedef struct {
    const sn_load_measurements *measured;
    /* By operator. */
    double *unshed; /* records a second that it would send if nothing were dropped */
    double *price;  /* the weighted output that is lost with each record that it drops */
    double *least;  /* the least fraction that it may keep, for its own sake and its readers' */

    uint32_t resource_count;
    double *fixed;      /* by resource: the share that goes to records from outside */
    sn_charge *charges; /* in order of resource */
    size_t charge_count, charge_capacity;
} sn_network;

/* What follows from keeping certain fractions. */
typedef struct {
    double *loads; /* by resource */
    double peak;   /* the greatest of them */
    double loss;   /* of weighted output, a second */
} sn_network_outcome;

/* Borrows the measurements. */
sn_network sn_network_of(const sn_load_measurements *measured);
/* `keep` is by operator, or NULL to drop nothing. The caller frees `loads`. */
sn_network_outcome sn_network_try(const sn_network *network, const double *keep);
void sn_network_free(sn_network *network);

#endif
