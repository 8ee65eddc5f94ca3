#include "core/memory.h"
#include "corpus/detectors/pixel.h"
#include "corpus/fed.h"
#include "corpus/simulator/digitise_pixel.h"
#include "corpus/simulator/helix.h"
#include "corpus/simulator/simulate.h"
#include "tests/support/testing.h"

#define CONDITIONS pixel_default_conditions()

static void edges_and_pixels_agree(void **state)
{
    struct pixel pixel;
    for (uint32_t row = 0; row < PIXEL_ROWS; row++) {
        double low = pixel_row_edge(row), high = pixel_row_edge(row + 1);
        assert_near(high - low, row == 79 || row == 80 ? 0.02 : 0.01, 1e-6);
        assert_true(pixel_at(low + 1e-5, 0, &pixel) && pixel.row == row);
        assert_true(pixel_at(high - 1e-5, 0, &pixel) && pixel.row == row);
    }
    for (uint32_t column = 0; column < PIXEL_COLUMNS; column++) {
        double low = pixel_column_edge(column), high = pixel_column_edge(column + 1);
        assert_near(high - low, (column % 52 == 0 || column % 52 == 51 ? 0.03 : 0.015), 1e-6);
        assert_true(pixel_at(0, low + 1e-5, &pixel) && pixel.column == column);
        assert_true(pixel_at(0, high - 1e-5, &pixel) && pixel.column == column);
    }
    assert_false(pixel_at(0.811, 0, &pixel) || pixel_at(0, -3.241, &pixel));
    assert_false(pixel_at(NAN, 0, &pixel));
}

static void every_module_is_found_from_nearby(void **state)
{
    struct random random = {1};
    for (uint32_t trial = 0; trial < 40 * PIXEL_MODULES; trial++) {
        uint32_t module = trial % PIXEL_MODULES;
        double x = PIXEL_HALF_WIDTH * random_between(&random, -1, 1), point[3];
        double y = PIXEL_HALF_LENGTH * random_between(&random, -1, 1);
        pixel_global_point(&CONDITIONS->frames[module], x, y, point);
        point[random_below(&random, 3)] += PIXEL_REACH * random_between(&random, -1, 1);

        uint16_t near[PIXEL_MOST_NEAR];
        uint32_t count = pixel_modules_near(point, near);
        while (count > 0 && near[count - 1] != module)
            count--;
        assert_int_not_equal(count, 0);
    }
}

// Only the gaps between the modules of a ladder, 3.3% of its length, let a particle through.
static void modules_cover_their_layers(void **state)
{
    struct random random = {2};
    for (uint32_t layer = 0; layer < PIXEL_LAYERS; layer++) {
        bool barrel = layer < PIXEL_BARREL_LAYERS;
        int seen = 0;
        for (int trial = 0; trial < 1000; trial++) {
            double position = pixel_layer_position(layer), phi = random_uniform(&random, 0, 7);
            double radius = barrel ? position : random_uniform(&random, 5, 15.5);
            double z = barrel ? random_uniform(&random, -23, 23) : position;
            struct particle particle = {.charge = 1,
                                        .momentum = {radius * cos(phi), radius * sin(phi), z}};
            struct pixel_crossing crossings[PIXEL_MOST_CROSSINGS];
            size_t count = pixel_trace(&particle, NULL, crossings);
            while (count > 0 && pixel_layer_of(crossings[count - 1].module) != layer)
                count--;
            seen += count > 0;
        }
        assert_in_range(seen, barrel ? 950 : 980, 1000);
    }
}

static void crossings_lie_on_the_helix_until_it_scatters(void **state)
{
    struct particle particle = {.charge = -1, .origin = {0, 0, 1}, .momentum = {0.6, 0.8, 0.5}};
    struct helix helix = helix_of(&particle);
    struct pixel_crossing exact[PIXEL_MOST_CROSSINGS], scattered[PIXEL_MOST_CROSSINGS];
    size_t count = pixel_trace(&particle, NULL, exact);
    assert_in_range(count, 4, 8);
    for (size_t i = 0; i < count; i++) {
        double path, point[3], local[3];
        assert_true(helix_cross_plane(&helix, exact[i].position[2], &path));
        helix_position(&helix, path, point);
        assert_true(hypot(point[0] - exact[i].position[0], point[1] - exact[i].position[1]) < 1e-6);
        pixel_local_point(&CONDITIONS->frames[exact[i].module], point, local);
        assert_true(fabs(local[LOCAL_NORMAL]) < 1e-5);
    }
    assert_int_equal(pixel_trace(&particle, &(struct random){3}, scattered), count);
    double shift = fabs(scattered[count - 1].position[2] - exact[count - 1].position[2]);
    assert_true(shift > 1e-4 && shift < 0.2);

    particle.charge = 0;
    assert_int_equal(pixel_trace(&particle, NULL, exact), 0);
    assert_int_equal(pixel_trace(&(struct particle){.charge = 1}, NULL, exact), 0);
}

static void a_cosmic_ray_crosses_the_barrel_twice(void **state)
{
    struct particle muon = {.charge = 1, .origin = {0.3, 320, 2}, .momentum = {0, -5000, 0}};
    struct pixel_crossing crossings[PIXEL_MOST_CROSSINGS];
    assert_int_equal(pixel_trace(&muon, NULL, crossings), 8);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(pixel_layer_of(crossings[i].module), i < 4 ? 3 - i : i - 4);
}

static void every_chip_is_cabled_once(void **state)
{
    uint32_t chips = 0;
    for (uint32_t slot = 0; slot < PIXEL_SLOTS; slot++) {
        struct pixel_slot chip = CONDITIONS->slots[slot];
        if (chip.module == PIXEL_NO_MODULE)
            continue;
        struct pixel_channel channel = CONDITIONS->channels[chip.module][chip.roc];
        assert_int_equal(pixel_slot_index(channel.fed, channel.link, channel.roc), slot);
        assert_in_range(channel.roc, 1, chip.module < 96 ? 2 : chip.module < 320 ? 4 : 8);
        assert_int_equal(channel.fed >= 1296, chip.module >= 1184);
        chips++;
    }
    assert_int_equal(chips, 29696);

    struct event event = {0};
    pixel_add_feds(CONDITIONS, &event);
    assert_int_equal(event.fed_count, 108);
    assert_int_equal(event.feds[107].id, 1338);
    event_free(&event);
}

static void every_pixel_survives_encoding(void **state)
{
    static const uint16_t one_of_each_kind[] = {0, 96, 100, 1183, 1855};
    for (size_t kind = 0; kind < COUNT_OF(one_of_each_kind); kind++) {
        struct pixel_list written = {0}, read = {0};
        for (uint16_t row = 0; row < PIXEL_ROWS; row++)
            for (uint16_t column = 0; column < PIXEL_COLUMNS; column++)
                pixel_list_add(&written, (struct pixel){one_of_each_kind[kind], row, column,
                                                        (uint8_t)(row + column)});
        struct event event = {0};
        pixel_add_to_event(CONDITIONS, &event, &written);
        pixel_read_event(CONDITIONS, &event, &read);
        assert_int_equal(read.count, written.count);
        assert_memory_equal(read.pixels, written.pixels, read.count * sizeof *read.pixels);
        pixel_list_free(&written);
        pixel_list_free(&read);
        event_free(&event);
    }
}

static void any_sealed_block_survives_decoding(void **state)
{
    struct random random = {4};
    for (int trial = 0; trial < 2000; trial++) {
        struct fed fed = {.id = (uint32_t)random_between(&random, 1190, 1360)};
        for (uint32_t words = random_below(&random, 40); words > 0; words--) {
            uint64_t word = random_next(&random);
            fed_append_word(&fed.block, random_chance(&random, 0.2) ? word >> 32 : word);
        }
        buffer_extend(&fed.block, trial % 8 ? 0 : random_below(&random, FED_WORD));
        bool whole = fed_seal(&fed.block);

        struct pixel_fed decoded;
        assert_int_equal(pixel_decode(CONDITIONS, &fed, &decoded), whole && pixel_is_fed(fed.id));
        if (whole && pixel_is_fed(fed.id)) {
            struct buffer again = {0};
            pixel_encode(CONDITIONS, &decoded, &again);
            assert_int_equal(again.size, fed.block.size);
            assert_memory_equal(again.bytes, fed.block.bytes, again.size);
            buffer_free(&again);
        }
        pixel_fed_free(&decoded);
        buffer_free(&fed.block);
    }
}

static void added_pixels_keep_each_module_in_one_piece(void **state)
{
    struct event event;
    struct truth truth;
    struct pixel_charges charges = {0};
    struct pixel_list before = {0}, after = {0};
    simulate(scenario_find("collisions"), NULL, 5, 1, &event, &truth);
    buffer_resize(&event_find_fed(&event, 1200)->block, 5);
    event_remove_feds(&event, 1201, 1203);
    pixel_read_event(CONDITIONS, &event, &before);

    for (size_t i = 0; i < truth.particle_count; i++) {
        truth.particles[i].origin[2] += 1;
        pixel_deposit_particle(&charges, &truth.particles[i], NULL);
    }
    size_t added = pixel_read_out(&charges, &event);
    pixel_read_event(CONDITIONS, &event, &after);
    assert_true(added > 500);
    assert_int_equal(after.count, before.count + added);
    bool seen[PIXEL_MODULES] = {0};
    for (size_t i = 0; i < after.count; i++) {
        uint32_t module = after.pixels[i].module;
        assert_true(!seen[module] || after.pixels[i - 1].module == module);
        seen[module] = true;
    }
    pixel_list_free(&before);
    pixel_list_free(&after);
    truth_free(&truth);
    event_free(&event);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_and_pixels_agree),
        cmocka_unit_test(every_module_is_found_from_nearby),
        cmocka_unit_test(modules_cover_their_layers),
        cmocka_unit_test(crossings_lie_on_the_helix_until_it_scatters),
        cmocka_unit_test(a_cosmic_ray_crosses_the_barrel_twice),
        cmocka_unit_test(every_chip_is_cabled_once),
        cmocka_unit_test(every_pixel_survives_encoding),
        cmocka_unit_test(any_sealed_block_survives_decoding),
        cmocka_unit_test(added_pixels_keep_each_module_in_one_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
