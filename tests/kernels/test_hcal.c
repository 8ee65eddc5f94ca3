#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/reader.h"
#include "corpus/simulator/digitise_hcal.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "kernels/hcal/hcal.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>

#define FRACTIONS_DEFECT DEFECT_BIT(DEFECT_PF_FRACTIONS)

static struct allocator allocator;
static struct queue conditions_queue, queue;
static struct hcal_device_conditions conditions;

static int open_queues(void **state)
{
    queue_open(&conditions_queue, &allocator);
    queue_open(&queue, &allocator);
    conditions = hcal_upload_conditions(&conditions_queue, hcal_default_conditions());
    return !queue_wait(&conditions_queue);
}

static int close_queues(void **state)
{
    queue_close(&queue);
    queue_close(&conditions_queue);
    allocator_trim(&allocator);
    return 0;
}

// The results last until the next call.
static bool run_stage(const struct event *event, defect_set defects, struct hcal_stage *stage)
{
    queue_recycle(&queue);
    allocator_trim(&allocator);
    struct quench_event view = event_view(event);
    hcal_begin(stage, &queue, &conditions, &view, (struct variant){.defects = defects});
    event_view_free(&view);
    return hcal_finish(stage);
}

static const struct hcal_cell *cell_of(uint32_t cell)
{
    return &hcal_default_conditions()->cells[cell];
}

static double cluster_energy(const struct hcal_stage *stage)
{
    double energy = 0;
    for (uint32_t i = 0; i < stage->counts.clusters; i++)
        energy += stage->clusters[i].energy;
    return energy;
}

// Finds seeds and groups again by flood fill. Their clusters must hold all of their energy.
static void check_clusters(const struct hcal_stage *stage)
{
    float *energies = memory_allocate(HCAL_NONE + 1, sizeof *energies);
    bool *seen = memory_allocate(HCAL_CELLS, sizeof *seen);
    uint32_t *cells = memory_allocate(HCAL_CELLS, sizeof *cells);
    for (uint32_t i = 0; i < stage->counts.hits; i++)
        energies[stage->hits[i].cell] = stage->hits[i].energy;

    uint32_t all_seeds = 0, fractions = 0;
    double all_energy = 0;
    for (uint32_t i = 0; i < stage->counts.hits; i++) {
        uint32_t found = !seen[stage->hits[i].cell], seeds = 0;
        double energy = 0;
        seen[cells[0] = stage->hits[i].cell] = true;
        for (uint32_t next = 0; next < found; next++) {
            float own = energies[cells[next]];
            bool seed = own > cell_of(cells[next])->seeding_threshold;
            for (uint32_t side = 0; side < HCAL_NEIGHBOURS; side++) {
                uint32_t neighbour = cell_of(cells[next])->neighbours[side];
                seed &= side >= HCAL_SIDE_NEIGHBOURS || energies[neighbour] <= own;
                if (energies[neighbour] > 0 && !seen[neighbour])
                    seen[cells[found++] = neighbour] = true;
            }
            seeds += seed;
            energy += own;
        }
        all_seeds += seeds;
        fractions += seeds * found;
        all_energy += seeds ? energy : 0;
    }
    assert_int_equal(stage->counts.clusters, all_seeds);
    assert_int_equal(stage->counts.fractions, fractions);
    assert_true(fabs(cluster_energy(stage) - all_energy) <= 1e-4 * all_energy);
    free(energies);
    free(seen);
    free(cells);
}

// Frees the event.
static struct hcal_stage reconstruct(struct event *event, defect_set defects)
{
    struct hcal_stage stage;
    assert_true(run_stage(event, defects, &stage));
    event_free(event);
    check_clusters(&stage);
    return stage;
}

static struct event simulated(const char *scenario, uint64_t number)
{
    struct event event;
    simulate(scenario_find(scenario), NULL, 1, number, &event, NULL);
    return event;
}

static struct hcal_channel pulse_in(uint32_t cell, uint32_t crossing, float energy)
{
    float energies[HCAL_SAMPLES] = {0};
    energies[crossing] = energy;
    return hcal_sample_pulses(cell, energies, NULL);
}

static struct event one_channel(uint32_t cell, struct hcal_channel channel)
{
    struct event event = {0};
    struct hcal_readout readout = {.event = &event};
    hcal_readout_put(&readout, cell, channel);
    hcal_readout_close(&readout);
    return event;
}

static struct hcal_stage reconstruct_channel(uint32_t cell, struct hcal_channel channel)
{
    struct event event = one_channel(cell, channel);
    return reconstruct(&event, 0);
}

// Equal pulses in the first `count` cells that are no deeper than `depth`.
static struct event plateau(uint32_t count, int depth)
{
    struct event event = {0};
    struct hcal_readout readout = {.event = &event};
    for (uint32_t cell = 0; count > 0; cell++) {
        if (cell_of(cell)->depth > depth)
            continue;
        hcal_readout_put(&readout, cell, pulse_in(cell, HCAL_USUAL_INTEREST, 10));
        count--;
    }
    hcal_readout_close(&readout);
    return event;
}

static void isolated_showers_are_measured_within_five_percent(void **state)
{
    struct random random = {1};
    double worst = 0;
    for (int round = 0; round < 200; round++) {
        double eta = random_uniform(&random, -2.5, 2.5), phi = random_uniform(&random, -3, 3);
        double energy = random_uniform(&random, 100, 400), measured = 0;
        struct truth truth = {0};
        struct event event = {0};
        add_particle(&truth, add_vertex_at(&truth, 0, 0, 0), HADRON, 0, energy / cosh(eta), eta,
                     phi);
        digitise_hcal(&truth, 0, &random, &event);
        struct hcal_stage stage = reconstruct(&event, 0);
        for (uint32_t i = 0; i < stage.counts.clusters; i++) {
            const float *place = stage.clusters[i].position;
            double across = remainder(atan2f(place[1], place[0]) - phi, 2 * M_PI);
            if (hypot(asinhf(place[2] / hypotf(place[0], place[1])) - eta, across) < 0.4)
                measured += stage.clusters[i].energy;
        }
        worst = fmax(worst, fabs(measured / energy - 1));
        truth_free(&truth);
    }
    print_message("largest error: %.1f%%\n", 100 * worst);
    assert_true(worst < 0.05);
}

static void the_fit_follows_the_sample_of_interest_through_pileup(void **state)
{
    for (uint32_t interest = 0; interest < HCAL_SAMPLES; interest++) {
        float energies[HCAL_SAMPLES] = {0};
        energies[interest] = 5;
        energies[interest ? interest - 1 : 1] = 8;
        uint32_t cell = interest * 2000;
        struct hcal_channel channel = hcal_sample_pulses(cell, energies, NULL);
        channel.words[HCAL_USUAL_INTEREST] ^= HCAL_INTEREST_BIT;
        channel.words[interest] ^= HCAL_INTEREST_BIT;
        struct hcal_stage stage = reconstruct_channel(cell, channel);
        assert_int_equal(stage.counts.hits, 1);
        assert_int_equal(stage.hits[0].cell, cell);
        assert_near(stage.hits[0].energy, 5, 0.25);
    }
}

static void a_hit_between_two_seeds_is_shared(void **state)
{
    static const float energies[] = {30, 4, 10};
    struct event event = {0};
    struct hcal_readout readout = {.event = &event};
    for (int i = 0; i < 3; i++) {
        uint32_t cell = hcal_cell_at(3, 1 + (71 + i) % HCAL_IPHIS, 1);
        hcal_readout_put(&readout, cell, pulse_in(cell, HCAL_USUAL_INTEREST, energies[i]));
    }
    hcal_readout_close(&readout);
    struct hcal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.clusters, 2);
    assert_int_equal(stage.counts.unsettled_clusters, 0);
    for (int i = 0; i < 2; i++) {
        const struct hcal_hit *seed = &stage.hits[stage.clusters[i].seed];
        float share = (stage.clusters[i].energy - seed->energy) / energies[1];
        assert_true(seed->energy > 20 ? share > 0.7 && share < 0.95 : share > 0.05 && share < 0.3);
        // Each is drawn toward the middle cell.
        float middle = cell_of(hcal_cell_at(3, 1, 1))->position[1];
        assert_true(fabsf(stage.clusters[i].position[1] - middle) <
                    fabsf(cell_of(seed->cell)->position[1] - middle));
    }
}

static void bad_channels_are_counted_and_give_no_hit(void **state)
{
    const struct hcal_channel good = pulse_in(0, HCAL_USUAL_INTEREST, 5);
    struct hcal_channel bad[] = {good, good, good, good, good, good, good};
    bad[0].words[HCAL_USUAL_INTEREST] ^= HCAL_INTEREST_BIT;
    bad[1].words[0] ^= HCAL_INTEREST_BIT;
    bad[2].header |= 0xF8; // fiber 31
    bad[3].header |= HCAL_ERROR_BITS;
    bad[4].header = (uint16_t)bits_set(good.header, 14, 12, HCAL_FLAVOR_ENDCAP);
    bad[5].word_count--;
    bad[6].word_count++;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct hcal_counts counts = reconstruct_channel(0, bad[i]).counts;
        assert_int_equal(counts.hits, 0);
        assert_int_equal(counts.untimed_channels, i < 2);
        assert_int_equal(counts.unmapped_channels, i == 2);
        assert_int_equal(counts.malformed_channels, i > 2);
    }
}

static void the_first_of_repeated_channels_is_used(void **state)
{
    struct event event = one_channel(7, pulse_in(7, HCAL_USUAL_INTEREST, 5));
    struct event later = one_channel(7, pulse_in(7, HCAL_USUAL_INTEREST, 50));
    for (int copy = 0; copy < 3; copy++)
        buffer_append(&event_add_fed(&event, later.feds[0].id)->block, later.feds[0].block.bytes,
                      later.feds[0].block.size);
    event_free(&later);
    struct hcal_stage stage = reconstruct(&event, 0);
    assert_int_equal(stage.counts.repeated_channels, 3);
    assert_int_equal(stage.counts.hits, 1);
    assert_near(stage.hits[0].energy, 5, 0.25);
}

static void boards_are_read_as_far_as_their_headers_allow(void **state)
{
    struct event event = one_channel(0, pulse_in(0, HCAL_USUAL_INTEREST, 5));
    uint8_t *headers = event.feds[0].block.bytes + 2 * FED_WORD;
    headers[7] = HCAL_AMC_HEALTHY & ~HCAL_AMC_CRC_GOOD;
    headers[FED_WORD + 7] = HCAL_AMC_HEALTHY | HCAL_AMC_SEGMENTED;
    headers[5 * FED_WORD + 4]++; // The last board's length takes in the AMC13 trailer.
    struct hcal_counts counts = reconstruct(&event, 0).counts;
    assert_int_equal(counts.boards, 4);
    assert_int_equal(counts.bad_crc_boards, 1);
    assert_int_equal(counts.skipped_boards, 1);
    assert_int_equal(counts.damaged_feds, 1);
}

static void real_forward_events_have_their_boards_and_channels(void **state)
{
    const char *path = sample_path("raw/run284928.root");
    uint32_t boards = 0, flavors[HCAL_FLAVORS] = {0};
    struct reader reader;
    struct error error;
    assert_done(reader_open(&reader, path, &error), &error);
    for (struct event event; reader_next(&reader, &event, &error);) {
        struct hcal_counts counts = reconstruct(&event, 0).counts;
        assert_int_equal(counts.damaged_feds + counts.bad_crc_boards + counts.hits, 0);
        boards += counts.boards;
        for (int flavor = 0; flavor < HCAL_FLAVORS; flavor++)
            flavors[flavor] += counts.flavors[flavor];
    }
    assert_done(reader_close(&reader), &error);
    assert_int_equal(boards, 2304);
    const uint32_t expected[HCAL_FLAVORS] = {
        [HCAL_FLAVOR_TRIGGER] = 11, [HCAL_FLAVOR_QIE8] = 110592, [HCAL_FLAVOR_TECHNICAL] = 11};
    assert_memory_equal(flavors, expected, sizeof expected);
}

static void ordinary_events_are_clean_even_with_the_defect(void **state)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        for (uint64_t number = 1; number <= 3 && !scenario->laser; number++) {
            struct event event = simulated(scenario->name, number);
            struct hcal_counts counts = reconstruct(&event, FRACTIONS_DEFECT).counts;
            assert_int_equal(counts.boards, scenario->generate ? HCAL_BOARDS : 0);
            assert_int_equal(counts.damaged_feds + counts.unmapped_channels +
                                 counts.malformed_channels + counts.repeated_channels +
                                 counts.untimed_channels,
                             0);
        }
    }
}

static void a_lit_barrel_reconstructs(void **state)
{
    struct event event = simulated("hcal-saturated", 1);
    struct hcal_counts counts = reconstruct(&event, 0).counts;
    print_message("%u hits need %u fractions\n", counts.hits, counts.fractions);
    assert_in_range(counts.hits, 0.88 * HCAL_BARREL_CELLS, 0.95 * HCAL_BARREL_CELLS);
    assert_true(counts.fractions > 250 * counts.hits);
}

static void a_plateau_of_every_cell_reconstructs(void **state)
{
    struct event event = plateau(HCAL_CELLS, HCAL_DEPTHS);
    struct hcal_counts counts = reconstruct(&event, 0).counts;
    print_message("%u hits need %u fractions\n", counts.hits, counts.fractions);
    assert_int_equal(counts.clusters, HCAL_CELLS);
}

// A failed assertion ends a process or poisons its device, so this runs in a process of its own.
static int run_with_defect(const char *input)
{
    open_queues(NULL);
    struct event event = strcmp(input, "laser") == 0
                             ? simulated("hcal-saturated", 1)
                             : plateau((uint32_t)strtoul(input, NULL, 10), 1);
    struct hcal_stage stage;
    bool good = run_stage(&event, FRACTIONS_DEFECT, &stage);
    event_free(&event);
    close_queues(NULL);
    return !good;
}

static void assert_overflows(const char *input)
{
    struct outcome outcome = RUN("/proc/self/exe", input);
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.errors, "row + slots <= sharing.fraction_capacity");
}

static void the_defect_overflows_on_a_lit_barrel(void **state)
{
    assert_overflows("laser");
}

static void the_defect_has_250_slots_a_hit(void **state)
{
    assert_status(RUN("/proc/self/exe", "250"), 0);
    assert_overflows("251");
}

static void mutated_events_never_crash(void **state)
{
    struct random random = {1};
    size_t count = 0;
    while (hcal_mutations[count].name)
        count++;
    for (size_t round = 0; round < 12 * count; round++) {
        struct event event = simulated("quiet", round);
        struct mutation_context context = {.random = &random, .event = &event};
        for (size_t left = round % 5; left > 0; left--)
            hcal_mutations[random_below(&random, count)].apply(&context);
        hcal_mutations[round % count].apply(&context);
        for (size_t left = round % 2 * 40; left > 0; left--) {
            struct buffer *block = &event.feds[random_below(&random, event.fed_count)].block;
            if (left % 16 == 0)
                buffer_resize(block, random_below(&random, block->size));
            else if (block->size)
                block->bytes[random_below(&random, block->size)] = (uint8_t)random_next(&random);
        }
        reconstruct(&event, 0);
    }
}

int main(int count, char **arguments)
{
    if (count > 1)
        return run_with_defect(arguments[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(isolated_showers_are_measured_within_five_percent),
        cmocka_unit_test(the_fit_follows_the_sample_of_interest_through_pileup),
        cmocka_unit_test(a_hit_between_two_seeds_is_shared),
        cmocka_unit_test(bad_channels_are_counted_and_give_no_hit),
        cmocka_unit_test(the_first_of_repeated_channels_is_used),
        cmocka_unit_test(boards_are_read_as_far_as_their_headers_allow),
        cmocka_unit_test(real_forward_events_have_their_boards_and_channels),
        cmocka_unit_test(ordinary_events_are_clean_even_with_the_defect),
        cmocka_unit_test(a_lit_barrel_reconstructs),
        cmocka_unit_test(a_plateau_of_every_cell_reconstructs),
        cmocka_unit_test(the_defect_overflows_on_a_lit_barrel),
        cmocka_unit_test(the_defect_has_250_slots_a_hit),
        cmocka_unit_test(mutated_events_never_crash),
    };
    return cmocka_run_group_tests(tests, open_queues, close_queues);
}
