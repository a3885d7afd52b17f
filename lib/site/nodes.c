/* Grows the tree of nodes from the register, and from the devices that the store has heard. */
#include "site/model.h"

#include "base/memory.h"
#include "site/tables.h"

/* The devices in order of parent, port and name, so that each one's children lie together. */
typedef struct {
    sn_device *devices;
    size_t count, capacity;
    size_t node_capacity;
} nursery;

static void read_register(sn_site *site, nursery *in)
{
    sqlite3_stmt *row =
        sn_db_prepare(site->db, "SELECT * FROM sn_devices ORDER BY parent, port, device");
    while (sn_db_next(site->db, row)) {
        sn_device device = sn_site_device_of(row);
        device.name = sn_site_keep(site, sn_bytes_of(device.name));
        device.class = sn_site_keep(site, sn_bytes_of(device.class));
        device.parent = sn_site_keep(site, sn_bytes_of(device.parent));
        in->devices = sn_grow(in->devices, &in->capacity, in->count + 1, sizeof device);
        in->devices[in->count++] = device;
    }
}

static uint32_t add_node(sn_site *site, nursery *in, sn_device device, uint32_t parent)
{
    const uint32_t index = sn_dict_add(site->names, sn_bytes_of(device.name));
    if (index < site->node_count)
        return index;
    site->nodes = sn_grow(site->nodes, &in->node_capacity, ++site->node_count, sizeof *site->nodes);
    site->nodes[index] = (sn_site_node){
        .device = device,
        .parent = parent,
        .depth = parent != SN_SITE_NONE ? site->nodes[parent].depth + 1 : 0,
        .end = index + 1,
        .heard_us = SN_DAWN_US,
        .place = index,
    };
    return index;
}

static size_t first_child(const nursery *in, const char *parent)
{
    size_t low = 0;
    for (size_t high = in->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(in->devices[middle].parent, parent) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_children(sn_site *site, nursery *in, const char *name, uint32_t parent)
{
    for (size_t i = first_child(in, name);
         i < in->count && strcmp(in->devices[i].parent, name) == 0; i++) {
        const uint32_t index = add_node(site, in, in->devices[i], parent);
        site->nodes[index].registered = true;
        if (site->nodes[index].depth < SN_DEVICE_DEPTH_MAX)
            add_children(site, in, in->devices[i].name, index);
        site->nodes[index].end = site->node_count;
    }
}

static const sn_site_node *find(const sn_site *site, sn_bytes device)
{
    const uint32_t index =
        site->node_count > 0 ? sn_dict_find(site->names, device) : SN_DICT_ABSENT;
    return index != SN_DICT_ABSENT ? &site->nodes[index] : NULL;
}

/* A child stream calls the parts of a device DEVICE/1 and so on. NULL unless `name` is such a part,
 * and is not registered itself. */
static const sn_site_node *whole_of(const sn_site *site, const char *name)
{
    const char *slash = strrchr(name, '/');
    const sn_site_node *own = slash != NULL ? sn_site_find(site, name) : NULL;
    return slash == NULL || (own != NULL && own->registered)
               ? NULL
               : find(site, (sn_bytes){name, (size_t)(slash - name)});
}

/* Results, faults and the tools' own records are no sign of life. */
static void read_heard(sn_site *site, nursery *in)
{
    sqlite3_stmt *row = SN_SQL(site->db,
                               "SELECT device, max(end_us) - 1 FROM sn_series s"
                               " JOIN sn_streams t ON t.id = s.stream WHERE t.flags & ? = 0"
                               " AND t.name <> 'faults' AND t.name NOT GLOB 'sn_*'"
                               " AND device <> '' AND start_us < end_us GROUP BY 1 ORDER BY 1",
                               SN_STREAM_KEYED);
    while (sn_db_next(site->db, row)) {
        const char *name = sn_site_keep(site, sn_sql_text(row, 0));
        if (whole_of(site, name) != NULL)
            continue;
        const uint32_t index = add_node(site, in, sn_device_named(name), SN_SITE_NONE);
        site->nodes[index].heard_us = sqlite3_column_int64(row, 1);
    }
}

void sn_site_read_nodes(sn_site *site, bool has_register)
{
    nursery in = {0};
    sn_site_drop_nodes(site);
    site->names = sn_dict_new();
    if (has_register)
        read_register(site, &in);
    add_children(site, &in, "", SN_SITE_NONE);
    read_heard(site, &in);
    for (uint32_t i = 0; i < sn_map_count(site->alarms); i++) {
        const sn_site_alarm *alarm = sn_map_item(site->alarms, i);
        if (alarm->last != SN_SITE_NONE && sn_episode_is_open(&site->episodes[alarm->last]))
            add_node(site, &in, sn_device_named(alarm->device), SN_SITE_NONE);
    }
    site->ports = sn_alloc(site->node_count, sizeof *site->ports);
    free(in.devices);
}

void sn_site_drop_nodes(sn_site *site)
{
    for (uint32_t i = 0; i < site->node_count; i++) {
        sn_stream_free(&site->ports[i].stream);
        sn_cohort_free(&site->ports[i].parent);
    }
    free(site->ports);
    free(site->nodes);
    sn_dict_release(site->names);
    site->ports = NULL;
    site->nodes = NULL;
    site->names = NULL;
    site->node_count = 0;
}

const sn_site_node *sn_site_nodes(const sn_site *site, uint32_t *count)
{
    *count = site->node_count;
    return site->nodes;
}

const sn_site_node *sn_site_find(const sn_site *site, const char *device)
{
    return find(site, sn_bytes_of(device));
}

bool sn_site_is_within(const sn_site *site, const char *device, const char *top)
{
    const sn_site_node *whole = whole_of(site, device), *above = sn_site_find(site, top);
    const sn_site_node *node = whole != NULL ? whole : sn_site_find(site, device);
    return strcmp(device, top) == 0 ||
           (node != NULL && above != NULL && node >= above && node < site->nodes + above->end);
}
