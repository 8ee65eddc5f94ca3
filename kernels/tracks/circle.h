// Circles in the transverse plane, held as a point, a direction and a curvature. Unlike a centre
// and a radius, these stay finite and accurate as the circle becomes a line.
#pragma once

#include "kernels/runtime/portable.h"

struct point {
    float x, y;
};

struct circle {
    struct point start;
    struct point tangent; // a unit vector
    float curvature;      // positive anticlockwise
};

DEVICE struct point point_at(float x, float y)
{
    struct point point = {x, y};
    return point;
}

DEVICE struct point point_minus(struct point a, struct point b)
{
    return point_at(a.x - b.x, a.y - b.y);
}

DEVICE float point_dot(struct point a, struct point b)
{
    return a.x * b.x + a.y * b.y;
}

DEVICE float point_cross(struct point a, struct point b)
{
    return a.x * b.y - a.y * b.x;
}

DEVICE float point_distance(struct point a, struct point b)
{
    struct point chord = point_minus(a, b);
    return sqrtf(point_dot(chord, chord));
}

// Turned anticlockwise by the angle with this sine, which is at most a right angle.
DEVICE struct point point_turned(struct point a, float sine)
{
    sine = fmaxf(-1, fminf(sine, 1));
    float cosine = sqrtf(1 - sine * sine);
    return point_at(a.x * cosine - a.y * sine, a.x * sine + a.y * cosine);
}

// Of the circle through three points, no two of which coincide.
DEVICE float curvature_through(struct point a, struct point b, struct point c)
{
    return 2 * point_cross(point_minus(b, a), point_minus(c, a)) /
           (point_distance(a, b) * point_distance(b, c) * point_distance(a, c));
}

DEVICE struct circle circle_between(struct point start, struct point end, float curvature)
{
    float length = point_distance(start, end);
    struct point chord = point_at((end.x - start.x) / length, (end.y - start.y) / length);
    struct circle circle = {start, point_turned(chord, -curvature * length / 2), curvature};
    return circle;
}

// How far a point lies to the left of the circle.
DEVICE float circle_offset(struct circle circle, struct point point)
{
    struct point chord = point_minus(point, circle.start);
    float power =
        2 * point_cross(circle.tangent, chord) - circle.curvature * point_dot(chord, chord);
    return power / (1 + sqrtf(fmaxf(1 - circle.curvature * power, 0)));
}

// The length of the shorter arc over a chord.
DEVICE float arc_over(float chord, float curvature)
{
    float sine = fminf(fabsf(curvature) * chord / 2, 1);
    return sine > 0 ? chord * asinf(sine) / sine : chord;
}

// The arc from the start to the place closest to a point; negative if that lies behind.
DEVICE float circle_arc_to(struct circle circle, struct point point)
{
    struct point chord = point_minus(point, circle.start);
    float ahead = point_dot(circle.tangent, chord), k = circle.curvature;
    return k == 0 ? ahead : atan2f(k * ahead, 1 - k * point_cross(circle.tangent, chord)) / k;
}

// The azimuth of the direction of travel at that place.
DEVICE float circle_heading(struct circle circle, struct point point)
{
    struct point chord = point_minus(point, circle.start);
    return atan2f(circle.tangent.y + circle.curvature * chord.x,
                  circle.tangent.x - circle.curvature * chord.y);
}
