/* snalert - tell the people on duty of a store's faults. */
#include "alert/alerter.h"
#include "tool/tool.h"

#include <signal.h>

int main(int argc, char **argv)
{
    sn_alerter_settings settings = {.stale_us = SN_MINUTE_US, .least_free = 500U << 20U};
    const sn_option options[] = {
        {"config", 'c', "ROUTES", "the routes file", sn_set_text, &settings.routes_path},
        {"once", 0, NULL, "send what is due, and exit", sn_set_flag, &settings.once},
        {"test", 0, "ROUTE", "send a trial message by this route, and exit", sn_set_text,
         &settings.test},
        {"replays", 0, NULL, "notify replayed and backfilled faults too", sn_set_flag,
         &settings.replays},
        {"stale", 0, "D", "alarm if the pipeline writes nothing for this long (1m)", sn_set_micros,
         &settings.stale_us},
        {"min-free", 0, "SIZE", "alarm if the disk has less room than this (500M)", sn_set_size,
         &settings.least_free},
    };
    const sn_usage usage = {
        .name = "snalert",
        .synopsis = "-c ROUTES [OPTION...] DB\n-c ROUTES --test ROUTE",
        .summary = "Send a store's faults by mail, SMS, webhook or command: one message a cause.",
        .example = "snalert -c routes.xml sea.db",
        .options = options,
        .option_count = SN_COUNT(options),
    };
    sn_tool *tool = sn_tool_start(&usage, argc, argv);
    const sn_operands operands = sn_tool_operands(tool);
    if (settings.routes_path == NULL)
        sn_tool_misuse(tool, "give the routes with -c ROUTES");
    if (operands.count > 1 || (operands.count == 0 && settings.test == NULL))
        sn_tool_misuse(tool, "name one database");
    settings.path = operands.count == 1 ? operands.items[0] : NULL;
    signal(SIGPIPE, SIG_IGN);

    sn_error err;
    sn_alerter *alerter;
    sn_status status = sn_alerter_new(&alerter, &settings, sn_tool_run(tool), &err);
    if (status == SN_OK)
        status = sn_tool_drive(tool, (sn_driver){alerter, sn_alerter_done, sn_alerter_stop, NULL},
                               sn_alerter_job(alerter), &err);
    sn_alerter_free(alerter);
    return sn_tool_finish(tool, status, &err);
}
