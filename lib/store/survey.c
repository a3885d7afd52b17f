#include "store/survey.h"

#include "base/memory.h"
#include "store/periods.h"
#include "store/rows.h"
#include "store/shelf_cursor.h"

enum {
    FIELDS_AT_ONCE = 4096, /* each may come to hold 4 KiB of bins */
    ROWS_BYTES = 2 << 20,
};

typedef struct {
    sn_shelf_cursor stored, sample;
    sn_figures figures; /* while it is being surveyed */
    sn_spans gaps;      /* what the summaries leave of the span */
} member_state;

struct sn_survey {
    const sn_stream *stream;
    const sn_cohort *cohort;
    member_state *members;
    uint32_t count;
    sn_span *row_spans; /* for each member, where its rows are wanted */
};

static member_state new_member(const sn_stream *stream, int64_t series, uint32_t slice_rows)
{
    return (member_state){
        .stored = {.shelf = {stream, series, SN_SHELF_STORED}, .slice_rows = slice_rows},
        .sample = {.shelf = {stream, series, SN_SHELF_SAMPLE}, .slice_rows = slice_rows},
    };
}

sn_survey *sn_survey_new(const sn_stream *stream, const sn_cohort *cohort)
{
    sn_survey *survey = sn_alloc(1, sizeof *survey);
    *survey = (sn_survey){stream, cohort, sn_alloc(cohort->count, sizeof(member_state)),
                          cohort->count, sn_alloc(cohort->count, sizeof(sn_span))};
    const uint32_t slice_rows = sn_shelf_slice_rows(stream, cohort->count);
    for (uint32_t i = 0; i < cohort->count; i++)
        survey->members[i] = new_member(stream, cohort->series[i].id, slice_rows);
    return survey;
}

void sn_survey_free(sn_survey *survey)
{
    if (survey == NULL)
        return;
    for (uint32_t i = 0; i < survey->count; i++) {
        sn_shelf_rest(&survey->members[i].stored);
        sn_shelf_rest(&survey->members[i].sample);
    }
    free(survey->members);
    free(survey->row_spans);
    free(survey);
}

/* A seal that the span cuts still counts whole, or not at all, if its records lie to one side. */
static sn_span fit_to_seal(sn_span span, const sn_seal *seal)
{
    if (!sn_span_overlaps(span, seal->span))
        return span;
    if (sn_span_covers(span, seal->extent))
        return sn_span_hull(span, seal->span);
    if (seal->extent.end_us <= span.start_us)
        span.start_us = seal->span.end_us;
    else if (seal->extent.start_us >= span.end_us)
        span.end_us = seal->span.start_us;
    return span;
}

static void use_summaries(const sn_series *series, sn_figures *figures, sn_spans *gaps)
{
    const sn_stream *stream = figures->stream;
    for (size_t i = 0; i < stream->level_count; i++) {
        sn_spans left = {0};
        for (size_t g = 0; g < gaps->count; g++) {
            const sn_span gap = gaps->items[g];
            if (!sn_span_overlaps(gap, series->bounds))
                continue;
            if (2 * (gap.end_us - gap.start_us) >= stream->levels[i] * SN_SECOND_US)
                sn_periods_merge(series->id, stream->levels[i], gap, figures, &left);
            else
                sn_spans_add(&left, gap);
        }
        free(gaps->items);
        *gaps = left;
    }
}

/* Notes the detail that the gaps lack, and takes out the periods of which nothing finer is left. */
static void note_seals(int64_t series, sn_figures *figures, sn_spans *gaps)
{
    sn_spans left = {0};
    for (size_t g = 0; g < gaps->count; g++) {
        sn_span gap = gaps->items[g];
        for (sn_seal seal = sn_seal_at(figures->stream->db, series, gap.start_us);
             seal.span.start_us < gap.end_us;
             seal = sn_seal_at(figures->stream->db, series, seal.span.end_us)) {
            const bool lacking = seal.gone.count > 0 && sn_span_overlaps(gap, seal.extent);
            if (seal.level == SN_HOUR_LEVEL) {
                figures->estimated |= lacking;
                continue;
            }
            figures->partial |= lacking;
            sn_spans_add(&left, (sn_span){gap.start_us, seal.span.start_us});
            gap.start_us = seal.span.end_us;
        }
        sn_spans_add(&left, gap);
    }
    free(gaps->items);
    *gaps = left;
}

static void use_shelf(sn_shelf_cursor *cursor, const sn_spans *gaps, sn_figures *figures)
{
    sn_page_run run;
    for (size_t g = 0; g < gaps->count; g++) {
        sn_shelf_seek(cursor, gaps->items[g].start_us);
        while (sn_shelf_next(cursor, gaps->items[g].end_us, &run))
            sn_figures_add(figures, run.batch, run.first, run.count, run.scale);
    }
}

static void use_all_but_rows(const sn_stream *stream, const sn_series *series, sn_span span,
                             member_state *member)
{
    sn_figures_init(&member->figures, stream);
    const sn_seal first = sn_seal_at(stream->db, series->id, span.start_us);
    const bool sealed = first.span.start_us < span.end_us;
    if (sealed) {
        const sn_seal last = sn_seal_at(stream->db, series->id, span.end_us - 1);
        span = fit_to_seal(fit_to_seal(span, &first), &last);
    }
    sn_spans_add(&member->gaps, span);
    use_summaries(series, &member->figures, &member->gaps);
    if (sealed)
        note_seals(series->id, &member->figures, &member->gaps);
    use_shelf(&member->stored, &member->gaps, &member->figures);
    if (member->figures.estimated)
        use_shelf(&member->sample, &member->gaps, &member->figures);
}

static void add_rows(sn_survey *survey, sn_pile *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->refs.count; i++) {
        const sn_ref *ref = &rows->refs.items[i];
        if (sn_spans_next(&survey->members[ref->member].gaps, ref->time_us) == ref->time_us)
            rows->refs.items[kept++] = *ref;
    }
    rows->refs.count = kept;
    sn_pile_sort(rows, survey->count);
    for (sn_refs rest = rows->refs; rest.count > 0;) {
        const sn_refs own = sn_refs_take_member(&rest);
        sn_figures_add_refs(&survey->members[own.items[0].member].figures, own);
    }
}

static void use_rows(sn_survey *survey, const uint32_t *members, uint32_t count)
{
    sn_spans wanted = {0};
    for (uint32_t i = 0; i < count; i++) {
        const sn_spans *gaps = &survey->members[members[i]].gaps;
        sn_span *hull = &survey->row_spans[members[i]];
        *hull = SN_NO_TIME;
        for (size_t g = 0; g < gaps->count; g++) {
            *hull = sn_span_hull(*hull, gaps->items[g]);
            sn_spans_add(&wanted,
                         sn_series_rows_in(&survey->cohort->series[members[i]], gaps->items[g]));
        }
    }
    sn_spans_tidy(&wanted);
    sn_pile rows = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        sn_row_scan scan = {survey->cohort, wanted.items[i], survey->row_spans, false};
        while (sn_rows_read(survey->stream, &scan, ROWS_BYTES, &rows))
            add_rows(survey, &rows);
    }
    sn_pile_free(&rows);
    free(wanted.items);
}

void sn_survey_run(sn_survey *survey, sn_span span, const uint32_t *members, uint32_t count,
                   sn_survey_report report, void *context)
{
    const uint32_t most = FIELDS_AT_ONCE / sn_schema_count(survey->stream->schema);
    for (uint32_t first = 0; first < count; first += most) {
        const uint32_t *group = members + first;
        const uint32_t size = count - first < most ? count - first : most;
        for (uint32_t i = 0; i < size; i++)
            use_all_but_rows(survey->stream, &survey->cohort->series[group[i]], span,
                             &survey->members[group[i]]);
        use_rows(survey, group, size);
        for (uint32_t i = 0; i < size; i++) {
            member_state *member = &survey->members[group[i]];
            if (sn_db_ok(survey->stream->db))
                report(context, group[i], &member->figures);
            sn_figures_free(&member->figures);
            free(member->gaps.items);
            member->gaps = (sn_spans){0};
            survey->row_spans[group[i]] = SN_NO_TIME;
        }
    }
}

int64_t sn_survey_next(sn_survey *survey, uint32_t member, int64_t time_us)
{
    const sn_series *series = &survey->cohort->series[member];
    sn_shelf_cursor *stored = &survey->members[member].stored;
    sn_shelf_seek(stored, time_us);
    int64_t next_us = sn_shelf_peek(stored);
    const sn_seal seal = sn_seal_at(survey->stream->db, series->id, time_us);
    next_us = sn_earlier(next_us, sn_later(time_us, seal.span.start_us));
    const sn_span rows = sn_series_rows_in(series, (sn_span){time_us, next_us});
    if (!sn_span_is_empty(rows))
        next_us = sn_earlier(next_us, sn_rows_next_time(survey->stream, rows.start_us));
    return next_us;
}

static void hand_over(void *context, uint32_t member, sn_figures *figures)
{
    (void)member;
    const sn_figures empty = *(sn_figures *)context;
    *(sn_figures *)context = *figures;
    *figures = empty;
}

sn_figures sn_survey_one(const sn_stream *stream, const sn_cohort *cohort, uint32_t member,
                         sn_span span)
{
    sn_cohort alone = {.devices = sn_dict_new(), .series = &cohort->series[member], .count = 1};
    sn_dict_add(alone.devices, sn_dict_text(cohort->devices, member));
    sn_figures figures;
    sn_figures_init(&figures, stream);
    sn_survey *survey = sn_survey_new(stream, &alone);
    sn_survey_run(survey, span, &(uint32_t){0}, 1, hand_over, &figures);
    sn_survey_free(survey);
    sn_dict_release(alone.devices);
    return figures;
}
