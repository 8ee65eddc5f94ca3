#include "core/bytes.h"
#include "tests/corpus/events.h"

static const uint8_t real_block[] = {0x00, 0x0c, 0xa3, 0xac, 0x9d, 0x29, 0x01, 0x50,
                                     0x80, 0x00, 0xeb, 0xf4, 0x02, 0x00, 0x00, 0xa0};

static void a_real_block_is_read_and_sealed(void **state)
{
    struct buffer block = {0};
    buffer_append(&block, real_block, sizeof real_block);
    assert_int_equal(fed_crc(block.bytes, block.size), 0xF4EB);
    assert_int_equal(fed_stated_size(block.bytes + FED_WORD), 16);
    struct fed_header header = fed_read_header(&block);
    assert_int_equal(header.id, 780);
    assert_int_equal(header.level1_id, 76189);
    assert_int_equal(header.bunch_crossing, 2762);

    memset(block.bytes + 10, 0x55, 5);
    assert_true(fed_seal(&block));
    assert_memory_equal(block.bytes, real_block, sizeof real_block);
    buffer_free(&block);
}

static void a_written_block_is_padded_and_its_crc_covers_every_bit(void **state)
{
    struct buffer block = {0};
    struct fed_header header = {1200, 2, 0xABCDEF, 3564};
    fed_begin(&block, header);
    buffer_append(&block, "abc", 3);
    fed_end(&block);
    assert_int_equal(block.size, 24);
    assert_int_equal(load_le64(block.bytes), 0x52ABCDEFDEC4B000);
    assert_int_equal(load_le32(block.bytes + 20), 0xA0000003);

    uint16_t stored = load_le16(block.bytes + 18);
    for (size_t bit = 0; bit < 8 * block.size; bit++) {
        block.bytes[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(fed_crc(block.bytes, block.size) == stored, bit / 16 == 9);
        block.bytes[bit / 8] ^= 1 << bit % 8;
    }
    for (size_t size = 24; size-- > 0;) {
        buffer_resize(&block, size);
        assert_int_equal(fed_seal(&block), size == 16);
    }
    buffer_free(&block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_block_is_read_and_sealed),
        cmocka_unit_test(a_written_block_is_padded_and_its_crc_covers_every_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
