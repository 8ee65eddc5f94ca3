#include "corpus/simulator/digitise_ecal.h"

#include "core/memory.h"
#include "corpus/detectors/ecal.h"
#include "corpus/simulator/helix.h"

#include <stdlib.h>

#define IONISATION_GEV 0.3

// A shower is a narrow core and a wide halo. Widths are in crystals.
#define SHOWER_REACH 2
#define CORE_WIDTH 0.35
#define HALO_WIDTH 0.8
#define HALO_SHARE 0.08

// The chance that a crystal with a deposit also has a pulse of another crossing, and how many
// crystals have nothing else.
#define PILEUP_CHANCE 0.2
#define PILEUP_CRYSTALS 80
#define PILEUP_MEAN_GEV 0.4

// A crystal is read out if its signal at the peak, with noise, is this many times the noise.
// Selective readout keeps every crystal of a large shower, whose halo would otherwise be lost.
#define SUPPRESSION_THRESHOLD 3
#define SELECTED_SHOWER_GEV 10

struct deposit {
    uint32_t channel;
    int delay; // in crossings
    double energy;
    bool selected;
};

struct deposits {
    struct deposit *items;
    size_t count;
};

void ecal_add_pulse(struct ecal_signal *signal, enum ecal_region region, double height,
                    double delay)
{
    for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
        signal->counts[sample] += height * ecal_pulse_height(region, sample, delay);
}

void ecal_take_samples(const struct ecal_signal *signal, uint32_t channel, struct random *random,
                       uint16_t samples[ECAL_SAMPLES])
{
    const struct ecal_conditions *conditions = ecal_default_conditions();
    const struct ecal_channel_conditions *own = &conditions->channels[channel];
    double noise = conditions->regions[ecal_region_of(ecal_address_of(channel).dcc)].noise;

    // Ranges 0 to 2 are the gains from the highest down, and range 3 is saturation.
    for (uint32_t sample = 0, previous = 0, held = 0; sample < ECAL_SAMPLES; sample++) {
        double jitter = random_normal(random, 0, noise), adc = 0;
        uint32_t range = held < ECAL_GAIN_HOLD ? previous : 0;
        for (; range < 3; range++) {
            adc = own->pedestal[range] + signal->counts[sample] / own->counts_per_step[range];
            adc = fmax(round(adc + jitter), 0);
            if (adc <= ECAL_FULL_SCALE)
                break;
        }
        samples[sample] = range < 3 ? ECAL_SAMPLE(ECAL_GAIN_12 + range, (uint32_t)adc)
                                    : ECAL_SAMPLE(ECAL_SATURATED, ECAL_FULL_SCALE);
        held = range == previous ? held + 1 : 1;
        previous = range;
    }
}

// Where a particle enters, in rings from the centre and in turns round the beam.
struct impact {
    double ring, turn;
};

static bool find_impact(const struct particle *particle, struct impact *impact)
{
    struct helix helix = helix_of(particle);
    double path, position[3];
    bool in_barrel = helix_cross_cylinder(&helix, ECAL_BARREL_RADIUS, 0, &path);
    if (in_barrel)
        helix_position(&helix, path, position);
    if (!in_barrel || fabs(position[2]) > ECAL_ENDCAP_Z) {
        if (!helix_cross_plane(&helix, copysign(ECAL_ENDCAP_Z, particle->momentum[2]), &path))
            return false;
        helix_position(&helix, path, position);
    }
    double radius = hypot(position[0], position[1]), eta = fabs(asinh(position[2] / radius));
    double into_endcap = (eta - ECAL_BARREL_ETA) / (ECAL_ENDCAP_ETA - ECAL_BARREL_ETA);
    double ring = into_endcap <= 0
                      ? ECAL_BARREL_RINGS * eta / ECAL_BARREL_ETA
                      : ECAL_BARREL_RINGS + (ECAL_RINGS - ECAL_BARREL_RINGS) * into_endcap;
    *impact =
        (struct impact){copysign(ring, position[2]), atan2(position[1], position[0]) / (2 * M_PI)};
    return ring < ECAL_RINGS && radius < ECAL_BARREL_RADIUS + 1;
}

// The share of a shower at `centre` that falls between `edge` and the next crystal's edge.
static double share_at(double edge, double centre, double width)
{
    double scale = M_SQRT1_2 / width;
    return (erf((edge + 1 - centre) * scale) - erf((edge - centre) * scale)) / 2;
}

// Spreads `energy` over the crystals up to `reach` from the one that was struck.
static void add_shower(struct deposits *deposits, struct impact impact, double energy, int reach)
{
    int struck_ring = (int)floor(impact.ring);
    for (int ring = struck_ring - reach; ring <= struck_ring + reach; ring++) {
        int ieta = ring < 0 ? ring : ring + 1;
        if (abs(ieta) > ECAL_RINGS)
            continue;
        double centre = impact.turn * ecal_column_count(ieta);
        int struck_column = (int)floor(centre);
        for (int column = struck_column - reach; column <= struck_column + reach; column++) {
            double core =
                share_at(ring, impact.ring, CORE_WIDTH) * share_at(column, centre, CORE_WIDTH);
            double halo =
                share_at(ring, impact.ring, HALO_WIDTH) * share_at(column, centre, HALO_WIDTH);
            double share = reach ? (1 - HALO_SHARE) * core + HALO_SHARE * halo : 1;
            struct ecal_address address = ecal_address_at((struct ecal_place){ieta, column + 1});
            *APPEND(deposits->items, deposits->count) = (struct deposit){
                ecal_channel_of(address), 0, energy * share, energy > SELECTED_SHOWER_GEV};
        }
    }
}

static void add_particle_deposits(struct deposits *deposits, const struct particle *particle)
{
    struct impact impact;
    if (!find_impact(particle, &impact))
        return;
    const double *momentum = particle->momentum;
    double energy = hypot(hypot(momentum[0], momentum[1]), momentum[2]);
    if (particle->species == PHOTON || particle->species == ELECTRON)
        add_shower(deposits, impact, energy, SHOWER_REACH);
    else if (particle->charge)
        add_shower(deposits, impact, fmin(energy, IONISATION_GEV), 0);
}

static void add_pileup_pulse(struct deposits *deposits, uint32_t channel, struct random *random)
{
    int delay = random_between(random, 1, ECAL_IN_TIME_PULSE);
    delay = random_chance(random, 0.5) ? delay : -delay;
    double energy = random_exponential(random, PILEUP_MEAN_GEV);
    *APPEND(deposits->items, deposits->count) = (struct deposit){channel, delay, energy, false};
}

static void add_pileup(struct deposits *deposits, struct random *random)
{
    for (size_t index = 0, in_time = deposits->count; index < in_time; index++)
        if (random_chance(random, PILEUP_CHANCE))
            add_pileup_pulse(deposits, deposits->items[index].channel, random);
    for (int count = 0; count < PILEUP_CRYSTALS; count++) {
        uint32_t channel = random_below(random, ECAL_CHANNELS);
        struct ecal_address address = ecal_address_of(channel);
        if (address.tower <= ecal_tower_count(address.dcc))
            add_pileup_pulse(deposits, channel, random);
    }
}

// A full order, so that the sums do not depend on how qsort treats ties.
static int compare_deposits(const void *left, const void *right)
{
    const struct deposit *a = left, *b = right;
    if (a->channel != b->channel)
        return a->channel < b->channel ? -1 : 1;
    return a->delay != b->delay ? a->delay - b->delay
                                : (a->energy > b->energy) - (a->energy < b->energy);
}

// Reads out the crystal of deposit number `index`, and gives the first deposit of another.
static size_t read_crystal(const struct deposits *deposits, size_t index, struct random *random,
                           struct ecal_block *block)
{
    const struct ecal_conditions *conditions = ecal_default_conditions();
    enum ecal_region region = ecal_region_of(block->dcc);
    uint32_t channel = deposits->items[index].channel;
    struct ecal_signal signal = {0};
    bool selected = false;
    for (; index < deposits->count && deposits->items[index].channel == channel; index++) {
        const struct deposit *deposit = &deposits->items[index];
        double height = deposit->energy / conditions->channels[channel].gev_per_count;
        ecal_add_pulse(&signal, region, height, deposit->delay);
        selected |= deposit->selected;
    }
    double significance = signal.counts[ECAL_PEAK_SAMPLE] / conditions->regions[region].noise;
    if (selected || random_normal(random, significance, 1) > SUPPRESSION_THRESHOLD)
        ecal_take_samples(&signal, channel, random,
                          ecal_block_crystal(block, ecal_address_of(channel))->samples);
    return index;
}

void digitise_ecal(const struct truth *truth, struct random *random, struct event *event)
{
    struct deposits deposits = {0};
    for (size_t index = 0; index < truth->particle_count; index++)
        add_particle_deposits(&deposits, &truth->particles[index]);
    add_pileup(&deposits, random);
    if (deposits.count)
        qsort(deposits.items, deposits.count, sizeof *deposits.items, compare_deposits);

    size_t next = 0;
    for (uint32_t dcc = 1; dcc <= ECAL_DCCS; dcc++) {
        struct ecal_block block = ecal_block_for(event, dcc);
        while (next < deposits.count && ecal_address_of(deposits.items[next].channel).dcc == dcc)
            next = read_crystal(&deposits, next, random, &block);
        ecal_encode(&block, &event_add_fed(event, ECAL_FED_OF(dcc))->block);
        ecal_block_free(&block);
    }
    free(deposits.items);
}
