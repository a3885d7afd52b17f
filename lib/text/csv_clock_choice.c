/* Which cells give the time, and what the header says of them. */
#include "text/csv_clock.h"

#include <math.h>

/* The days that spreadsheets count for 1990 and 2050. */
#define FIRST_SERIAL 32874.0
#define LAST_SERIAL 54789.0
/* Dates that are written as eight digits. */
#define FIRST_PACKED 19000101.0
#define LAST_PACKED 20991231.0

typedef struct {
    sn_csv_spelling *spelling;
    const sn_csv_labels *labels;
    sn_csv_rows sample;
} evidence;

static sn_bytes sample_of(const evidence *e, uint32_t cell)
{
    if (e->sample.count == 0 || cell >= e->sample.rows[0].cells)
        return sn_bytes_of("");
    return sn_csv_word(e->sample, 0, cell, &e->spelling->unquoted);
}

static sn_date_kind form_of(const evidence *e, uint32_t cell)
{
    return cell < e->labels->count ? sn_csv_date_form(sample_of(e, cell)) : SN_DATE_NONE;
}

static sn_csv_role role_of(const evidence *e, uint32_t cell)
{
    return sn_csv_role_of(sn_bytes_of(e->labels->items[cell].name));
}

static uint32_t first_named(const evidence *e, sn_csv_role role)
{
    for (uint32_t cell = 0; cell < e->labels->count; cell++)
        if (role_of(e, cell) == role)
            return cell;
    return SN_CSV_NO_CELL;
}

/* An eight-digit number is too often something else to be taken for a date unless named so. */
static uint32_t first_dated(const evidence *e)
{
    for (uint32_t cell = 0; cell < e->labels->count; cell++)
        if (form_of(e, cell) >= SN_DATE_DAY && !sn_csv_is_number(sample_of(e, cell)))
            return cell;
    return SN_CSV_NO_CELL;
}

static void use(sn_csv_clock *clock, uint32_t cell)
{
    if (cell != SN_CSV_NO_CELL)
        clock->cells[clock->cell_count++] = cell;
}

static bool use_parts(sn_csv_clock *clock, const evidence *e)
{
    static const char *const parts[SN_CSV_TIME_CELLS_MAX] = {
        "year", "month,mon,mo", "day,dy", "hour,hr,hh", "minute,min,mn", "second,sec,ss"};

    for (uint32_t part = 0; part < SN_COUNT(parts) && clock->cell_count == part; part++)
        for (uint32_t cell = 0; cell < e->labels->count && clock->cell_count == part; cell++)
            if (sn_csv_is_listed(sn_bytes_of(e->labels->items[cell].name), parts[part]))
                use(clock, cell);
    if (clock->cell_count < 3)
        clock->cell_count = 0;
    return clock->cell_count > 0;
}

/* A time of day needs a date from another column, and yields to one that has both. */
static void use_named_time(sn_csv_clock *clock, const evidence *e, uint32_t time)
{
    uint32_t date = first_named(e, SN_ROLE_DATE);
    const sn_date_kind form = form_of(e, time);

    if (form == SN_DATE_CLOCK && date == SN_CSV_NO_CELL)
        date = first_dated(e);
    if (form >= SN_DATE_DAY || date == SN_CSV_NO_CELL ||
        (form == SN_DATE_NONE && form_of(e, date) < SN_DATE_DAY &&
         sn_csv_is_number(sample_of(e, time)))) {
        use(clock, time);
        return;
    }
    use(clock, date);
    if (form_of(e, date) <= SN_DATE_DAY)
        use(clock, time);
}

static void detect(sn_csv_clock *clock, const evidence *e)
{
    uint32_t cell = sn_csv_labels_find(e->labels, sn_bytes_of("time"));

    if (e->spelling->setup->is_table) {
        use(clock, cell);
        return;
    }
    for (sn_csv_role role = SN_ROLE_TIME; role >= SN_ROLE_STAMP && cell == SN_CSV_NO_CELL; role--)
        cell = first_named(e, role);
    if (cell != SN_CSV_NO_CELL) {
        use_named_time(clock, e, cell);
        return;
    }
    cell = first_named(e, SN_ROLE_DATE);
    if (cell == SN_CSV_NO_CELL && use_parts(clock, e))
        return;
    if (cell == SN_CSV_NO_CELL)
        cell = first_dated(e);
    use(clock, cell);
    if (form_of(e, cell) == SN_DATE_DAY && form_of(e, cell + 1) == SN_DATE_CLOCK)
        use(clock, cell + 1);
}

static sn_status use_listed(sn_csv_clock *clock, const sn_csv_labels *labels, const char *list,
                            sn_error *err)
{
    sn_bytes rest = sn_bytes_of(list);

    if (strcmp(list, "none") == 0)
        return SN_OK;
    if (sn_csv_labels_find(labels, rest) != SN_CSV_NO_CELL) {
        use(clock, sn_csv_labels_find(labels, rest));
        return SN_OK;
    }
    for (sn_bytes name; sn_bytes_split(&rest, ',', &name);)
        SN_TRY(
            sn_csv_labels_require(labels, "time", name, &clock->cells[clock->cell_count++], err));
    return SN_OK;
}

/* From "time (UTC)", "time_utc" or "Date Time, GMT-04:00". */
static void read_zone(sn_csv_clock *clock, const char *text)
{
    const char *zone = strcasestr(text, "utc");

    if (zone == NULL)
        zone = strcasestr(text, "gmt");
    if (zone != NULL && !clock->has_offset)
        clock->has_offset = sn_csv_offset(sn_bytes_of(zone), &clock->offset_us);
}

/* An abbreviation such as EST or IST names several zones, and may ignore summer time. */
static void warn_of_vague_zone(const sn_csv_setup *setup, const sn_csv_label *label)
{
    const size_t size = strlen(label->units);
    const bool is_abbreviation = (size == 3 || size == 4) && label->units[size - 1] == 'T' &&
                                 strspn(label->units, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == size;

    if (setup->zone == NULL && (is_abbreviation || strcasestr(label->whole, "local") != NULL))
        sn_warn(&setup->log,
                "%s: times in '%s' that name no zone are read as UTC; give --set zone=NAME",
                setup->source, label->whole);
}

/* A number in the tens of thousands may count seconds, or a spreadsheet's days. One such as
 * 20260131 is a date. */
static sn_status check_first_number(sn_csv_clock *clock, const evidence *e, sn_error *err)
{
    const sn_bytes word = sample_of(e, clock->cells[0]);
    sn_value number;

    if (!sn_csv_number(word, memchr(word.data, ',', word.size) != NULL ? ',' : '.', &number,
                       &e->spelling->plain))
        return SN_OK;

    const double days = sn_number_of(number);
    clock->wants_dates |=
        days >= FIRST_PACKED && days <= LAST_PACKED && sn_csv_date_form(word) == SN_DATE_DAY;
    if (days < FIRST_SERIAL || days > LAST_SERIAL)
        return SN_OK;
    if (clock->wants_dates)
        sn_csv_count_parse(sn_bytes_of("spreadsheet"), &clock->count);
    else if (days == floor(days))
        sn_warn(&e->spelling->setup->log,
                "%s: times such as %.*s are read as seconds; if they are a spreadsheet's dates, "
                "give --set unit=spreadsheet",
                e->spelling->setup->source, SN_BYTES_ARG(word));
    else
        return SN_FAIL(err, SN_EDATA,
                       "the time %.*s may be seconds or a spreadsheet's date; give --set unit=s or "
                       "--set unit=spreadsheet",
                       SN_BYTES_ARG(word));
    return SN_OK;
}

sn_status sn_csv_clock_choose(sn_csv_clock *clock, sn_csv_spelling *spelling,
                              const sn_csv_labels *labels, sn_csv_rows sample, sn_error *err)
{
    const sn_csv_options *options = spelling->setup->options;
    const evidence e = {spelling, labels, sample};

    *clock = (sn_csv_clock){.count = options->count};
    if (options->time != NULL)
        SN_TRY(use_listed(clock, labels, options->time, err));
    else
        detect(clock, &e);
    for (uint32_t i = 0; i < clock->cell_count; i++) {
        read_zone(clock, labels->items[clock->cells[i]].units);
        read_zone(clock, labels->items[clock->cells[i]].name);
        if (!clock->has_offset)
            warn_of_vague_zone(spelling->setup, &labels->items[clock->cells[i]]);
    }
    if (clock->cell_count != 1 || clock->count.unit_us > 0)
        return SN_OK;

    const sn_csv_label *label = &labels->items[clock->cells[0]];
    clock->wants_dates = strcasestr(label->name, "date") != NULL;
    if (sn_csv_count_parse(sn_bytes_of(label->units), &clock->count) || spelling->setup->has_start)
        return SN_OK;
    return check_first_number(clock, &e, err);
}

bool sn_csv_clock_uses(const sn_csv_clock *clock, uint32_t cell)
{
    for (uint32_t i = 0; i < clock->cell_count; i++)
        if (clock->cells[i] == cell)
            return true;
    return false;
}
