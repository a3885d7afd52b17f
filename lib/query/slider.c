#include "query/slider.h"

#include "base/memory.h"

/* Makes room for one more cell, and returns how many places down the others have moved. */
static size_t make_room(sn_slider *slider, size_t cell_size)
{
    const size_t dropped = slider->first;

    if (slider->end < slider->capacity)
        return 0;
    if (dropped <= slider->capacity / 4) {
        slider->capacity += slider->capacity / 3 + 1;
        slider->cells = sn_resize(slider->cells, slider->capacity, cell_size);
        return 0;
    }
    memmove(slider->cells, slider->cells + dropped * cell_size,
            (slider->end - dropped) * cell_size);
    slider->first = 0;
    slider->split -= dropped;
    slider->entered -= dropped;
    slider->end -= dropped;
    return dropped;
}

sn_cell *sn_slider_insert(sn_slider *slider, const sn_tally *tally, size_t index)
{
    index -= make_room(slider, tally->cell_size);

    sn_cell *cell = sn_slider_at(slider, tally, index);
    if (index < slider->end)
        memmove(sn_slider_at(slider, tally, index + 1), cell,
                (slider->end - index) * tally->cell_size);
    slider->end++;
    return memset(cell, 0, tally->cell_size);
}

size_t sn_slider_after(const sn_slider *slider, const sn_tally *tally, int64_t time_us)
{
    size_t high = slider->end;

    for (size_t low = slider->entered; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (sn_slider_at(slider, tally, middle)->start_us > time_us)
            high = middle;
        else
            low = middle + 1;
    }
    return high;
}

sn_cell *sn_slider_newer(sn_slider *slider, const sn_tally *tally)
{
    if (slider->newer == NULL)
        slider->newer = sn_alloc(1, tally->cell_size);
    return slider->newer;
}

void sn_slider_enter(sn_slider *slider, const sn_tally *tally)
{
    /* Alone in the window, a cell is its own total. So a tumbling window never merges. */
    if (slider->entered == slider->first)
        slider->split++;
    else
        sn_tally_merge(tally, sn_slider_newer(slider, tally),
                       sn_slider_at(slider, tally, slider->entered));
    slider->entered++;
}

static void turn_over(sn_slider *slider, const sn_tally *tally)
{
    for (size_t i = slider->entered - 1; i > slider->first; i--)
        sn_tally_merge(tally, sn_slider_at(slider, tally, i - 1), sn_slider_at(slider, tally, i));
    slider->split = slider->entered;
    sn_tally_clear(tally, sn_slider_newer(slider, tally));
}

void sn_slider_drop(sn_slider *slider, const sn_tally *tally)
{
    if (tally->allocates)
        sn_tally_clear(tally, sn_slider_at(slider, tally, slider->first));
    slider->first++;
    if (slider->first > slider->entered)
        slider->split = slider->entered = slider->first;
    else if (slider->first == slider->split && slider->split < slider->entered)
        turn_over(slider, tally);
}

const sn_cell *sn_slider_total(sn_slider *slider, const sn_tally *tally, sn_cell *spare)
{
    const sn_cell *older = sn_slider_at(slider, tally, slider->first);

    if (slider->split == slider->entered)
        return older;
    if (tally->allocates) {
        sn_tally_clear(tally, spare);
        sn_tally_merge(tally, spare, older);
    } else {
        memcpy(spare, older, tally->cell_size);
    }
    sn_tally_merge(tally, spare, sn_slider_newer(slider, tally));
    return spare;
}

size_t sn_slider_memory(const sn_slider *slider, const sn_tally *tally)
{
    size_t memory = (slider->capacity + (slider->newer != NULL)) * tally->cell_size;

    for (size_t i = slider->first; tally->allocates && i < slider->end; i++)
        memory += sn_tally_memory(tally, sn_slider_at(slider, tally, i));
    return memory + (slider->newer != NULL ? sn_tally_memory(tally, slider->newer) : 0);
}

void sn_slider_save(const sn_slider *slider, const sn_tally *tally, sn_buffer *out)
{
    sn_buffer_put_u64(out, slider->split - slider->first);
    sn_buffer_put_u64(out, slider->entered - slider->first);
    sn_buffer_put_u64(out, slider->end - slider->first);
    for (size_t i = slider->first; i < slider->end; i++)
        sn_tally_save(tally, sn_slider_at(slider, tally, i), out);
    sn_buffer_put_u8(out, slider->newer != NULL);
    if (slider->newer != NULL)
        sn_tally_save(tally, slider->newer, out);
}

void sn_slider_load(sn_slider *slider, const sn_tally *tally, sn_cursor *in)
{
    const uint64_t split = sn_cursor_u64(in);
    const uint64_t entered = sn_cursor_u64(in);
    const uint64_t count = sn_cursor_u64(in);

    in->failed |= split > entered || entered > count || (split == 0 && entered > 0);
    while (!in->failed && slider->end < count)
        sn_tally_load(tally, sn_slider_insert(slider, tally, slider->end), in);
    if (sn_cursor_u8(in) != 0)
        sn_tally_load(tally, sn_slider_newer(slider, tally), in);
    if (!in->failed) {
        slider->split = split;
        slider->entered = entered;
    }
}

void sn_slider_free(sn_slider *slider, const sn_tally *tally)
{
    for (size_t i = slider->first; tally->allocates && i < slider->end; i++)
        sn_tally_clear(tally, sn_slider_at(slider, tally, i));
    if (slider->newer != NULL)
        sn_tally_clear(tally, slider->newer);
    free(slider->newer);
    free(slider->cells);
    *slider = (sn_slider){0};
}
