#include "query/rules.h"

#include "base/memory.h"

/* A record that would just have called a raise off may be this late in arriving. */
#define GRACE_US (500 * SN_MILLISECOND_US)

/* One rule at work on one flow. */
typedef struct {
    sn_rules *rules;
    sn_guard *guard;
    sn_hearing *hearing;
    const sn_vector *when, *clear;
    const sn_vector *pieces[SN_MESSAGE_PIECES_MAX]; /* those that have by-device functions */
    bool owes_messages;
    uint32_t beat, row;
} trial;

sn_alarm *sn_guard_alarm(sn_guard *guard, uint32_t device)
{
    if (device >= guard->capacity)
        guard->alarms =
            sn_grow(guard->alarms, &guard->capacity, (size_t)device + 1, sizeof *guard->alarms);
    return &guard->alarms[device];
}

static void set_state(sn_guard *guard, sn_alarm *alarm, bool raised, bool pending)
{
    guard->busy = guard->busy - (alarm->raised || alarm->pending) + (raised || pending);
    alarm->raised = raised;
    alarm->pending = pending;
}

static void set_deadline(sn_guard *guard, sn_alarm *alarm, int64_t arrival_us, int64_t delay_us)
{
    alarm->deadline_us = arrival_us != SN_NO_TIME ? arrival_us + delay_us : SN_FOREVER;
    guard->deadline_us = sn_earlier(guard->deadline_us, alarm->deadline_us);
}

/* Makes the pending change, which has taken `delay_us`. */
static void change(sn_rules *rules, sn_guard *guard, uint32_t device, int64_t delay_us,
                   int64_t moment_us, uint32_t beat)
{
    sn_alarm *alarm = &guard->alarms[device];

    rules->faults = sn_grow(rules->faults, &rules->fault_capacity, rules->fault_count + 1,
                            sizeof *rules->faults);
    rules->faults[rules->fault_count] = (sn_fault){
        .moment_us = moment_us,
        .beat = beat,
        .turn = rules->fault_count,
        .guard = guard,
        .device = sn_roster_name(&rules->devices, device),
        .raised = !alarm->raised,
        .time_us = alarm->since_us + delay_us,
        .since_us = alarm->since_us,
        .message = alarm->message,
    };
    rules->fault_count++;
    alarm->message = !alarm->raised && alarm->message != NULL ? sn_strdup(alarm->message) : NULL;
    set_state(guard, alarm, !alarm->raised, false);
}

/* A message costs far more than a condition, so it is made only from the row that counts. */
static void write_message(const trial *t, sn_alarm *alarm)
{
    if (alarm->due_row == 0)
        return;

    const uint32_t row = alarm->due_row - 1;
    sn_batch *single = sn_batch_take(t->hearing->flow->rows, &row, 1);
    sn_buffer text = {0};
    for (size_t i = 0; i < t->guard->rule->piece_count; i++) {
        const sn_vector *piece =
            t->pieces[i] != NULL
                ? sn_vector_take(t->pieces[i], &row, 1)
                : sn_evaluator_run(t->rules->op.formulas.items[t->guard->pieces + i], single);
        const sn_value value = sn_vector_get(piece, 0);
        sn_value_print(&text, value.is_null ? sn_text(sn_bytes_of(SN_NO_READING)) : value);
        sn_vector_release(piece);
    }
    free(alarm->message);
    alarm->message = sn_bytes_dup(
        (sn_bytes){sn_buffer_string(&text), text.size < SN_TEXT_MAX ? text.size : SN_TEXT_MAX});
    alarm->due_row = 0;
    sn_buffer_free(&text);
    sn_batch_release(single);
}

static void change_now(const trial *t, int64_t delay_us)
{
    const uint32_t device = t->hearing->devices[t->beat];

    t->hearing->needs[t->beat] |= SN_NEED_RECORD;
    write_message(t, &t->guard->alarms[device]);
    change(t->rules, t->guard, device, delay_us, t->hearing->now_us[t->beat], t->beat);
}

static bool awaits_raise(const sn_alarm *alarm)
{
    return alarm->pending && !alarm->raised;
}

static bool is_overdue(const sn_alarm *alarm, int64_t now_us)
{
    return awaits_raise(alarm) && alarm->deadline_us < now_us;
}

static void meet_deadline(sn_rules *rules, sn_guard *guard, uint32_t device)
{
    change(rules, guard, device, guard->rule->for_us, guard->alarms[device].deadline_us,
           UINT32_MAX);
}

static void note_message(trial *t, sn_alarm *alarm)
{
    if (t->guard->pieces == SN_NO_FORMULA || alarm->raised)
        return;
    alarm->due_row = t->row + 1;
    t->owes_messages = true;
}

/* The condition for the alarm's next change holds at this row. */
static void hold(trial *t, sn_alarm *alarm, int64_t time_us)
{
    const int64_t delay_us = alarm->raised ? t->guard->rule->clear_for_us : t->guard->rule->for_us;

    alarm->since_us = alarm->pending ? sn_earlier(alarm->since_us, time_us) : time_us;
    set_state(t->guard, alarm, alarm->raised, true);
    note_message(t, alarm);
    if (time_us - alarm->since_us >= delay_us)
        change_now(t, delay_us);
    else if (!alarm->raised)
        set_deadline(t->guard, alarm, t->hearing->now_us[t->beat],
                     alarm->since_us + delay_us - time_us + GRACE_US);
}

static bool is_true(const sn_vector *condition, uint32_t row)
{
    return condition != NULL && condition->ints[row] != 0;
}

static bool is_false(const sn_vector *condition, uint32_t row)
{
    return condition != NULL && condition->ints[row] == 0 && !sn_vector_is_null(condition, row);
}

/* A null changes nothing. Nor does a late record that found all well before the trouble began. */
static void judge_row(trial *t, sn_alarm *alarm, int64_t time_us)
{
    const bool wrong = is_true(t->when, t->row);
    const bool right = is_false(t->when, t->row);
    const bool clears = t->clear != NULL ? is_true(t->clear, t->row) && !wrong : right;
    const bool stays = wrong || is_false(t->clear, t->row);

    if (!wrong && time_us < alarm->since_us && time_us < t->hearing->latest_us[t->beat])
        return;
    if (alarm->raised ? clears : wrong)
        hold(t, alarm, time_us);
    else if (alarm->raised ? stays : right)
        set_state(t->guard, alarm, alarm->raised, false);
}

static void judge_condition(trial *t, sn_alarm *alarm, int64_t time_us, bool has_row)
{
    const int64_t for_us = t->guard->rule->for_us;
    const int truths = has_row ? is_true(t->when, t->row) + 2 * is_true(t->clear, t->row) : 0;
    const bool was_pending = alarm->pending;

    /* What was last said stands through a gap. After a late record, the gap is not real. */
    if (awaits_raise(alarm) && time_us - alarm->since_us > for_us &&
        !t->hearing->after_late[t->beat])
        change_now(t, for_us);
    if (has_row)
        judge_row(t, alarm, time_us);
    if (was_pending || alarm->pending || truths != alarm->truths)
        t->hearing->needs[t->beat] |= SN_NEED_RECORD;
    alarm->truths = (uint8_t)truths;
}

void sn_guard_await(sn_guard *guard, uint32_t device, int64_t time_us, int64_t arrival_us)
{
    sn_alarm *alarm = sn_guard_alarm(guard, device);

    alarm->since_us = time_us;
    set_state(guard, alarm, false, true);
    set_deadline(guard, alarm, arrival_us, guard->rule->for_us);
}

static void judge_silence(trial *t, sn_alarm *alarm, int64_t time_us, bool has_row)
{
    const int64_t now_us = t->hearing->now_us[t->beat];

    if (now_us == SN_NO_TIME && awaits_raise(alarm) &&
        time_us - alarm->since_us > t->guard->rule->for_us)
        change_now(t, t->guard->rule->for_us);
    if (alarm->raised) {
        alarm->since_us = time_us;
        change_now(t, 0);
    }
    if (has_row)
        note_message(t, alarm);
    /* Released at weight 0, it would have the clock's arrival and not its own. */
    if (t->hearing->heard_us[t->beat] != now_us)
        t->hearing->needs[t->beat] |= SN_NEED_RECORD | SN_NEED_PREVIOUS;
    sn_guard_await(t->guard, t->hearing->devices[t->beat], t->hearing->latest_us[t->beat],
                   t->hearing->heard_us[t->beat]);
}

static bool any_true(const sn_vector *condition, uint32_t rows)
{
    int64_t any = 0;

    for (uint32_t row = 0; row < rows; row++)
        any |= condition->ints[row];
    return any != 0;
}

static void judge_beats(trial *t)
{
    const sn_flow *flow = t->hearing->flow;
    const bool silence = t->guard->rule->when == NULL;

    sn_guard_alarm(t->guard, t->rules->devices.count - 1);
    for (; t->beat < flow->beats->rows; t->row += sn_flow_has_row(flow, t->beat++)) {
        const uint32_t device = t->hearing->devices[t->beat];
        const bool has_row = sn_flow_has_row(flow, t->beat);
        sn_alarm *alarm = &t->guard->alarms[device];

        if (flow->roles[t->beat] == SN_BEAT_IDLE ||
            !(silence || alarm->raised || alarm->pending || (has_row && is_true(t->when, t->row))))
            continue;
        if (is_overdue(alarm, t->hearing->now_us[t->beat])) {
            write_message(t, alarm);
            meet_deadline(t->rules, t->guard, device);
        }
        (silence ? judge_silence
                 : judge_condition)(t, alarm, sn_batch_time_us(flow->beats, t->beat), has_row);
    }
    for (uint32_t beat = 0; t->owes_messages && beat < flow->beats->rows; beat++) {
        sn_alarm *alarm = &t->guard->alarms[t->hearing->devices[beat]];
        alarm->due_row = awaits_raise(alarm) ? alarm->due_row : 0;
        write_message(t, alarm);
    }
}

void sn_guard_judge(sn_rules *rules, sn_guard *guard, sn_hearing *hearing)
{
    const sn_formulas *formulas = &rules->op.formulas;
    const sn_batch *rows = hearing->flow->rows;
    trial t = {.rules = rules, .guard = guard, .hearing = hearing};

    if (rows != NULL && guard->when != SN_NO_FORMULA)
        t.when = sn_evaluator_test(formulas->items[guard->when], rows);

    const bool matters = guard->when == SN_NO_FORMULA || guard->busy > 0 ||
                         (rows != NULL && any_true(t.when, rows->rows));
    /* By-device functions must see every record, whether or not their value is needed. */
    if (rows != NULL && guard->clear != SN_NO_FORMULA && (matters || formulas->has_history))
        t.clear = sn_evaluator_test(formulas->items[guard->clear], rows);
    for (size_t i = 0; rows != NULL && guard->pieces != SN_NO_FORMULA && formulas->has_history &&
                       i < guard->rule->piece_count;
         i++)
        if (sn_expr_needs(guard->rule->pieces[i]) != 0)
            t.pieces[i] = sn_evaluator_run(formulas->items[guard->pieces + i], rows);
    if (matters)
        judge_beats(&t);
    sn_vector_release(t.when);
    sn_vector_release(t.clear);
    for (size_t i = 0; i < guard->rule->piece_count; i++)
        sn_vector_release(t.pieces[i]);
}

void sn_guard_meet_deadlines(sn_rules *rules, sn_guard *guard)
{
    if (guard->deadline_us >= rules->now_us)
        return;
    guard->deadline_us = SN_FOREVER;
    for (uint32_t device = 0; device < guard->capacity; device++) {
        if (is_overdue(&guard->alarms[device], rules->now_us))
            meet_deadline(rules, guard, device);
        if (awaits_raise(&guard->alarms[device]))
            guard->deadline_us = sn_earlier(guard->deadline_us, guard->alarms[device].deadline_us);
    }
}

/* Only a device whose records span the time shows that it has come. One with a wrong clock, or
 * from a file of another day, does not. */
static bool is_witnessed(const sn_rules *rules, int64_t time_us)
{
    for (uint32_t device = 0; device < rules->devices.count; device++) {
        const sn_witness *witness = sn_roster_item(&rules->devices, device);
        if (witness->heard && witness->first_us <= time_us && time_us < witness->last_us)
            return true;
    }
    return false;
}

void sn_guard_conclude(sn_rules *rules, sn_guard *guard)
{
    const int64_t for_us = guard->rule->for_us;
    int64_t end_us = SN_NO_TIME; /* spares a search for each device that was heard to the end */

    if (guard->rule->when == NULL && rules->now_us != SN_NO_TIME)
        return;
    for (uint32_t device = 0; device < rules->devices.count; device++) {
        const sn_witness *witness = sn_roster_item(&rules->devices, device);
        end_us = sn_later(end_us, witness->last_us);
    }
    for (uint32_t device = 0; device < guard->capacity; device++)
        if (awaits_raise(&guard->alarms[device]) &&
            guard->alarms[device].since_us + for_us < end_us &&
            is_witnessed(rules, guard->alarms[device].since_us + for_us))
            change(rules, guard, device, for_us, rules->now_us, UINT32_MAX);
}

void sn_guard_excuse(sn_rules *rules, sn_guard *guard, uint32_t device)
{
    const sn_witness *witness = sn_roster_item(&rules->devices, device);
    sn_alarm *alarm = sn_guard_alarm(guard, device);

    if (alarm->raised && witness->arrival_us != SN_NO_TIME) {
        alarm->since_us = witness->last_us + (rules->now_us - witness->arrival_us);
        change(rules, guard, device, 0, rules->now_us, UINT32_MAX);
    }
    set_state(guard, alarm, alarm->raised, false);
}
