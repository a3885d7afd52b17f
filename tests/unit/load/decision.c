#include "load/decision.h"

#include "base/memory.h"
#include "base/random.h"
#include "support/near.h"

#include <stdio.h>
#include <time.h>

enum { SMALL = 7, SMALL_NODES = 2, POINTS = 3, STEPS = 20, ROUNDS = 150 };

static sn_load_plan decide(const sn_load_measurements *measurements)
{
    sn_load_plan plan;
    sn_error err;

    ASSERT_OK(sn_load_decide(measurements, &plan, NULL, &err), err);
    return plan;
}

TEST(protected_records_come_first_and_then_the_heavier_class)
{
    static const uint32_t classes[] = {0, 1, 2};
    const sn_load_node node = {.cpu = 1};
    const sn_load_operator operators[] = {
        {.source_rate = 20, .selectivity = 1},
        {.source_rate = 60, .selectivity = 1, .priority = 5, .drops = true, .keep = 1},
        {.source_rate = 60, .selectivity = 1, .priority = 1, .drops = true, .keep = 1},
        {.inputs = classes, .input_count = 3, .selectivity = 1, .drops = true, .keep = 1},
        {.inputs = &(uint32_t){3}, .input_count = 1, .cost_s = 0.01, .selectivity = 1, .weight = 1},
    };
    sn_load_plan plan = decide(&(sn_load_measurements){&node, 1, operators, 5, 1, 1});

    ASSERT_NEAR(60 * plan.keep[1], 60, 1e-6);
    ASSERT_NEAR(60 * plan.keep[2], 20, 1e-6);
    ASSERT_NEAR(plan.keep[3], 1, 0);
    ASSERT_NEAR(plan.demand[0], 1.4, 1e-9);
    assert_true(plan.changed && plan.fits);
    sn_load_plan_free(&plan);
}

/* The next fraction for a drop point before one node that is asked for `demand`. */
static double next_keep(double demand, double keep, double least_keep, bool fits)
{
    const sn_load_node node = {.cpu = 1};
    const sn_load_operator operators[] = {
        {.source_rate = demand,
         .selectivity = 1,
         .drops = true,
         .keep = keep,
         .least_keep = least_keep},
        {.inputs = &(uint32_t){0}, .input_count = 1, .cost_s = 1, .selectivity = 1, .weight = 1},
    };
    sn_load_plan plan = decide(&(sn_load_measurements){&node, 1, operators, 2, 0.9, 0.7});
    const double next = plan.keep[0];

    assert_int_equal(plan.fits, fits);
    assert_int_equal(plan.changed, fabs(next - keep) > 1e-6);
    sn_load_plan_free(&plan);
    return next;
}

TEST(fractions_change_only_when_the_load_leaves_the_band)
{
    ASSERT_NEAR(next_keep(0.89, 1, 0, true), 1, 0);
    ASSERT_NEAR(next_keep(2, 1, 0, true), 0.4, 1e-6);
    ASSERT_NEAR(next_keep(2.2, 0.4, 0, true), 0.4, 0);
    ASSERT_NEAR(next_keep(1.8, 0.4, 0, true), 0.4, 0);
    ASSERT_NEAR(next_keep(2.5, 0.4, 0, true), 0.32, 1e-6);
    ASSERT_NEAR(next_keep(1.6, 0.4, 0, true), 0.5, 1e-6);
    ASSERT_NEAR(next_keep(0.79, 0.95, 0, true), 1, 0);
}

TEST(the_tolerated_loss_is_never_passed)
{
    ASSERT_NEAR(next_keep(2, 1, 0.75, false), 0.75, 1e-6);
    ASSERT_NEAR(next_keep(2, 1, 1, false), 1, 0);
}

typedef struct {
    sn_load_node *nodes;
    sn_load_operator *operators;
    uint32_t (*inputs)[2];
    sn_load_measurements measured;
} world;

/* Groups of `family` operators, each a source and what reads it; some read two others. */
static world random_world(sn_random *random, uint32_t nodes, uint32_t count, uint32_t family)
{
    world w = {.nodes = sn_alloc(nodes, sizeof *w.nodes),
               .operators = sn_alloc(count, sizeof *w.operators),
               .inputs = sn_alloc(count, sizeof *w.inputs)};

    for (uint32_t node = 0; node < nodes; node++)
        w.nodes[node] = (sn_load_node){.cpu = (0.5 + sn_random_fraction(random)) * count / nodes,
                                       .bandwidth = 4e4 * count / nodes};
    for (uint32_t at = 0; at < count; at++) {
        const uint32_t rank = at % family;
        const uint32_t inputs = rank == 0 ? 0 : sn_random_below(random, 6) == 0 ? 2 : 1;

        for (uint32_t i = 0; i < inputs; i++)
            w.inputs[at][i] = at - 1 - (uint32_t)sn_random_below(random, rank);
        w.operators[at] = (sn_load_operator){
            .node = (uint32_t)sn_random_below(random, nodes),
            .inputs = w.inputs[at],
            .input_count = inputs,
            .source_rate = rank == 0 ? 500 + 1000 * sn_random_fraction(random) : 0,
            .cost_s = rank == 0 ? 0 : 0.004 * sn_random_fraction(random),
            .selectivity = 0.5 + 0.5 * sn_random_fraction(random),
            .record_bytes = 100 * sn_random_fraction(random),
            .weight = rank == 0 ? 0 : (double)sn_random_below(random, 5),
            .keep = 1};
    }
    w.measured = (sn_load_measurements){w.nodes, nodes, w.operators, count, 1, 1};
    return w;
}

static void free_world(world *w)
{
    free(w->nodes);
    free(w->operators);
    free(w->inputs);
}

/* The weighted output when each operator passes that share of what reaches it, or -1 if a node
 * is overloaded. With `absolute`, shares count from `unshed`. `sent` gets the rates. */
static double simulate(const world *w, const double *share, const double *unshed, double *sent)
{
    double cpu[SMALL_NODES] = {0}, bytes = 0, output = 0;
    bool crossed[SMALL] = {false}, fits = true;

    for (uint32_t at = 0; at < SMALL; at++) {
        const sn_load_operator *op = &w->operators[at];
        double taken = op->source_rate;

        for (uint32_t i = 0; i < op->input_count; i++) {
            taken += sent[op->inputs[i]];
            crossed[op->inputs[i]] |= w->operators[op->inputs[i]].node != op->node;
        }
        cpu[op->node] += taken * op->cost_s;
        sent[at] = fmin(taken * op->selectivity, share[at] * unshed[at]);
        output += op->weight * sent[at];
    }
    for (uint32_t at = 0; at < SMALL; at++)
        bytes += crossed[at] ? sent[at] * w->operators[at].record_bytes : 0;
    for (uint32_t node = 0; node < SMALL_NODES; node++)
        fits &= fmax(cpu[node] / w->nodes[node].cpu, bytes / w->nodes[node].bandwidth) < 1.00001;
    return fits ? output : -1;
}

static double best_on_a_grid(const world *w, const uint32_t *points, const double *unshed)
{
    double share[SMALL], sent[SMALL], best = -1;

    for (uint32_t at = 0; at < SMALL; at++)
        share[at] = 1;
    for (uint32_t code = 0; code < STEPS * STEPS * STEPS; code++) {
        for (uint32_t i = 0, rest = code; i < POINTS; i++, rest /= STEPS)
            share[points[i]] = (1.0 + rest % STEPS) / STEPS;
        best = fmax(best, simulate(w, share, unshed, sent));
    }
    return best;
}

TEST(no_fractions_on_a_grid_give_more_output_than_the_plan)
{
    uint32_t shedding = 0;

    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sn_random random = {seed};
        world w = random_world(&random, SMALL_NODES, SMALL, SMALL);
        const uint32_t points[POINTS] = {0, 1 + (uint32_t)sn_random_below(&random, 2),
                                         3 + (uint32_t)sn_random_below(&random, 3)};
        double boundless[SMALL], unshed[SMALL], sent[SMALL];

        for (uint32_t at = 0; at < SMALL; at++)
            boundless[at] = 1e9;
        simulate(&w, boundless, boundless, unshed);
        for (uint32_t i = 0; i < POINTS; i++)
            w.operators[points[i]].drops = true;

        sn_load_plan plan = decide(&w.measured);
        const double output = simulate(&w, plan.keep, unshed, sent);
        assert_true(output > 0);
        assert_true(output >= best_on_a_grid(&w, points, unshed) * (1 - 1e-5));
        shedding += plan.changed;
        sn_load_plan_free(&plan);
        free_world(&w);
    }
    assert_true(shedding > ROUNDS / 3);
}

/* With SN_LOAD_OPERATORS set, this is the benchmark of the decision. */
TEST(a_hundred_overloaded_nodes_are_all_relieved)
{
    const char *wanted = getenv("SN_LOAD_OPERATORS");
    const uint32_t count = wanted != NULL ? (uint32_t)strtoul(wanted, NULL, 10) : 1000;
    world w = random_world(&(sn_random){1}, 100, count, 20);

    for (uint32_t at = 0; at < count; at += 4)
        w.operators[at].drops = true;

    const clock_t start = clock();
    sn_load_plan plan = decide(&w.measured);
    printf("decided in %.3f s\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    assert_true(plan.changed && plan.fits);
    sn_load_plan_free(&plan);
    free_world(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(protected_records_come_first_and_then_the_heavier_class),
        cmocka_unit_test(fractions_change_only_when_the_load_leaves_the_band),
        cmocka_unit_test(the_tolerated_loss_is_never_passed),
        cmocka_unit_test(no_fractions_on_a_grid_give_more_output_than_the_plan),
        cmocka_unit_test(a_hundred_overloaded_nodes_are_all_relieved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
