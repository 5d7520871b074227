#include "core/base/reader.h"
#include "tests/support/support.h"

TEST(reads_either_byte_order)
{
    struct reader r = reader_of(S("\xFF\x01\x02\x81\x02\x03\x04\x01\x02\x83rest"));
    assert_int_equal(read_u8(&r), 0xFF);
    assert_int_equal(read_be16(&r), 0x0102);
    assert_int_equal(read_be32(&r), 0x81020304);
    assert_int_equal(read_le(&r, 3), 0x830201);
    assert_text(read_bytes(&r, 4), "rest");
    assert_false(r.failed);
}

TEST(once_short_it_stays_failed)
{
    struct reader r = reader_of(S("abc"));
    assert_int_equal(read_be32(&r), 0);
    assert_int_equal(read_u8(&r), 0);
    assert_text(read_bytes(&r, 0), "");
    assert_true(r.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_either_byte_order),
        cmocka_unit_test(once_short_it_stays_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
