/* decision.h - from measurements to keep fractions: the method of sn-load(7), as a pure function.
 *
 * An operator takes `source_rate` records a second and all that its inputs send. Of those it sends
 * `selectivity` times as many, less what it drops if it is a drop point. */
#ifndef SN_LOAD_DECISION_H
#define SN_LOAD_DECISION_H

#include "base/buffer.h"

/* A machine, or anything else whose time runs out, such as a tool's one thread. */
typedef struct {
    const char *name; /* for the explanation; may be NULL */
    double cpu;       /* seconds of work that it can do in a second; 0 for no limit */
    double bandwidth; /* bytes a second to and from other nodes; 0 for no limit */
    double leeway;    /* how far its demand may pass HL, for now, without starting to shed */
} sn_load_node;

typedef struct {
    const char *name; /* for the explanation; may be NULL */
    uint32_t node;
    const uint32_t *inputs; /* earlier operators */
    uint32_t input_count;
    double source_rate;  /* records a second from outside the graph, before any dropping */
    double cost_s;       /* of its node's CPU, for each record that it takes */
    double selectivity;  /* records sent for each taken, if it drops nothing */
    double record_bytes; /* of what it sends: that loads its node once, and each remote reader's */
    double weight;       /* above 0 for an output: the worth of each record that it sends */
    double priority;     /* above 0 for a class: multiplies the worth of its records downstream */

    bool drops;
    /* The least fraction of its unshed flow that a drop point must send. It binds the drop points
     * upstream too. */
    double least_keep;
    double keep; /* in force now at a drop point, in (0, 1] */
} sn_load_operator;

typedef struct {
    const sn_load_node *nodes;
    uint32_t node_count;
    const sn_load_operator *operators;
    uint32_t operator_count;
    double high, low; /* HL and LL, as fractions of capacity: 0 < low <= high */
} sn_load_measurements;

typedef struct {
    /* For each operator: the sampler's fraction, which counts from the unshed flow, as drops do
     * not multiply. It is 1 where nothing is dropped. */
    double *keep;
    /* For each node: its CPU or bandwidth, whichever is fuller, as a fraction of capacity. */
    double *demand; /* if nothing were dropped */
    double *load;   /* under this plan */
    bool changed;   /* it differs from the fractions in force */
    bool fits;      /* false if something stays above HL whatever may be dropped */
} sn_load_plan;

/* Shedding starts when a demand passes HL and its node's leeway. Then the fractions in force stay
 * while nothing is above HL and they lose no more than a plan for LL would. Otherwise the linear
 * program finds the most weighted output with every load at most midway between the two. If
 * `explanation` is not NULL, the reasons, the program and its answer are appended to it. SN_EDATA
 * if the solver fails. Free the plan in either case. */
SN_MUST_USE sn_status sn_load_decide(const sn_load_measurements *measurements, sn_load_plan *plan,
                                     sn_buffer *explanation, sn_error *err);
void sn_load_plan_free(sn_load_plan *plan);

#endif
