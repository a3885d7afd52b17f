#include "load/monitor.h"

#include "base/memory.h"
#include "base/time.h"
#include "load/command.h"
#include "load/process.h"
#include "load/report.h"

#include <signal.h>

#define SAMPLE_EVERY_US (200 * SN_MILLISECOND_US)

enum { QUEUE_MAX = 1 << 20 };

struct sn_monitor {
    const sn_run *run;
    sn_crew *crew;
    sn_command *command;
    sn_watch *sampler, *reporter;
    int stop_signal;
};

static sn_status sample(void *context, sn_error *err)
{
    const sn_monitor *monitor = context;

    (void)err;
    sn_crew_update(monitor->crew, sn_loop_wall_us(monitor->run->loop));
    return SN_OK;
}

static sn_status report(const sn_monitor *monitor, sn_error *err)
{
    const int64_t now_us = sn_loop_wall_us(monitor->run->loop);

    sn_crew_update(monitor->crew, now_us);
    return sn_load_send(monitor->crew, now_us, monitor->run->out, err);
}

/* A report that is put off loses nothing: the next one covers the longer period. */
static sn_status report_unless_blocked(void *context, sn_error *err)
{
    const sn_monitor *monitor = context;

    return monitor->run->control->queued_bytes < QUEUE_MAX ? report(monitor, err) : SN_OK;
}

sn_status sn_monitor_start(sn_monitor **out, const sn_monitor_settings *settings, const sn_run *run,
                           sn_error *err)
{
    sn_monitor *monitor = sn_alloc(1, sizeof *monitor);
    sn_status st = sn_crew_open(&monitor->crew, settings->directory, err);

    if (st == SN_OK && settings->command != NULL) {
        setenv("SN_RUN", sn_crew_directory(monitor->crew), 1);
        st = sn_command_start(&monitor->command, settings->command, settings->command_output,
                              run->loop, err);
    }
    if (st != SN_OK) {
        sn_monitor_free(monitor);
        *out = NULL;
        return st;
    }
    monitor->run = run;
    monitor->sampler = sn_loop_timer(run->loop, sample, monitor);
    monitor->reporter = sn_loop_timer(run->loop, report_unless_blocked, monitor);
    sn_watch_arm(monitor->sampler, SAMPLE_EVERY_US, SAMPLE_EVERY_US);
    sn_watch_arm(monitor->reporter, settings->period_us, settings->period_us);
    *out = monitor;
    return SN_OK;
}

/* A shell dies of a signal at once, while its tools go on to drain, so those are waited for too. */
bool sn_monitor_done(void *context)
{
    const sn_monitor *monitor = context;

    if (monitor->command == NULL)
        return monitor->stop_signal != 0;
    if (!sn_command_ended(monitor->command))
        return false;
    sn_crew_update(monitor->crew, sn_loop_wall_us(monitor->run->loop));
    return monitor->stop_signal == 0 || sn_crew_tally(monitor->crew, SN_TOOL_RUNNING) == 0;
}

sn_status sn_monitor_finish(void *context, bool whole, sn_error *err)
{
    (void)whole;
    return report(context, err);
}

sn_status sn_monitor_on_signal(void *context, int number, bool from_terminal, sn_error *err)
{
    sn_monitor *monitor = context;

    (void)err;
    if (number != SIGHUP)
        monitor->stop_signal = number;
    /* A terminal has signalled them all already. A request to reload must not kill a shell. */
    if (!from_terminal)
        sn_process_signal_descendants(number, number == SIGHUP);
    return SN_OK;
}

const sn_crew *sn_monitor_crew(const sn_monitor *monitor)
{
    return monitor->crew;
}

int sn_monitor_status(const sn_monitor *monitor)
{
    const int status = monitor->command != NULL ? sn_command_status(monitor->command) : 0;
    const size_t tools = sn_crew_count(monitor->crew);
    const bool drained = monitor->stop_signal != 0 &&
                         status == SN_KILLED_STATUS + monitor->stop_signal && tools > 0 &&
                         sn_crew_tally(monitor->crew, SN_TOOL_DONE) == tools;

    return drained ? 0 : status;
}

void sn_monitor_free(sn_monitor *monitor)
{
    if (monitor == NULL)
        return;
    sn_watch_remove(monitor->sampler);
    sn_watch_remove(monitor->reporter);
    sn_command_free(monitor->command);
    sn_crew_close(monitor->crew);
    free(monitor);
}
