#include "record/message.h"

sn_status sn_send(sn_sink sink, const sn_message *message, sn_error *err)
{
    return sink.put(sink.context, message, err);
}

sn_status sn_send_schema(sn_sink sink, const sn_schema *schema, sn_error *err)
{
    return sn_send(sink, &(sn_message){.kind = SN_MESSAGE_SCHEMA, .schema = schema}, err);
}

sn_status sn_send_batch(sn_sink sink, const sn_batch *batch, sn_error *err)
{
    if (batch == NULL || batch->rows == 0)
        return SN_OK;
    return sn_send(sink, &(sn_message){SN_MESSAGE_BATCH, batch->schema, batch, 0}, err);
}

sn_status sn_send_progress(sn_sink sink, const sn_batch *batch, const uint32_t *rows,
                           uint32_t count, sn_error *err)
{
    if (count == 0)
        return SN_OK;

    const sn_schema *own =
        sn_schema_new(sn_schema_stream(batch->schema), sn_schema_flags(batch->schema));
    const sn_batch *marks = sn_batch_take_as(batch, own, rows, count);
    const sn_status st = sn_send(sink, &(sn_message){SN_MESSAGE_PROGRESS, own, marks, 0}, err);
    sn_batch_release(marks);
    sn_schema_release(own);
    return st;
}

sn_status sn_send_tick(sn_sink sink, int64_t tick_us, sn_error *err)
{
    return sn_send(sink, &(sn_message){.kind = SN_MESSAGE_TICK, .tick_us = tick_us}, err);
}
