#include "corpus/oddities.h"

#include "core/bytes.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>

#define MOST_FEDS_NAMED 5

// Those that are counted over the event: the symbol, the thing, and what is odd about it.
#define ODDITIES(X)                                                              \
    X(SPLIT_MODULE, "pixel module", "with its words in several pieces")          \
    X(BAD_LINK, "pixel word", "with an impossible link")                         \
    X(BAD_ROC, "pixel word", "with an impossible chip number")                   \
    X(ERROR_WORD, "pixel word", "with an error code")                            \
    X(NO_PIXEL, "pixel word", "with the address of no pixel")                    \
    X(NO_CELL, "HCAL channel", "of no HB or HE cell")                            \
    X(REPEATED_CELL, "HCAL channel", "repeating a cell")                         \
    X(ERROR_FLAG, "HCAL channel", "with an error flag")                          \
    X(SAMPLE_COUNT, "HCAL channel", "with other than 8 samples")                 \
    X(NO_INTEREST, "HCAL channel", "with no sample of interest")                 \
    X(MANY_INTERESTS, "HCAL channel", "with several samples of interest")        \
    X(EARLY_INTEREST, "HCAL channel", "with the sample of interest too early")   \
    X(LATE_INTEREST, "HCAL channel", "with the sample of interest too late")     \
    X(NO_CRYSTAL, "ECAL crystal block", "with the address of no crystal")        \
    X(SATURATED, "ECAL crystal", "with a saturated sample")                      \
    X(MISSING_TOWER, "ECAL tower", "announced in a header, with no sound block") \
    X(STRAY_TOWER, "ECAL tower block", "that no header announces")               \
    X(REPEATED_FED, "FED", "repeating an id")

#define X(symbol, thing, oddity) ODD_##symbol,
enum oddity { ODDITIES(X) ODDITY_COUNT };
#undef X

struct inspection {
    const struct cabling *cabling;
    size_t counts[ODDITY_COUNT];
    uint8_t module_pieces[PIXEL_MODULES];
    bool cell_seen[HCAL_CELLS], fed_seen[FED_MAX_ID];
    struct buffer damage; // of the present FED
};

static void PRINTF_LIKE(2) add_damage(struct inspection *inspection, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    buffer_print(&inspection->damage, "%s", inspection->damage.size ? "; " : "");
    buffer_print_list(&inspection->damage, format, list);
    va_end(list);
}

static void inspect_frame(struct inspection *inspection, const struct fed *fed)
{
    const struct buffer *block = &fed->block;
    if (block->size < 2 * FED_WORD || block->size % FED_WORD) {
        add_damage(inspection, "a block of %zu byte%s", COUNTED(block->size));
        return;
    }
    const uint8_t *trailer = block->bytes + block->size - FED_WORD;
    if (block->bytes[FED_WORD - 1] >> 4 != 0x5)
        add_damage(inspection, "no header marker");
    else if (fed_read_header(block).id != fed->id)
        add_damage(inspection, "the header of FED %u", fed_read_header(block).id);
    if (trailer[FED_WORD - 1] >> 4 != 0xA)
        add_damage(inspection, "no trailer marker");
    else if (fed_stated_size(trailer) != block->size)
        add_damage(inspection, "a trailer that states %zu words for %zu",
                   fed_stated_size(trailer) / FED_WORD, block->size / FED_WORD);
    else if (load_le16(trailer + 2) != fed_crc(block->bytes, block->size))
        add_damage(inspection, "a wrong CRC");
}

static void inspect_other_pixel_word(struct inspection *inspection, uint32_t word)
{
    uint32_t roc = pixel_word_roc(word);
    if (word == PIXEL_FILLER_WORD || roc == PIXEL_CODE_GAP || roc == PIXEL_CODE_DUMMY)
        return;
    inspection->counts[roc >= PIXEL_CODE_ROC_ERROR             ? ODD_ERROR_WORD
                       : !pixel_is_link(pixel_word_link(word)) ? ODD_BAD_LINK
                       : !pixel_is_roc(roc)                    ? ODD_BAD_ROC
                                                               : ODD_NO_PIXEL]++;
}

static void inspect_pixel(struct inspection *inspection, const struct fed *fed)
{
    struct pixel_fed decoded;
    pixel_decode(inspection->cabling->pixel, fed, &decoded);
    uint32_t last = PIXEL_NO_MODULE;
    for (size_t i = 0; i < decoded.count; i++) {
        const struct pixel_word *word = &decoded.words[i];
        if (!pixel_word_is_hit(word)) {
            inspect_other_pixel_word(inspection, word->raw);
        } else if (word->pixel.module != last) {
            last = word->pixel.module;
            if (inspection->module_pieces[last] < 2)
                inspection->counts[ODD_SPLIT_MODULE] += inspection->module_pieces[last]++;
        }
    }
    pixel_fed_free(&decoded);
}

static void inspect_channel(struct inspection *inspection, uint32_t cell,
                            const struct hcal_channel *channel)
{
    size_t *counts = inspection->counts;
    if (cell == HCAL_NONE) {
        counts[ODD_NO_CELL]++;
        return;
    }
    uint32_t interests = 0, interest = 0;
    for (uint32_t i = 0; i < channel->word_count; i++)
        if (channel->words[i] & HCAL_INTEREST_BIT)
            interests++, interest = i;
    counts[ODD_REPEATED_CELL] += inspection->cell_seen[cell];
    inspection->cell_seen[cell] = true;
    counts[ODD_ERROR_FLAG] += (channel->header & HCAL_ERROR_BITS) != 0;
    counts[ODD_SAMPLE_COUNT] += channel->word_count != HCAL_SAMPLES;
    counts[ODD_NO_INTEREST] += interests == 0;
    counts[ODD_MANY_INTERESTS] += interests > 1;
    counts[ODD_EARLY_INTEREST] += interests == 1 && interest < HCAL_USUAL_INTEREST;
    counts[ODD_LATE_INTEREST] += interests == 1 && interest > HCAL_USUAL_INTEREST;
}

static void inspect_hcal(struct inspection *inspection, const struct fed *fed)
{
    struct hcal_fed decoded;
    if (!hcal_decode(&fed->block, &decoded))
        add_damage(inspection, "boards that do not fit their block");
    else if (decoded.bad_checksums && !inspection->damage.size)
        add_damage(inspection, "%u wrong checksum%s within", COUNTED(decoded.bad_checksums));
    for (uint32_t i = 0; i < decoded.board_count; i++) {
        const struct hcal_board *board = &decoded.boards[i];
        for (size_t j = 0; j < board->channel_count; j++)
            inspect_channel(inspection,
                            cabling_cell(inspection->cabling, board, &board->channels[j]),
                            &board->channels[j]);
    }
    hcal_fed_free(&decoded);
}

// What follows the first damage cannot be told from crystals.
static void inspect_tower_lengths(struct inspection *inspection, const struct fed *fed)
{
    size_t position = ecal_first_tower_word(ECAL_DCC_OF(fed->id));
    size_t end = fed->block.size / FED_WORD - 1;
    for (size_t length = 1; length && position < end; position += length) {
        uint64_t header = load_le64(fed->block.bytes + position * FED_WORD);
        uint32_t stated = ecal_get(&header, ECAL_TOWER_LENGTH);
        bool marked = ecal_get(&header, ECAL_TOWER_HIGH_MARKER) == ECAL_MARKER &&
                      ecal_get(&header, ECAL_TOWER_LOW_MARKER) == ECAL_MARKER;
        if (!(length = ecal_sound_length(header, end - position)))
            add_damage(inspection, "a tower block of length %u%s%s", stated,
                       stated > end - position ? " that runs past the trailer" : "",
                       marked ? "" : ", without its markers");
    }
}

static void inspect_tower(struct inspection *inspection, const struct ecal_tower *tower)
{
    for (uint32_t i = 0; i < tower->crystal_count; i++) {
        const struct ecal_crystal *crystal = &tower->crystals[i];
        bool saturated = false;
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            saturated |= ECAL_GAIN_OF(crystal->samples[sample]) == ECAL_SATURATED;
        inspection->counts[ODD_SATURATED] += saturated;
        inspection->counts[ODD_NO_CRYSTAL] +=
            crystal->strip - 1U >= ECAL_TOWER_SIDE || crystal->crystal - 1U >= ECAL_TOWER_SIDE;
    }
}

static void inspect_ecal(struct inspection *inspection, const struct fed *fed)
{
    struct ecal_block block;
    if (!ecal_decode(fed, &block)) {
        if (fed->block.size != ECAL_EMPTY_WORDS * FED_WORD)
            add_damage(inspection, "an end within its headers");
        return;
    }
    if (ecal_get(block.header, ECAL_BLOCK_LENGTH) != fed->block.size / FED_WORD)
        add_damage(inspection, "a header that states %u words for %zu",
                   ecal_get(block.header, ECAL_BLOCK_LENGTH), fed->block.size / FED_WORD);
    inspect_tower_lengths(inspection, fed);
    bool awaited[ECAL_DCC_CHANNELS + 1] = {0};
    for (uint32_t id = 1; id <= ECAL_DCC_CHANNELS; id++)
        awaited[id] = ecal_status_has_block(ecal_get(block.header, ecal_status_field(id)));
    for (size_t i = 0; i < block.tower_count; i++) {
        uint32_t id = ecal_get(&block.towers[i].header, ECAL_TOWER_ID);
        id = id <= ECAL_DCC_CHANNELS ? id : 0;
        inspection->counts[ODD_STRAY_TOWER] += !awaited[id];
        awaited[id] = false;
        inspect_tower(inspection, &block.towers[i]);
    }
    for (uint32_t id = 1; id <= ecal_tower_count(block.dcc); id++)
        inspection->counts[ODD_MISSING_TOWER] += awaited[id];
    ecal_block_free(&block);
}

// Gives the name of its detector, with a space after it.
static const char *inspect_fed(struct inspection *inspection, const struct fed *fed)
{
    buffer_resize(&inspection->damage, 0);
    if (fed->id < FED_MAX_ID) {
        inspection->counts[ODD_REPEATED_FED] += inspection->fed_seen[fed->id];
        inspection->fed_seen[fed->id] = true;
    }
    inspect_frame(inspection, fed);
    if (pixel_is_fed(fed->id)) {
        inspect_pixel(inspection, fed);
        return "pixel ";
    }
    if (hcal_is_fed(fed->id)) {
        inspect_hcal(inspection, fed);
        return "HCAL ";
    }
    if (!ecal_is_fed(fed->id))
        return "";
    inspect_ecal(inspection, fed);
    return "ECAL ";
}

void oddities_describe(const struct event *event, const struct cabling *cabling, json_t *phrases)
{
#define X(symbol, thing, oddity) {thing, oddity},
    static const char *const words[ODDITY_COUNT][2] = {ODDITIES(X)};
#undef X
    struct inspection *inspection = memory_allocate(1, sizeof *inspection);
    size_t damaged = 0;
    inspection->cabling = cabling;
    for (size_t i = 0; i < event->fed_count; i++) {
        const char *detector = inspect_fed(inspection, &event->feds[i]);
        if (inspection->damage.size && ++damaged <= MOST_FEDS_NAMED)
            json_array_append_new(phrases, json_sprintf("%sFED %u: %s", detector, event->feds[i].id,
                                                        buffer_text(&inspection->damage)));
    }
    if (damaged > MOST_FEDS_NAMED)
        json_array_append_new(
            phrases, json_sprintf("%zu more damaged FED%s", COUNTED(damaged - MOST_FEDS_NAMED)));
    for (size_t i = 0; i < ODDITY_COUNT; i++) {
        size_t count = inspection->counts[i];
        if (count)
            json_array_append_new(phrases, json_sprintf("%zu %s%s %s", count, words[i][0],
                                                        count == 1 ? "" : "s", words[i][1]));
    }
    buffer_free(&inspection->damage);
    free(inspection);
}
