#include "store/spans.h"

#include "base/memory.h"

void sn_spans_add(sn_spans *spans, sn_span span)
{
    if (sn_span_is_empty(span))
        return;
    if (spans->count > 0) {
        sn_span *last = &spans->items[spans->count - 1];
        if (span.start_us <= last->end_us && last->start_us <= span.end_us) {
            *last = sn_span_hull(*last, span);
            return;
        }
    }
    spans->items = sn_grow(spans->items, &spans->capacity, spans->count + 1, sizeof span);
    spans->items[spans->count++] = span;
}

static int by_start(const void *left, const void *right)
{
    const sn_span *a = left, *b = right;
    return (a->start_us > b->start_us) - (a->start_us < b->start_us);
}

void sn_spans_tidy(sn_spans *spans)
{
    const size_t count = spans->count;
    if (count < 2)
        return;
    qsort(spans->items, count, sizeof(sn_span), by_start);
    spans->count = 0;
    for (size_t i = 0; i < count; i++)
        sn_spans_add(spans, spans->items[i]);
}

int64_t sn_spans_next(const sn_spans *spans, int64_t time_us)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (spans->items[middle].end_us <= time_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low < spans->count ? sn_later(time_us, spans->items[low].start_us) : SN_NEVER_US;
}
