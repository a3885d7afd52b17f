#include "alert/dispatch.h"

#include "alert/notice.h"
#include "base/memory.h"

#include <stdio.h>
#include <strings.h>

#define SETTLE_US SN_SECOND_US
#define SETTLE_MOST_US (5 * SN_SECOND_US)

/* An alarm as it stands now. */
typedef struct standing {
    sn_followed *alarm;
    sn_episode episode; /* with no device if there is nothing to decide */
    sn_diagnosis diagnosis;
    struct standing *first_dependant, *next_dependant; /* silences that this one explains */
} standing;

typedef struct {
    sn_book *book;
    const sn_routes *routes;
    sn_site *site;
    int64_t now_us;
    const sn_log *log;
} dispatcher;

static sn_episode own_episode(const char *kind, const char *message, int64_t raised_us)
{
    sn_episode episode = {.is_system = true,
                          .device = "snalert",
                          .rule = kind,
                          .kind = kind,
                          .message = message,
                          .since_us = raised_us,
                          .raised_us = raised_us,
                          .cleared_us = SN_NEVER_US,
                          .acknowledged_us = SN_NEVER_US};
    snprintf(episode.id, sizeof episode.id, "%s", kind);
    return episode;
}

void sn_dispatch_own(sn_book *book, const char *kind, const char *message, int64_t now_us)
{
    sn_followed *alarm = sn_book_find(book, kind);
    if (message == NULL) {
        if (alarm != NULL)
            alarm->cleared_us = sn_earlier(alarm->cleared_us, now_us);
        return;
    }
    if (alarm == NULL || alarm->done) {
        const sn_episode episode = own_episode(kind, message, now_us);
        alarm = sn_book_follow(book, &episode, now_us);
        sn_followed_forget_tellings(alarm);
        alarm->raised_us = alarm->seen_us = now_us;
        alarm->cleared_us = SN_NEVER_US;
        alarm->done = false;
    }
    free(alarm->message);
    alarm->message = sn_strdup(message);
}

static bool is_grave(const sn_episode *episode)
{
    return episode->is_system || episode->is_leak;
}

static void post(sn_book *book, const sn_alert_route *route, const sn_notice_facts *facts)
{
    char *notice = sn_notice_compose(facts);
    for (size_t i = 0; i < route->channel_count; i++) {
        sn_letter *letter = sn_book_post(book, facts->episode->id, route->name, notice);
        letter->channel = i;
        letter->queued_us = facts->now_us;
        letter->is_urgent = facts->event != SN_NOTICE_CLEARED && is_grave(facts->episode);
    }
    free(notice);
}

void sn_dispatch_test(sn_book *book, const sn_routes *routes, const sn_alert_route *route,
                      int64_t now_us)
{
    const sn_episode episode = own_episode("test", "this route works; nothing is wrong", now_us);
    post(book, route,
         &(sn_notice_facts){SN_NOTICE_TEST, routes->site, route->name, &episode, episode.device, 0,
                            NULL, now_us});
}

/* The all-clear names the place that the alarm named. */
static void tell(const dispatcher *d, const standing *s, const sn_alert_route *route,
                 sn_notice_event event)
{
    sn_followed *alarm = s->alarm;
    if (event != SN_NOTICE_CLEARED) {
        free(alarm->place);
        alarm->place = sn_strdup(s->diagnosis.place);
        alarm->dependants = s->diagnosis.dependants;
    }
    const sn_site_node *node = d->site != NULL ? sn_site_find(d->site, alarm->place) : NULL;
    post(d->book, route,
         &(sn_notice_facts){event, d->routes->site, route->name, &s->episode, alarm->place,
                            alarm->dependants, node != NULL ? &node->device : NULL, d->now_us});
    sn_followed_tell(alarm, route->name, d->now_us);
}

static bool lists(const char *list, const char *word)
{
    for (sn_bytes rest = sn_bytes_of(list), item; sn_bytes_split(&rest, ',', &item);)
        if (sn_bytes_is_word(sn_bytes_trim(item), word))
            return true;
    return false;
}

static bool chooses(const dispatcher *d, const sn_alert_route *route, const sn_episode *episode)
{
    return (route->severity == NULL ||
            strcasecmp(route->severity, sn_episode_severity(episode)) == 0) &&
           (route->kinds == NULL || lists(route->kinds, episode->kind)) &&
           (route->subtree == NULL ||
            (d->site != NULL && sn_site_is_within(d->site, episode->device, route->subtree)));
}

/* Whoever would have heard of a dependant hears of its cause instead. */
static bool concerns(const dispatcher *d, const sn_alert_route *route, const standing *s)
{
    bool concerned = chooses(d, route, &s->episode);
    for (const standing *below = s->first_dependant; !concerned && below != NULL;
         below = below->next_dependant)
        concerned = chooses(d, route, &below->episode);
    return concerned && sn_hours_hold(&route->hours, sn_zone_to_local(d->routes->zone, d->now_us));
}

/* A cable's failure is noticed at one device below it, whose window does not cover the others. */
static bool is_maintained(const standing *s)
{
    return s->diagnosis.in_maintenance &&
           (s->first_dependant == NULL || strcmp(s->diagnosis.place, s->episode.device) == 0);
}

static bool is_quiet(const standing *s, bool was_told)
{
    const sn_diagnosis *diagnosis = &s->diagnosis;
    const bool hidden =
        diagnosis->cause != NULL && (s->episode.is_silence || !s->episode.is_system || was_told);
    return hidden || diagnosis->switched_off || is_maintained(s) ||
           s->episode.acknowledged_us != SN_NEVER_US;
}

static bool is_held(const dispatcher *d, const standing *s)
{
    return s->diagnosis.unsettled && d->now_us - s->alarm->seen_us < d->routes->hold_us;
}

/* A commit can fall between a box's record and the clear that it brings, or between two streams of
 * a backlog, and then shows each device below as silent by itself. So what is found of a silence
 * must stand until the pipeline has written again, or has had the time to. */
static bool is_settling(const dispatcher *d, const standing *s)
{
    sn_followed *alarm = s->alarm;
    if (!d->book->looks_again || !s->episode.is_silence || alarm->told_count > 0)
        return false;
    const uint32_t extent = s->diagnosis.cause == NULL ? s->diagnosis.dependants + 1 : 0;
    if (extent != alarm->finding.extent)
        alarm->finding.since_us = d->now_us;
    alarm->finding.extent = extent;
    const sn_span wait = {alarm->finding.since_us, alarm->finding.since_us + SETTLE_MOST_US};
    return extent > 0 && sn_span_holds(wait, d->now_us) &&
           sn_site_heartbeat_us(d->site) < wait.start_us + SETTLE_US;
}

static void warn_if_unrouted(const dispatcher *d, const standing *s)
{
    if (s->alarm->seen_us != d->now_us || !is_grave(&s->episode) || is_quiet(s, false))
        return;
    for (size_t i = 0; i < d->routes->count; i++)
        if (concerns(d, &d->routes->routes[i], s))
            return;
    sn_warn(d->log, "nobody is told of %s at '%s': no route that is on duty takes it",
            s->episode.kind, s->diagnosis.place);
}

/* Reminders would only pile up behind a channel that is down, so they wait for one that is not. */
static bool is_stuck(const sn_book *book, const char *fault, const sn_alert_route *route)
{
    uint32_t waiting = 0;
    for (const sn_letter *l = book->letters; l != NULL && l < book->letters + book->letter_count;
         l++)
        if (l->ended_us == 0 && l->channel < route->channel_count && strcmp(l->fault, fault) == 0 &&
            strcmp(l->route, route->name) == 0)
            waiting |= 1U << l->channel;
    return waiting == (1U << route->channel_count) - 1;
}

static void decide(const dispatcher *d, const standing *s, const sn_alert_route *route)
{
    const sn_episode *episode = &s->episode;
    const bool is_open = sn_episode_is_open(episode);
    const sn_telling *told = sn_followed_telling(s->alarm, route->name);
    const int64_t age_us =
        is_open ? d->now_us - s->alarm->seen_us : episode->cleared_us - episode->raised_us;
    if (!is_quiet(s, told != NULL) && !is_held(d, s) && concerns(d, route, s)) {
        if (told == NULL && (route->after_us == 0 || age_us >= route->after_us))
            tell(d, s, route, route->after_us > 0 ? SN_NOTICE_ESCALATED : SN_NOTICE_RAISED);
        else if (told != NULL && is_open && route->repeat_us > 0 &&
                 d->now_us - told->time_us >= route->repeat_us &&
                 !is_stuck(d->book, episode->id, route))
            tell(d, s, route, SN_NOTICE_REPEATED);
    }
    if (!is_open && sn_followed_telling(s->alarm, route->name) != NULL)
        tell(d, s, route, SN_NOTICE_CLEARED);
}

/* Those who have been told of a place need not be told again because another episode now stands
 * for it. */
static void hand_over(sn_followed *from, sn_followed *to)
{
    for (size_t i = 0; i < from->told_count; i++)
        sn_followed_tell(to, from->told[i].route, from->told[i].time_us);
    free(to->place);
    to->place = sn_strdup(from->place);
    to->dependants = from->dependants;
    to->seen_us = sn_earlier(to->seen_us, from->seen_us);
    sn_followed_forget_tellings(from);
}

static bool is_plant_maintained(const dispatcher *d)
{
    size_t count = 0;
    const sn_maintenance *windows = d->site != NULL ? sn_site_windows(d->site, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (windows[i].device[0] == '\0' && sn_span_holds(windows[i].span, d->now_us))
            return true;
    return false;
}

static void assess_own(const dispatcher *d, standing *s)
{
    s->episode = own_episode(s->alarm->rule, s->alarm->message, s->alarm->raised_us);
    s->episode.cleared_us = s->alarm->cleared_us;
    s->diagnosis =
        (sn_diagnosis){.place = s->episode.device, .in_maintenance = is_plant_maintained(d)};
}

/* Another episode stands for the alarm once a backfill has moved its raise back, or its rule has
 * raised it afresh. That is news only if it came live, and so is followed already. */
static void retire(const dispatcher *d, sn_followed *alarm, const sn_episode *heir)
{
    if (heir->raised_us < alarm->raised_us || sn_book_find(d->book, heir->id) == NULL)
        hand_over(alarm, sn_book_follow(d->book, heir, d->now_us));
    alarm->done = alarm->changed = true;
}

/* A recovery has removed its raise. If that was only moved on, the open episode stands for it.
 * Otherwise just those who were told of it hear that it is over, as after an acknowledgement. */
static void withdraw(const dispatcher *d, standing *s)
{
    sn_followed *alarm = s->alarm;
    const sn_episode *open = sn_site_episode_at(d->site, alarm->device, alarm->rule, SN_NEVER_US);
    if (open != NULL) {
        hand_over(alarm, sn_book_follow(d->book, open, d->now_us));
        alarm->done = alarm->changed = true;
        return;
    }
    sn_warn(d->log, "fault %s of '%s' is no longer in the store", alarm->id, alarm->device);
    s->episode = own_episode(alarm->rule, "withdrawn: no longer in the store", alarm->raised_us);
    s->episode.device = alarm->device;
    s->episode.is_system = false;
    s->episode.cleared_us = s->episode.acknowledged_us = d->now_us;
    memcpy(s->episode.id, alarm->id, sizeof alarm->id);
}

static void assess(const dispatcher *d, standing *s)
{
    sn_followed *alarm = s->alarm;
    const sn_episode *episode =
        sn_site_episode_at(d->site, alarm->device, alarm->rule, alarm->raised_us);
    if (episode != NULL && episode->is_superseded)
        episode = sn_site_heir(d->site, episode);
    if (episode == NULL) {
        withdraw(d, s);
        return;
    }
    if (strcmp(episode->id, alarm->id) != 0) {
        retire(d, alarm, episode);
        return;
    }
    s->episode = *episode;
    s->diagnosis = sn_site_diagnose(d->site, episode);
    if (s->diagnosis.cause == NULL || !sn_episode_is_open(s->diagnosis.cause))
        return;
    sn_followed *cause = sn_book_follow(d->book, s->diagnosis.cause, d->now_us);
    if (episode->is_silence && alarm->told_count > 0 && cause->told_count == 0 &&
        strcmp(alarm->place, s->diagnosis.place) == 0)
        hand_over(alarm, cause);
}

static void group(const sn_book *book, standing *all)
{
    for (standing *s = all; s < all + book->alarm_count; s++) {
        const uint32_t cause = s->episode.is_silence && s->diagnosis.cause != NULL
                                   ? sn_dict_find(book->ids, sn_bytes_of(s->diagnosis.cause->id))
                                   : SN_DICT_ABSENT;
        if (cause == SN_DICT_ABSENT || s->diagnosis.in_maintenance)
            continue;
        s->next_dependant = all[cause].first_dependant;
        all[cause].first_dependant = s;
    }
}

void sn_dispatch(sn_book *book, const sn_routes *routes, sn_site *site, int64_t now_us,
                 const sn_log *log)
{
    const dispatcher d = {book, routes, site, now_us, log};
    standing *all = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < book->alarm_count; i++) {
        all = sn_grow(all, &capacity, i + 1, sizeof *all);
        all[i].alarm = book->alarms[i];
        if (!all[i].alarm->done && all[i].alarm->message != NULL)
            assess_own(&d, &all[i]);
        else if (!all[i].alarm->done && site != NULL)
            assess(&d, &all[i]);
    }
    if (all == NULL)
        return;
    group(book, all);
    for (standing *s = all; s < all + book->alarm_count; s++) {
        if (s->episode.device == NULL)
            continue;
        warn_if_unrouted(&d, s);
        if (is_settling(&d, s))
            continue;
        for (size_t i = 0; i < routes->count; i++)
            decide(&d, s, &routes->routes[i]);
        if (!sn_episode_is_open(&s->episode))
            s->alarm->done = s->alarm->changed = true;
    }
    free(all);
}
