/* rules_taps.h - how each stream of the input reaches the rules of a graph. */
#ifndef SN_QUERY_RULES_TAPS_H
#define SN_QUERY_RULES_TAPS_H

#include "query/graph.h"
#include "query/rules.h"

/* One stream that one operator of rules depends on. */
typedef struct {
    sn_source_operator *source;
    /* Gets one beat for each of the stream's, in order, and judges each by itself. NULL if the
     * stream reaches it in some other way, and so has to stay whole. */
    sn_rules *rules;
    int64_t silence_us; /* as in sn_vigil */
    sn_buffer needs;    /* the rules append their verdicts */

    uint32_t stream; /* these two are the user's: SN_DICT_ABSENT and 0 at first */
    uint64_t judged;
} sn_rule_tap;

typedef struct {
    sn_rule_tap *items;
    size_t count, capacity;
} sn_rule_taps;

/* Finds the taps, tells `log` of the rules that keep streams whole, and cuts off every operator
 * that leads to no tap's verdicts. Free the taps once the graph has stopped running. */
sn_rule_taps sn_rule_taps_open(sn_graph *graph, const char *path, const sn_log *log);
/* The first join on the way from a tap's source to `op`, counting back; or NULL. */
sn_operator *sn_join_before(const sn_operator *op);
void sn_rule_taps_free(sn_rule_taps *taps); /* leaves them empty */

#endif
