#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/cuts/blocks.h"

static bool is_framed(const struct buffer *block)
{
    return block->size >= 2 * FED_WORD && block->size % FED_WORD == 0;
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (!a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
}

// False if no codec knows this FED, or can make anything of it.
static bool encode_again(const struct fed *fed, const struct cabling *cabling, struct buffer *block)
{
    struct pixel_fed pixel;
    struct ecal_block ecal;
    struct hcal_fed hcal;
    if (pixel_decode(cabling->pixel, fed, &pixel)) {
        pixel_encode(cabling->pixel, &pixel, block);
        pixel_fed_free(&pixel);
    } else if (ecal_decode(fed, &ecal)) {
        ecal_encode(&ecal, block);
        ecal_block_free(&ecal);
    } else if (hcal_is_fed(fed->id) && fed->block.size >= HCAL_FED_FRAME_WORDS * FED_WORD) {
        hcal_decode(&fed->block, &hcal);
        hcal_encode(&hcal, block);
        hcal_fed_free(&hcal);
    }
    return block->size;
}

// Takes `mended` over.
static void offer(struct fed *fed, struct buffer *mended, struct choice *choice)
{
    if (mended->size && !are_equal(mended, &fed->block) && choice_takes(choice, 0)) {
        buffer_free(&fed->block);
        fed->block = *mended;
    } else {
        buffer_free(mended);
    }
}

void cut_damage(struct fed *fed, struct choice *choice)
{
    struct buffer mended = {0};
    encode_again(fed, choice->cabling, &mended);
    offer(fed, &mended, choice);
}

static bool has_ecal_length(const struct fed *fed, const struct buffer *block)
{
    return ecal_is_fed(fed->id) && block->size > 2 * FED_WORD;
}

static void state_ecal_length(struct buffer *block, size_t words)
{
    ecal_set((uint64_t *)block->bytes, ECAL_BLOCK_LENGTH, (uint32_t)words);
}

void cut_bad_seals(struct fed *fed, struct choice *choice)
{
    if (!is_framed(&fed->block))
        return;
    struct buffer mended = {0};
    buffer_append(&mended, fed->block.bytes, fed->block.size);
    if (has_ecal_length(fed, &mended))
        state_ecal_length(&mended, mended.size / FED_WORD);
    if (hcal_is_fed(fed->id))
        hcal_seal(&mended);
    fed_seal(&mended);
    offer(fed, &mended, choice);
}

void block_replace(struct fed *fed, struct buffer *shorter)
{
    struct buffer *old = &fed->block;
    if (is_framed(old) && is_framed(shorter)) {
        size_t lost = (old->size - shorter->size) / FED_WORD;
        uint8_t *trailer = shorter->bytes + shorter->size - FED_WORD;
        bool crc_was_right = load_le16(trailer + 2) == fed_crc(old->bytes, old->size);
        if (has_ecal_length(fed, shorter))
            state_ecal_length(shorter, ecal_get((uint64_t *)old->bytes, ECAL_BLOCK_LENGTH) - lost);
        store_le64(trailer, bits_set(load_le64(trailer), 55, 32,
                                     fed_stated_size(trailer) / FED_WORD - lost));
        if (crc_was_right)
            store_le16(trailer + 2, fed_crc(shorter->bytes, shorter->size));
    }
    buffer_free(old);
    *old = *shorter;
}

// For what the codecs cannot express. The header and the trailer stay.
void cut_words(struct fed *fed, struct choice *choice)
{
    const struct buffer *block = &fed->block;
    struct buffer shorter = {0};
    bool known = encode_again(fed, choice->cabling, &shorter);
    bool sound = known && are_equal(&shorter, block);
    size_t words = block->size / FED_WORD;
    size_t first = known && ecal_is_fed(fed->id) ? ecal_first_tower_word(ECAL_DCC_OF(fed->id)) : 1;
    buffer_resize(&shorter, 0);
    for (size_t word = 0; !sound && word * FED_WORD < block->size; word++)
        if (word < first || word + 1 >= words || !choice_takes(choice, 0))
            buffer_append(&shorter, block->bytes + word * FED_WORD,
                          MIN(FED_WORD, block->size - word * FED_WORD));
    if (!sound && shorter.size < block->size)
        block_replace(fed, &shorter);
    else
        buffer_free(&shorter);
}
