/* model.h - the site as its files share it. site.c follows the store, episodes.c pairs raises with
 * clears, search.c finds those, nodes.c grows the tree, status.c and diagnosis.c judge it, and
 * ports.c reads switches. */
#ifndef SN_SITE_MODEL_H
#define SN_SITE_MODEL_H

#include "base/map.h"
#include "site/site.h"
#include "store/cohort.h"

/* What is kept of a device from one refresh to the next. */
typedef struct {
    uint32_t *silences; /* its episodes of silence, in order */
    size_t silence_count, silence_capacity;
    int64_t written_us; /* when a live load last stored its readings; 0 if that is not known */
} sn_site_track;

/* One rule on one device. */
typedef struct {
    const char *device, *rule;
    uint32_t last; /* its latest episode, or SN_SITE_NONE */
    struct {
        int64_t time_us, arrival_us;
    } stray; /* a clear that found nothing open */
} sn_site_alarm;

/* What is kept beside each episode. */
typedef struct {
    sn_site_alarm *alarm;
    uint32_t previous; /* of the same alarm */
    bool switched_off; /* as it was found for the port with this key */
    uint64_t port_key;
} sn_episode_notes;

typedef struct {
    int64_t acknowledged_us, closed_us;
    const char *who, *note;
} sn_acknowledgement;

/* Where a node's feeding port is reported. It is looked for on first use. */
typedef struct {
    bool sought;
    sn_stream stream; /* zeroed if nowhere */
    sn_cohort parent;
    uint32_t column;
} sn_site_port;

struct sn_site {
    const char *path;
    const sn_log *log;
    sn_db *db; /* NULL until the first refresh, and after a failure */
    int64_t wall_us, now_us, heartbeat_us;
    int64_t change, acknowledgement; /* the last ids that have been read */
    bool is_judged;                  /* rules have written to the store */

    sn_map *texts;  /* of char *: strings that never move */
    sn_map *tracks; /* by device */
    sn_map *alarms; /* by device and rule */
    sn_dict *acknowledged;
    sn_acknowledgement *acknowledgements; /* by the code of the episode's id in `acknowledged` */
    size_t acknowledgement_capacity;
    sn_episode *episodes; /* in order of their raises */
    sn_episode_notes *notes;
    size_t episode_count, episode_capacity, note_capacity;

    /* Each refresh makes these afresh. */
    sn_site_node *nodes;
    sn_site_port *ports;
    sn_dict *names; /* a name's code is the index of its node */
    uint32_t node_count;
    sn_maintenance *windows;
    size_t window_count, window_capacity;
};

/* A copy that lasts until the site is emptied. */
const char *sn_site_keep(const sn_site *site, sn_bytes text);
sn_site_track *sn_site_track_of(const sn_site *site, const char *device);
/* Whether a window covers all of `span` for the device. */
bool sn_site_is_maintained(const sn_site *site, const char *device, sn_span span, bool is_leak);
bool sn_site_is_maintained_now(const sn_site *site, const char *device, bool is_leak);

/* These three read within the caller's transaction. The first reads the faults from a time on. */
void sn_site_read_episodes(sn_site *site, int64_t from_us);
/* Returns the earliest raise that a new acknowledgement bears on, or SN_NEVER_US. */
int64_t sn_site_read_acknowledgements(sn_site *site);
void sn_site_read_nodes(sn_site *site, bool has_register);
void sn_site_drop_nodes(sn_site *site);

/* Gives each node its state. */
void sn_site_judge(sn_site *site);
/* Whether the node's parent reported its port as not in use, in the `length_us` up to `time_us` or
 * up to the parent's latest record, whichever is earlier. */
bool sn_site_port_was_off(sn_site *site, uint32_t node, int64_t time_us, int64_t length_us);

static inline bool sn_site_was_heard(const sn_site_node *node)
{
    return node->heard_us != SN_DAWN_US;
}

/* Whether an open silence is belied by later records, as when its rule has forgotten it. */
static inline bool sn_site_has_outlived(const sn_site_node *node, const sn_episode *silence)
{
    return node->heard_us > silence->raised_us + SN_MINUTE_US;
}

#endif
