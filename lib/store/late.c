#include "store/late.h"

#include "base/memory.h"
#include "store/erase.h"
#include "store/journal.h"
#include "store/pack.h"
#include "store/pages.h"

#include <inttypes.h>

bool sn_set_late_choice(void *target, const char *argument, sn_error *err)
{
    static const char *const names[] = {[SN_LATE_HOLD] = "hold",
                                        [SN_LATE_ADD] = "add",
                                        [SN_LATE_REPLACE] = "replace",
                                        [SN_LATE_DISCARD] = "discard"};
    for (size_t i = 0; i < SN_COUNT(names); i++) {
        if (strcmp(argument, names[i]) == 0) {
            *(sn_late_choice *)target = (sn_late_choice)i;
            return true;
        }
    }
    return SN_FAIL(err, false, "expected add, replace, discard or hold");
}

/* The late records of one member within one seal. */
typedef struct {
    sn_pass *pass;
    uint32_t member;
    sn_seal seal;
    sn_late_outcome *outcome;
} late_case;

static sn_series *series_of(const late_case *c)
{
    return &c->pass->cohort.series[c->member];
}

static sn_shelf shelf_of(const late_case *c, int64_t number)
{
    return (sn_shelf){&c->pass->stream, series_of(c)->id, number};
}

/* Those that a merge did not find to be duplicates, moved to the front. */
static sn_refs without_duplicates(sn_refs refs)
{
    size_t kept = 0;
    for (size_t i = 0; i < refs.count; i++)
        if (!refs.items[i].duplicate)
            refs.items[kept++] = refs.items[i];
    return (sn_refs){refs.items, kept};
}

/* The digest of the records on `shelf` that are not also on `other`. */
static sn_digest digest_without(const late_case *c, int64_t shelf, int64_t other)
{
    sn_digest digest = {0};
    sn_pile pile = {0};
    for (sn_span rest = c->seal.span; sn_pages_read(shelf_of(c, shelf), &rest, &pile);) {
        sn_pages_compare(shelf_of(c, other), pile.refs);
        for (size_t i = 0; i < pile.refs.count; i++)
            if (!pile.refs.items[i].duplicate)
                sn_digest_add(&digest, &pile.refs.items[i]);
    }
    sn_pile_free(&pile);
    return digest;
}

static bool all_duplicates(const late_case *c, int64_t shelf)
{
    const sn_digest unknown = digest_without(c, shelf, SN_SHELF_STORED);
    return unknown.count == 0 ||
           (unknown.count == c->seal.gone.count && unknown.sum == c->seal.gone.sum);
}

/* An earlier, interrupted reload may have left some of the same duplicates held. */
static void release_incoming_twins(const late_case *c)
{
    sn_pile pile = {0};
    for (sn_span rest = c->seal.span; sn_pages_read(shelf_of(c, SN_SHELF_HELD), &rest, &pile);) {
        sn_pages_compare(shelf_of(c, SN_SHELF_INCOMING), pile.refs);
        sn_pages_erase(shelf_of(c, SN_SHELF_HELD), sn_refs_span(pile.refs));
        sn_pages_merge(shelf_of(c, SN_SHELF_HELD), without_duplicates(pile.refs));
    }
    sn_pile_free(&pile);
}

static void examine_incoming(const late_case *c)
{
    const sn_shelf incoming = shelf_of(c, SN_SHELF_INCOMING);
    const int64_t count = sn_pages_count(incoming, c->seal.span);
    if (count == 0)
        return;
    int64_t duplicates = count;
    if (all_duplicates(c, SN_SHELF_INCOMING)) {
        release_incoming_twins(c);
        sn_pages_erase(incoming, c->seal.span);
    } else {
        const int64_t held_already = sn_pages_move(incoming, SN_SHELF_HELD, c->seal.span);
        if (all_duplicates(c, SN_SHELF_HELD)) /* a reload that came in pieces */
            sn_pages_erase(shelf_of(c, SN_SHELF_HELD), c->seal.span);
        else
            duplicates = held_already;
    }
    c->outcome->duplicates += (uint64_t)duplicates;
}

/* Moves a shelf's records in the case's span to the stored ones, and adds the new to `figures`. */
static void store(const late_case *c, int64_t shelf, sn_figures *figures)
{
    sn_pile pile = {0};
    for (sn_span rest = c->seal.span; sn_pages_read(shelf_of(c, shelf), &rest, &pile);) {
        sn_pages_merge(shelf_of(c, SN_SHELF_STORED), pile.refs);
        sn_journal_records(&c->pass->stream, series_of(c), pile.refs, false);
        const sn_refs added = without_duplicates(pile.refs);
        c->outcome->stored += added.count;
        sn_figures_add_refs(figures, added);
    }
    sn_pile_free(&pile);
    sn_pages_erase(shelf_of(c, shelf), c->seal.span);
    sn_series_save(c->pass->db, series_of(c));
}

static void add(const late_case *c, int64_t held)
{
    sn_pass *pass = c->pass;
    if (digest_without(c, SN_SHELF_HELD, SN_SHELF_SAMPLE).count < held) {
        sn_warn(sn_db_log(pass->db),
                "%s: %s, %s: not adding the late records from %s, as some are in its summary"
                " already; replace or discard them",
                sn_db_path(pass->db), sn_schema_stream(pass->stream.schema),
                sn_dict_text(pass->cohort.devices, c->member).data,
                sn_time_text(c->seal.span.start_us).text);
        return;
    }
    sn_figures figures = sn_survey_one(&pass->stream, &pass->cohort, c->member, c->seal.span);
    store(c, SN_SHELF_HELD, &figures);
    sn_seal_save(series_of(c)->id, &c->seal, &figures);
    sn_figures_free(&figures);
}

static void settle_case(const late_case *c, sn_late_choice choice)
{
    examine_incoming(c);
    const int64_t held = sn_pages_count(shelf_of(c, SN_SHELF_HELD), c->seal.span);
    if (held == 0)
        return;
    if (choice == SN_LATE_ADD) {
        add(c, held);
    } else if (choice == SN_LATE_REPLACE) {
        sn_replace_seal(&c->pass->stream, series_of(c), &c->seal, SN_SHELF_HELD);
        c->outcome->stored += (uint64_t)held;
    } else if (choice == SN_LATE_DISCARD) {
        sn_pages_erase(shelf_of(c, SN_SHELF_HELD), c->seal.span);
    }
}

/* Their seal has since been deleted, so they are ordinary records now. */
static void store_orphans(const late_case *c)
{
    sn_span *spans = sn_alloc(c->pass->cohort.count, sizeof *spans);
    spans[c->member] = sn_span_hull(sn_pages_extent(shelf_of(c, SN_SHELF_INCOMING), c->seal.span),
                                    sn_pages_extent(shelf_of(c, SN_SHELF_HELD), c->seal.span));
    while (sn_pack_rows(&c->pass->stream, &c->pass->cohort, spans))
        continue;
    free(spans);
    sn_figures unused;
    sn_figures_init(&unused, &c->pass->stream);
    store(c, SN_SHELF_HELD, &unused);
    store(c, SN_SHELF_INCOMING, &unused);
    sn_figures_free(&unused);
}

static int64_t next_late_time(const late_case *c, int64_t from_us)
{
    return sn_earlier(sn_pages_next_time(shelf_of(c, SN_SHELF_INCOMING), from_us),
                      sn_pages_next_time(shelf_of(c, SN_SHELF_HELD), from_us));
}

static void settle_member(late_case *c, sn_late_choice choice)
{
    sn_db *db = c->pass->db;
    for (int64_t time_us = SN_DAWN_US; sn_pass_breathe(c->pass); time_us = c->seal.span.end_us) {
        time_us = next_late_time(c, time_us);
        if (time_us == SN_NEVER_US)
            return;
        c->seal = sn_seal_at(db, series_of(c)->id, time_us);
        if (c->seal.span.start_us > time_us) {
            c->seal = (sn_seal){.span = {time_us, c->seal.span.start_us}};
            store_orphans(c);
        } else if (!sn_load_is_writing(db, series_of(c)->id, c->seal.span)) {
            settle_case(c, choice);
        }
    }
}

static void report_held(sn_pass *pass)
{
    sqlite3_stmt *row =
        SN_SQL(pass->db,
               "SELECT sum(records), count(DISTINCT series), min(p.start_us),"
               " max(p.end_us) - 1 FROM sn_pages p JOIN sn_series s ON s.id = series"
               " WHERE shelf IN (?, ?) AND stream = ?",
               SN_SHELF_HELD, SN_SHELF_INCOMING, pass->stream.id);
    if (sn_db_next(pass->db, row) && sqlite3_column_int64(row, 0) > 0)
        sn_warn(sn_db_log(pass->db),
                "%s: %s: %" PRId64 " late record(s) of %d device(s), from %s to %s, are held aside"
                " because the detail there has expired; choose with snrollup --late add or"
                " --late replace",
                sn_db_path(pass->db), sn_schema_stream(pass->stream.schema),
                (int64_t)sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1),
                sn_time_text(sqlite3_column_int64(row, 2)).text,
                sn_time_text(sqlite3_column_int64(row, 3)).text);
}

sn_late_outcome sn_late_settle(sn_pass *pass, sn_late_choice choice)
{
    sn_late_outcome outcome = {0};
    sqlite3_stmt *any = SN_SQL(pass->db, "SELECT 1 FROM sn_pages WHERE shelf IN (?, ?)",
                               SN_SHELF_HELD, SN_SHELF_INCOMING);
    if (sn_db_int(pass->db, any, 0) == 0)
        return outcome;
    sn_pass_drop_survey(pass);
    for (uint32_t member = 0; member < pass->cohort.count; member++)
        settle_member(&(late_case){.pass = pass, .member = member, .outcome = &outcome}, choice);
    report_held(pass);
    return outcome;
}
