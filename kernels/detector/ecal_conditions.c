#include "kernels/detector/ecal_conditions.h"

#include <math.h>
#include <threads.h>

#define PEDESTAL 200.0F
#define PEDESTAL_SPREAD 0.03F
#define GAIN_SPREAD 0.03F
#define CALIBRATION_SPREAD 0.15F

static const struct {
    double alpha, beta; // of the pulse shape; beta is in crossings
    float noise, gev_per_count;
} typical[ECAL_REGIONS] = {
    [ECAL_BARREL] = {1.138, 1.655, 1.1F, 0.04F},
    [ECAL_ENDCAP] = {1.890, 1.400, 2.0F, 0.06F},
};

static const float counts_per_step[3] = {1, 2, 12};

static struct ecal_conditions defaults;

double ecal_pulse_height(enum ecal_region region, uint32_t sample, double delay)
{
    double alpha = typical[region].alpha, beta = typical[region].beta;
    double time = (double)sample - ECAL_PEAK_SAMPLE - delay, rise = 1 + time / (alpha * beta);
    return rise > 0 ? pow(rise, alpha) * exp(-time / beta) : 0;
}

// A factor within `spread` of 1, the next of a fixed sequence.
static float scatter(uint32_t *state, float spread)
{
    *state = *state * 1664525U + 1013904223U;
    return 1 + spread * ((float)(*state >> 8) * 0x1p-23F - 1);
}

static void make_defaults(void)
{
    for (enum ecal_region region = 0; region < ECAL_REGIONS; region++) {
        defaults.regions[region].noise = typical[region].noise;
        for (int pulse = 0; pulse < ECAL_PULSES; pulse++)
            for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++)
                defaults.regions[region].pulses[pulse][sample] =
                    (float)ecal_pulse_height(region, sample, pulse - ECAL_IN_TIME_PULSE);
    }
    uint32_t state = 0;
    for (uint32_t index = 0; index < ECAL_CHANNELS; index++) {
        struct ecal_channel_conditions *channel = &defaults.channels[index];
        for (int gain = 0; gain < 3; gain++) {
            channel->pedestal[gain] = PEDESTAL * scatter(&state, PEDESTAL_SPREAD);
            channel->counts_per_step[gain] =
                counts_per_step[gain] * scatter(&state, gain ? GAIN_SPREAD : 0);
        }
        channel->gev_per_count = typical[ecal_region_of(ecal_address_of(index).dcc)].gev_per_count *
                                 scatter(&state, CALIBRATION_SPREAD);
    }
}

const struct ecal_conditions *ecal_default_conditions(void)
{
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, make_defaults);
    return &defaults;
}
