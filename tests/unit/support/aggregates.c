#include "support/aggregates.h"

#include "base/memory.h"
#include "support/test.h"

sn_aggregate_call test_call(const char *name, sn_type type)
{
    const sn_aggregate_function *function = sn_aggregate_find(sn_bytes_of(name));
    if (function == NULL)
        FAIL("no function %s", name);
    const bool takes_fraction = strstr(function->usage, "fraction") != NULL;
    const bool takes_count = strstr(function->usage, ", n)") != NULL;
    return (sn_aggregate_call){
        .function = function,
        .arguments = function->inputs + (takes_fraction || takes_count),
        .inputs = {type, type},
        .parameters = {takes_fraction ? sn_float(0.25) : sn_int(3)},
    };
}

test_group test_group_new(sn_aggregate_call call)
{
    test_group group = {0};
    sn_error err;
    ASSERT_OK(sn_aggregate_bind(&group.aggregate, &call, &err), err);
    group.state = sn_alloc(1, sn_aggregate_size(group.aggregate));
    return group;
}

void test_group_add(test_group *group, int64_t time_us, sn_value y, sn_value x, double weight)
{
    const sn_aggregate_rows rows = {
        .end = 1,
        .inputs = {sn_vector_constant(y, 1), sn_vector_constant(x, 1)},
        .times_us = &time_us,
        .weights = weight != 1 ? &weight : NULL,
        .groups = &group->state,
    };
    sn_aggregate_update(group->aggregate, &rows);
    sn_vector_release(rows.inputs[0]);
    sn_vector_release(rows.inputs[1]);
}

sn_value test_group_result(test_group *group)
{
    sn_value result;
    assert_true(sn_aggregate_result(group->aggregate, group->state, &group->scratch, &result));
    assert_int_equal(result.type, sn_aggregate_type(group->aggregate));
    return result;
}

const char *test_group_text(test_group *group)
{
    sn_buffer text = {0};
    sn_value_print(&text, test_group_result(group));
    sn_buffer_free(&group->scratch);
    group->scratch = text;
    return sn_buffer_string(&group->scratch);
}

test_group test_group_restored(const test_group *group, sn_aggregate_call call)
{
    sn_buffer saved = {0};
    sn_aggregate_save(group->aggregate, group->state, &saved);
    test_group copy = test_group_new(call);
    sn_cursor in = {.rest = sn_buffer_bytes(&saved)};
    sn_aggregate_restore(copy.aggregate, copy.state, &in);
    assert_true(!in.failed && in.rest.size == 0);
    sn_buffer_free(&saved);
    return copy;
}

void test_group_free(test_group *group)
{
    sn_aggregate_clear(group->aggregate, group->state);
    sn_aggregate_free(group->aggregate);
    sn_buffer_free(&group->scratch);
    free(group->state);
}
