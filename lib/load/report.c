#include "load/report.h"

#include "base/time.h"
#include "record/builder.h"

#include <inttypes.h>
#include <math.h>

static const sn_column columns[] = {
    {"pid", SN_TYPE_INT, "", 0},          {"stage", SN_TYPE_INT, "", 0},
    {"state", SN_TYPE_TEXT, "", 0},       {"taken", SN_TYPE_INT, "", 0},
    {"sent", SN_TYPE_INT, "", 0},         {"set_aside", SN_TYPE_INT, "", 0},
    {"rate", SN_TYPE_FLOAT, "1/s", 0},    {"cpu", SN_TYPE_FLOAT, "cores", 0},
    {"backlog", SN_TYPE_INT, "bytes", 0}, {"lag", SN_TYPE_FLOAT, "s", 0},
};

static const char *const state_names[] = {
    [SN_TOOL_RUNNING] = "running",
    [SN_TOOL_DONE] = "done",
    [SN_TOOL_FAILED] = "failed",
    [SN_TOOL_KILLED] = "killed",
};

static double seconds(int64_t duration_us)
{
    return (double)duration_us / (double)SN_SECOND_US;
}

/* Rounded to thousandths, which is finer than it can be measured. */
static double per_second(double amount, sn_gauge from, sn_gauge to)
{
    return to.at_us > from.at_us ? round(1000 * amount / seconds(to.at_us - from.at_us)) / 1000 : 0;
}

/* A tool that makes records from none is measured by what it sends. */
static double record_rate(sn_gauge from, sn_gauge to)
{
    return per_second(
        to.taken > 0 ? (double)(to.taken - from.taken) : (double)(to.sent - from.sent), from, to);
}

static double cores_used(sn_gauge from, sn_gauge to)
{
    return per_second(seconds(to.cpu_us - from.cpu_us), from, to);
}

static sn_status add_record(sn_builder *builder, sn_member *member, int64_t now_us, sn_error *err)
{
    const sn_value values[] = {
        sn_int(member->pid),
        sn_int(member->stage),
        sn_text(sn_bytes_of(state_names[member->state])),
        sn_int((int64_t)member->now.taken),
        sn_int((int64_t)member->now.sent),
        sn_int((int64_t)member->now.set_aside),
        sn_float(record_rate(member->reported, member->now)),
        sn_float(cores_used(member->reported, member->now)),
        sn_int((int64_t)member->backlog),
        member->lag_us != 0 ? sn_float(seconds(member->lag_us)) : sn_null(SN_TYPE_FLOAT),
    };

    member->reported = member->now;
    member->end_reported = member->state != SN_TOOL_RUNNING;
    return sn_builder_add(builder, now_us, sn_bytes_of(member->tool), values, SN_COUNT(values),
                          err);
}

/* A pipeline may hold a tool twice, and their records share a time. */
static int64_t namesakes_before(const sn_crew *crew, size_t index)
{
    int64_t count = 0;

    for (size_t i = 0; i < index; i++)
        count += strcmp(sn_crew_member(crew, i)->tool, sn_crew_member(crew, index)->tool) == 0;
    return count;
}

sn_status sn_load_send(const sn_crew *crew, int64_t now_us, sn_sink sink, sn_error *err)
{
    const sn_schema *schema = sn_schema_of(SN_LOAD_STREAM, 0, columns, SN_COUNT(columns));
    sn_builder *builder = sn_builder_new(schema, sink);
    sn_status st = sn_send_schema(sink, schema, err);

    for (size_t i = 0; st == SN_OK && i < sn_crew_count(crew); i++) {
        if (sn_crew_member(crew, i)->end_reported)
            continue;
        sn_builder_set(builder, SN_COLUMN_SEQ, sn_int(namesakes_before(crew, i)));
        st = add_record(builder, sn_crew_member(crew, i), now_us, err);
    }
    if (st == SN_OK)
        st = sn_builder_flush(builder, err);
    sn_builder_free(builder);
    sn_schema_release(schema);
    return st;
}

void sn_load_summarise(const sn_crew *crew, sn_buffer *out)
{
    if (sn_crew_count(crew) > 0)
        sn_buffer_printf(out, "%-9s %10s %10s %9s %10s %7s %5s %12s  %s\n", "tool", "taken", "sent",
                         "set aside", "rate/s", "CPU s", "CPU", "peak backlog", "state");
    for (size_t i = 0; i < sn_crew_count(crew); i++) {
        const sn_member *member = sn_crew_member(crew, i);
        const sn_gauge start = {.at_us = member->started_us}, now = member->now;

        sn_buffer_printf(out,
                         "%-9s %10" PRIu64 " %10" PRIu64 " %9" PRIu64
                         " %10.0f %7.2f %4.0f%% %10" PRIu64 " B  %s\n",
                         member->tool, now.taken, now.sent, now.set_aside, record_rate(start, now),
                         seconds(now.cpu_us), 100 * cores_used(start, now), member->peak_backlog,
                         state_names[member->state]);
    }
}
