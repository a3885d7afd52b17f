/* The binary heap, against a counting sort. */
#include "support/test.h"

#include "base/heap.h"
#include "base/random.h"

enum { ITEMS_MAX = 200 };

static bool is_less(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

static void every_item_leaves_once_and_in_order(void **state)
{
    (void)state;
    for (size_t total = 1; total <= ITEMS_MAX; total++) {
        sn_random random = {total};
        uint64_t heap[ITEMS_MAX];
        uint32_t copies[ITEMS_MAX] = {0};
        size_t count = 0;

        for (; count < total; count++) {
            const uint64_t item = sn_random_below(&random, total);
            copies[item]++;
            sn_heap_push(heap, count, &item, sizeof item, is_less);
        }
        for (uint64_t expected = 0; expected < total; expected++) {
            for (; copies[expected] > 0; copies[expected]--) {
                assert_int_equal(heap[0], expected);
                count--;
                sn_heap_replace_top(heap, count, &heap[count], sizeof *heap, is_less);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_item_leaves_once_and_in_order)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
