#include "core/memory.h"
#include "corpus/description.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/simulator/simulate.h"
#include "tests/support/testing.h"

static const char *words_for(const struct event *event)
{
    static struct buffer text;
    struct cabling cabling;
    assert_true(cabling_open(&cabling, NULL, &(struct error){0}));
    json_t *json = describe_event(event, &cabling);
    buffer_resize(&text, 0);
    description_print(json, "", &text);
    json_decref(json);
    cabling_close(&cabling);
    return buffer_text(&text);
}

static void light(struct event *event, int ieta, int iphi, float energy, uint16_t more_bits)
{
    struct hcal_readout readout = {.event = event};
    uint32_t cell = hcal_cell_at(ieta, iphi, 1);
    struct hcal_channel channel =
        hcal_sample_pulses(cell, (float[HCAL_SAMPLES]){[HCAL_USUAL_INTEREST] = energy}, NULL);
    channel.words[0] |= more_bits;
    hcal_readout_put(&readout, cell, channel);
    hcal_readout_close(&readout);
}

static void cells_are_adjacent_and_equal_only_if_they_are(void **state)
{
    struct event event = {0};
    assert_string_equal(words_for(&event), "no FEDs at all\n");
    light(&event, -1, 72, 10, 0);
    light(&event, 1, 1, 10, 0);
    assert_contains(words_for(&event), "2 adjacent HB cells of equal energy (");
    struct occupancy occupancy = {0};
    occupancy_add(&occupancy, &event, NULL);
    assert_near(occupancy.cells[0].energy, 10, 0.3);
    occupancy_free(&occupancy);

    light(&event, 2, 1, 20, 0);
    assert_contains(words_for(&event), "3 adjacent HB cells (up to ");
    light(&event, 20, 9, 20, HCAL_INTEREST_BIT);
    assert_contains(words_for(&event), "4 HB and HE cells in 2 patches, the largest of 3 (");
    assert_contains(words_for(&event), "; ieta -1 to 20, iphi 1 to 72, depth 1)\n"
                                       "1 HCAL channel with several samples of interest\n");
    event_free(&event);
}

// Lights the pixel of a layer that is nearest to the ray y = x / 3, moved by some rows.
static void light_layer(struct event *event, uint32_t layer, int rows)
{
    const struct pixel_conditions *conditions = pixel_default_conditions();
    struct pixel best = {0};
    double least = INFINITY, point[3];
    for (uint32_t module = pixel_first_module(layer); module < pixel_first_module(layer + 1);
         module++)
        for (uint16_t row = 0; row < PIXEL_ROWS; row++) {
            double x = (pixel_row_edge(row) + pixel_row_edge(row + 1U)) / 2;
            pixel_global_point(&conditions->frames[module], x, 0, point);
            if (point[0] > 0 && fabs(point[1] - point[0] / 3) < least) {
                least = fabs(point[1] - point[0] / 3);
                best = (struct pixel){(uint16_t)module, row, 100, 50};
            }
        }
    best.row = (uint16_t)(best.row < ROC_ROWS ? best.row + rows : best.row - rows);
    struct pixel pair[] = {best, {best.module, best.row, 101, 50}};
    pixel_add_to_event(conditions, event, &(struct pixel_list){pair, COUNT_OF(pair)});
}

static void clusters_are_on_a_line_only_if_they_are(void **state)
{
    for (int rows = 0; rows <= 5; rows += 5) {
        struct event event = {0};
        for (uint32_t layer = 0; layer < 3; layer++)
            light_layer(&event, layer, layer == 1 ? rows : 0);
        assert_string_equal(
            words_for(&event),
            rows ? "3 pixel clusters (6 pixels in 3 modules of barrel layers 1 to 3)\n"
                 : "3 pixel clusters on a line in the transverse plane (6 pixels in "
                   "3 modules of barrel layers 1 to 3)\n");
        light_layer(&event, 0, 0);
        assert_contains(words_for(&event), "\n2 pixel words repeating a pixel\n");
        event_free(&event);
    }
}

static void a_tower_is_described_by_its_length(void **state)
{
    struct event event = {0};
    struct ecal_block block = ecal_block_for(&event, 10);
    struct buffer *bytes = &event_add_fed(&event, 610)->block;
    struct ecal_crystal *crystal =
        ecal_block_crystal(&block, ecal_address_at((struct ecal_place){-3, 7}));
    for (uint32_t i = 0; i < ECAL_SAMPLES; i++)
        crystal->samples[i] = ECAL_SAMPLE(ECAL_GAIN_12, 0);
    ecal_encode(&block, bytes);
    assert_string_equal(words_for(&event), "1 EB crystal (0.0 GeV; ieta -3, iphi 7)\n");

    uint64_t *tower = (uint64_t *)bytes->bytes + ecal_tower_position(&block, 0);
    ecal_set(tower, ECAL_TOWER_LENGTH, 7);
    assert_contains(words_for(&event),
                    "610: a wrong CRC; a tower block of length 7 that runs past the trailer\n");
    ecal_set(tower, ECAL_TOWER_LENGTH, 0);
    fed_seal(bytes);
    assert_string_equal(words_for(&event),
                        "ECAL FED 610: a tower block of length 0\n"
                        "1 ECAL tower announced in a header, with no sound block\n");
    ecal_block_free(&block);
    event_free(&event);
}

static void an_ordinary_event_has_nothing_odd(void **state)
{
    struct event event;
    simulate(scenario_find("collisions"), NULL, 1, 1, &event, NULL);
    size_t lines = 0;
    for (const char *text = words_for(&event); *text; text++)
        lines += *text == '\n';
    assert_int_equal(lines, 3);
    event_free(&event);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_adjacent_and_equal_only_if_they_are),
        cmocka_unit_test(clusters_are_on_a_line_only_if_they_are),
        cmocka_unit_test(a_tower_is_described_by_its_length),
        cmocka_unit_test(an_ordinary_event_has_nothing_odd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
