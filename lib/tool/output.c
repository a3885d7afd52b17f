#include "tool/output.h"

#include "base/memory.h"
#include "record/ledger_fold.h"

struct sn_output {
    const sn_writer_format *format;
    void *writer;
    const sn_list *streams;
    sn_dict *seen; /* the names of the streams that came */
    const sn_run *run;
    sn_outlet *outlet;
    sn_ledger_fold *ledger;
    uint64_t unselected;
    bool muted;
};

sn_output *sn_output_new(const sn_writer_format *format, const sn_list *streams, const sn_run *run,
                         sn_outlet *outlet)
{
    sn_output *output = sn_alloc(1, sizeof *output);

    *output = (sn_output){.format = format,
                          .writer = format->create(),
                          .streams = streams,
                          .seen = sn_dict_new(),
                          .run = run,
                          .outlet = outlet,
                          .ledger = sn_ledger_fold_new()};
    return output;
}

static bool is_selected(const sn_output *output, const sn_schema *schema)
{
    for (size_t i = 0; i < output->streams->count; i++)
        if (strcmp(output->streams->items[i], sn_schema_stream(schema)) == 0)
            return true;
    return sn_schema_is_system(schema) ? !output->format->is_text : output->streams->count == 0;
}

static sn_status write_message(void *context, const sn_message *message, sn_error *err)
{
    sn_output *output = context;

    if (output->muted)
        return SN_OK;
    SN_TRY(output->format->put(output->writer, message, sn_outlet_buffer(output->outlet), err));
    return sn_outlet_added(output->outlet, err);
}

static sn_status put(void *context, const sn_message *message, sn_error *err)
{
    sn_output *output = context;
    const sn_schema *schema = message->schema;

    if (schema == NULL)
        return write_message(output, message, err);

    const uint32_t records = message->kind == SN_MESSAGE_BATCH && !sn_schema_is_system(schema)
                                 ? message->batch->rows
                                 : 0;
    if (strcmp(sn_schema_stream(schema), SN_LEDGER_STREAM) != 0)
        sn_dict_add(output->seen, sn_bytes_of(sn_schema_stream(schema)));
    if (!is_selected(output, schema)) {
        output->unselected += records;
        return SN_OK;
    }
    if (message->kind == SN_MESSAGE_BATCH && output->format->is_text &&
        sn_ledger_fold_take(output->ledger, message->batch))
        return SN_OK;
    if (records > 0 && (sn_schema_flags(schema) & SN_STREAM_LIVE) == 0)
        sn_outlet_deepen(output->outlet);
    else if (records > 0 && (sn_schema_flags(schema) & SN_STREAM_PACED) != 0)
        sn_outlet_keep_shallow(output->outlet);
    output->run->control->sent += records;
    return write_message(output, message, err);
}

sn_sink sn_output_sink(sn_output *output)
{
    return (sn_sink){output, put};
}

void sn_output_mute(sn_output *output)
{
    output->muted = true;
}

static void warn_unseen(const sn_output *output, const char *stream)
{
    sn_buffer others = {0};

    for (uint32_t code = 0; code < sn_dict_count(output->seen); code++)
        sn_buffer_printf(&others, "%s%s", code == 0 ? "; the streams are " : ", ",
                         sn_dict_text(output->seen, code).data);
    sn_warn(&output->run->log, "no stream '%s' came%s", stream, sn_buffer_string(&others));
    sn_buffer_free(&others);
}

void sn_output_settle(sn_output *output)
{
    if (output->unselected > 0) {
        sn_account *account = sn_ledger_account(output->run->ledger, "(not selected)");
        account->taken += output->unselected;
        account->fates[SN_FILTERED] += output->unselected;
    }
    for (size_t i = 0; !output->muted && i < output->streams->count; i++) {
        const char *stream = output->streams->items[i];
        if (sn_dict_find(output->seen, sn_bytes_of(stream)) == SN_DICT_ABSENT &&
            strcmp(stream, SN_LEDGER_STREAM) != 0)
            warn_unseen(output, stream);
    }
}

sn_status sn_output_finish(sn_output *output, bool whole, sn_error *err)
{
    SN_TRY(sn_ledger_fold_send(output->ledger, (sn_sink){output, write_message}, err));
    if (whole)
        SN_TRY(write_message(output, &(sn_message){.kind = SN_MESSAGE_END}, err));
    if (output->format->finish == NULL)
        return SN_OK;
    return output->format->finish(output->writer, sn_outlet_buffer(output->outlet), err);
}

void sn_output_free(sn_output *output)
{
    if (output == NULL)
        return;
    output->format->destroy(output->writer);
    sn_ledger_fold_free(output->ledger);
    sn_dict_release(output->seen);
    free(output);
}
