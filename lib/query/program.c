/* Compiles the statements into a graph, and carries state from one graph to the next. */
#include "query/engine.h"

#include "base/file.h"
#include "base/memory.h"
#include "query/operators.h"
#include "query/packed.h"
#include "query/plan.h"

#include <strings.h>

static sn_status parse_file(sn_spec *spec, const char *path, sn_error *err)
{
    sn_buffer text = {0};
    sn_status st = SN_ECONFIG;

    if (sn_file_read(path, SN_SCRIPT_MAX, &text, err) == SN_OK)
        st = sn_spec_parse(spec, path, sn_buffer_bytes(&text), err);
    sn_buffer_free(&text);
    return st;
}

static sn_status plan(sn_query_program *program, const sn_query_settings *settings, sn_error *err)
{
    for (size_t i = 0; i < settings->file_count; i++)
        SN_TRY(parse_file(&program->spec, settings->files[i], err));
    for (size_t i = 0; i < settings->text_count; i++)
        SN_TRY(sn_spec_parse(&program->spec,
                             settings->text_paths != NULL ? settings->text_paths[i] : "-e",
                             sn_bytes_of(settings->texts[i]), err));
    if (program->spec.count == 0)
        return SN_FAIL(err, SN_ECONFIG, "%s: there is no statement",
                       settings->file_count > 0 ? settings->files[0] : "-e");
    return sn_plan(&program->graph, &program->spec, err);
}

/* A name is matched in any letter case, but only ever to one stream. */
static bool reads(const sn_source_operator *source, const char *stream)
{
    const sn_schema *bound = source->op.inputs[0].schema;

    return bound != NULL ? strcmp(sn_schema_stream(bound), stream) == 0
                         : strcasecmp(source->stream, stream) == 0;
}

void sn_query_program_post(sn_query_program *program, const char *stream, sn_parcel parcel)
{
    for (size_t i = 0; i < program->graph.count; i++) {
        sn_source_operator *source = sn_as_source(program->graph.operators[i]);
        if (source != NULL && reads(source, stream))
            sn_operator_post(&source->op, parcel);
    }
}

void sn_query_put_schemas(const sn_query *query, sn_buffer *out)
{
    for (uint32_t id = 0; id < query->inputs.count; id++) {
        sn_buffer_put_u8(out, true);
        sn_packed_put_schema(out, sn_query_input_at(query, id)->schema);
    }
    sn_buffer_put_u8(out, false);
}

void sn_query_snapshot(void *context, sn_buffer *out)
{
    const sn_query *query = context;

    sn_query_put_schemas(query, out);
    sn_graph_save(&query->program->graph, out);
}

static void learn_saved_schemas(sn_query *query, sn_cursor *in)
{
    while (in->rest.size > 0 && sn_cursor_u8(in) != 0) {
        const sn_schema *schema = sn_packed_take_schema(in);
        if (schema == NULL)
            return;

        const uint32_t id = sn_roster_add(&query->inputs, sn_bytes_of(sn_schema_stream(schema)));
        sn_query_input *input = sn_query_input_at(query, id);
        if (input->schema == NULL)
            input->schema = sn_schema_retain(schema);
        sn_schema_release(schema);
    }
}

/* Binds the program to the streams that are known. */
static sn_status bind_inputs(const sn_query *query, sn_query_program *program, sn_error *err)
{
    SN_TRY(sn_graph_run(&program->graph, err));
    for (uint32_t id = 0; id < query->inputs.count; id++) {
        const sn_schema *schema = sn_query_input_at(query, id)->schema;
        sn_query_program_post(program, sn_schema_stream(schema), (sn_parcel){.schema = schema});
        SN_TRY(sn_graph_run(&program->graph, err));
    }
    return SN_OK;
}

bool sn_query_accepts(sn_query *query, const sn_schema *schema)
{
    sn_query_program trial = {.graph.context = &query->context};
    sn_error ignored;

    query->context.rehearsing = true;
    sn_status st = sn_plan(&trial.graph, &query->program->spec, &ignored);
    if (st == SN_OK)
        st = bind_inputs(query, &trial, &ignored);
    if (st == SN_OK) {
        sn_query_program_post(&trial, sn_schema_stream(schema), (sn_parcel){.schema = schema});
        st = sn_graph_run(&trial.graph, &ignored);
    }
    query->context.rehearsing = false;
    sn_graph_free(&trial.graph);
    return st == SN_OK;
}

static sn_status prepare(sn_query *query, sn_query_program *program, sn_bytes snapshot,
                         sn_error *err)
{
    sn_cursor in = {.rest = snapshot};

    SN_TRY(plan(program, &query->settings, err));
    learn_saved_schemas(query, &in);
    SN_TRY(bind_inputs(query, program, err));
    return sn_graph_restore(&program->graph, &in, err);
}

/* A device that has been heard stays so in a new list. */
static void replace_devices(sn_roster *listed, sn_roster fresh)
{
    for (uint32_t id = 0; id < fresh.count; id++) {
        const uint32_t old = sn_roster_find(listed, sn_roster_name(&fresh, id));
        if (old != SN_DICT_ABSENT)
            ((sn_listed_device *)sn_roster_item(&fresh, id))->heard =
                ((const sn_listed_device *)sn_roster_item(listed, old))->heard;
    }
    sn_devices_free(listed);
    *listed = fresh;
}

sn_status sn_query_load(sn_query *query, sn_bytes snapshot, sn_error *err)
{
    sn_query_program *program = sn_alloc(1, sizeof *program);
    sn_roster listed = {.item_size = sizeof(sn_listed_device)};
    sn_status st = SN_OK;

    program->graph.context = &query->context;
    if (query->settings.devices_path != NULL)
        st = sn_devices_read(&listed, query->settings.devices_path, &query->context.log, err);
    query->context.rehearsing = true;
    if (st == SN_OK)
        st = prepare(query, program, snapshot, err);
    query->context.rehearsing = false;
    if (st != SN_OK) {
        sn_devices_free(&listed);
        sn_query_program_free(program);
        return st;
    }
    if (query->program != NULL)
        sn_query_close_accounts(query);
    sn_query_program_free(query->program);
    query->program = program;
    replace_devices(&query->context.listed, listed);
    return SN_OK;
}

void sn_query_program_free(sn_query_program *program)
{
    if (program == NULL)
        return;
    sn_graph_free(&program->graph);
    sn_spec_free(&program->spec);
    free(program);
}
