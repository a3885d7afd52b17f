#include "query/flow.h"

#include "base/memory.h"

sn_flow *sn_flow_new(const sn_batch *rows, const sn_batch *beats, uint8_t role)
{
    sn_flow *flow = sn_alloc(1, sizeof *flow + beats->rows);

    atomic_init(&flow->references, 1);
    flow->rows = rows != NULL ? sn_batch_retain(rows) : NULL;
    flow->beats = sn_batch_retain(beats);
    memset(flow->roles, role, beats->rows);
    return flow;
}

sn_flow *sn_flow_with_rows(const sn_flow *flow, const sn_batch *rows)
{
    sn_flow *changed = sn_flow_new(rows, flow->beats, 0);

    memcpy(changed->roles, flow->roles, flow->beats->rows);
    return changed;
}

sn_flow *sn_flow_keep(const sn_flow *flow, const uint32_t *rows, uint32_t count)
{
    sn_flow *kept = sn_flow_new(NULL, flow->beats, 0);
    const uint32_t beats = flow->beats->rows;

    if (count > 0)
        kept->rows = sn_batch_take(flow->rows, rows, count);
    if (sn_flow_row_count(flow) == beats) {
        for (uint32_t i = 0; i < count; i++)
            kept->roles[rows[i]] = flow->roles[rows[i]];
        return kept;
    }
    for (uint32_t beat = 0, row = 0, next = 0; beat < beats; beat++) {
        if (!sn_flow_has_row(flow, beat)) {
            kept->roles[beat] = flow->roles[beat];
            continue;
        }
        if (next < count && rows[next] == row) {
            kept->roles[beat] = flow->roles[beat];
            next++;
        }
        row++;
    }
    return kept;
}

const sn_flow *sn_flow_settle(const sn_flow *flow)
{
    const uint32_t beats = flow->beats->rows;
    uint32_t rows[SN_BATCH_ROWS];
    uint32_t count = 0;

    if (memchr(flow->roles, SN_BEAT_SHOWN, beats) == NULL &&
        memchr(flow->roles, SN_BEAT_COUNTED, beats) == NULL)
        return sn_flow_retain(flow);
    for (uint32_t beat = 0, row = 0; beat < beats; row += sn_flow_has_row(flow, beat++))
        if ((flow->roles[beat] & SN_BEAT_COUNTED) != 0)
            rows[count++] = row;

    sn_flow *settled = sn_flow_keep(flow, count > 0 ? rows : NULL, count);
    for (uint32_t beat = 0; beat < beats; beat++)
        if (sn_flow_has_row(settled, beat))
            settled->roles[beat] = SN_BEAT_ROW;
    return settled;
}

const sn_flow *sn_flow_retain(const sn_flow *flow)
{
    sn_flow *shared = sn_unconst(flow);

    atomic_fetch_add(&shared->references, 1);
    return flow;
}

void sn_flow_release(const sn_flow *flow)
{
    sn_flow *shared = sn_unconst(flow);

    if (flow == NULL || atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    sn_batch_release(flow->rows);
    sn_batch_release(flow->beats);
    free(shared);
}
