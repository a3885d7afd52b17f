/* snmon - run a pipeline, and report each tool's rate, CPU and backlog. */
#include "base/signals.h"
#include "load/monitor.h"
#include "load/report.h"
#include "tool/tool.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print_summary(const sn_monitor *monitor)
{
    sn_buffer text = {0};

    sn_load_summarise(sn_monitor_crew(monitor), &text);
    fputs(sn_buffer_string(&text), stderr);
    sn_buffer_free(&text);
}

static sn_status watch(sn_tool *tool, sn_monitor *monitor, bool has_command, sn_error *err)
{
    const sn_driver driver = {.context = monitor, .done = sn_monitor_done};
    const sn_job job = {.context = monitor, .finish = sn_monitor_finish};

    sn_signals_redirect((sn_signal_handler){monitor, sn_monitor_on_signal, !has_command});
    sn_tool_select(tool, SN_LOAD_STREAM);
    sn_tool_queue_output(tool);

    const sn_status st = sn_tool_drive(tool, driver, job, err);
    if (st == SN_OK || !has_command)
        return st;
    /* The command matters more than its figures. */
    sn_tool_complain(tool, "the file of -o: %s; the command goes on", err->text);
    sn_tool_forgo_records(tool);
    return sn_tool_drive(tool, driver, job, err);
}

int main(int argc, char **argv)
{
    sn_monitor_settings settings = {.command_output = -1, .period_us = SN_SECOND_US};
    const char *output = NULL;
    bool quiet = false;
    const sn_option options[] = {
        {"run", 0, "DIR", "where the tools keep their counters", sn_set_text, &settings.directory},
        {"output", 'o', "FILE", "write the stream sn_load here", sn_set_text, &output},
        {"period", 0, "D", "time between sn_load records (1s)", sn_set_micros, &settings.period_us},
        {"quiet", 0, NULL, "print no table of totals at the end", sn_set_flag, &quiet},
    };
    const sn_usage usage = {
        .name = "snmon",
        .synopsis =
            "[--run DIR] [-o FILE] [OPTION...] -- COMMAND...\n--run DIR [-o FILE] [OPTION...]",
        .summary = "Run a pipeline, or watch one, and report each tool's rate, CPU and backlog.",
        .example = "snmon -o load.sn -- sh -c 'snadapt -a csv day.csv | snstore sea.db'",
        .options = options,
        .option_count = SN_COUNT(options),
        .writes_records = true,
        .runs_command = true,
    };
    sn_tool *tool = sn_tool_start(&usage, argc, argv);
    sn_monitor *monitor = NULL;
    sn_status st = SN_OK;
    sn_error err;

    if (sn_tool_operands(tool).count > 0)
        settings.command = sn_tool_operands(tool).items;
    else if (settings.directory == NULL && (settings.directory = getenv("SN_RUN")) == NULL)
        sn_tool_misuse(tool, "give a command to run, or --run DIR to watch");
    if (settings.period_us < SN_MILLISECOND_US)
        sn_tool_misuse(tool, "--period must be 1ms or more");

    signal(SIGPIPE, SIG_IGN);
    if (output != NULL || settings.command != NULL)
        st = sn_tool_redirect(tool, output != NULL ? output : "/dev/null", &settings.command_output,
                              &err);
    if (st == SN_OK)
        st = sn_monitor_start(&monitor, &settings, sn_tool_run(tool), &err);
    if (settings.command_output >= 0)
        close(settings.command_output);
    if (st == SN_OK)
        st = watch(tool, monitor, settings.command != NULL, &err);
    else
        sn_tool_forgo_records(tool);
    if (st == SN_OK && !quiet)
        print_summary(monitor);

    const int command_status = st == SN_OK ? sn_monitor_status(monitor) : 0;
    sn_monitor_free(monitor);

    const int own_status = sn_tool_finish(tool, st, &err);
    return command_status != 0 ? command_status : own_status;
}
