#include "tests/targets/triggers.h"

#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/copy_plan.h"
#include "corpus/detectors/ecal.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/detectors/pixel.h"
#include "corpus/simulator/digitise_pixel.h"
#include "corpus/simulator/simulate.h"
#include "kernels/pipeline.h"

#include <assert.h>

static void ordinary(struct event *event)
{
    simulate(scenario_find("collisions"), NULL, 1, 1, event, NULL);
}

// As in about one ordinary event of fifty, a vertex is split and is not the last.
static void merged_vertices(struct event *event)
{
    simulate(scenario_find("collisions"), NULL, 1, 13, event, NULL);
}

static void nothing(struct event *event)
{
}

// Pixel

// A pixel of the chip at this place.
static uint32_t hit_word(uint32_t link, uint32_t roc, uint32_t row)
{
    return pixel_word(link, roc, 10 << 8 | row, 100);
}

static void add_pixel_words(struct event *event, const uint32_t *words, size_t count)
{
    struct buffer *block = &event_add_fed(event, PIXEL_FIRST_FED)->block;
    fed_begin(block, fed_header_for(event, PIXEL_FIRST_FED));
    buffer_append(block, words, count * sizeof *words);
    fed_end(block);
}

// The first link of the first FED whose module is not that of the next link.
static uint32_t last_link_of_a_module(void)
{
    const struct pixel_slot *slots = pixel_default_conditions()->slots;
    uint32_t link = 1;
    while (slots[pixel_slot_index(PIXEL_FIRST_FED, link + 1, 1)].module == slots[0].module)
        link++;
    return link;
}

static void ninth_chip(struct event *event)
{
    uint32_t link = last_link_of_a_module();
    add_pixel_words(event, (uint32_t[]){hit_word(link, 1, 20), hit_word(link, 9, 20)}, 2);
}

static void module_in_two_pieces(struct event *event)
{
    uint32_t link = last_link_of_a_module();
    const uint32_t words[] = {hit_word(link, 1, 20), hit_word(link + 1, 1, 20),
                              hit_word(link, 1, 40), PIXEL_FILLER_WORD};
    add_pixel_words(event, words, COUNT_OF(words));
}

// `count` pixels of one module, a column after another, each of them `copies` times.
static void fill_module(struct event *event, uint32_t count, uint32_t copies)
{
    struct pixel_list list = {0};
    for (uint32_t i = 0; i < count * copies; i++)
        pixel_list_add(&list, (struct pixel){0, (uint16_t)(i / copies % PIXEL_ROWS),
                                             (uint16_t)(i / copies / PIXEL_ROWS), 100});
    pixel_add_to_event(pixel_default_conditions(), event, &list);
    pixel_list_free(&list);
}

static void repeated_pixels(struct event *event)
{
    fill_module(event, 2, 5);
}

static void overfull_module(struct event *event)
{
    fill_module(event, PIXEL_MODULE_CAPACITY + 1, 1);
}

static void track_along_an_axis(struct event *event)
{
    struct truth truth = {0};
    struct pixel_charges charges = {0};
    struct particle *muon = add_particle(&truth, add_vertex_at(&truth, 0, 0, 1), MUON, 1, 1, 0, 0);
    muon->straight = true;
    pixel_deposit_particle(&charges, muon, NULL);
    pixel_read_out(&charges, event);
    truth_free(&truth);
}

// HCAL

// The cells of one depth in a patch of the barrel, with equal pulses.
static void light_patch(struct event *event, int side, uint32_t interest)
{
    struct hcal_readout readout = {.event = event};
    for (int i = 0; i < side * side; i++) {
        uint32_t cell = hcal_cell_at(1 + i % side, 1 + i / side, 1);
        struct hcal_channel channel =
            hcal_sample_pulses(cell, (float[HCAL_SAMPLES]){[HCAL_USUAL_INTEREST] = 10}, NULL);
        channel.words[HCAL_USUAL_INTEREST] &= (uint16_t)~HCAL_INTEREST_BIT;
        if (interest < HCAL_SAMPLES)
            channel.words[interest] |= HCAL_INTEREST_BIT;
        hcal_readout_put(&readout, cell, channel);
    }
    hcal_readout_close(&readout);
}

static void late_interest(struct event *event)
{
    light_patch(event, 1, HCAL_USUAL_INTEREST + 1);
}

static void early_interest(struct event *event)
{
    light_patch(event, 1, HCAL_USUAL_INTEREST - 1);
}

static void no_interest(struct event *event)
{
    light_patch(event, 1, HCAL_SAMPLES);
}

static void plateau(struct event *event)
{
    light_patch(event, 16, HCAL_USUAL_INTEREST);
}

// ECAL

// Two towers of a crystal each, the first of which states this length.
static void towers_with_length(struct event *event, uint32_t length)
{
    struct ecal_block block = ecal_block_for(event, 20);
    struct buffer *bytes = &event_add_fed(event, ECAL_FED_OF(20))->block;
    ecal_block_crystal(&block, (struct ecal_address){20, 1, 1, 1});
    ecal_block_crystal(&block, (struct ecal_address){20, 2, 1, 1});
    ecal_encode(&block, bytes);
    ecal_set((uint64_t *)bytes->bytes + ecal_tower_position(&block, 0), ECAL_TOWER_LENGTH, length);
    ecal_block_free(&block);
}

static void tower_of_no_length(struct event *event)
{
    towers_with_length(event, 0);
}

static void tower_past_the_trailer(struct event *event)
{
    towers_with_length(event, 1 + 3 * ECAL_CRYSTAL_WORDS);
}

// The copy engine

// The first row of buffer 0 is filled, and then copied to buffer 1, which is on another device.
static const uint8_t fill_then_copy[2][COPY_STEP_SIZE] = {
    {COPY_FILL, [4] = 15, [7] = 0xee}, {COPY_STRIDED, [2] = 1, [3] = COPY_BUFFERS - 2, [4] = 15}};

const struct trigger triggers[] = {
    {"unrecorded-event", "pixel", ordinary, "stream-race:backend_follow:cudaStreamWaitEvent(never"},
    {"pixel-bad-roc", "pixel", ninth_chip, "assert:unpack_pixels:link_serves("},
    {"pixel-split-module", "pixel", module_in_two_pieces,
     "assert:find_clusters:clusters_already_in_module==0"},
    {"pixel-duplicates", "pixel", repeated_pixels, "assert:list_neighbours:count<MOST_NEIGHBOURS"},
    {"pixel-truncation", "pixel", overfull_module, "assert:cluster_of:index<first_cluster["},
    {"hit-clamp", "pixel", ordinary, "assert:make_hits:hit<capacity", .capacity_shift = 8},
    {"track-overflow", "pixel", ordinary, "out-of-bounds:write_tuplet:", .capacity_shift = 10},
    {"fit-nan", "pixel", track_along_an_axis, "assert:fit_fast:!isnan(fit.slope)"},
    {"vertex-barrier", "pixel", merged_vertices, "assert:fit_vertices:vertex->weight>0",
     .other_schedule = true},
    {"vertex-barrier", "pixel", merged_vertices, "race:split_vertices:"},
    {"hcal-soi-shift", "hcal", late_interest, "out-of-bounds:fit_pulses:projection[pulse]+="},
    {"hcal-soi-shift", "hcal", early_interest, "out-of-bounds:fit_pulses:projection[pulse]+="},
    {"hcal-null-id", "hcal", no_interest,
     "out-of-bounds:hcal_select_hits:if(measurement.energy<cells["},
    {"zero-blocks", "hcal", nothing, "launch-failure:hcal_find_seeds:"},
    {"pf-fractions", "hcal", plateau, "assert:hcal_reserve_fractions:row+slots<="},
    {"ecal-zero-length", "ecal", tower_of_no_length, "hang:walk_by_length:"},
    {"ecal-scan-past-end", "ecal", tower_past_the_trailer, "out-of-bounds:find_next_tower:"},
    {"ecal-empty-count", "ecal", nothing,
     "other::cudaErrorMemoryAllocation surfaced on the ECAL stream", .fill = FILL_JUNK},
    {"ecal-empty-count", "ecal", nothing, "uninitialized:"},
    {"allocator-error-path", "ecal", tower_of_no_length, "assert:allocator_release_behind:!failure",
     .fault = "sticky=assert:cudaMemcpyAsync@1,late=1"},
    {"hang-after-error", "ecal", tower_of_no_length,
     "hang:backend_has_passed:", .fault = "sticky=assert:cudaEventRecord@1,late=1"},
    {"dma-order", "dma", NULL, "stream-race:dma_copy:cuMemcpy3DPeerAsync | dma_fill:"},
    {"dma-order", "dma", NULL, "assert:compare_with_model:", .other_schedule = true},
};
const size_t trigger_count = COUNT_OF(triggers);

struct environment trigger_environment(const struct trigger *trigger)
{
    struct environment environment = {.fill = trigger->fill,
                                      .capacity_shift = trigger->capacity_shift};
    bool is_valid = environment_inject(&environment, trigger->fault ?: "", &(struct error){0});
    assert(is_valid);
    return environment;
}

struct input trigger_input(const struct trigger *trigger, struct environment environment)
{
    struct input input = {.is_case = trigger->build};
    if (!trigger->build) {
        buffer_append(&input.bytes, fill_then_copy, sizeof fill_then_copy);
        input.environment = environment;
        return input;
    }
    struct event event = {.run = 1, .lumi = 1, .number = 1};
    trigger->build(&event);
    case_encode(&(struct fuzz_case){&event, 1, environment}, &input.bytes);
    event_free(&event);
    return input;
}
