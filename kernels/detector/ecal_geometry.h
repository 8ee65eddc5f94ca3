// Where each ECAL crystal is and how it is read out. Lengths are in cm.
//
// A crystal's place is its ring |ieta|, negative at -z, and its column iphi. Rings 1 to 85 are the
// barrel as it is built, with 360 columns. The endcaps are a model, as their map is not public:
// rings 86 to 140 of 180 columns, even in pseudorapidity, cabled in the barrel's pattern.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stdint.h>

// DCCs 1 to 9 read the endcap at -z, 10 to 27 the barrel there, 28 to 45 the barrel at +z, and
// 46 to 54 that endcap.
#define ECAL_DCCS 54U
#define ECAL_FED_OF(dcc) (600 + (dcc))
#define ECAL_DCC_OF(fed) ((fed)-600)

// A DCC has up to 68 towers, each of 5 strips of 5 crystals. All are numbered from 1.
#define ECAL_TOWERS 68U
#define ECAL_TOWER_SIDE 5U
#define ECAL_TOWER_CRYSTALS (ECAL_TOWER_SIDE * ECAL_TOWER_SIDE)
#define ECAL_CHANNELS (ECAL_DCCS * ECAL_TOWERS * ECAL_TOWER_CRYSTALS)

#define ECAL_BARREL_RINGS 85
#define ECAL_RINGS 140
#define ECAL_BARREL_ETA 1.479
#define ECAL_ENDCAP_ETA 3.0
#define ECAL_BARREL_RADIUS 129.0
#define ECAL_ENDCAP_Z 268.4 // where the barrel's pseudorapidity ends

enum ecal_region { ECAL_BARREL, ECAL_ENDCAP, ECAL_REGIONS };

struct ecal_address {
    uint32_t dcc, tower, strip, crystal;
};

struct ecal_place {
    int32_t ieta, iphi;
};

HOST_DEVICE enum ecal_region ecal_region_of(uint32_t dcc)
{
    return dcc >= 10 && dcc <= 45 ? ECAL_BARREL : ECAL_ENDCAP;
}

// Towers from 1 to this have crystals behind them.
HOST_DEVICE uint32_t ecal_tower_count(uint32_t dcc)
{
    return ecal_region_of(dcc) == ECAL_BARREL ? ECAL_TOWERS : 44;
}

// Channels number the addresses from 0, in the order of readout.
HOST_DEVICE uint32_t ecal_channel_of(struct ecal_address address)
{
    uint32_t tower = (address.dcc - 1) * ECAL_TOWERS + address.tower - 1;
    return (tower * ECAL_TOWER_SIDE + address.strip - 1) * ECAL_TOWER_SIDE + address.crystal - 1;
}

HOST_DEVICE struct ecal_address ecal_address_of(uint32_t channel)
{
    uint32_t strip = channel / ECAL_TOWER_SIDE, tower = channel / ECAL_TOWER_CRYSTALS;
    struct ecal_address address = {tower / ECAL_TOWERS + 1, tower % ECAL_TOWERS + 1,
                                   strip % ECAL_TOWER_SIDE + 1, channel % ECAL_TOWER_SIDE + 1};
    return address;
}

// Whether a tower's strips are numbered away from the centre of the detector.
HOST_DEVICE bool ecal_tower_is_forward(uint32_t tower)
{
    return tower > 12 && (tower - 13) % 16 < 8;
}

// The cable snakes through a tower: this says whether a strip's crystals run against iphi.
HOST_DEVICE bool ecal_strip_is_reversed(uint32_t dcc, uint32_t tower, uint32_t strip)
{
    return (!ecal_tower_is_forward(tower) + (strip % 2 == 0) + (dcc >= 28)) % 2;
}

HOST_DEVICE struct ecal_place ecal_place_of(struct ecal_address address)
{
    uint32_t dcc = address.dcc, tower = address.tower, strip = address.strip;
    bool barrel = ecal_region_of(dcc) == ECAL_BARREL, positive = dcc >= 28;
    uint32_t sector = barrel ? (dcc - 10) % 18 : (dcc - 1) % 9;
    uint32_t column = positive ? 3 - (tower - 1) % 4 : (tower - 1) % 4;
    uint32_t ring = (barrel ? 0 : ECAL_BARREL_RINGS) + 5 * ((tower - 1) / 4) +
                    (ecal_tower_is_forward(tower) ? strip : 6 - strip);
    uint32_t across =
        ecal_strip_is_reversed(dcc, tower, strip) ? 6 - address.crystal : address.crystal;
    struct ecal_place place = {positive ? (int32_t)ring : -(int32_t)ring,
                               (int32_t)(20 * sector + 5 * column + across)};
    return place;
}

BEGIN_C_DECLARATIONS

// The columns in a ring.
int32_t ecal_column_count(int32_t ieta);

// The inverse of ecal_place_of. The ring must exist; the column wraps round.
struct ecal_address ecal_address_at(struct ecal_place place);

END_C_DECLARATIONS
