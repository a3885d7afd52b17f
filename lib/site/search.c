/* Finds episodes by id, or by a filter. */
#include "site/model.h"

#include <strings.h>

const sn_episode *sn_site_episode(const sn_site *site, const char *id)
{
    for (size_t i = site->episode_count; i-- > 0;)
        if (strcasecmp(site->episodes[i].id, id) == 0)
            return &site->episodes[i];
    return NULL;
}

static bool is_any_or(const char *wanted, const char *text)
{
    return wanted == NULL || strcasecmp(wanted, text) == 0;
}

static bool matches(sn_site *site, const sn_episode_filter *filter, const sn_episode *episode)
{
    if (episode->cleared_us < filter->span.start_us ||
        (filter->open && !sn_episode_is_open(episode)) ||
        (filter->unacknowledged && episode->acknowledged_us != SN_NEVER_US) ||
        !is_any_or(filter->severity, sn_episode_severity(episode)) ||
        !is_any_or(filter->kind, episode->kind))
        return false;
    if (filter->device != NULL && strcmp(episode->device, filter->device) != 0 &&
        !(filter->subtree && sn_site_is_within(site, episode->device, filter->device)))
        return false;
    if (!filter->causes)
        return true;
    const sn_diagnosis diagnosis = sn_site_diagnose(site, episode);
    return !diagnosis.switched_off && (diagnosis.cause == NULL || !episode->is_silence);
}

static size_t count_raised_before(const sn_site *site, int64_t time_us)
{
    size_t low = 0;
    for (size_t high = site->episode_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (site->episodes[middle].raised_us < time_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const sn_episode *sn_site_search(sn_site *site, const sn_episode_filter *filter, size_t *cursor)
{
    if (*cursor == 0)
        *cursor = site->episode_count - count_raised_before(site, filter->span.end_us);
    while (*cursor < site->episode_count) {
        const sn_episode *episode = &site->episodes[site->episode_count - ++*cursor];
        if (matches(site, filter, episode))
            return episode;
    }
    return NULL;
}
