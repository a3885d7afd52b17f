#include "chart/gaps.h"

#include <math.h>

enum {
    SIDE = 12,  /* waits on each side that show what is usual */
    RHYTHM = 4, /* so many long waits in a row are a slower period */
};

/* Short of missing one reading of a steady period. */
static const double leeway = 1.5;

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

/* The longest wait that would be no surprise around this cell. Jitter allows more. */
static double patience(const sn_timeline *timeline, size_t cell)
{
    double waits[2 * SIDE + 1];
    size_t count = 0;
    for (size_t i = cell > SIDE ? cell - SIDE : 1; i <= cell + SIDE && i < timeline->count; i++)
        waits[count++] = wait_before(timeline, i);
    const double usual = median(waits, count);
    for (size_t i = 0; i < count; i++)
        waits[i] = fabs(waits[i] - usual);
    return leeway * usual + 8 * median(waits, count);
}

static bool is_rhythm(const sn_timeline *timeline, size_t cell)
{
    const double least = wait_before(timeline, cell) / leeway;
    size_t alike = 0;
    for (size_t i = cell >= RHYTHM ? cell - RHYTHM + 1 : 1;
         i < cell + RHYTHM && i < timeline->count && alike < RHYTHM; i++)
        alike = wait_before(timeline, i) >= least ? alike + 1 : 0;
    return alike == RHYTHM;
}

bool sn_gap_before(const sn_timeline *timeline, size_t after, int64_t gap_us)
{
    const double wait = wait_before(timeline, after);
    if (gap_us > 0)
        return wait > (double)gap_us;
    const bool within_a_cell = wait < ldexp(1, (int)timeline->shift); /* where others are unseen */
    return !within_a_cell && !is_rhythm(timeline, after) && wait > patience(timeline, after);
}
