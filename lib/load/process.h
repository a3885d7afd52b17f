/* process.h - what the kernel tells of another process. */
#ifndef SN_LOAD_PROCESS_H
#define SN_LOAD_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* False once it has ended, even if it has not been waited for. */
bool sn_process_is_alive(pid_t pid);
/* CPU time used so far, or -1 if the process is gone. */
int64_t sn_process_cpu_us(pid_t pid);
/* The time for which its first thread has run or waited for a core, or -1 if that is not known. */
int64_t sn_process_runnable_us(pid_t pid);
/* Bytes waiting in the pipe that is its standard input. */
uint64_t sn_process_backlog(pid_t pid);
/* Sends a signal to this process's descendants; SIGHUP, which would kill a shell, only to those
 * that handle it. A tool never takes one that is `queued` for a second request to stop. */
void sn_process_signal_descendants(int number, bool queued);

#endif
