// The flight of a particle in the solenoid's field, taken as uniform everywhere. A `path` is the
// distance flown from the origin, in cm. Nothing here loses precision as the helix straightens.
#pragma once

#include "corpus/simulator/truth.h"

struct helix {
    double origin[3];
    double phi;       // the azimuth of the direction at the origin
    double curvature; // 1/cm in the transverse plane, positive anticlockwise; 0 for a straight line
    double sin_theta, cos_theta;
};

// The particle has some momentum.
struct helix helix_of(const struct particle *particle);

void helix_position(const struct helix *helix, double path, double position[3]);

// A unit vector.
void helix_direction(const struct helix *helix, double path, double direction[3]);

// The first path beyond `after` at which it is `radius` from the z axis, going in or out.
// False if there is none. To get the next crossing, pass this one as `after`.
bool helix_cross_cylinder(const struct helix *helix, double radius, double after, double *path);

// The path at which it reaches `z`. False if it never does.
bool helix_cross_plane(const struct helix *helix, double z, double *path);
