/* CSV: one stream, under the header of its first record. */
#include "text/writer.h"

#include "base/memory.h"
#include "text/escape.h"

typedef struct {
    const sn_schema *first;   /* announced first: the header, if no record ever comes */
    const sn_schema *header;  /* once written */
    const sn_schema *current; /* of the latest batch */
    uint32_t *sources;        /* for each cell, its column in `current`, or SN_COLUMN_ABSENT */
    uint32_t cells;
    sn_status omission; /* the first thing that had no place under the header */
    sn_error why;
} csv_writer;

static void *create(void)
{
    return sn_alloc(1, sizeof(csv_writer));
}

static void put_header(csv_writer *w, const sn_schema *schema, sn_buffer *out)
{
    w->header = sn_schema_retain(schema);
    w->sources = sn_alloc(sn_schema_count(schema), sizeof *w->sources);
    for (uint32_t i = 0; i < sn_schema_count(schema); i++) {
        if (!sn_column_is_shown(schema, i))
            continue;
        sn_escape_csv(out, sn_bytes_of(sn_schema_column(schema, i)->name));
        sn_buffer_put_char(out, ',');
    }
    out->data[out->size - 1] = '\n';
}

static void rebind(csv_writer *w, const sn_schema *schema)
{
    sn_schema_hold(&w->current, schema);
    w->cells = 0;
    for (uint32_t i = 0; i < sn_schema_count(w->header); i++)
        if (sn_column_is_shown(w->header, i))
            w->sources[w->cells++] = sn_schema_find(schema, sn_schema_column(w->header, i)->name);

    for (uint32_t i = 0; w->omission == SN_OK && i < sn_schema_count(schema); i++) {
        const char *name = sn_schema_column(schema, i)->name;
        const uint32_t in_header = sn_schema_find(w->header, name);

        if (sn_column_is_shown(schema, i) &&
            (in_header == SN_COLUMN_ABSENT || !sn_column_is_shown(w->header, in_header)))
            w->omission = SN_FAIL(&w->why, SN_EDATA,
                                  "column '%s' came after the CSV header was written, and was left "
                                  "out; use -f jsonl, or pass the stream through sncat --sort",
                                  name);
    }
}

static void put_row(const csv_writer *w, const sn_batch *batch, uint32_t row, sn_buffer *out)
{
    for (uint32_t cell = 0; cell < w->cells; cell++) {
        if (w->sources[cell] != SN_COLUMN_ABSENT) {
            const sn_value value = sn_vector_get(batch->columns[w->sources[cell]], row);
            if (value.type == SN_TYPE_TEXT && !value.is_null)
                sn_escape_csv(out, value.text);
            else
                sn_value_print(out, value);
        }
        sn_buffer_put_char(out, ',');
    }
    out->data[out->size - 1] = '\n';
}

static sn_status put(void *writer, const sn_message *message, sn_buffer *out, sn_error *err)
{
    csv_writer *w = writer;

    if (message->kind == SN_MESSAGE_SCHEMA && w->first == NULL)
        w->first = sn_schema_retain(message->schema);
    if (message->kind != SN_MESSAGE_BATCH)
        return SN_OK;
    if (w->header == NULL)
        put_header(w, message->schema, out);
    if (strcmp(sn_schema_stream(w->header), sn_schema_stream(message->schema)) != 0)
        return SN_FAIL(err, SN_ECONFIG,
                       "CSV holds one stream, but there are both '%s' and '%s'; choose one with "
                       "-s, or use -f jsonl",
                       sn_schema_stream(w->header), sn_schema_stream(message->schema));
    if (message->schema != w->current)
        rebind(w, message->schema);
    for (uint32_t row = 0; row < message->batch->rows; row++)
        put_row(w, message->batch, row, out);
    return SN_OK;
}

static sn_status finish(void *writer, sn_buffer *out, sn_error *err)
{
    csv_writer *w = writer;

    if (w->header == NULL && w->first != NULL)
        put_header(w, w->first, out);
    if (w->omission != SN_OK)
        *err = w->why;
    return w->omission;
}

static void destroy(void *writer)
{
    csv_writer *w = writer;

    sn_schema_release(w->first);
    sn_schema_release(w->header);
    sn_schema_release(w->current);
    free(w->sources);
    free(w);
}

const sn_writer_format sn_csv_format = {"csv", true, create, put, finish, destroy};
