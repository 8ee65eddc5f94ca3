#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "kernels/detector/hcal_conditions.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "# i cr sl tb dcc spigot fib/slb fibch/slbch subdet eta phi dep"
#define BARREL_LINE "0 24 1 u 0 0 2 3 HB -5 7 2"
#define ENDCAP_LINE "0 30 12 u 0 0 1 0 HE 22 9 6"

static uint32_t cabled_cells(const struct hcal_conditions *conditions)
{
    uint32_t count = 0;
    for (uint32_t address = 0; address < HCAL_ADDRESSES; address++) {
        uint32_t cell = conditions->cell_at_address[address];
        if (cell != HCAL_NONE) {
            assert_int_equal(conditions->address_of_cell[cell], address);
            count++;
        }
    }
    return count;
}

static uint32_t cell_on(const struct hcal_conditions *conditions, uint32_t crate, uint32_t slot,
                        uint32_t fiber, uint32_t channel)
{
    return conditions->cell_at_address[hcal_board_at(crate, slot) * HCAL_BOARD_CHANNELS +
                                       fiber * HCAL_FIBER_CHANNELS + channel];
}

static bool load_text(const char *text, size_t size, struct hcal_conditions **loaded,
                      struct conditions_error *cause)
{
    static const char *path, *folder;
    struct error error;
    path = path ? path : scratch_path("any name");
    folder = folder ? folder : scratch_path(".");
    assert_done(file_write(path, text, size, &error), &error);
    return hcal_load_conditions(folder, loaded, cause);
}

static void the_adc_scale_has_the_published_edges(void **state)
{
    static const struct {
        uint32_t adc;
        float edge;
    } bins[] = {{0, -0.5F},      {16, 15.5F},     {36, 55.5F},     {57, 139.5F},
                {63, 187.5F},    {64, 171.5F},    {127, 1675.5F},  {128, 1547.5F},
                {191, 13579.5F}, {192, 12555.5F}, {255, 108811.5F}};
    for (size_t i = 0; i < COUNT_OF(bins); i++)
        assert_true(hcal_adc_bin_of(bins[i].adc).edge == bins[i].edge);
}

static void every_cell_has_its_place_and_mutual_neighbours(void **state)
{
    static const uint32_t opposite[HCAL_NEIGHBOURS] = {1, 0, 3, 2, 5, 4, 7, 6};
    const struct hcal_conditions *conditions = hcal_default_conditions();
    assert_int_equal(cabled_cells(conditions), 15840);
    for (uint32_t number = 0; number < HCAL_CELLS; number++) {
        const struct hcal_cell *cell = &conditions->cells[number];
        const float *place = cell->position;
        assert_int_equal(hcal_cell_at(cell->ieta, cell->iphi, cell->depth), number);
        assert_int_equal(hcal_cell_toward(asinhf(place[2] / hypotf(place[0], place[1])),
                                          atan2f(place[1], place[0]), cell->depth),
                         number);
        for (uint32_t side = 0; side < HCAL_NEIGHBOURS; side++) {
            uint32_t neighbour = cell->neighbours[side];
            if (neighbour == HCAL_NONE)
                assert_true(abs(cell->ieta) > 15);
            else
                assert_int_equal(conditions->cells[neighbour].neighbours[opposite[side]], number);
        }
    }
}

static void the_real_maps_cable_every_cell(void **state)
{
    const char *folder = sample_path("raw");
    struct hcal_conditions *loaded;
    struct conditions_error error;
    assert_done(hcal_load_conditions(folder, &loaded, &error), &error);
    assert_non_null(loaded);
    assert_int_equal(cabled_cells(loaded), 9072 + 6768);
    assert_int_equal(cell_on(loaded, 30, 10, 0, 0), hcal_cell_at(10, 71, 4));
    assert_int_equal(cell_on(loaded, 30, 12, 1, 0), hcal_cell_at(19, 71, 2));
    for (uint32_t cell = 0; cell < HCAL_CELLS; cell++) // The default cabling has the same FEDs.
        assert_int_equal(loaded->address_of_cell[cell] / (HCAL_ADDRESSES / HCAL_FEDS),
                         hcal_default_conditions()->address_of_cell[cell] /
                             (HCAL_ADDRESSES / HCAL_FEDS));
    free(loaded);
}

static void assert_two_cells(const char *text, size_t size)
{
    struct hcal_conditions *loaded;
    struct conditions_error error;
    assert_done(load_text(text, size, &loaded, &error), &error);
    assert_non_null(loaded);
    assert_int_equal(cabled_cells(loaded), 2);
    assert_int_equal(cell_on(loaded, 24, 1, 2, 3), hcal_cell_at(-5, 7, 2));
    assert_int_equal(cell_on(loaded, 30, 12, 1, 0), hcal_cell_at(22, 9, 6));
    free(loaded);
}

static void a_map_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const texts[] = {
        HEADING "\n" BARREL_LINE "\n" ENDCAP_LINE "\n",
        "\xEF\xBB\xBF" HEADING "\r\n" BARREL_LINE "\r\n\r\n" ENDCAP_LINE,
        BARREL_LINE "\r" BARREL_LINE " # again\r" ENDCAP_LINE "\r",
        "0\t24\t1\tU\t0\t0\t2\t3\thb\t-5\t07\t2\t\n0,30,12,\"u\",0,0,1,0,\"HE\",+22,9,6\n",
        "0 30 11 u 0 0 3 2 HBX 16 71 -999\n" BARREL_LINE "\n" ENDCAP_LINE,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_two_cells(texts[i], strlen(texts[i]));
    char wide[512] = "\xFF\xFE";
    for (size_t i = 0; texts[0][i]; i++)
        wide[2 + 2 * i] = texts[0][i];
    assert_two_cells(wide, 2 + 2 * strlen(texts[0]));
}

static void errors_name_the_file_the_line_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"0 24 1 u 0 0 2", "7 columns"},
        {"0 24 13 u 0 0 2 4 HB 1 1 1", "slot is \"13\""},
        {"0 24 1 u 0 0 2 4 HB 1\x1B 1 1", "ieta is \"1?\""},
        {"0 22 1 u 0 0 2 4 HB 1 1 1", "crate 22"},
        {"0 24 1 t 0 0 2 4 HB 1 1 1", "electronics \"t\""},
        {"0 24 1 u 0 0 2 4 HQ 1 1 1", "unknown subdetector \"HQ\""},
        {"0 24 1 u 0 0 2 4 HB 16 1 4", "HB has no cell at ieta 16, iphi 1, depth 4"},
        {"0 24 1 u 0 0 2 3 HB 1 1 1", "this channel is already cabled"},
        {"0 24 1 u 0 0 2 4 HB -5 7 2", "this cell is already cabled"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer text = {0};
        struct hcal_conditions *loaded;
        struct conditions_error error;
        buffer_print(&text, HEADING "\r\n" BARREL_LINE "\r\n%s", cases[i][0]);
        assert_false(load_text(buffer_text(&text), text.size, &loaded, &error));
        assert_contains(error.message, "any name: line 3: ");
        assert_contains(error.message, cases[i][1]);
        buffer_free(&text);
    }
}

static void other_files_are_passed_over(void **state)
{
    static const char *const texts[] = {"", "HB and HE\n", HEADING "\n0 32 1 u 0 0 1 0 HF 34 1 2"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct hcal_conditions *loaded;
        struct conditions_error error;
        assert_done(load_text(texts[i], strlen(texts[i]), &loaded, &error), &error);
        assert_null(loaded);
    }
}

static void a_damaged_map_is_refused_or_consistent(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 400; round++) {
        char text[] = HEADING "\n" BARREL_LINE "\n" ENDCAP_LINE "\n";
        for (uint32_t left = random_magnitude(&random, 8); left > 0; left--)
            text[random_below(&random, sizeof text)] =
                (char)(round % 2 ? random_below(&random, 256) : '0' + random_below(&random, 10));
        struct hcal_conditions *loaded;
        struct conditions_error error;
        if (!load_text(text, sizeof text, &loaded, &error))
            assert_contains(error.message, "any name: line ");
        else if (loaded)
            assert_in_range(cabled_cells(loaded), 1, 2);
        free(loaded);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_adc_scale_has_the_published_edges),
        cmocka_unit_test(every_cell_has_its_place_and_mutual_neighbours),
        cmocka_unit_test(the_real_maps_cable_every_cell),
        cmocka_unit_test(a_map_reads_the_same_however_it_was_saved),
        cmocka_unit_test(errors_name_the_file_the_line_and_the_cause),
        cmocka_unit_test(other_files_are_passed_over),
        cmocka_unit_test(a_damaged_map_is_refused_or_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
