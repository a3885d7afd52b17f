/* rules.h - the operator of rules, as its two files share it. op_rules.c follows the devices and
 * orders the faults; rules_judge.c decides when one rule raises and clears.
 *
 * All the rules on an input are one operator, so that their faults come out in one order. */
#ifndef SN_QUERY_RULES_H
#define SN_QUERY_RULES_H

#include "query/operators.h"
#include "query/rules_shadow.h"

#define SN_NO_FORMULA SIZE_MAX
#define SN_NO_READING "?" /* in a message */

/* One rule's view of one device. */
typedef struct {
    bool raised;
    bool pending; /* the condition for the next change holds, and has since `since_us` */
    int64_t since_us;
    int64_t deadline_us; /* on the arrival clock, for a pending raise */
    char *message;       /* of the raise; NULL for the plain one */
    uint32_t due_row; /* from 1: the row of this flow that the message is still to be made from */
    uint8_t truths;   /* of the conditions at the last row that mattered, to see them change */
} sn_alarm;

typedef struct {
    const sn_rule *rule;
    uint64_t hash;       /* of what decides when it raises and clears */
    size_t when, clear;  /* among the formulas, or SN_NO_FORMULA */
    size_t pieces;       /* the first of the message's, or SN_NO_FORMULA if they are all constant */
    char *plain_message; /* without its readings */
    sn_alarm *alarms;    /* by device */
    size_t capacity;
    size_t busy;         /* alarms that are raised or pending */
    int64_t deadline_us; /* no later than any of theirs */
} sn_guard;

typedef struct {
    bool heard;
    bool had_row; /* its last beat */
    int64_t first_us, last_us;
    int64_t latest_us; /* its greatest time, until two records in a row are far behind that */
    int64_t arrival_us;
} sn_witness;

typedef struct {
    int64_t moment_us; /* on the arrival clock, or SN_NO_TIME */
    uint32_t beat;     /* that caused it; UINT32_MAX for a deadline */
    size_t turn;
    const sn_guard *guard;
    sn_bytes device;
    bool raised;
    int64_t time_us, since_us;
    char *message; /* NULL for the plain one */
} sn_fault;

typedef struct {
    sn_operator op;
    const char *stream;
    sn_roster guards;  /* of sn_guard, by the rule's name */
    sn_roster devices; /* of sn_witness */
    int64_t now_us;    /* the arrival clock, or SN_NO_TIME */
    bool armed;        /* the SILENT rules have been set on the devices that are known or listed */
    sn_fault *faults;  /* that have not been emitted */
    size_t fault_count, fault_capacity;
    sn_buffer *needs; /* if not NULL, gets a byte of SN_NEED bits for each beat */
} sn_rules;

/* What every rule needs to know of each beat of a flow. */
typedef struct {
    const sn_flow *flow;
    uint32_t devices[SN_BATCH_ROWS];
    int64_t now_us[SN_BATCH_ROWS];
    int64_t heard_us[SN_BATCH_ROWS];  /* when its device spoke, by the arrival clock */
    bool after_late[SN_BATCH_ROWS];   /* the device's previous beat was out of order */
    int64_t latest_us[SN_BATCH_ROWS]; /* how far the device had got with this beat */
    uint8_t needs[SN_BATCH_ROWS];     /* SN_NEED bits */
} sn_hearing;

/* NULL if it is of another kind. */
sn_rules *sn_as_rules(sn_operator *op);
sn_alarm *sn_guard_alarm(sn_guard *guard, uint32_t device);
/* Starts the wait of a SILENT rule for a device that was last heard at these times. */
void sn_guard_await(sn_guard *guard, uint32_t device, int64_t time_us, int64_t arrival_us);
void sn_guard_judge(sn_rules *rules, sn_guard *guard, sn_hearing *hearing);
/* Raises the alarms whose deadlines the arrival clock has passed. */
void sn_guard_meet_deadlines(sn_rules *rules, sn_guard *guard);
/* At the end of the input, raises the pending alarms that some other device has outlasted. */
void sn_guard_conclude(sn_rules *rules, sn_guard *guard);
/* Stops waiting for a listed device that has spoken on another stream. */
void sn_guard_excuse(sn_rules *rules, sn_guard *guard, uint32_t device);

#endif
