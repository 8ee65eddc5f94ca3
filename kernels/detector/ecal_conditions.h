// How ECAL turns energy into ADC values. The figures are typical ones with a generated spread from
// crystal to crystal, not those of any real run. A "count" is one step of the ADC at gain 12.
#pragma once

#include "kernels/detector/ecal_format.h"

// A pulse of the triggered crossing peaks in this sample; samples are one crossing apart.
#define ECAL_PEAK_SAMPLE 5

// The fit has a pulse for that crossing and for four on either side.
#define ECAL_PULSES 9
#define ECAL_IN_TIME_PULSE 4

struct ecal_region_conditions {
    float noise; // in steps of the ADC, at any gain
    float pulses[ECAL_PULSES][ECAL_SAMPLES];
};

// The arrays go by gain id less ECAL_GAIN_12.
struct ecal_channel_conditions {
    float pedestal[3];
    float counts_per_step[3];
    float gev_per_count;
};

struct ecal_conditions {
    struct ecal_region_conditions regions[ECAL_REGIONS];
    struct ecal_channel_conditions channels[ECAL_CHANNELS];
};

BEGIN_C_DECLARATIONS

const struct ecal_conditions *ecal_default_conditions(void);

// The height of a pulse, 1 at its peak, in sample `sample` if it comes `delay` crossings late.
double ecal_pulse_height(enum ecal_region region, uint32_t sample, double delay);

END_C_DECLARATIONS
