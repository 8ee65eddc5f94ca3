#include "core/memory.h"
#include "corpus/detectors/ecal.h"
#include "corpus/fed.h"
#include "corpus/simulator/digitise_ecal.h"
#include "tests/corpus/events.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static void every_crystal_has_a_place_of_its_own(void **state)
{
    uint32_t crystals[ECAL_REGIONS] = {0};
    for (uint32_t channel = 0; channel < ECAL_CHANNELS; channel++) {
        struct ecal_address address = ecal_address_of(channel);
        if (address.tower > ecal_tower_count(address.dcc))
            continue;
        struct ecal_place place = ecal_place_of(address);
        assert_in_range(place.iphi, 1, ecal_column_count(place.ieta));
        assert_int_equal(ecal_channel_of(ecal_address_at(place)), channel);
        crystals[abs(place.ieta) <= ECAL_BARREL_RINGS ? ECAL_BARREL : ECAL_ENDCAP]++;
    }
    assert_int_equal(crystals[ECAL_BARREL], 61200);
    assert_int_equal(crystals[ECAL_ENDCAP], 19800);
}

static void barrel_places_follow_the_cabling(void **state)
{
    static const struct {
        struct ecal_address address;
        struct ecal_place place;
    } known[] = {
        {{10, 1, 2, 1}, {-4, 1}},     {{10, 1, 1, 1}, {-5, 5}},   {{11, 14, 1, 2}, {-16, 27}},
        {{28, 1, 1, 1}, {5, 16}},     {{28, 13, 1, 1}, {16, 20}}, {{45, 68, 5, 5}, {85, 341}},
        {{27, 24, 4, 2}, {-27, 357}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        assert_int_equal(ecal_place_of(known[i].address).ieta, known[i].place.ieta);
        assert_int_equal(ecal_place_of(known[i].address).iphi, known[i].place.iphi);
    }
}

static struct fed random_fed(struct random *random, struct ecal_block *block)
{
    struct event event = {.run = 7, .number = random_next(random)};
    *block = ecal_block_for(&event, 1 + random_below(random, ECAL_DCCS));
    for (uint32_t count = random_magnitude(random, 3000) - 1; count > 0; count--) {
        uint32_t channel = random_below(random, ECAL_TOWERS * ECAL_TOWER_CRYSTALS);
        struct ecal_crystal *crystal = ecal_block_crystal(block, ecal_address_of(channel));
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            crystal->samples[sample] = (uint16_t)random_below(random, 1 << 14);
    }
    struct fed fed = {.id = ECAL_FED_OF(block->dcc)};
    ecal_encode(block, &fed.block);
    return fed;
}

// Compares all but the trailer, whose flags the codec does not keep.
static void assert_encodes_to(const struct ecal_block *block, const struct buffer *expected)
{
    struct buffer bytes = {0};
    ecal_encode(block, &bytes);
    assert_int_equal(bytes.size, expected->size);
    assert_memory_equal(bytes.bytes, expected->bytes, bytes.size - FED_WORD);
    buffer_free(&bytes);
}

static void blocks_survive_a_round_trip(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 200; round++) {
        struct ecal_block made, read;
        struct fed fed = random_fed(&random, &made);
        assert_true(ecal_decode(&fed, &read));
        assert_int_equal(read.tower_count, made.tower_count);
        for (size_t tower = 0; tower < made.tower_count; tower++)
            assert_memory_equal(read.towers[tower].crystals, made.towers[tower].crystals,
                                sizeof made.towers->crystals);
        assert_encodes_to(&read, &fed.block);
        ecal_block_free(&made);
        ecal_block_free(&read);
        buffer_free(&fed.block);
    }
}

static void what_is_decoded_from_damage_is_sound(void **state)
{
    struct random random = {2};
    for (int round = 0; round < 500; round++) {
        struct ecal_block block;
        struct fed fed = random_fed(&random, &block);
        ecal_block_free(&block);
        for (uint32_t count = random_magnitude(&random, 1000); count > 0; count--)
            fed.block.bytes[random_below(&random, fed.block.size)] = (uint8_t)random_next(&random);
        if (round % 2)
            buffer_resize(&fed.block, random_below(&random, fed.block.size));

        size_t size = fed.block.size;
        if (ecal_decode(&fed, &block)) {
            ecal_encode(&block, &fed.block);
            assert_true(fed.block.size <= size);
            ecal_block_free(&block);
            assert_true(ecal_decode(&fed, &block));
            assert_encodes_to(&block, &fed.block);
            ecal_block_free(&block);
        } else {
            assert_true(size < (ecal_first_tower_word(ECAL_DCC_OF(fed.id)) + 1) * FED_WORD);
        }
        buffer_free(&fed.block);
    }
}

static void the_amplifier_holds_a_lower_gain(void **state)
{
    static const struct {
        double height;
        const char *gains;
    } pulses[] = {
        {3000, "1111111111"}, {4600, "1111122222"}, {20000, "1111333332"}, {90000, "1111000003"}};
    struct random random = {3};
    for (size_t i = 0; i < COUNT_OF(pulses); i++) {
        struct ecal_signal signal = {0};
        uint16_t samples[ECAL_SAMPLES];
        ecal_add_pulse(&signal, ECAL_BARREL, pulses[i].height, 0);
        ecal_take_samples(&signal, ECAL_CHANNELS / 2, &random, samples);
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            assert_int_equal(ECAL_GAIN_OF(samples[sample]), pulses[i].gains[sample] - '0');
    }
}

struct tally {
    uint32_t towers, full_towers, crystals, adc_sum;
};

static void add_to_tally(struct tally *tally, const struct ecal_block *block)
{
    for (size_t index = 0; index < block->tower_count; index++) {
        const struct ecal_tower *tower = &block->towers[index];
        tally->towers++;
        tally->full_towers += ecal_get(&tower->header, ECAL_TOWER_LENGTH) == 76;
        tally->crystals += tower->crystal_count;
        for (uint32_t crystal = 0; crystal < tower->crystal_count; crystal++)
            for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
                tally->adc_sum += ECAL_ADC_OF(tower->crystals[crystal].samples[sample]);
    }
}

static void assert_fed_holds(const struct event *event, uint32_t id, size_t bytes, uint32_t towers,
                             uint32_t crystals)
{
    struct ecal_block block;
    struct tally tally = {0};
    assert_int_equal(event_find_fed(event, id)->block.size, bytes);
    assert_true(ecal_decode(event_find_fed(event, id), &block));
    add_to_tally(&tally, &block);
    assert_int_equal(tally.towers, towers);
    assert_int_equal(tally.crystals, crystals);
    ecal_block_free(&block);
}

static void the_event_of_2011_decodes(void **state)
{
    struct reading sample = read_path(sample_path("raw/rawData_old_format_CMSSW_4_2_8.root"));
    assert_done(sample.good, &sample.error);
    const struct event *event = sample.content.events;

    struct tally tallies[ECAL_REGIONS] = {0};
    uint32_t statuses[16] = {0};
    for (uint32_t dcc = 1; dcc <= ECAL_DCCS; dcc++) {
        const struct fed *fed = event_find_fed(event, ECAL_FED_OF(dcc));
        struct ecal_block block;
        assert_true(ecal_decode(fed, &block));
        add_to_tally(&tallies[ecal_region_of(dcc)], &block);
        for (uint32_t channel = 1; channel <= ECAL_TOWERS; channel++)
            statuses[ecal_get(block.header, ecal_status_field(channel))]++;
        assert_encodes_to(&block, &fed->block);
        ecal_block_free(&block);
    }
    const struct tally expected[] = {{1066, 45, 2608, 5408915}, {230, 8, 566, 1147214}};
    assert_memory_equal(tallies, expected, sizeof expected);
    const uint32_t expected_statuses[16] = {[0] = 1295, [1] = 646, [7] = 1730, [13] = 1};
    assert_memory_equal(statuses, expected_statuses, sizeof statuses);
    assert_fed_holds(event, 601, 4016, 18, 144);
    assert_fed_holds(event, 610, 2512, 37, 81);
    case_free(&sample.content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_crystal_has_a_place_of_its_own),
        cmocka_unit_test(barrel_places_follow_the_cabling),
        cmocka_unit_test(blocks_survive_a_round_trip),
        cmocka_unit_test(what_is_decoded_from_damage_is_sound),
        cmocka_unit_test(the_amplifier_holds_a_lower_gain),
        cmocka_unit_test(the_event_of_2011_decodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
