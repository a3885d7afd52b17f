/* control.h - the block of shared memory through which snmon watches and steers a tool. */
#ifndef SN_RECORD_CONTROL_H
#define SN_RECORD_CONTROL_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SN_CONTROL_SUFFIX ".ctl"

enum { SN_CONTROL_NAME_MAX = 32 };

/* The file PID.ctl in $SN_RUN. It never leaves the machine, so it is in native form. The tool
 * writes every field but `keep`. */
typedef struct {
    _Atomic uint64_t format; /* set last */
    char tool[SN_CONTROL_NAME_MAX];
    int64_t pid;
    int64_t started_us;               /* wall time */
    uint64_t input_pipe, output_pipe; /* inodes of standard input and output; 0 if not pipes */
    _Atomic uint64_t taken, sent, set_aside; /* records */
    _Atomic uint64_t queued_bytes;           /* held in the tool for a blocked output */
    _Atomic int64_t lag_us;                  /* age of the latest live batch when it was taken */
    _Atomic int64_t cpu_us, ended_us;        /* set when the tool ends */
    _Atomic bool failed;                     /* likewise */
    _Atomic double keep;                     /* the fraction that snmon asks for; starts at 1 */
} sn_control;

/* Creates this process's block in `directory`, or in private memory if that is NULL. */
SN_MUST_USE sn_status sn_control_create(sn_control **out, const char *directory, const char *tool,
                                        int64_t now_us, sn_error *err);
/* Maps another process's block. SN_AGAIN if it is not yet filled in. */
SN_MUST_USE sn_status sn_control_attach(sn_control **out, const char *path, sn_error *err);
/* Unmaps the block, and leaves the file for snmon. Accepts NULL. */
void sn_control_close(sn_control *control);

#endif
