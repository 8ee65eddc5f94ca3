// From samples to energies and PF hits. A channel's samples are fitted with one pulse for each
// bunch crossing, none of them negative, and the pulse of the triggered crossing is its energy.
#include "kernels/hcal/steps.h"
#include "kernels/runtime/nnls.h"

// The crossings that get a pulse, counted from the triggered one.
#define CROSSINGS_BEFORE 3U
#define CROSSINGS_AFTER 4U

// Most channels have no pile-up: if the triggered pulse alone fits this well, it is kept.
#define SINGLE_PULSE_CHI_SQUARE 15.0F

#define CHARGE_PER_PHOTOELECTRON 40.0F // fC
#define NO_INTEREST HCAL_SAMPLES

// A channel that could not be fitted has no cell and a negative chi-square.
struct measurement {
    uint32_t cell;
    float energy, chi_square;
};

struct samples {
    float charges[HCAL_SAMPLES]; // above the pedestal
    float weights[HCAL_SAMPLES];
    uint32_t interest;
};

struct fitted_pulse {
    float charge, chi_square;
};

DEVICE void read_samples(const uint16_t *words, const struct hcal_cell *cell,
                         struct samples *samples)
{
    uint32_t marked = 0;
    ROLLED
    for (uint32_t i = 0; i < HCAL_SAMPLES; i++) {
        struct hcal_adc_bin bin = hcal_adc_bin_of(words[i]);
        float charge = hcal_charge_of(bin) - cell->pedestal, width = bin.width / HCAL_ADC_SLOPE;
        samples->charges[i] = charge;
        samples->weights[i] = 1 / (cell->noise * cell->noise + width * width / 12 +
                                   CHARGE_PER_PHOTOELECTRON * fmaxf(charge, 0));
        if (words[i] & HCAL_INTEREST_BIT) {
            samples->interest = i;
            marked++;
        }
    }
    if (marked != 1)
        samples->interest = NO_INTEREST;
}

// Fits `count` pulses, which start in the samples from `first` on.
DEVICE struct fitted_pulse fit_pulses(const struct samples *samples, const float *shape,
                                      uint32_t first, uint32_t count)
{
    float gram[HCAL_SAMPLES * HCAL_SAMPLES], projection[HCAL_SAMPLES], charges[HCAL_SAMPLES];
    ROLLED
    for (uint32_t pulse = 0; pulse < count; pulse++) {
        uint32_t start = first + pulse, end = min(start + HCAL_PULSE_SAMPLES, HCAL_SAMPLES);
        projection[pulse] = 0;
        ROLLED
        for (uint32_t i = start; i < end; i++)
            projection[pulse] += samples->weights[i] * shape[i - start] * samples->charges[i];
        ROLLED
        for (uint32_t later = pulse; later < count; later++) {
            float overlap = 0;
            ROLLED
            for (uint32_t i = first + later; i < end; i++)
                overlap += samples->weights[i] * shape[i - start] * shape[i - first - later];
            gram[pulse * count + later] = gram[later * count + pulse] = overlap;
        }
    }
    nnls_solve(count, gram, projection, charges);

    struct fitted_pulse fitted = {charges[samples->interest - first], 0};
    ROLLED
    for (uint32_t i = 0; i < HCAL_SAMPLES; i++) {
        float residual = samples->charges[i];
        ROLLED
        for (uint32_t pulse = 0; pulse < count && first + pulse <= i; pulse++)
            if (i - first - pulse < HCAL_PULSE_SAMPLES)
                residual -= charges[pulse] * shape[i - first - pulse];
        fitted.chi_square += samples->weights[i] * residual * residual;
    }
    return fitted;
}

DEVICE struct fitted_pulse fit_channel(const struct samples *samples, const float *shape)
{
    struct fitted_pulse alone = fit_pulses(samples, shape, samples->interest, 1);
    if (alone.chi_square < SINGLE_PULSE_CHI_SQUARE)
        return alone;
    // A shifted sample of interest puts some crossings outside the samples. They get no pulse.
    uint32_t before = min(CROSSINGS_BEFORE, samples->interest);
    uint32_t after = min(CROSSINGS_AFTER, HCAL_SAMPLES - 1 - samples->interest);
    return fit_pulses(samples, shape, samples->interest - before, before + 1 + after);
}

// The defect: the pulses stay where the usual sample of interest puts them, and a shift is made up
// for by moving along their shape, whose table has no margin for that.
DEVICE const float *shift_shape(struct samples *samples, const float *shape)
{
    int shift = (int)samples->interest - (int)HCAL_USUAL_INTEREST;
    samples->interest = HCAL_USUAL_INTEREST;
    return shape - shift;
}

KERNEL hcal_fit_pulses(struct hcal_digis digis, struct hcal_device_conditions conditions,
                       struct measurement *measurements, struct hcal_counts *counts,
                       defect_set defects)
{
    FOR_EACH_IN_GRID (digi, counts->channels) {
        uint32_t cell = digis.cells[digi];
        struct samples samples;
        read_samples(digis.words + digis.first_sample[cell], &conditions.cells[cell], &samples);
        struct measurement measurement = {HCAL_NONE, 0, -1};
        if (samples.interest == NO_INTEREST) {
            atomicAdd(&counts->untimed_channels, 1U);
        } else {
            const float *shape = conditions.pulse_shape;
            if (defect_on(defects, DEFECT_HCAL_SOI_SHIFT))
                shape = shift_shape(&samples, shape);
            struct fitted_pulse pulse = fit_channel(&samples, shape);
            assert(isfinite(pulse.charge) && pulse.chi_square >= 0);
            measurement.cell = cell;
            measurement.energy = pulse.charge * conditions.cells[cell].gain;
            measurement.chi_square = pulse.chi_square;
        }
        measurements[digi] = measurement;
    }
}

KERNEL hcal_select_hits(const struct measurement *measurements, const struct hcal_cell *cells,
                        struct hcal_hit *hits, uint16_t *hit_of_cell, struct hcal_counts *counts,
                        defect_set defects)
{
    FOR_EACH_IN_GRID (digi, counts->channels) {
        struct measurement measurement = measurements[digi];
        // A flagged channel has no cell to look up.
        if (measurement.chi_square < 0 && !defect_on(defects, DEFECT_HCAL_NULL_ID))
            continue;
        if (measurement.energy < cells[measurement.cell].gathering_threshold)
            continue;
        uint32_t hit = atomicAdd(&counts->hits, 1U);
        hits[hit].cell = measurement.cell;
        hits[hit].energy = measurement.energy;
        hit_of_cell[measurement.cell] = (uint16_t)hit;
    }
}

void hcal_make_hits(struct hcal_stage *stage, const struct hcal_digis *digis)
{
    struct queue *queue = stage->queue;
    struct measurement *measurements = QUEUE_ARRAY(queue, struct measurement, digis->capacity);
    stage->device_hits = QUEUE_ARRAY(queue, struct hcal_hit, digis->capacity);
    stage->hit_of_cell =
        (uint16_t *)queue_allocate_filled(queue, 0xFF, HCAL_CELLS * sizeof(uint16_t));

    uint32_t blocks = blocks_for(digis->capacity, HCAL_THREADS);
    LAUNCH(queue, hcal_fit_pulses, blocks, HCAL_THREADS, *digis, stage->conditions, measurements,
           stage->device_counts, stage->variant.defects);
    LAUNCH(queue, hcal_select_hits, blocks, HCAL_THREADS, measurements, stage->conditions.cells,
           stage->device_hits, stage->hit_of_cell, stage->device_counts, stage->variant.defects);
}
