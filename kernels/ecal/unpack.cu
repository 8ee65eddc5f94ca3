// DCC blocks to digis. A block of threads takes a FED: one thread walks its chain of towers, and
// then all check the crystals, a tower each, and write those that pass.
#include "kernels/ecal/steps.h"
#include "kernels/runtime/scan.h"

#define UNPACK_THREADS 32

struct dcc {
    const uint64_t *words;
    uint32_t id;
    uint32_t trailer; // the position of the last word
    uint32_t *faults;
    defect_set defects;
};

// The towers of one DCC that are worth unpacking, by rising id.
struct tower_list {
    uint32_t count;
    uint32_t last_id;
    uint32_t positions[ECAL_TOWERS];
};

DEVICE void report(const struct dcc *dcc, enum ecal_fault fault)
{
    atomicAdd(&dcc->faults[fault], 1U);
}

// Whether FED number `index` may hold towers.
DEVICE bool check_block(const struct dcc *dcc, const struct raw_fed *feds, uint32_t index)
{
    struct raw_fed fed = feds[index];
    bool sound = fed.size == fed.words * sizeof(uint64_t);
    for (uint32_t earlier = 0; earlier < index; earlier++)
        sound = sound && feds[earlier].id != fed.id;
    if (sound && fed.words == ECAL_EMPTY_WORDS)
        return false;
    if (!sound || fed.words < ECAL_HEADER_WORDS ||
        ecal_get(dcc->words, ECAL_BLOCK_LENGTH) != fed.words) {
        report(dcc, ECAL_BAD_BLOCK);
        return false;
    }
    uint32_t trigger = ecal_get(dcc->words, ECAL_TRIGGER_TYPE);
    return trigger == ECAL_PHYSICS || trigger == ECAL_CALIBRATION;
}

// The monitoring boxes of a calibration event follow the towers. They are no crystals, and so are
// never expected.
DEVICE bool is_expected(const struct dcc *dcc, uint32_t id)
{
    return id <= ECAL_TOWERS && ecal_status_has_block(ecal_get(dcc->words, ecal_status_field(id)));
}

// The first tower after `id` that the channel statuses announce; 0 if there is none.
DEVICE uint32_t next_expected(const struct dcc *dcc, uint32_t id)
{
    while (++id <= ECAL_TOWERS)
        if (is_expected(dcc, id))
            return id;
    return 0;
}

DEVICE bool is_tower_header(const uint64_t *word)
{
    uint32_t length = ecal_get(word, ECAL_TOWER_LENGTH);
    return ecal_get(word, ECAL_TOWER_HIGH_MARKER) == ECAL_MARKER &&
           ecal_get(word, ECAL_TOWER_LOW_MARKER) == ECAL_MARKER &&
           length % ECAL_CRYSTAL_WORDS == 1 && length / ECAL_CRYSTAL_WORDS <= ECAL_TOWER_CRYSTALS;
}

DEVICE bool is_in_step(const struct dcc *dcc, const uint64_t *tower)
{
    return ecal_get(tower, ECAL_TOWER_LEVEL1_ID) == ecal_tower_level1_id(dcc->words) &&
           ecal_get(tower, ECAL_TOWER_CROSSING) == ecal_tower_crossing(dcc->words);
}

// Scans for the header of an expected tower with at least the id `least`. The walk may have jumped
// the trailer already, so the scan stops at it or anywhere beyond.
DEVICE uint32_t find_next_tower(const struct dcc *dcc, uint32_t position, uint32_t least)
{
    bool only_at_trailer = defect_on(dcc->defects, DEFECT_ECAL_SCAN_PAST_END);
    for (; only_at_trailer ? position != dcc->trailer : position < dcc->trailer; position++) {
        uint64_t word = dcc->words[position];
        uint32_t id = ecal_get(&word, ECAL_TOWER_ID);
        if (is_tower_header(&word) && is_in_step(dcc, &word) && id >= least && is_expected(dcc, id))
            break;
    }
    return position;
}

// Lists the tower at `position` if it is sound, and gives the position at which it says it ends.
DEVICE uint32_t take_tower(const struct dcc *dcc, uint32_t position, struct tower_list *towers)
{
    const uint64_t *word = dcc->words + position;
    uint32_t id = ecal_get(word, ECAL_TOWER_ID), end = position + ecal_get(word, ECAL_TOWER_LENGTH);
    bool has_counters = ecal_get(dcc->words, ECAL_VERSION) != 0;
    if (is_tower_header(word) && end <= dcc->trailer && id > towers->last_id &&
        id <= ecal_tower_count(dcc->id) && ecal_get(word, ECAL_TOWER_SAMPLES) == ECAL_SAMPLES &&
        (!has_counters || is_in_step(dcc, word))) {
        assert(towers->count < ECAL_TOWERS);
        towers->positions[towers->count++] = position;
        towers->last_id = id;
    } else {
        report(dcc, ECAL_BAD_TOWER);
    }
    return end;
}

// Each round uses up an expected tower, so the walk ends whatever the lengths say.
DEVICE void walk_expected_towers(const struct dcc *dcc, struct tower_list *towers)
{
    uint32_t position = ecal_first_tower_word(dcc->id);
    for (uint32_t id = next_expected(dcc, 0); id; id = next_expected(dcc, id)) {
        if (position >= dcc->trailer || !is_tower_header(dcc->words + position) ||
            ecal_get(dcc->words + position, ECAL_TOWER_ID) != id) {
            report(dcc, ECAL_MISSING_TOWER);
            position = find_next_tower(dcc, position, id);
            if (position >= dcc->trailer)
                return;
            id = ecal_get(dcc->words + position, ECAL_TOWER_ID);
        }
        position = take_tower(dcc, position, towers);
    }
}

// The defect: this walk believes every length, also one of zero.
DEVICE void walk_by_length(const struct dcc *dcc, struct tower_list *towers)
{
    for (uint32_t position = ecal_first_tower_word(dcc->id); position < dcc->trailer;)
        position = take_tower(dcc, position, towers);
}

DEVICE uint16_t sample_of(const uint64_t *crystal, uint32_t sample)
{
    return (uint16_t)ecal_get(crystal, ecal_sample_field(sample));
}

// A real pulse cannot saturate the samples before its rise, and the amplifier then holds its value.
DEVICE bool saturation_is_sound(const uint64_t *crystal, uint32_t first)
{
    for (uint32_t sample = first; sample < min(first + ECAL_GAIN_HOLD, ECAL_SAMPLES); sample++)
        if (sample_of(crystal, sample) != sample_of(crystal, first))
            return false;
    return first >= 3;
}

// ECAL_FAULTS if the gain ids are as the amplifier gives them.
DEVICE enum ecal_fault check_gains(const uint64_t *crystal)
{
    enum ecal_fault fault = ECAL_FAULTS;
    for (uint32_t sample = 0, previous = 0, held = 0; sample < ECAL_SAMPLES; sample++) {
        uint32_t gain = ECAL_GAIN_OF(sample_of(crystal, sample));
        if (gain == ECAL_SATURATED)
            return saturation_is_sound(crystal, sample) ? ECAL_FAULTS : ECAL_BAD_SATURATION;
        if (gain < previous && held < ECAL_GAIN_HOLD)
            fault = ECAL_BAD_GAIN_SWITCH;
        held = gain == previous ? held + 1 : 1;
        previous = gain;
    }
    return fault;
}

DEVICE struct ecal_address address_of(const struct dcc *dcc, const uint64_t *tower,
                                      const uint64_t *crystal)
{
    struct ecal_address address = {dcc->id, ecal_get(tower, ECAL_TOWER_ID),
                                   ecal_get(crystal, ECAL_STRIP), ecal_get(crystal, ECAL_CRYSTAL)};
    return address;
}

// One bit for each crystal block of the tower that passes.
DEVICE uint32_t check_crystals(const struct dcc *dcc, const uint64_t *tower)
{
    uint32_t count = ecal_get(tower, ECAL_TOWER_LENGTH) / ECAL_CRYSTAL_WORDS, passed = 0;
    for (uint32_t index = 0, least = 0; index < count; index++) {
        const uint64_t *crystal = tower + 1 + index * ECAL_CRYSTAL_WORDS;
        struct ecal_address address = address_of(dcc, tower, crystal);
        if (address.strip - 1 >= ECAL_TOWER_SIDE || address.crystal - 1 >= ECAL_TOWER_SIDE ||
            ecal_channel_of(address) < least) {
            report(dcc, ECAL_BAD_ADDRESS);
            break;
        }
        least = ecal_channel_of(address) + 1;
        enum ecal_fault fault = check_gains(crystal);
        if (fault == ECAL_FAULTS)
            passed |= 1U << index;
        else
            report(dcc, fault);
    }
    return passed;
}

DEVICE void write_digis(const struct dcc *dcc, const uint64_t *tower, uint32_t passed,
                        struct ecal_digi *digi)
{
    for (const uint64_t *crystal = tower + 1; passed; crystal += ECAL_CRYSTAL_WORDS, passed /= 2) {
        if (passed % 2 == 0)
            continue;
        digi->channel = ecal_channel_of(address_of(dcc, tower, crystal));
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            digi->samples[sample] = sample_of(crystal, sample);
        digi++;
    }
}

KERNEL unpack_dccs(const struct raw_fed *feds, const uint64_t *words, defect_set defects,
                   struct ecal_digi *digis, uint32_t capacity, struct ecal_counts *counts)
{
    __shared__ struct tower_list towers;
    __shared__ uint32_t passed[ECAL_TOWERS], offsets[ECAL_TOWERS], first_digi;
    struct raw_fed fed = feds[blockIdx.x];
    struct dcc dcc = {words + fed.offset, ECAL_DCC_OF(fed.id), fed.words - 1, counts->faults,
                      defects};
    assert(dcc.id >= 1 && dcc.id <= ECAL_DCCS);

    if (threadIdx.x == 0) {
        towers.count = towers.last_id = 0;
        if (check_block(&dcc, feds, blockIdx.x)) {
            if (defect_on(defects, DEFECT_ECAL_ZERO_LENGTH))
                walk_by_length(&dcc, &towers);
            else
                walk_expected_towers(&dcc, &towers);
        }
    }
    __syncthreads();
    if (!towers.count)
        return;

    FOR_EACH_IN_BLOCK (tower, towers.count) {
        passed[tower] = check_crystals(&dcc, dcc.words + towers.positions[tower]);
        offsets[tower] = (uint32_t)__popc(passed[tower]);
    }
    uint32_t total = block_scan(offsets, towers.count);
    if (threadIdx.x == 0) {
        atomicAdd(&counts->towers, towers.count);
        first_digi = atomicAdd(&counts->digis, total);
        assert(first_digi + total <= capacity);
    }
    __syncthreads();

    FOR_EACH_IN_BLOCK (tower, towers.count)
        write_digis(&dcc, dcc.words + towers.positions[tower], passed[tower],
                    digis + first_digi + offsets[tower]);
}

struct ecal_digi *ecal_unpack(struct queue *queue, const struct raw_data *raw, defect_set defects,
                              struct ecal_counts *counts)
{
    // Towers never overlap, so this holds full readout as well as any damage.
    uint32_t capacity = raw->word_count / ECAL_CRYSTAL_WORDS;
    struct ecal_digi *digis = QUEUE_ARRAY(queue, struct ecal_digi, capacity);
    LAUNCH(queue, unpack_dccs, raw->fed_count, UNPACK_THREADS, raw->feds, raw->words, defects,
           digis, capacity, counts);
    return digis;
}
