#include "core/memory.h"
#include "corpus/detectors/ecal.h"
#include "corpus/fed.h"
#include "corpus/simulator/digitise_ecal.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "kernels/ecal/ecal.h"
#include "tests/corpus/events.h"
#include "tests/support/testing.h"

#include <stdlib.h>

#define BARREL_DCC 20

static struct allocator allocator;
static struct queue conditions_queue, queue;
static const struct ecal_conditions *conditions;

static int open_queues(void **state)
{
    queue_open(&conditions_queue, &allocator);
    queue_open(&queue, &allocator);
    conditions = ecal_upload_conditions(&conditions_queue, ecal_default_conditions());
    return queue_wait(&conditions_queue) ? 0 : -1;
}

static int close_queues(void **state)
{
    queue_close(&queue);
    queue_close(&conditions_queue);
    allocator_trim(&allocator);
    return 0;
}

static struct ecal_stage reconstruct(const struct event *event, defect_set defects)
{
    struct ecal_stage stage;
    struct quench_event view = event_view(event);
    queue_recycle(&queue);
    ecal_begin(&stage, &queue, conditions, &view, (struct variant){.defects = defects});
    assert_true(ecal_finish(&stage));
    event_view_free(&view);
    return stage;
}

static uint32_t fault_count(const struct ecal_stage *stage)
{
    uint32_t count = 0;
    for (int fault = 0; fault < ECAL_FAULTS; fault++)
        count += stage->counts.faults[fault];
    return count;
}

static const struct ecal_digi *find_digi(const struct ecal_stage *stage,
                                         struct ecal_address address)
{
    for (uint32_t index = 0; index < stage->counts.digis; index++)
        if (stage->digis[index].channel == ecal_channel_of(address))
            return &stage->digis[index];
    return NULL;
}

// The first `count` channels of a DCC, all with the same signal.
static void add_block(struct event *event, uint32_t dcc, uint32_t count,
                      const struct ecal_signal *signal)
{
    struct random random = {dcc};
    struct ecal_block block = ecal_block_for(event, dcc);
    uint32_t first = ecal_channel_of((struct ecal_address){dcc, 1, 1, 1});
    for (uint32_t channel = first; channel < first + count; channel++)
        ecal_take_samples(signal, channel, &random,
                          ecal_block_crystal(&block, ecal_address_of(channel))->samples);
    ecal_encode(&block, &event_add_fed(event, ECAL_FED_OF(dcc))->block);
    ecal_block_free(&block);
}

static void an_event_without_ecal_has_no_digis(void **state)
{
    struct ecal_stage stage = reconstruct(&(struct event){0}, 0);
    assert_memory_equal(&stage.counts, &(struct ecal_counts){0}, sizeof stage.counts);
}

static void full_readout_is_unpacked_whole(void **state)
{
    struct event event = {.number = 3563}; // The last crossing, which a tower writes as 0.
    for (uint32_t dcc = 1; dcc <= ECAL_DCCS; dcc++)
        add_block(&event, dcc, ecal_tower_count(dcc) * ECAL_TOWER_CRYSTALS,
                  &(struct ecal_signal){0});
    struct ecal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.digis, 61200 + 19800);
    assert_int_equal(fault_count(&stage), 0);
    for (uint32_t index = 0; index < stage.counts.hits; index++)
        assert_true(stage.hits[index].energy < 1);
    event_free(&event);
}

// Word positions in a barrel block of three full towers.
#define TOWER(number) (33 + 76 * ((number)-1))
#define CRYSTAL(tower, number) (TOWER(tower) + 1 + 3 * ((number)-1))

static struct event damaged_event(uint32_t position, uint32_t field, uint32_t value)
{
    struct event event = {.number = 100};
    add_block(&event, BARREL_DCC, 75, &(struct ecal_signal){0});
    ecal_set((uint64_t *)event.feds->block.bytes + position, field, value);
    return event;
}

static void each_check_drops_what_it_should(void **state)
{
    const struct {
        uint32_t position, field, value, digis;
        enum ecal_fault fault;
    } damages[] = {
        {0, ECAL_BLOCK_LENGTH, 9, 0, ECAL_BAD_BLOCK},
        {0, ECAL_TRIGGER_TYPE, 3, 0, ECAL_FAULTS},
        {0, ECAL_TRIGGER_TYPE, ECAL_CALIBRATION, 75, ECAL_FAULTS},
        {0, ecal_status_field(2), 13, 75, ECAL_FAULTS},
        {0, ecal_status_field(2), 12, 50, ECAL_MISSING_TOWER},
        {0, ecal_status_field(68), ECAL_ENABLED, 75, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_LENGTH, 0, 50, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_LENGTH, 79, 50, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_LENGTH, 4, 51, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_ID, 1, 50, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_LOW_MARKER, 0, 50, ECAL_MISSING_TOWER},
        {TOWER(2), ECAL_TOWER_CROSSING, 5, 50, ECAL_BAD_TOWER},
        {TOWER(2), ECAL_TOWER_LEVEL1_ID, 100, 50, ECAL_BAD_TOWER},
        {TOWER(2), ECAL_TOWER_SAMPLES, 9, 50, ECAL_BAD_TOWER},
        {CRYSTAL(1, 11), ECAL_STRIP, 6, 60, ECAL_BAD_ADDRESS},
        {CRYSTAL(1, 11), ECAL_CRYSTAL, 0, 60, ECAL_BAD_ADDRESS},
        {CRYSTAL(1, 12), ECAL_CRYSTAL, 1, 61, ECAL_BAD_ADDRESS},
        {CRYSTAL(3, 1), ecal_sample_field(2), ECAL_SAMPLE(0, 9), 74, ECAL_BAD_SATURATION},
        {CRYSTAL(3, 1), ecal_sample_field(8), ECAL_SAMPLE(0, 9), 74, ECAL_BAD_SATURATION},
        {CRYSTAL(3, 1), ecal_sample_field(9), ECAL_SAMPLE(0, 9), 75, ECAL_FAULTS},
        {CRYSTAL(3, 1), ecal_sample_field(8), ECAL_SAMPLE(2, 9), 74, ECAL_BAD_GAIN_SWITCH},
        {CRYSTAL(3, 1), ecal_sample_field(9), ECAL_SAMPLE(2, 9), 75, ECAL_FAULTS},
    };
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        struct event event = damaged_event(damages[i].position, damages[i].field, damages[i].value);
        struct ecal_stage stage = reconstruct(&event, 0);
        bool faulty = damages[i].fault != ECAL_FAULTS;
        if (stage.counts.digis != damages[i].digis || fault_count(&stage) != faulty ||
            (faulty && !stage.counts.faults[damages[i].fault]))
            fail_msg("damage %zu: %u digis, %u faults", i, stage.counts.digis, fault_count(&stage));
        event_free(&event);
    }
}

static void a_tower_that_jumps_the_trailer_ends_the_walk(void **state)
{
    struct event event = {0};
    add_block(&event, BARREL_DCC, 26, &(struct ecal_signal){0});
    uint64_t *words = (uint64_t *)event.feds->block.bytes;
    ecal_set(words, ecal_status_field(3), ECAL_ENABLED);
    ecal_set(words + TOWER(2), ECAL_TOWER_LENGTH, 76);
    struct ecal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.digis, 25);
    assert_int_equal(stage.counts.faults[ECAL_BAD_TOWER], 1);
    assert_int_equal(stage.counts.faults[ECAL_MISSING_TOWER], 1);
    event_free(&event);
}

static void repeated_and_short_blocks_are_dropped(void **state)
{
    struct event event = {0};
    add_block(&event, BARREL_DCC, 3, &(struct ecal_signal){0});
    add_block(&event, BARREL_DCC, 9, &(struct ecal_signal){0});
    for (uint32_t dcc = 1; dcc <= 9; dcc++) // Only the one of four words is in order.
        buffer_resize(&event_add_fed(&event, ECAL_FED_OF(dcc))->block, dcc * FED_WORD - dcc % 2);
    struct ecal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.digis, 3);
    assert_int_equal(stage.counts.faults[ECAL_BAD_BLOCK], 1 + 8);
    event_free(&event);
}

static void the_fit_tells_the_crossings_apart(void **state)
{
    static const double heights[] = {300, 3000, 6000, 30000};
    for (size_t i = 0; i < COUNT_OF(heights) * ECAL_PULSES * 2; i++) {
        double height = heights[i / 2 / ECAL_PULSES];
        int delay = (int)(i / 2 % ECAL_PULSES) - ECAL_IN_TIME_PULSE;
        uint32_t dcc = i % 2 ? BARREL_DCC : 1;
        struct ecal_signal signal = {0};
        struct event event = {0};
        ecal_add_pulse(&signal, ecal_region_of(dcc), height, 0);
        ecal_add_pulse(&signal, ecal_region_of(dcc), delay ? height / 3 : 0, delay);
        add_block(&event, dcc, 1, &signal);
        struct ecal_stage stage = reconstruct(&event, 0);
        assert_int_equal(stage.counts.hits, 1);
        const struct ecal_hit *hit = stage.hits;
        double energy = height * ecal_default_conditions()->channels[hit->channel].gev_per_count;
        assert_near(hit->energy, energy, 0.05 * energy);
        assert_true(hit->chi2 < 30);
        assert_int_equal(hit->flags & ~ECAL_HIT_SWITCHED, 0);
        assert_true(height < 6000 || hit->flags & ECAL_HIT_SWITCHED);
        event_free(&event);
    }
}

static void a_saturated_crystal_is_flagged(void **state)
{
    struct ecal_signal signal = {0};
    struct event event = {0};
    ecal_add_pulse(&signal, ECAL_BARREL, 1e5, 0);
    add_block(&event, BARREL_DCC, 1, &signal);
    struct ecal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.hits, 1);
    assert_int_equal(stage.hits->flags, ECAL_HIT_SATURATED);
    assert_in_range(stage.hits->energy, 1500, 2300);
    event_free(&event);
}

// The energy within two crystals of where a particle from the origin points.
static double energy_towards(const struct ecal_stage *stage, double eta, double phi)
{
    double sum = 0;
    for (uint32_t index = 0; index < stage->counts.hits; index++) {
        const struct ecal_hit *hit = &stage->hits[index];
        double ring = abs(hit->place.ieta) - 0.5;
        double hit_eta = ring < 85 ? ring * 1.479 / 85 : 1.479 + (ring - 85) * 1.521 / 55;
        double width = 2 * M_PI / ecal_column_count(hit->place.ieta);
        double across = remainder((hit->place.iphi - 0.5) * width - phi, 2 * M_PI);
        if (fabs(copysign(hit_eta, hit->place.ieta) - eta) < 0.07 && fabs(across) < 2.5 * width)
            sum += hit->energy;
    }
    return sum;
}

static void isolated_photons_come_out_within_five_percent(void **state)
{
    struct random random = {4};
    double worst = 0;
    for (int round = 0; round < 200; round++) {
        double energy = 20 * exp(random_uniform(&random, 0, log(1500 / 20.0)));
        double eta = random_uniform(&random, -2.9, 2.9), phi = random_uniform(&random, -M_PI, M_PI);
        struct truth truth = {0};
        struct event event = {0};
        add_particle(&truth, add_vertex_at(&truth, 0, 0, 0), PHOTON, 0, energy / cosh(eta), eta,
                     phi);
        digitise_ecal(&truth, &random, &event);
        struct ecal_stage stage = reconstruct(&event, 0);
        assert_int_equal(fault_count(&stage), 0);
        worst = fmax(worst, fabs(energy_towards(&stage, eta, phi) / energy - 1));
        truth_free(&truth);
        event_free(&event);
    }
    print_message("largest error in energy: %.1f%%\n", 100 * worst);
    assert_true(worst < 0.05);
}

static void the_defect_is_quiet_on_ordinary_events(void **state)
{
    for (uint64_t number = 1; number <= 10; number++) {
        struct event event;
        simulate(scenario_find("collisions"), NULL, 1, number, &event, NULL);
        struct ecal_counts expected = reconstruct(&event, 0).counts;
        assert_in_range(expected.digis, 50, 1000);
        struct ecal_stage stage = reconstruct(&event, DEFECT_BIT(DEFECT_ECAL_ZERO_LENGTH));
        assert_memory_equal(&stage.counts, &expected, sizeof expected);
        assert_int_equal(fault_count(&stage), 0);
        event_free(&event);
    }
}

static void assert_results_are_sound(const struct ecal_stage *stage)
{
    bool *seen = memory_allocate(ECAL_CHANNELS, sizeof *seen);
    for (uint32_t index = 0; index < stage->counts.digis; index++) {
        assert_false(seen[stage->digis[index].channel]);
        seen[stage->digis[index].channel] = true;
    }
    for (uint32_t index = 0; index < stage->counts.hits; index++) {
        const struct ecal_hit *hit = &stage->hits[index];
        assert_true(seen[hit->channel] && hit->energy > 0 && isfinite(hit->energy + hit->chi2));
        assert_int_equal(ecal_channel_of(ecal_address_at(hit->place)), hit->channel);
    }
    free(seen);
}

static void damage_bytes(struct event *event, struct random *random)
{
    struct buffer *block = &event->feds[random_below(random, event->fed_count)].block;
    for (uint32_t count = random_magnitude(random, 100); count > 0 && block->size; count--)
        block->bytes[random_below(random, block->size)] = (uint8_t)random_next(random);
    if (random_chance(random, 0.2))
        buffer_resize(block, random_below(random, block->size + 64));
}

static void mutated_and_damaged_events_give_sound_results(void **state)
{
    struct random random = {5};
    uint32_t mutation_count = 0, faults[ECAL_FAULTS] = {0};
    while (ecal_mutations[mutation_count].name)
        mutation_count++;
    for (int round = 0; round < 40; round++) {
        struct event event = {0};
        struct mutation_context context = {&random, &event, .detectors = FOR_ECAL};
        digitise_ecal(&(struct truth){0}, &random, &event);
        for (int step = 0; step < 100 && event_size(&event) < 100000; step++) {
            ecal_mutations[random_below(&random, mutation_count)].apply(&context);
            if (round % 2)
                damage_bytes(&event, &random);
        }
        struct ecal_stage stage = reconstruct(&event, 0);
        assert_results_are_sound(&stage);
        for (int fault = 0; fault < ECAL_FAULTS; fault++)
            faults[fault] += round % 2 ? 0 : stage.counts.faults[fault];
        event_free(&event);
    }
    for (int fault = 0; fault < ECAL_FAULTS; fault++) // The mutations alone reach every check.
        assert_true(faults[fault] > 0);
}

static void the_event_of_2011_unpacks(void **state)
{
    struct reading sample = read_path(sample_path("raw/rawData_old_format_CMSSW_4_2_8.root"));
    assert_done(sample.good, &sample.error);
    const struct event *event = sample.content.events;

    struct ecal_counts with_defect = reconstruct(event, DEFECT_BIT(DEFECT_ECAL_ZERO_LENGTH)).counts;
    struct ecal_stage stage = reconstruct(event, 0);
    assert_memory_equal(&stage.counts, &with_defect, sizeof with_defect);
    assert_results_are_sound(&stage);
    uint32_t crystals[ECAL_REGIONS] = {0};
    for (uint32_t index = 0; index < stage.counts.digis; index++)
        crystals[ecal_region_of(ecal_address_of(stage.digis[index].channel).dcc)]++;
    assert_int_equal(crystals[ECAL_BARREL], 2579);
    assert_int_equal(crystals[ECAL_ENDCAP], 566);
    assert_int_equal(stage.counts.towers, 1066 + 230);

    static const uint16_t adc[] = {206, 206, 208, 208, 210, 210, 210, 209, 208, 207};
    const struct ecal_digi *first = find_digi(&stage, ecal_address_at((struct ecal_place){-4, 1}));
    assert_non_null(first);
    for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
        assert_int_equal(first->samples[sample], ECAL_SAMPLE(ECAL_GAIN_12, adc[sample]));

    // One tower opens with strip 0, and four crystals are stuck at gain id 0.
    static const struct ecal_address dropped[] = {
        {18, 22, 3, 3}, {11, 8, 1, 2}, {12, 12, 3, 1}, {15, 17, 3, 1}, {15, 68, 5, 1}};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        assert_null(find_digi(&stage, dropped[i]));
    const uint32_t faults[ECAL_FAULTS] = {[ECAL_BAD_ADDRESS] = 1, [ECAL_BAD_SATURATION] = 4};
    assert_memory_equal(stage.counts.faults, faults, sizeof faults);
    case_free(&sample.content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_without_ecal_has_no_digis),
        cmocka_unit_test(full_readout_is_unpacked_whole),
        cmocka_unit_test(each_check_drops_what_it_should),
        cmocka_unit_test(a_tower_that_jumps_the_trailer_ends_the_walk),
        cmocka_unit_test(repeated_and_short_blocks_are_dropped),
        cmocka_unit_test(the_fit_tells_the_crossings_apart),
        cmocka_unit_test(a_saturated_crystal_is_flagged),
        cmocka_unit_test(isolated_photons_come_out_within_five_percent),
        cmocka_unit_test(the_defect_is_quiet_on_ordinary_events),
        cmocka_unit_test(mutated_and_damaged_events_give_sound_results),
        cmocka_unit_test(the_event_of_2011_unpacks),
    };
    return cmocka_run_group_tests(tests, open_queues, close_queues);
}
