/* site.h - a plant as its store shows it: the tree of devices, their states, and fault episodes,
 * with the diagnosis of snsite(1).
 *
 * It only reads, and any store will do. The first refresh reads every fault and later ones only
 * what has changed, so a server keeps one site and refreshes it for each request. All that the
 * functions return is borrowed until the next refresh. One thread at a time may use a site. */
#ifndef SN_SITE_SITE_H
#define SN_SITE_SITE_H

#include "site/devices.h"
#include "store/spans.h"

#define SN_SITE_NONE UINT32_MAX

enum { SN_EPISODE_ID_SIZE = 14 }; /* with the NUL */

typedef struct sn_site sn_site;

/* One rule's fault on one device, from its raise to its clear. */
typedef struct sn_episode {
    char id[SN_EPISODE_ID_SIZE]; /* "F" and 12 hex digits, the same in every store and run */
    bool is_system;              /* its severity; else general */
    bool is_silence, is_leak;    /* by its kind */
    bool is_superseded;          /* it ended with no clear, when its rule raised it afresh */
    const char *device, *rule, *kind, *message;
    int64_t since_us, raised_us;
    int64_t arrival_us;                 /* of the raise; SN_DAWN_US unless it was clocked */
    int64_t cleared_us;                 /* SN_NEVER_US while it is open */
    int64_t acknowledged_us;            /* SN_NEVER_US if it has not been */
    const char *acknowledged_by, *note; /* or "" */
} sn_episode;

/* What the tree makes of an episode. */
typedef struct {
    const sn_episode *cause; /* the silence above that explains or hides it; NULL if none does */
    const char *place;       /* the highest silent point, or else its own device */
    uint32_t dependants;     /* of a silence without a cause: the devices cut off below `place` */
    bool switched_off;       /* a silence whose feeding port is off, which is no failure */
    bool in_maintenance;     /* a window covers it: now if it is open, else its whole length */
    bool unsettled;          /* an open silence whose cause may yet turn out to lie higher up */
} sn_diagnosis;

typedef enum {
    SN_DEVICE_OFFLINE,
    SN_DEVICE_ONLINE,
    SN_DEVICE_NORMAL,
    SN_DEVICE_FAULT,
    SN_DEVICE_STATES,
} sn_device_state;

/* Why a device is offline. */
typedef enum {
    SN_ABSENCE_NONE,
    SN_ABSENCE_NEVER_HEARD,
    SN_ABSENCE_SILENT,       /* the failure is here, or on the cable that feeds it */
    SN_ABSENCE_CUT_OFF,      /* by a failure at `place` */
    SN_ABSENCE_SWITCHED_OFF, /* at the port that feeds `place` */
} sn_absence;

/* A device in the tree. Those below it are the ones after it, up to `end`. */
typedef struct {
    sn_device device;
    bool registered;             /* if not, it has only been heard */
    uint32_t parent, depth, end; /* the parent's index is SN_SITE_NONE at depth 0 */
    int64_t heard_us;            /* the time of its latest record, or SN_DAWN_US */
    sn_device_state state;
    sn_absence absence;
    uint32_t place; /* the index of the device that the absence is located at, or its own */
    bool in_maintenance;
    uint32_t open_faults;
    const sn_episode *fault; /* the gravest that is open, else the latest, else NULL */
} sn_site_node;

/* While it lasts, the faults of a device and of all below it notify nobody. */
typedef struct {
    int64_t id;
    const char *device; /* "" for the whole plant */
    sn_span span;
    bool covers_leaks; /* if not, they notify all the same */
    const char *who, *note;
} sn_maintenance;

/* Both are borrowed. Nothing is read until the first refresh. */
sn_site *sn_site_new(const char *path, const sn_log *log);
/* Catches up with the store, at this reading of the wall clock. After a failure the site is
 * empty, and may be refreshed again. */
SN_MUST_USE sn_status sn_site_refresh(sn_site *site, int64_t wall_us, sn_error *err);
void sn_site_free(sn_site *site); /* accepts NULL */

/* The time that the plant has reached: that of its newest record, running on if it is live. */
int64_t sn_site_now_us(const sn_site *site);
/* The id in sn_changes up to which the site has caught up. */
int64_t sn_site_change(const sn_site *site);

/* When a live pipeline last wrote, by the wall clock; SN_DAWN_US if none ever has. */
int64_t sn_site_heartbeat_us(const sn_site *site);

/* Parents come before their children, and those by port and name. Unregistered devices are last. */
const sn_site_node *sn_site_nodes(const sn_site *site, uint32_t *count);
const sn_site_node *sn_site_find(const sn_site *site, const char *device); /* or NULL */
/* Whether `device` is `top`, or below it. */
bool sn_site_is_within(const sn_site *site, const char *device, const char *top);
/* In order of their starts. */
const sn_maintenance *sn_site_windows(const sn_site *site, size_t *count);

/* Start from SN_EVERY_EPISODE. A string that is NULL matches all. */
typedef struct {
    sn_span span; /* it was open at some time in this */
    const char *device;
    bool subtree;                /* or one below that device */
    const char *severity, *kind; /* in any letter case */
    bool open, unacknowledged;   /* only those that are */
    bool causes;                 /* only failures that nothing else explains */
} sn_episode_filter;

#define SN_EVERY_EPISODE ((sn_episode_filter){.span = SN_ALL_TIME})

/* The next episode that matches, latest raise first, or NULL. *cursor starts at 0. */
const sn_episode *sn_site_search(sn_site *site, const sn_episode_filter *filter, size_t *cursor);
const sn_episode *sn_site_episode(const sn_site *site, const char *id); /* or NULL */
/* The episode that a raise at this time belongs to, or NULL. */
const sn_episode *sn_site_episode_at(const sn_site *site, const char *device, const char *rule,
                                     int64_t time_us);
/* The episode that superseded this one, or NULL. */
const sn_episode *sn_site_heir(const sn_site *site, const sn_episode *episode);
sn_diagnosis sn_site_diagnose(sn_site *site, const sn_episode *episode);

static inline bool sn_episode_is_open(const sn_episode *episode)
{
    return episode->cleared_us == SN_NEVER_US;
}

static inline const char *sn_episode_severity(const sn_episode *episode)
{
    return episode->is_system ? "system" : "general";
}

/* "offline", "online", "normal" or "fault". */
const char *sn_device_state_name(sn_device_state state);
/* Appends what there is to say beside the state, such as "cut off at MJ2", or nothing. */
void sn_site_remark(sn_buffer *out, const sn_site *site, const sn_site_node *node);

#endif
