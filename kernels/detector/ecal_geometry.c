#include "kernels/detector/ecal_geometry.h"

#include <assert.h>
#include <stdlib.h>

int32_t ecal_column_count(int32_t ieta)
{
    return abs(ieta) <= ECAL_BARREL_RINGS ? 360 : 180;
}

struct ecal_address ecal_address_at(struct ecal_place place)
{
    assert(place.ieta != 0 && abs(place.ieta) <= ECAL_RINGS);
    bool barrel = abs(place.ieta) <= ECAL_BARREL_RINGS, positive = place.ieta > 0;
    int32_t columns = ecal_column_count(place.ieta);
    uint32_t ring = (uint32_t)(abs(place.ieta) - 1) % ECAL_BARREL_RINGS;
    uint32_t column = (uint32_t)(((place.iphi - 1) % columns + columns) % columns);
    uint32_t first_dcc = barrel ? (positive ? 28 : 10) : (positive ? 46 : 1);

    struct ecal_address address = {.dcc = first_dcc + column / 20};
    address.tower = 1 + 4 * (ring / 5) + (positive ? 3 - column / 5 % 4 : column / 5 % 4);
    address.strip = ecal_tower_is_forward(address.tower) ? 1 + ring % 5 : 5 - ring % 5;
    bool reversed = ecal_strip_is_reversed(address.dcc, address.tower, address.strip);
    address.crystal = reversed ? 5 - column % 5 : 1 + column % 5;
    return address;
}
