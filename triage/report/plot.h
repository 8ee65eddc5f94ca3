// A figure in inline SVG: a frame with two axes, into which the caller draws.
#pragma once

#include "core/buffer.h"

struct axis {
    const char *title;
    double low, high;
    bool is_clock; // its values are seconds
    bool is_whole; // its ticks stand on whole numbers
};

struct plot {
    struct buffer *page;
    double width, height; // of the frame, in CSS pixels
    struct axis x, y;
};

// Opens <figure> and <svg>, and draws the axes.
void plot_begin(const struct plot *plot, const char *caption);

// Closes the <svg>. The caller may add a legend, and closes the <figure>.
void plot_end(const struct plot *plot);

// From an axis's values to the picture's.
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);
