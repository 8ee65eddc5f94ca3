// Digis to hits. A crystal's samples are fitted as a sum of pulses, one for each crossing near the
// triggered one and none negative, so that pile-up does not count as the event's energy.
#include "kernels/ecal/steps.h"
#include "kernels/runtime/nnls.h"

#define FIT_THREADS 64
#define HIT_THREADS 64

// How well the pulse shape is known, as a share of the signal.
#define SHAPE_UNCERTAINTY 0.005F

// A pulse of another crossing must stand out by this many of its standard deviations. Being never
// negative, such pulses would otherwise feed on the noise and take energy from every crystal.
#define PILEUP_PENALTY 0.5F

struct amplitude {
    float counts; // of the pulse in the triggered crossing
    float chi2;
    uint32_t flags;
};

// The samples in counts above the pedestal, each with the inverse of its variance.
struct signal {
    float values[ECAL_SAMPLES];
    float weights[ECAL_SAMPLES];
};

DEVICE const struct ecal_region_conditions *region_of(const struct ecal_conditions *conditions,
                                                      uint32_t channel)
{
    assert(channel < ECAL_CHANNELS);
    return &conditions->regions[ecal_region_of(ecal_address_of(channel).dcc)];
}

DEVICE float counts_of(const struct ecal_channel_conditions *channel, uint32_t gain, uint32_t adc)
{
    return ((float)adc - channel->pedestal[gain - ECAL_GAIN_12]) *
           channel->counts_per_step[gain - ECAL_GAIN_12];
}

// Gives the flags. The signal is incomplete if they say that it is saturated.
DEVICE uint32_t read_signal(const struct ecal_digi *digi,
                            const struct ecal_channel_conditions *channel, float noise,
                            struct signal *signal)
{
    uint32_t flags = 0;
    for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++) {
        uint32_t gain = ECAL_GAIN_OF(digi->samples[sample]);
        assert(gain <= ECAL_GAIN_1);
        if (gain == ECAL_SATURATED)
            return ECAL_HIT_SATURATED;
        flags |= gain == ECAL_GAIN_12 ? 0U : ECAL_HIT_SWITCHED;
        float value = counts_of(channel, gain, ECAL_ADC_OF(digi->samples[sample]));
        float electronic = noise * channel->counts_per_step[gain - ECAL_GAIN_12];
        float shape = SHAPE_UNCERTAINTY * value;
        signal->values[sample] = value;
        signal->weights[sample] = 1 / (electronic * electronic + shape * shape);
    }
    return flags;
}

DEVICE float weighted_product(const struct signal *signal, const float *left, const float *right)
{
    float sum = 0;
    for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
        sum += signal->weights[sample] * left[sample] * right[sample];
    return sum;
}

DEVICE void fit_pulses(const struct ecal_region_conditions *region, struct signal *signal,
                       struct amplitude *amplitude)
{
    float gram[ECAL_PULSES * ECAL_PULSES], projection[ECAL_PULSES], heights[ECAL_PULSES];
#pragma unroll 1
    for (uint32_t row = 0; row < ECAL_PULSES; row++) {
        projection[row] = weighted_product(signal, region->pulses[row], signal->values);
#pragma unroll 1
        for (uint32_t column = 0; column <= row; column++)
            gram[row * ECAL_PULSES + column] = gram[column * ECAL_PULSES + row] =
                weighted_product(signal, region->pulses[row], region->pulses[column]);
        if (row != ECAL_IN_TIME_PULSE)
            projection[row] -= PILEUP_PENALTY * sqrtf(gram[row * ECAL_PULSES + row]);
    }
    if (!nnls_solve(ECAL_PULSES, gram, projection, heights))
        amplitude->flags |= ECAL_HIT_UNSETTLED;

#pragma unroll 1
    for (uint32_t pulse = 0; pulse < ECAL_PULSES; pulse++)
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
            signal->values[sample] -= heights[pulse] * region->pulses[pulse][sample];
    amplitude->counts = heights[ECAL_IN_TIME_PULSE];
    amplitude->chi2 = weighted_product(signal, signal->values, signal->values);
}

KERNEL fit_amplitudes(const struct ecal_conditions *conditions, const struct ecal_digi *digis,
                      uint32_t count, struct amplitude *amplitudes)
{
    FOR_EACH_IN_GRID (index, count) {
        const struct ecal_digi *digi = &digis[index];
        const struct ecal_region_conditions *region = region_of(conditions, digi->channel);
        const struct ecal_channel_conditions *channel = &conditions->channels[digi->channel];
        struct signal signal;
        struct amplitude amplitude = {0, 0, read_signal(digi, channel, region->noise, &signal)};
        if (amplitude.flags & ECAL_HIT_SATURATED)
            amplitude.counts = counts_of(channel, ECAL_GAIN_1, ECAL_FULL_SCALE);
        else
            fit_pulses(region, &signal, &amplitude);
        amplitudes[index] = amplitude;
    }
}

KERNEL make_ecal_hits(const struct ecal_conditions *conditions, const struct ecal_digi *digis,
                      const struct amplitude *amplitudes, uint32_t count, struct ecal_hit *hits,
                      struct ecal_counts *counts)
{
    FOR_EACH_IN_GRID (index, count) {
        uint32_t channel = digis[index].channel;
        struct amplitude amplitude = amplitudes[index];
        assert(amplitude.counts >= 0 && isfinite(amplitude.counts));
        if (amplitude.counts <= region_of(conditions, channel)->noise)
            continue;
        uint32_t slot = atomicAdd(&counts->hits, 1U);
        assert(slot < count);
        struct ecal_hit hit = {channel, ecal_place_of(ecal_address_of(channel)),
                               amplitude.counts * conditions->channels[channel].gev_per_count,
                               amplitude.chi2, amplitude.flags};
        hits[slot] = hit;
    }
}

struct ecal_hit *ecal_reconstruct(struct queue *queue, const struct ecal_conditions *conditions,
                                  const struct ecal_digi *digis, uint32_t digi_count,
                                  struct ecal_counts *counts)
{
    struct amplitude *amplitudes = QUEUE_ARRAY(queue, struct amplitude, digi_count);
    struct ecal_hit *hits = QUEUE_ARRAY(queue, struct ecal_hit, digi_count);
    LAUNCH(queue, fit_amplitudes, blocks_for(digi_count, FIT_THREADS), FIT_THREADS, conditions,
           digis, digi_count, amplitudes);
    LAUNCH(queue, make_ecal_hits, blocks_for(digi_count, HIT_THREADS), HIT_THREADS, conditions,
           digis, amplitudes, digi_count, hits, counts);
    return hits;
}
