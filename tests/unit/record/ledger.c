#include "support/test.h"

#include "record/ledger.h"

static sn_status count_rows(void *context, const sn_message *message, sn_error *err)
{
    (void)err;
    *(uint32_t *)context += message->batch->rows;
    return SN_OK;
}

static uint32_t rows_sent(sn_ledger *ledger, bool complete)
{
    uint32_t rows = 0;
    sn_error err;

    ASSERT_OK(sn_ledger_send(ledger, complete, (sn_sink){&rows, count_rows}, &err), err);
    return rows;
}

TEST(a_record_without_a_fate_fails_the_check)
{
    sn_ledger *ledger = sn_ledger_new("tool", "run", 0);
    sn_account *account = sn_ledger_account(ledger, "ctd");
    sn_error err;

    *account = (sn_account){.taken = 10, .fates = {[SN_PASSED] = 6, [SN_SHED] = 3}};
    assert_int_equal(sn_ledger_check(ledger, &err), SN_EDATA);
    assert_string_equal(err.text,
                        "ctd: the ledger does not balance: took 10 records and accounts for 9");
    account->fates[SN_LATE]++;
    ASSERT_OK(sn_ledger_check(ledger, &err), err);
    sn_ledger_free(ledger);
}

TEST(only_changed_accounts_are_sent_until_the_run_is_complete)
{
    sn_ledger *ledger = sn_ledger_new("tool", "run", 0);
    sn_account *first = sn_ledger_account(ledger, "first");

    sn_ledger_account(ledger, "second");
    assert_int_equal(rows_sent(ledger, false), 2);
    assert_int_equal(rows_sent(ledger, false), 0);
    first->taken++;
    assert_int_equal(rows_sent(ledger, false), 1);
    assert_int_equal(rows_sent(ledger, true), 2);
    sn_ledger_free(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_without_a_fate_fails_the_check),
        cmocka_unit_test(only_changed_accounts_are_sent_until_the_run_is_complete),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
