#include "query/rules_taps.h"

#include "base/memory.h"

sn_operator *sn_join_before(const sn_operator *op)
{
    sn_operator *from = op->inputs[0].from;

    while (from != NULL && !sn_operator_is(from, "join"))
        from = from->inputs[0].from;
    return from;
}

/* Whether each beat of its first input gives one beat, which no other record of that affects. */
static bool is_transparent(const sn_operator *op)
{
    if (sn_operator_is(op, "join"))
        return sn_bytes_starts_with(sn_buffer_bytes(&op->definition), sn_bytes_of("ASOF "));
    return (sn_operator_is(op, "filter") || sn_operator_is(op, "project")) && op->takes_previews;
}

/* The source whose records the rules judge one by one, or NULL. */
static sn_source_operator *subject_of(const sn_rules *rules)
{
    sn_operator *from = rules->op.inputs[0].from;

    while (is_transparent(from))
        from = from->inputs[0].from;
    return rules->op.formulas.has_history ? NULL : sn_as_source(from);
}

static int64_t shortest_silence_us(const sn_rules *rules)
{
    int64_t silence_us = SN_FOREVER;

    for (uint32_t i = 0; i < rules->guards.count; i++) {
        const sn_guard *guard = sn_roster_item(&rules->guards, i);
        if (guard->rule->when == NULL)
            silence_us = sn_earlier(silence_us, sn_later(guard->rule->for_us, 1));
    }
    return silence_us != SN_FOREVER ? silence_us : 0;
}

/* Extends the marks, which are by index, to every operator that feeds a marked one. */
static void mark_inputs(const sn_graph *graph, bool *marks)
{
    for (size_t i = graph->count; i-- > 0;)
        for (uint32_t port = 0; marks[i] && port < graph->operators[i]->input_count; port++)
            if (graph->operators[i]->inputs[port].from != NULL)
                marks[graph->operators[i]->inputs[port].from->index] = true;
}

static void add_tap(sn_rule_taps *taps, sn_source_operator *source, sn_rules *rules)
{
    taps->items = sn_grow(taps->items, &taps->capacity, taps->count + 1, sizeof *taps->items);
    taps->items[taps->count++] =
        (sn_rule_tap){.source = source,
                      .rules = rules,
                      .silence_us = rules != NULL ? shortest_silence_us(rules) : 0,
                      .stream = SN_DICT_ABSENT};
}

/* Adds a tap for each stream that the rules need whole, and lists their names. */
static void tap_whole(sn_rule_taps *taps, const sn_graph *graph, const sn_rules *rules,
                      sn_buffer *names)
{
    bool *feeds = sn_alloc(graph->count, sizeof *feeds);

    feeds[rules->op.index] = subject_of(rules) == NULL;
    for (sn_operator *join = sn_join_before(&rules->op); join != NULL; join = sn_join_before(join))
        feeds[join->inputs[1].from->index] = true;
    mark_inputs(graph, feeds);
    for (size_t i = 0; i < graph->count; i++) {
        sn_source_operator *source = feeds[i] ? sn_as_source(graph->operators[i]) : NULL;
        if (source == NULL)
            continue;
        add_tap(taps, source, NULL);
        sn_buffer_printf(names, "%s%s", names->size > 0 ? ", " : "", source->stream);
    }
    free(feeds);
}

static void keep_only(sn_graph *graph, const bool *wanted)
{
    for (size_t i = 0; i < graph->count; i++) {
        sn_operator *op = graph->operators[i];
        size_t count = 0;

        for (size_t reader = 0; reader < op->reader_count; reader++)
            if (wanted[op->readers[reader].op->index])
                op->readers[count++] = op->readers[reader];
        op->reader_count = count;
    }
}

sn_rule_taps sn_rule_taps_open(sn_graph *graph, const char *path, const sn_log *log)
{
    bool *wanted = sn_alloc(graph->count, sizeof *wanted);
    sn_rule_taps taps = {0};
    sn_buffer names = {0}, notice = {0};

    for (size_t i = 0; i < graph->count; i++) {
        sn_rules *rules = sn_as_rules(graph->operators[i]);
        if (rules == NULL)
            continue;
        names.size = 0;
        tap_whole(&taps, graph, rules, &names);
        wanted[i] = subject_of(rules) != NULL;
        if (wanted[i])
            add_tap(&taps, subject_of(rules), rules);
        else
            sn_buffer_printf(&notice, "; %s (for %s)", sn_buffer_string(&names),
                             sn_buffer_string(&rules->op.remark));
    }
    if (notice.size > 0)
        sn_warn(log, "%s: some rules depend on every record, so these are kept whole:%s", path,
                sn_buffer_string(&notice) + 1);
    if (taps.count == 0)
        sn_warn(log, "%s: there is no rule, so no record is protected", path);
    for (size_t i = 0; i < taps.count; i++)
        if (taps.items[i].rules != NULL)
            taps.items[i].rules->needs = &taps.items[i].needs;
    mark_inputs(graph, wanted);
    keep_only(graph, wanted);
    sn_buffer_free(&names);
    sn_buffer_free(&notice);
    free(wanted);
    return taps;
}

void sn_rule_taps_free(sn_rule_taps *taps)
{
    for (size_t i = 0; i < taps->count; i++)
        sn_buffer_free(&taps->items[i].needs);
    free(taps->items);
    *taps = (sn_rule_taps){0};
}
