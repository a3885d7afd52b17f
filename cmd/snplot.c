/* snplot - draw a record stream, as SVG or on a terminal. */
#include "base/memory.h"
#include "chart/chart.h"
#include "tool/tool.h"

#include <sys/ioctl.h>
#include <unistd.h>

static bool set_kind(void *target, const char *argument, sn_error *err)
{
    sn_error_set(err, "expected line, bar, histogram or pie");
    return sn_chart_kind_find(argument, target);
}

static bool set_format(void *target, const char *argument, sn_error *err)
{
    bool *as_text = target;
    *as_text = strcmp(argument, "text") == 0;
    sn_error_set(err, "expected svg or text");
    return *as_text || strcmp(argument, "svg") == 0;
}

static bool set_names(void *target, const char *argument, sn_error *err)
{
    sn_dict **names = target;
    if (*names == NULL)
        *names = sn_dict_new();
    sn_error_set(err, "expected names separated by commas");
    for (sn_bytes rest = sn_bytes_of(argument), name; sn_bytes_split(&rest, ',', &name);) {
        if (sn_bytes_trim(name).size == 0)
            return false;
        (void)sn_dict_add(*names, sn_bytes_trim(name));
    }
    return true;
}

static void check_limits(const sn_tool *tool, const sn_chart_settings *settings)
{
    if (settings->fields != NULL && sn_dict_count(settings->fields) > SN_CHART_FIELDS_MAX)
        sn_tool_misuse(tool, "--field takes at most %d fields", SN_CHART_FIELDS_MAX);
    if (settings->band != NULL && sn_dict_count(settings->band) != 2)
        sn_tool_misuse(tool, "--band takes two columns, as in --band p05,p95");
    if (settings->width > SN_CHART_SIZE_MAX || settings->height > SN_CHART_SIZE_MAX)
        sn_tool_misuse(tool, "--width and --height must be %d or less", SN_CHART_SIZE_MAX);
    if (settings->classes > SN_CHART_CLASSES_MAX)
        sn_tool_misuse(tool, "--bins must be %d or less", SN_CHART_CLASSES_MAX);
}

static void suit_terminal(sn_chart_settings *settings)
{
    struct winsize size;
    if (!settings->as_text || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    const char *no_colour = getenv("NO_COLOR");
    settings->coloured = no_colour == NULL || no_colour[0] == '\0';
    if (settings->width == 0 && size.ws_col <= SN_CHART_SIZE_MAX)
        settings->width = size.ws_col;
}

static sn_status plot(sn_tool *tool, const sn_chart_settings *settings, sn_error *err)
{
    sn_chart *chart = sn_chart_new(settings, sn_tool_run(tool));
    sn_buffer picture = {0};
    sn_status st = sn_tool_filter(tool, sn_tool_operands(tool), sn_chart_job(chart), err);
    if (st == SN_OK)
        st = sn_chart_draw(chart, &picture, err);
    if (st == SN_OK)
        st = sn_tool_write(tool, sn_buffer_bytes(&picture), err);
    sn_buffer_free(&picture);
    sn_chart_free(chart);
    return st;
}

int main(int argc, char **argv)
{
    sn_chart_settings settings = {.as_text = isatty(STDOUT_FILENO) == 1};
    const char *zone_name = "UTC";
    const sn_option options[] = {
        {"kind", 'k', "KIND", "line, bar, histogram or pie", set_kind, &settings.kind},
        {"format", 'f', "FORMAT", "svg, or text (on a terminal)", set_format, &settings.as_text},
        {"stream", 's', "STREAM", "draw this stream (the first)", sn_set_text, &settings.stream},
        {"field", 0, "F,...", "draw these fields (all)", set_names, &settings.fields},
        {"device", 'd', "DEVICE,...", "draw these devices (all)", set_names, &settings.devices},
        {"by", 0, "COLUMN", "a series, bar or slice for each value", sn_set_text, &settings.by},
        {"stat", 0, "COLUMN", "of summaries, draw this (mean)", sn_set_text, &settings.statistic},
        {"band", 0, "LOW,HIGH", "shade between these columns", set_names, &settings.band},
        {"overlay", 0, NULL, "draw all fields in one panel", sn_set_flag, &settings.overlay},
        {"gap", 0, "D", "break a line at longer waits", sn_set_micros, &settings.gap_us},
        {"bins", 0, "N", "about this many classes at most", sn_set_count, &settings.classes},
        {"zone", 0, "ZONE", "label times in this zone (UTC)", sn_set_text, &zone_name},
        {"title", 0, "TEXT", "the title (the stream's name)", sn_set_text, &settings.title},
        {"width", 0, "N", "in pixels or characters", sn_set_count, &settings.width},
        {"height", 0, "N", "of each panel, in pixels or lines", sn_set_count, &settings.height},
    };
    const sn_usage usage = {
        .name = "snplot",
        .synopsis = "[-k KIND] [-f svg|text] [--field F,...] [OPTION...] [INPUT...]",
        .summary = "Draw records as a line, bar or pie chart or a histogram.",
        .example = "snhist sea.db secondary_jbox --by month --field input_v | snplot > year.svg",
        .options = options,
        .option_count = SN_COUNT(options),
    };
    sn_tool *tool = sn_tool_start(&usage, argc, argv);
    check_limits(tool, &settings);
    suit_terminal(&settings);

    sn_zone *zone = NULL;
    sn_error err;
    sn_status st = sn_zone_open(&zone, zone_name, &err);
    settings.zone = zone;
    if (st == SN_OK)
        st = plot(tool, &settings, &err);
    sn_zone_free(zone);
    sn_dict_release(settings.fields);
    sn_dict_release(settings.devices);
    sn_dict_release(settings.band);
    return sn_tool_finish(tool, st, &err);
}
