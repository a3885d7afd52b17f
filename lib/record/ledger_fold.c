#include "record/ledger_fold.h"

#include "base/memory.h"
#include "record/builder.h"
#include "record/ledger.h"

struct sn_ledger_fold {
    const sn_schema *schema;
    sn_dict *keys;
    const sn_batch **latest; /* one row each, by the key's code */
    size_t capacity;
};

sn_ledger_fold *sn_ledger_fold_new(void)
{
    sn_ledger_fold *fold = sn_alloc(1, sizeof *fold);

    fold->keys = sn_dict_new();
    return fold;
}

static uint32_t key_code(sn_ledger_fold *fold, const sn_batch *batch, uint32_t row)
{
    sn_buffer key = {0};

    for (uint32_t i = 0; i < sn_schema_count(batch->schema); i++) {
        if (i <= SN_COLUMN_DEVICE || (sn_schema_column(batch->schema, i)->marks & SN_MARK_KEY) != 0) {
            sn_value_print(&key, sn_vector_get(batch->columns[i], row));
            sn_buffer_put_char(&key, '\0');
        }
    }

    const uint32_t code = sn_dict_add(fold->keys, sn_buffer_bytes(&key));
    sn_buffer_free(&key);
    return code;
}

bool sn_ledger_fold_take(sn_ledger_fold *fold, const sn_batch *batch)
{
    if (strcmp(sn_schema_stream(batch->schema), SN_LEDGER_STREAM) != 0 || (sn_schema_flags(batch->schema) & SN_STREAM_KEYED) == 0)
        return false;
    if (fold->schema == NULL)
        fold->schema = sn_schema_retain(batch->schema);
    if (!sn_schema_equal(fold->schema, batch->schema))
        return false;
    for (uint32_t row = 0; row < batch->rows; row++) {
        const uint32_t code = key_code(fold, batch, row);

        fold->latest = sn_grow(fold->latest, &fold->capacity, code + 1, sizeof(sn_batch *));
        sn_batch_release(fold->latest[code]);
        fold->latest[code] = sn_batch_slice(batch, row, 1);
    }
    return true;
}

sn_status sn_ledger_fold_send(const sn_ledger_fold *fold, sn_sink sink, sn_error *err)
{
    if (fold->schema == NULL)
        return SN_OK;

    sn_builder *builder = sn_builder_new(fold->schema, sink);
    sn_status st = SN_OK;
    for (uint32_t code = 0; st == SN_OK && code < sn_dict_count(fold->keys); code++) {
        sn_builder_copy(builder, fold->latest[code], 0);
        st = sn_builder_end_row(builder, err);
    }
    if (st == SN_OK)
        st = sn_builder_flush(builder, err);
    sn_builder_free(builder);
    return st;
}

void sn_ledger_fold_free(sn_ledger_fold *fold)
{
    if (fold == NULL)
        return;
    for (size_t i = 0; i < fold->capacity; i++)
        sn_batch_release(fold->latest[i]);
    sn_schema_release(fold->schema);
    sn_dict_release(fold->keys);
    free(fold->latest);
    free(fold);
}
