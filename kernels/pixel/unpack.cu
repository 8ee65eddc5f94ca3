// From FED blocks to pixels and error reports, a block of threads to each FED.
#include "kernels/pixel/steps.h"
#include "kernels/runtime/portable.h"

#define HEADER_MARKER 0x5U
#define TRAILER_MARKER 0xAU
#define ANOTHER_WORD_BIT 8U // in a header or trailer: one more follows, or precedes
#define CRC_MODIFIED_BIT 4U

// The most reports about one block's framing.
#define FRAMING_ERRORS 3

#define TIMEOUT_FIRST_WORD_BIT (1U << 20)
#define TBM_STATE_OVERFLOW 1
#define TBM_STATE_ROC_COUNT 8

// The 64-bit words of a block that hold data.
struct body {
    uint32_t first, end;
};

DEVICE void report(const struct pixel_buffers *out, uint32_t fed, uint32_t word,
                   enum pixel_code code)
{
    struct pixel_error error = {word, (uint16_t)fed, (uint16_t)code};
    out->errors[atomicAdd(&out->counts->errors, 1U)] = error;
}

DEVICE bool announces_another(uint64_t word, uint32_t marker)
{
    return word >> 60 == marker && (word & ANOTHER_WORD_BIT);
}

// Checks the header and the trailer. A block that cannot be trusted has an empty body.
DEVICE struct body find_body(struct raw_fed fed, const uint64_t *block,
                             const struct pixel_buffers *out)
{
    struct body body = {0, 0};
    if (fed.words < 2 || fed.size % sizeof *block) {
        report(out, fed.id, 0, PIXEL_CODE_LENGTH);
        return body;
    }
    uint64_t trailer = block[fed.words - 1];
    if (trailer & CRC_MODIFIED_BIT) {
        report(out, fed.id, 0, PIXEL_CODE_CRC);
        return body;
    }
    if ((block[0] >> 8 & 0xFFF) != fed.id)
        report(out, fed.id, 0, PIXEL_CODE_FED_ID);
    if (trailer >> 60 != TRAILER_MARKER)
        report(out, fed.id, 0, PIXEL_CODE_TRAILER_MARKER);
    if ((trailer >> 32 & 0xFFFFFF) != fed.words)
        report(out, fed.id, 0, PIXEL_CODE_LENGTH);

    body.first = 1;
    body.end = fed.words - 1;
    while (body.first < body.end && announces_another(block[body.first - 1], HEADER_MARKER))
        body.first++;
    while (body.first < body.end && announces_another(block[body.end], TRAILER_MARKER))
        body.end--;
    return body;
}

DEVICE bool link_is_cabled(const struct pixel_slot *slots, uint32_t fed, uint32_t link)
{
    if (!pixel_is_link(link))
        return false;
    for (uint32_t roc = 1; roc <= PIXEL_LINK_ROCS; roc++)
        if (slots[pixel_slot_index(fed, link, roc)].module != PIXEL_NO_MODULE)
            return true;
    return false;
}

DEVICE bool link_serves(const struct pixel_slot *slots, uint32_t fed, uint32_t link,
                        uint32_t module)
{
    ROLLED
    for (uint32_t roc = 1; roc <= PIXEL_LINK_ROCS; roc++)
        if (slots[pixel_slot_index(fed, link, roc)].module == module)
            return true;
    return false;
}

// What to report of a word in which the FED says something itself.
DEVICE enum pixel_code special_word_code(const struct pixel_slot *slots, uint32_t fed,
                                         uint32_t word)
{
    enum pixel_code code = (enum pixel_code)pixel_word_roc(word);
    uint32_t tbm_state = word >> 8 & 15;
    switch (code) {
    case PIXEL_CODE_ROC_ERROR:
        return link_is_cabled(slots, fed, pixel_word_link(word)) ? code : PIXEL_CODE_NONE;
    case PIXEL_CODE_GAP:
    case PIXEL_CODE_DUMMY:
        return PIXEL_CODE_NONE;
    case PIXEL_CODE_TIMEOUT:
        return word & TIMEOUT_FIRST_WORD_BIT ? code : PIXEL_CODE_NONE;
    case PIXEL_CODE_TBM_TRAILER:
        if (tbm_state == TBM_STATE_OVERFLOW)
            return PIXEL_CODE_OVERFLOW;
        return tbm_state == TBM_STATE_ROC_COUNT ? code : PIXEL_CODE_NONE;
    default:
        return code;
    }
}

// Sets `pixel` if the word is a hit, and returns what to report.
DEVICE enum pixel_code unpack_word(const struct pixel_slot *slots, uint32_t fed, uint32_t word,
                                   defect_set defects, struct pixel *pixel)
{
    uint32_t link = pixel_word_link(word), roc = pixel_word_roc(word);
    if (word == PIXEL_FILLER_WORD)
        return PIXEL_CODE_NONE;
    if (roc >= PIXEL_CODE_ROC_ERROR)
        return special_word_code(slots, fed, word);
    if (!link_is_cabled(slots, fed, link))
        return PIXEL_CODE_BAD_LINK;
    // A number that no link has would find the chip of another link, and so of another module.
    if (defect_on(defects, DEFECT_PIXEL_BAD_ROC) ? roc == 0 : !pixel_is_roc(roc))
        return PIXEL_CODE_BAD_ROC;

    struct pixel_slot slot = slots[pixel_slot_index(fed, link, roc)];
    if (slot.module == PIXEL_NO_MODULE)
        return PIXEL_CODE_BAD_ROC;
    if (slot.bad || pixel_read_word(slot, word, pixel))
        return PIXEL_CODE_NONE;
    return PIXEL_CODE_BAD_ADDRESS;
}

KERNEL unpack_pixels(const struct raw_fed *feds, const uint64_t *words,
                     const struct pixel_slot *slots, defect_set defects, struct pixel_buffers out)
{
    __shared__ struct body body;
    struct raw_fed fed = feds[blockIdx.x];
    const uint64_t *block = words + fed.offset;
    if (threadIdx.x == 0)
        body = find_body(fed, block, &out);
    __syncthreads();

    uint32_t padded_words = (fed.size + 7) / 8;
    FOR_EACH_IN_BLOCK (half, 2 * padded_words) {
        struct pixel pixel = {PIXEL_NO_MODULE, 0, 0, 0};
        if (half / 2 >= body.first && half / 2 < body.end) {
            uint32_t word = (uint32_t)(block[half / 2] >> half % 2 * 32);
            enum pixel_code code = unpack_word(slots, fed.id, word, defects, &pixel);
            if (code != PIXEL_CODE_NONE)
                report(&out, fed.id, word, code);
            if (pixel.module != PIXEL_NO_MODULE)
                assert(link_serves(slots, fed.id, pixel_word_link(word), pixel.module));
        }
        out.words[2 * fed.offset + half] = pixel;
    }
}

void pixel_unpack(struct pixel_stage *stage, const struct raw_data *raw)
{
    struct queue *queue = stage->queue;
    stage->device.words = QUEUE_ARRAY(queue, struct pixel, stage->word_count);
    stage->device.errors =
        QUEUE_ARRAY(queue, struct pixel_error, stage->word_count + FRAMING_ERRORS * raw->fed_count);
    LAUNCH(queue, unpack_pixels, raw->fed_count,
           threads_for(stage->word_count / raw->fed_count, PIXEL_THREADS), raw->feds, raw->words,
           stage->conditions.slots, stage->variant.defects, stage->device);
}
