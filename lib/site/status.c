/* Gives each node its state, and says where an absence is located. */
#include "site/model.h"

#include "base/memory.h"

#define OVERDUE_LEAST_US (30 * SN_SECOND_US)

enum { OVERDUE_PERIODS = 3 };

/* A time far ahead of the wall clock is a device's mistake, and moves nothing. */
static int64_t later_if_sane(const sn_site *site, int64_t time_us, int64_t candidate_us)
{
    return candidate_us <= site->wall_us + SN_DAY_US ? sn_later(time_us, candidate_us) : time_us;
}

static int64_t plant_time_us(const sn_site *site)
{
    int64_t now_us = SN_DAWN_US, written_us = 0;
    for (uint32_t i = 0; i < site->node_count; i++) {
        const sn_site_node *node = &site->nodes[i];
        now_us = later_if_sane(site, now_us, node->heard_us);
        written_us = sn_later(written_us, sn_site_track_of(site, node->device.name)->written_us);
    }
    if (now_us != SN_DAWN_US && site->heartbeat_us != SN_DAWN_US)
        now_us += sn_later(0, site->wall_us - (written_us > 0 ? written_us : site->heartbeat_us));
    if (site->episode_count > 0)
        now_us = later_if_sane(site, now_us, site->episodes[site->episode_count - 1].raised_us);
    return now_us != SN_DAWN_US ? now_us : site->wall_us;
}

/* Where it is known when a device's records were stored, its own clock does not matter. */
static bool is_overdue(const sn_site *site, const sn_site_node *node)
{
    const int64_t written_us = sn_site_track_of(site, node->device.name)->written_us;
    const int64_t quiet_us =
        written_us > 0 ? site->wall_us - written_us : site->now_us - node->heard_us;
    return sn_site_was_heard(node) && node->device.period_us > 0 &&
           quiet_us > sn_later(OVERDUE_LEAST_US, OVERDUE_PERIODS * node->device.period_us);
}

static int gravity(const sn_episode *episode)
{
    return sn_episode_is_open(episode) ? 1 + episode->is_system + 2 * episode->is_leak : 0;
}

static void take_faults(sn_site *site)
{
    for (uint32_t i = 0; i < sn_map_count(site->alarms); i++) {
        const sn_site_alarm *alarm = sn_map_item(site->alarms, i);
        sn_site_node *node = sn_unconst(sn_site_find(site, alarm->device));
        if (node == NULL || alarm->last == SN_SITE_NONE)
            continue;
        const sn_episode *episode = &site->episodes[alarm->last];
        if (node->fault == NULL || gravity(episode) > gravity(node->fault) ||
            (gravity(episode) == gravity(node->fault) && episode > node->fault))
            node->fault = episode;
        node->open_faults += sn_episode_is_open(episode);
        if (episode->is_silence && sn_episode_is_open(episode) &&
            !sn_site_has_outlived(node, episode))
            node->absence = SN_ABSENCE_SILENT;
    }
}

/* Whether a failure can lie at each node: it is absent, and so is all below one that never speaks,
 * such as a cable. The caller frees the result. */
static bool *find_silent_points(sn_site *site)
{
    bool *silent = sn_alloc(site->node_count, sizeof *silent);
    for (uint32_t i = site->node_count; i-- > 0;) {
        sn_site_node *node = &site->nodes[i];
        if (is_overdue(site, node))
            node->absence = SN_ABSENCE_SILENT;
        silent[i] = node->absence == SN_ABSENCE_SILENT;
        if (sn_site_was_heard(node) || silent[i])
            continue;
        node->absence = SN_ABSENCE_NEVER_HEARD;
        silent[i] = true;
        for (uint32_t child = i + 1; child < node->end; child = site->nodes[child].end)
            silent[i] &= silent[child];
    }
    return silent;
}

static void locate(sn_site *site, uint32_t index, const bool *silent)
{
    sn_site_node *node = &site->nodes[index];
    if (node->parent != SN_SITE_NONE && silent[node->parent]) {
        node->place = site->nodes[node->parent].place;
        if (site->nodes[node->place].absence == SN_ABSENCE_SWITCHED_OFF)
            node->absence = SN_ABSENCE_SWITCHED_OFF;
        else if (node->absence == SN_ABSENCE_SILENT)
            node->absence = SN_ABSENCE_CUT_OFF;
    } else if (sn_site_port_was_off(site, index, SN_TIME_MAX_US, OVERDUE_LEAST_US)) {
        node->absence = SN_ABSENCE_SWITCHED_OFF;
    }
}

static sn_device_state state_of(const sn_site *site, const sn_site_node *node)
{
    const sn_episode *open = node->open_faults > 0 ? node->fault : NULL;
    if (open != NULL && (open->is_leak || node->absence == SN_ABSENCE_NONE ||
                         node->absence == SN_ABSENCE_NEVER_HEARD))
        return SN_DEVICE_FAULT;
    if (node->absence != SN_ABSENCE_NONE)
        return SN_DEVICE_OFFLINE;
    return site->is_judged && node->registered ? SN_DEVICE_NORMAL : SN_DEVICE_ONLINE;
}

void sn_site_judge(sn_site *site)
{
    site->now_us = plant_time_us(site);
    take_faults(site);
    bool *silent = find_silent_points(site);
    for (uint32_t i = 0; i < site->node_count; i++) {
        sn_site_node *node = &site->nodes[i];
        if (silent[i])
            locate(site, i, silent);
        node->state = state_of(site, node);
        node->in_maintenance = sn_site_is_maintained_now(site, node->device.name, false);
    }
    free(silent);
}

const char *sn_device_state_name(sn_device_state state)
{
    static const char *const names[SN_DEVICE_STATES] = {"offline", "online", "normal", "fault"};
    return names[state];
}

void sn_site_remark(sn_buffer *out, const sn_site *site, const sn_site_node *node)
{
    static const char *const absences[] = {
        [SN_ABSENCE_NONE] = "",
        [SN_ABSENCE_NEVER_HEARD] = "never heard",
        [SN_ABSENCE_SILENT] = "silent",
        [SN_ABSENCE_CUT_OFF] = "cut off",
        [SN_ABSENCE_SWITCHED_OFF] = "switched off",
    };
    const size_t start = out->size;
    const sn_site_node *place = &site->nodes[node->place];
    sn_buffer_put_string(out, absences[node->absence]);
    if (place != node && node->absence != SN_ABSENCE_NEVER_HEARD)
        sn_buffer_printf(out, " at %s", place->device.name);
    if (!node->registered)
        sn_buffer_printf(out, "%snot registered", out->size > start ? ", " : "");
    if (node->in_maintenance)
        sn_buffer_printf(out, "%sin maintenance", out->size > start ? ", " : "");
}
