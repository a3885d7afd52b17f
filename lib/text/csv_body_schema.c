/* Which column of the stream each cell becomes. */
#include "text/csv_body.h"

#include "base/memory.h"
#include "record/sampler.h"

static void fix_type(sn_csv_body *body, sn_csv_column *column, sn_type type)
{
    column->type = type;
    column->is_known = true;
    column->is_fixed = true;
    if (column->column >= SN_OWN_COLUMNS)
        sn_schema_set_type(body->schema, column->column, type);
}

static void add_own_column(sn_csv_body *body, uint32_t cell, uint32_t own)
{
    sn_csv_column *column = &body->columns[body->column_count++];

    *column = (sn_csv_column){.cell = cell, .column = own};
    fix_type(body, column, sn_schema_column(body->schema, own)->type);
    if (own == SN_COLUMN_WEIGHT)
        sn_schema_set_sampled(body->schema, SN_DEFAULT_SEED);
    else
        sn_schema_set_marks(body->schema, own, 0);
}

/* A column without a name is named by its place, and one whose name is taken by both. */
static sn_status add_column(sn_csv_body *body, uint32_t cell, const sn_csv_label *label,
                            sn_error *err)
{
    const sn_schema *types = body->spelling->setup->types;
    char *name = label->name[0] != '\0' ? sn_strdup(label->name) : sn_format("column%u", cell + 1);
    const uint32_t index = sn_schema_count(body->schema);

    while (sn_schema_find(body->schema, name) != SN_COLUMN_ABSENT) {
        char *longer = sn_format("%s_%u", name, cell + 1);
        free(name);
        name = longer;
    }

    const sn_type type = types != NULL ? sn_schema_column(types, index)->type : SN_TYPE_BOOL;
    const sn_status st = sn_schema_add(
        body->schema, (sn_column){.name = name, .type = type, .units = label->units}, err);
    free(name);
    body->columns[body->column_count++] =
        (sn_csv_column){.cell = cell, .column = index, .type = type, .is_known = types != NULL};
    return st;
}

static sn_status add_columns(sn_csv_body *body, const sn_csv_labels *labels, sn_error *err)
{
    const char *device_name = body->spelling->setup->options->device;
    uint32_t device = sn_csv_labels_find(labels, sn_bytes_of("device"));
    bool is_given[SN_OWN_COLUMNS] = {[SN_COLUMN_TIME] = true, [SN_COLUMN_DEVICE] = true};

    if (device_name != NULL)
        SN_TRY(sn_csv_labels_require(labels, "device", sn_bytes_of(device_name), &device, err));
    if (device != SN_CSV_NO_CELL)
        add_own_column(body, device, SN_COLUMN_DEVICE);
    for (uint32_t cell = 0; cell < labels->count; cell++) {
        const uint32_t own = sn_schema_find(body->schema, labels->items[cell].name);

        if (cell == device || sn_csv_clock_uses(&body->clock, cell))
            continue;
        if (own < SN_OWN_COLUMNS && !is_given[own]) {
            is_given[own] = true;
            add_own_column(body, cell, own);
        } else {
            SN_TRY(add_column(body, cell, &labels->items[cell], err));
        }
    }
    return SN_OK;
}

static sn_status apply_types(sn_csv_body *body, const sn_csv_labels *labels, const char *types,
                             sn_error *err)
{
    sn_bytes list = sn_bytes_of(types);
    sn_bytes name;
    sn_type type;

    for (uint32_t cell; sn_csv_next_type(&list, &name, &type);) {
        SN_TRY(sn_csv_labels_require(labels, "types", name, &cell, err));
        for (uint32_t i = 0; i < body->column_count; i++)
            if (body->columns[i].cell == cell && body->columns[i].column >= SN_OWN_COLUMNS)
                fix_type(body, &body->columns[i], type);
    }
    return SN_OK;
}

sn_status sn_csv_body_open(sn_csv_body *body, sn_csv_spelling *spelling,
                           const sn_csv_labels *labels, sn_csv_rows sample, sn_error *err)
{
    const sn_csv_setup *setup = spelling->setup;

    *body = (sn_csv_body){.spelling = spelling,
                          .cells = labels->count,
                          .columns = sn_alloc(labels->count, sizeof *body->columns),
                          .schema = sn_schema_new(setup->stream, setup->stream_flags)};
    SN_TRY(sn_csv_clock_choose(&body->clock, spelling, labels, sample, err));
    if (labels->count == 1 && body->clock.cell_count == 0 &&
        strchr(labels->items[0].name, ' ') != NULL && setup->options->separator == '\0' &&
        !setup->is_table)
        sn_warn(&setup->log, "%s: the header is one column; blanks do not separate cells",
                setup->source);
    SN_TRY(add_columns(body, labels, err));
    if (setup->options->types != NULL)
        SN_TRY(apply_types(body, labels, setup->options->types, err));
    return SN_OK;
}

bool sn_csv_body_has_device(const sn_csv_body *body)
{
    return body->column_count > 0 && body->columns[0].column == SN_COLUMN_DEVICE;
}
