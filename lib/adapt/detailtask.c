#include "adapt/detailtask.h"

#include "adapt/model.h"
#include "base/number.h"

#include <inttypes.h>
#include <libxml/tree.h>
#include <stdio.h>
#include <strings.h>

static sn_element *child_named(sn_element *parent, const char *name)
{
    sn_element *child = parent != NULL ? sn_element_first(parent) : NULL;
    while (child != NULL && !sn_element_is(child, name))
        child = sn_element_next(child);
    return child;
}

/* The child called `kind` whose `attribute` is `value`, or NULL. */
static sn_element *child_with(sn_element *parent, const char *kind, const char *attribute,
                              const char *value)
{
    for (sn_element *e = child_named(parent, kind); e != NULL; e = sn_element_next(e)) {
        const char *found = sn_element_get(e, attribute);
        if (sn_element_is(e, kind) && found != NULL && strcmp(found, value) == 0)
            return e;
    }
    return NULL;
}

static void set(xmlNode *node, const char *name, const char *value)
{
    xmlSetProp(node, (const xmlChar *)name, (const xmlChar *)value);
}

static void set_default(xmlNode *node, const char *name, const char *value)
{
    if (sn_element_get((sn_element *)node, name) == NULL)
        set(node, name, value);
}

static void move_attribute(xmlNode *from, xmlNode *to, const char *name)
{
    const char *value = sn_element_get((sn_element *)from, name);
    if (value != NULL)
        set(to, name, value);
    xmlUnsetProp(from, (const xmlChar *)name);
}

/* Adds to `parent` an element called `kind`, with the attributes and line number of `model`. */
static xmlNode *add_like(xmlNode *parent, const char *kind, sn_element *model)
{
    xmlNode *node = xmlDocCopyNode((xmlNode *)model, parent->doc, 2);
    xmlNodeSetName(node, (const xmlChar *)kind);
    return xmlAddChild(parent, node);
}

static void add_checksum(xmlNode *frame, xmlNode *field, sn_element *model, bool is_ascii)
{
    static const char *const own[] = {"method", "from",    "to",     "seed",  "width",
                                      "poly",   "reflect", "xorout", "negate"};
    xmlNode *checksum = add_like(frame, "checksum", model);

    if (is_ascii)
        set(checksum, "type", "hex");
    for (size_t i = 0; i < SN_COUNT(own); i++)
        move_attribute(field, checksum, own[i]);
}

static void add_field(xmlNode *frame, sn_element *model, bool *has_device)
{
    xmlNode *field = add_like(frame, "field", model);
    const char *name = sn_element_name(model);
    const char *type = sn_element_get(model, "type");
    const bool is_ascii = type == NULL || strcasecmp(type, "A") == 0;
    const size_t size = strlen(name);
    const bool is_device = !*has_device && size >= 2 && strcmp(name + size - 2, "ID") == 0;

    if (sn_element_get(model, "method") != NULL)
        add_checksum(frame, field, model, is_ascii);
    if (strcasecmp(name, "Time") == 0) {
        name = "time";
        xmlUnsetProp(field, (const xmlChar *)"units");
        if (is_ascii)
            set_default(field, "format", "%Y%m%d%H%M%S");
    }
    set(field, "name", is_device ? "device" : name);
    *has_device |= is_device;
    if (is_ascii)
        set(field, "type", sn_element_get((sn_element *)field, "units") ? "float" : "text");
}

static sn_status add_frame(xmlNode *adapter, sn_element *layout, sn_error *err)
{
    sn_element *body = child_named(layout, "MessageBody");
    xmlNode *frame = add_like(adapter, "frame", body != NULL ? body : layout);
    bool has_device = false;
    int64_t frame_size = 0;
    const char *stream;
    char text[SN_NUMBER_TEXT_MAX];

    SN_TRY(sn_element_require(layout, "type", &stream, err));
    if (body == NULL || sn_element_first(body) == NULL)
        return SN_REFUSE(layout, err, "needs a <MessageBody> with fields");
    for (sn_element *e = sn_element_first(body); e != NULL; e = sn_element_next(e)) {
        int64_t offset = -1, size = -1;
        SN_TRY(sn_element_int(e, "offset", 0, SN_FRAME_BYTES_MAX, &offset, err));
        SN_TRY(sn_element_int(e, "size", 1, SN_FRAME_BYTES_MAX, &size, err));
        if (offset < 0 || size < 0)
            return SN_REFUSE(e, err, "needs an offset and a size");
        if (offset + size > frame_size)
            frame_size = offset + size;
        add_field(frame, e, &has_device);
    }
    snprintf(text, sizeof text, "%" PRId64, frame_size);
    set_default(frame, "size", text);
    /* Heads, flags and checksums that are called ASCII may hold any byte. */
    set_default(frame, "encoding", "ISO-8859-1");
    set(frame, "stream", stream);
    return SN_OK;
}

static sn_status read_port(sn_element *sensor, uint16_t *port, sn_error *err)
{
    char *text = sn_element_text(sensor);
    int64_t number = 0;
    sn_status st = SN_OK;

    if (!sn_parse_int(sn_bytes_of(text), &number) || number < 1 || number > UINT16_MAX)
        st = SN_REFUSE(sensor, err, "'%s' is not a TCP port", text);
    *port = (uint16_t)number;
    free(text);
    return st;
}

static const char *read_host(sn_element *info, sn_arena *arena)
{
    sn_element *element = child_named(info, "LocalHost");
    if (element == NULL)
        return "127.0.0.1";
    char *host = sn_element_text(element);
    sn_arena_adopt(arena, host, free);
    return *host != '\0' ? host : "127.0.0.1";
}

sn_status sn_detailtask_read(sn_detailtask *task, sn_element *root, sn_arena *arena,
                             const char *origin, const sn_log *log, sn_error *err)
{
    sn_element *info = child_named(root, "TaskInfo");
    sn_element *layouts = child_named(root, "ObjectScanInfo");
    xmlNode *adapter = xmlNewChild((xmlNode *)root, NULL, (const xmlChar *)"adapter", NULL);
    const char *host = read_host(info, arena);
    const char *name;

    if (child_named(layouts, "ObjectInfoType") == NULL)
        return SN_REFUSE(root, err, "has no <ObjectInfoType> in an <ObjectScanInfo>");
    set(adapter, "name", "detailtask");
    *task = (sn_detailtask){.adapter = (sn_element *)adapter};
    task->ports = sn_arena_take(arena, xmlChildElementCount((xmlNode *)info) * sizeof *task->ports);

    for (sn_element *e = child_named(layouts, "ObjectInfoType"); e; e = sn_element_next(e)) {
        if (!sn_element_is(e, "ObjectInfoType"))
            continue;
        SN_TRY(add_frame(adapter, e, err));
        name = sn_element_get(e, "type");
        if (child_with(info, "SensorID", "name", name) == NULL)
            sn_warn(log, "%s: line %" PRIu32 ": the layout '%s' has no SensorID, so no port",
                    origin, sn_element_line(e), name);
    }
    for (sn_element *e = child_named(info, "SensorID"); e != NULL; e = sn_element_next(e)) {
        if (!sn_element_is(e, "SensorID"))
            continue;
        SN_TRY(sn_element_require(e, "name", &name, err));
        if (child_with(layouts, "ObjectInfoType", "type", name) == NULL) {
            sn_warn(log, "%s: line %" PRIu32 ": the SensorID '%s' has no layout, and is skipped",
                    origin, sn_element_line(e), name);
            continue;
        }
        sn_adapter_port *port = &task->ports[task->port_count++];
        *port = (sn_adapter_port){.stream = sn_arena_string(arena, name), .host = host};
        SN_TRY(read_port(e, &port->port, err));
    }
    return SN_OK;
}
