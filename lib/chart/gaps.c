#include "chart/gaps.h"

#include <math.h>

enum {
    SIDE = 8,     /* waits on each side that show what is usual */
    SIDE_MIN = 3, /* fewer might all be gaps themselves */
};

static double wait_before(const sn_timeline *timeline, size_t cell)
{
    return (double)(timeline->cells[cell].first_us - timeline->cells[cell - 1].last_us);
}

/* Sorts the numbers, and returns the lower of the middle ones. */
static double median(double *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const double number = numbers[i];
        size_t at = i;
        for (; at > 0 && numbers[at - 1] > number; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
    return count > 0 ? numbers[(count - 1) / 2] : 0;
}

/* The longest of the waits before the cells from `first` up to `end` that would be no surprise.
 * With a steady period, that is short of missing one reading; jitter allows more. */
static double patience(const sn_timeline *timeline, size_t first, size_t end)
{
    double waits[2 * SIDE + 1];
    const size_t count = end - first;
    for (size_t i = 0; i < count; i++)
        waits[i] = wait_before(timeline, first + i);
    const double usual = median(waits, count);
    /* A slightly longer wait that keeps coming is part of the rhythm, as with 1 or 2 s. */
    const double common = count > SIDE && waits[count - 3] < 3 * usual ? waits[count - 3] : usual;
    for (size_t i = 0; i < count; i++)
        waits[i] = fabs(waits[i] - usual);
    return 1.5 * common + 8 * median(waits, count);
}

bool sn_gap_before(const sn_timeline *timeline, size_t after, int64_t gap_us)
{
    const double wait = wait_before(timeline, after);
    if (gap_us > 0)
        return wait > (double)gap_us;
    if (wait < ldexp(1, (int)timeline->shift)) /* the cells hide such gaps anyway */
        return false;
    /* Each side is asked alone too, so that a change of period is no gap. */
    const size_t first = after > SIDE ? after - SIDE : 1;
    const size_t end = after + SIDE < timeline->count ? after + SIDE + 1 : timeline->count;
    return wait > patience(timeline, first, end) &&
           (after - first < SIDE_MIN || wait > patience(timeline, first, after)) &&
           (end - after - 1 < SIDE_MIN || wait > patience(timeline, after + 1, end));
}
