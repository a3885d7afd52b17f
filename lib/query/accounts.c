/* What became of the input: the ledger, and the reports of what was late or never came. */
#include "query/engine.h"

#include "base/memory.h"
#include "query/drop.h"
#include "query/operators.h"

#include <inttypes.h>

/* The most records of one stream that any query has passed, consumed, shed or found late. */
typedef struct {
    uint64_t passed, consumed, shed;
    uint64_t late_in_order, late_in_results;
    uint64_t held;
} usage;

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The input stream whose records the rows on this port still are, or SN_DICT_ABSENT. */
static uint32_t trace(const sn_query *query, const sn_operator *op, uint32_t port)
{
    sn_operator *from = op->inputs[port].from;

    while (from != NULL && from->type->use == SN_USE_FORWARDS && from->input_count == 1 &&
           sn_as_source(from) == NULL)
        from = from->inputs[0].from;
    if (from == NULL || sn_as_source(from) == NULL || from->schema == NULL)
        return SN_DICT_ABSENT;
    return sn_roster_find(&query->inputs, sn_bytes_of(sn_schema_stream(from->schema)));
}

static void add_usage(usage *u, const sn_operator *op, uint32_t port)
{
    const uint64_t late = op->inputs[port].late;
    const uint64_t rows = op->inputs[port].rows - smaller(late, op->inputs[port].rows);

    u->shed = larger(u->shed, sn_drop_count(op));
    if (op->type->use == SN_USE_PASSES) {
        u->passed = larger(u->passed, rows);
    } else if (op->type->use == SN_USE_CONSUMES || op->input_count > 1) {
        u->consumed = larger(u->consumed, rows);
        u->late_in_results = larger(u->late_in_results, late);
    } else {
        u->late_in_order += late;
        /* What it has not sent on, it holds or has filtered out. */
        u->held += op->type->finish != NULL ? rows - smaller(rows, op->rows_out) : 0;
    }
}

static void settle(sn_query *query, uint32_t id, usage u)
{
    const sn_query_input *input = sn_query_input_at(query, id);
    uint64_t fates[SN_FATES] = {0};
    uint64_t left = input->taken;

    if (input->latest == NULL || sn_schema_is_system(input->schema))
        return;
    if (query->settings.pass)
        u = (usage){.passed = left};
    left -= fates[SN_LATE] = smaller(left, u.late_in_order + u.late_in_results);
    left -= fates[SN_SHED] = smaller(left, u.shed);
    left -= fates[SN_PASSED] = smaller(left, u.passed);
    left -= fates[SN_CONSUMED] = smaller(left, u.consumed - smaller(u.consumed, u.passed) + u.held);
    fates[SN_FILTERED] = left;

    sn_account *account = sn_ledger_account(query->run->ledger, sn_schema_stream(input->schema));
    for (size_t fate = 0; fate < SN_FATES; fate++)
        account->fates[fate] = input->earlier.fates[fate] + fates[fate];
}

void sn_query_account(sn_query *query)
{
    const sn_graph *graph = &query->program->graph;
    usage *usages = sn_alloc(query->inputs.count + 1, sizeof *usages);

    for (size_t i = 0; i < graph->count; i++) {
        const sn_operator *op = graph->operators[i];
        for (uint32_t port = 0; port < op->input_count; port++) {
            const uint32_t id = trace(query, op, port);
            if (id != SN_DICT_ABSENT)
                add_usage(&usages[id], op, port);
        }
    }
    for (uint32_t id = 0; id < query->inputs.count; id++)
        settle(query, id, usages[id]);
    free(usages);
}

void sn_query_close_accounts(sn_query *query)
{
    sn_query_account(query);
    for (uint32_t id = 0; id < query->inputs.count; id++) {
        sn_query_input *input = sn_query_input_at(query, id);
        if (input->taken > 0 && !sn_schema_is_system(input->schema))
            input->earlier =
                *sn_ledger_account(query->run->ledger, sn_schema_stream(input->schema));
        input->taken = 0;
    }
}

/* Suggests the nearest stream, or else lists some that came. Returns whether any did. */
static bool advise(const sn_query *query, const char *wanted, sn_buffer *advice)
{
    enum { LISTED_MAX = 8 };
    const sn_spec *spec = &query->program->spec;
    sn_suggestion nearest = {.wanted = wanted};
    size_t count = 0;

    for (uint32_t id = 0; id < query->inputs.count; id++) {
        const sn_schema *schema = sn_query_input_at(query, id)->schema;
        if (sn_schema_is_system(schema))
            continue;
        sn_suggest(&nearest, sn_schema_stream(schema));
        if (count++ < LISTED_MAX)
            sn_buffer_printf(advice, "%s%s", count == 1 ? "; the input has " : ", ",
                             sn_schema_stream(schema));
    }
    for (size_t i = 0; i < spec->count; i++)
        if (spec->statements[i].kind != SN_STATEMENT_RULE &&
            strcmp(spec->statements[i].name, wanted) != 0)
            sn_suggest(&nearest, spec->statements[i].name);
    if (nearest.hint[0] != '\0') {
        advice->size = 0;
        sn_buffer_put_string(advice, nearest.hint);
    }
    return count > 0;
}

sn_status sn_query_report_missing(const sn_query *query, bool fatal, sn_error *err)
{
    const sn_graph *graph = &query->program->graph;
    sn_buffer advice = {0};
    sn_status st = SN_OK;

    for (size_t i = 0; i < graph->count; i++)
        fatal &= sn_as_source(graph->operators[i]) == NULL || graph->operators[i]->schema == NULL;
    for (size_t i = 0; st == SN_OK && i < graph->count; i++) {
        const sn_source_operator *source = sn_as_source(graph->operators[i]);
        if (source == NULL || source->op.schema != NULL)
            continue;
        advice.size = 0;
        fatal &= advise(query, source->stream, &advice);
        sn_error_at(err, source->place, "the stream '%s' never appeared%s", source->stream,
                    sn_buffer_string(&advice));
        if (fatal)
            st = SN_ECONFIG;
        else
            sn_warn(&query->context.log, "%.*s", (int)strcspn(err->text, "\n"), err->text);
    }
    sn_buffer_free(&advice);
    return st;
}

/* Over a half; or over a third, of enough records to tell. */
static bool is_much(uint64_t late, uint64_t rows)
{
    enum { TELLING = 100 };

    return (late > 1 && 2 * late > rows) || (late >= TELLING && 3 * late > rows);
}

sn_status sn_query_report_late(const sn_query *query, sn_error *err)
{
    const sn_graph *graph = &query->program->graph;

    for (size_t i = 0; i < graph->count; i++) {
        const sn_operator *op = graph->operators[i];
        for (uint32_t port = 0; port < op->input_count; port++) {
            const sn_operator_input *in = &op->inputs[port];
            const bool unbooked = query->settings.pass || trace(query, op, port) == SN_DICT_ABSENT;

            if (unbooked && sn_drop_count(op) > 0)
                sn_warn(&query->context.log, "%s: %" PRIu64 " shed, and left out of %s",
                        sn_schema_stream(in->schema), sn_drop_count(op),
                        sn_drop_terms_of(op)->name);
            if (in->late == 0)
                continue;
            if (!query->live && !query->settings.tolerates_late && is_much(in->late, in->rows))
                return SN_FAIL(err, SN_EDATA,
                               "%s: %" PRIu64 " of %" PRIu64 " records came too late to be used; "
                               "sort the input with sncat --sort, or allow more --lateness",
                               sn_schema_stream(in->schema), in->late, in->rows);
            if (unbooked)
                sn_warn(&query->context.log, "%s: %" PRIu64 " late, and left out of results",
                        sn_schema_stream(in->schema), in->late);
        }
    }
    return SN_OK;
}
