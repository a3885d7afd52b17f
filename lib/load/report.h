/* report.h - snmon's figures, as the stream sn_load and as a table for people. */
#ifndef SN_LOAD_REPORT_H
#define SN_LOAD_REPORT_H

#include "load/crew.h"
#include "record/message.h"

#define SN_LOAD_STREAM "sn_load"

/* Sends a record for each tool that has run since the last report. */
SN_MUST_USE sn_status sn_load_send(const sn_crew *crew, int64_t now_us, sn_sink sink,
                                   sn_error *err);
/* Appends a line of totals for each tool, under a heading. Nothing if there was no tool. */
void sn_load_summarise(const sn_crew *crew, sn_buffer *out);

#endif
