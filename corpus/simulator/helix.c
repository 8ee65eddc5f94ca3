#include "corpus/simulator/helix.h"

#include "kernels/detector/pixel_layers.h"

#include <math.h>

// Keeps rounding from finding the crossing at `after` once more.
#define SAME_PATH 1e-6

struct helix helix_of(const struct particle *particle)
{
    const double *origin = particle->origin, *momentum = particle->momentum;
    double pt = hypot(momentum[0], momentum[1]), total = hypot(pt, momentum[2]);
    bool bends = !particle->straight && pt > 0;
    return (struct helix){
        .origin = {origin[0], origin[1], origin[2]},
        .phi = atan2(momentum[1], momentum[0]),
        .curvature = bends ? -particle->charge * (double)GEV_PER_CM_OF_RADIUS / pt : 0,
        .sin_theta = pt / total,
        .cos_theta = momentum[2] / total,
    };
}

void helix_position(const struct helix *helix, double path, double position[3])
{
    double arc = path * helix->sin_theta, half_turn = helix->curvature * arc / 2;
    double chord = half_turn == 0 ? arc : arc * sin(half_turn) / half_turn;
    position[0] = helix->origin[0] + chord * cos(helix->phi + half_turn);
    position[1] = helix->origin[1] + chord * sin(helix->phi + half_turn);
    position[2] = helix->origin[2] + path * helix->cos_theta;
}

void helix_direction(const struct helix *helix, double path, double direction[3])
{
    double phi = helix->phi + helix->curvature * path * helix->sin_theta;
    direction[0] = helix->sin_theta * cos(phi);
    direction[1] = helix->sin_theta * sin(phi);
    direction[2] = helix->cos_theta;
}

// The first path beyond `after` at which the arc s has 2 tan(ks / 2) / k = `tangent`, or infinity.
static double path_of_tangent(const struct helix *helix, double tangent, double after)
{
    double k = helix->curvature;
    double path = (k == 0 ? tangent : 2 * atan(k * tangent / 2) / k) / helix->sin_theta;
    if (k == 0)
        return path > after ? path : INFINITY;
    double turn = 2 * M_PI / fabs(k) / helix->sin_theta;
    return path + turn * (floor((after - path) / turn) + 1);
}

// In t = 2 tan(ks / 2) / k, which for a straight line is the arc s itself, the crossings are the
// roots of a t^2 + 2 b t + c.
bool helix_cross_cylinder(const struct helix *helix, double radius, double after, double *path)
{
    double x = helix->origin[0], y = helix->origin[1], k = helix->curvature;
    double c = x * x + y * y - radius * radius;
    double b = x * cos(helix->phi) + y * sin(helix->phi);
    double a = 1 + k * (y * cos(helix->phi) - x * sin(helix->phi)) + c * k * k / 4;
    if (helix->sin_theta == 0 || b * b - a * c <= 0)
        return false;
    double larger = -b - copysign(sqrt(b * b - a * c), b);
    *path = fmin(path_of_tangent(helix, larger / a, after + SAME_PATH),
                 path_of_tangent(helix, c / larger, after + SAME_PATH));
    return isfinite(*path);
}

bool helix_cross_plane(const struct helix *helix, double z, double *path)
{
    if (helix->cos_theta == 0)
        return false;
    *path = (z - helix->origin[2]) / helix->cos_theta;
    return *path > 0;
}
