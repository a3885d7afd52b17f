/* crew.h - the tools under a run directory, in pipeline order, and their latest figures. */
#ifndef SN_LOAD_CREW_H
#define SN_LOAD_CREW_H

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

    sn_gauge reported; /* these two are the crew's user's to keep */
    bool end_reported;
} sn_member;

typedef struct sn_crew sn_crew;

/* Creates `directory` if need be, or a temporary one if it is NULL. */
SN_MUST_USE sn_status sn_crew_open(sn_crew **out, const char *directory, sn_error *err);
const char *sn_crew_directory(const sn_crew *crew);
/* Finds new tools, and reads every running one. The block of one that has ended is removed. */
void sn_crew_update(sn_crew *crew, int64_t now_us);
size_t sn_crew_count(const sn_crew *crew);
/* Valid until the next update, which may forget old members whose end has been reported. */
sn_member *sn_crew_member(const sn_crew *crew, size_t index);
/* How many members are in this state. */
size_t sn_crew_tally(const sn_crew *crew, sn_tool_state state);
/* Removes a temporary directory. Accepts NULL. */
void sn_crew_close(sn_crew *crew);

#endif
