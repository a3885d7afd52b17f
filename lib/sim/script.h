/* script.h - what happens to a simulated plant, and when. snsim(1) gives the syntax. */
#ifndef SN_SIM_SCRIPT_H
#define SN_SIM_SCRIPT_H

#include "base/calendar.h"
#include "sim/tree.h"

enum { SN_SCRIPT_EVENTS_MAX = 10000, SN_SCRIPT_BYTES_MAX = 1 << 20 };

typedef enum {
    SN_EVENT_FAULT,  /* readings take the values that the plant gives for its kind */
    SN_EVENT_SET,    /* one reading takes a given value */
    SN_EVENT_OUTAGE, /* the device and all below it are silent */
    SN_EVENT_OFF,    /* the same, and the port that feeds it is idle */
    SN_EVENT_BURST,  /* the device and all below it report faster */
} sn_event_type;

typedef struct {
    sn_event_type type;
    sn_span span;
    uint32_t device;                 /* SN_PLANT_NONE for a burst of the whole plant */
    const char *kind;                /* fault */
    uint32_t number;                 /* fault: which of numbered readings it strikes */
    const sn_plant_reading *reading; /* set */
    sn_value value;                  /* set */
    double factor;                   /* burst */
    char *text;                      /* owns what `value` borrows */
} sn_event;

/* Set `tree` and `start_us`, and zero the rest. */
typedef struct {
    const sn_tree *tree;
    int64_t start_us; /* what an event's delay counts from */
    sn_event *events;
    size_t count, capacity;
} sn_script;

/* Adds the event on one line, unless it is blank or a comment. SN_ECONFIG if it is bad. */
SN_MUST_USE sn_status sn_script_add(sn_script *script, sn_bytes line, sn_error *err);
/* Adds each line of a file. Errors name the file and the line. */
SN_MUST_USE sn_status sn_script_read(sn_script *script, const char *path, sn_error *err);
void sn_script_free(sn_script *script);

#endif
