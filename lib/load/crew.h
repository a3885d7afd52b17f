/* roster.h - the tools under a run directory, in pipeline order, and their latest figures. */
#ifndef SN_LOAD_ROSTER_H
#define SN_LOAD_ROSTER_H

#include "record/control.h"

#include <stddef.h>

/* A tool's totals at one moment. */
typedef struct {
    int64_t at_us;
    uint64_t taken, sent, set_aside;
    int64_t cpu_us;
} sn_gauge;

typedef enum { SN_TOOL_RUNNING, SN_TOOL_DONE, SN_TOOL_FAILED, SN_TOOL_KILLED } sn_tool_state;

typedef struct {
    char tool[SN_CONTROL_NAME_MAX];
    int64_t pid, started_us;
    uint64_t input_pipe, output_pipe;
    int64_t pipeline_us; /* when the first tool of its pipeline started */
    uint32_t stage;      /* 1, plus how many tools lead to it through pipes */
    sn_tool_state state;
    sn_gauge now;
    uint64_t backlog, peak_backlog; /* bytes waiting in its input pipe, or queued inside it */
    int64_t lag_us;
    sn_control *control; /* NULL once it has ended */

    sn_gauge reported; /* these two are the roster's user's to keep */
    bool end_reported;
} sn_member;

typedef struct sn_roster sn_roster;

/* Creates `directory` if need be, or a temporary one if it is NULL. */
SN_MUST_USE sn_status sn_roster_open(sn_roster **out, const char *directory, sn_error *err);
const char *sn_roster_directory(const sn_roster *roster);
/* Finds new tools, and reads every running one. The block of one that has ended is removed. */
void sn_roster_update(sn_roster *roster, int64_t now_us);
size_t sn_roster_count(const sn_roster *roster);
/* Valid until the next update, which may forget old members whose end has been reported. */
sn_member *sn_roster_member(const sn_roster *roster, size_t index);
/* How many members are in this state. */
size_t sn_roster_tally(const sn_roster *roster, sn_tool_state state);
/* Removes a temporary directory. Accepts NULL. */
void sn_roster_close(sn_roster *roster);

#endif
