// Where each pixel module stands, and where each pixel lies on its module. Lengths are in cm.
//
// A module is 2 x 8 readout chips (ROCs). Local x runs along the rows and local y along the
// columns, both from the module's centre. Pixels that face another ROC are of double size, as are
// the outermost columns.
#pragma once

#include "kernels/detector/pixel_layers.h"

#include <math.h>
#include <stdbool.h>

BEGIN_C_DECLARATIONS

#define ROC_ROWS 80U
#define ROC_COLUMNS 52U
#define PIXEL_MODULE_ROCS 16U
#define PIXEL_ROWS 160U
#define PIXEL_COLUMNS 416U

#define PIXEL_ROW_PITCH 0.01F
#define PIXEL_COLUMN_PITCH 0.015F
#define PIXEL_HALF_WIDTH (81 * PIXEL_ROW_PITCH)
#define PIXEL_HALF_LENGTH (216 * PIXEL_COLUMN_PITCH)
#define PIXEL_THICKNESS 0.0285F

#define PIXEL_LADDER_MODULES 8U
#define PIXEL_DISK_BLADES 56U

struct pixel {
    uint16_t module, row, column;
    uint16_t adc; // 8 bits
};

// Local x runs round the beam; local y along it in the barrel, and away from it in a disk.
enum local_axis { LOCAL_X, LOCAL_Y, LOCAL_NORMAL };

struct pixel_frame {
    float centre[3];
    float axes[3][3]; // the unit vector of each local axis
};

// The local x at which a row begins; for PIXEL_ROWS, at which the last one ends.
HOST_DEVICE float pixel_row_edge(uint32_t row)
{
    uint32_t pitches = row + (row >= ROC_ROWS) + (row > ROC_ROWS);
    return (float)pitches * PIXEL_ROW_PITCH - PIXEL_HALF_WIDTH;
}

// The same in local y, for a column.
HOST_DEVICE float pixel_column_edge(uint32_t column)
{
    uint32_t pitches = column + 2 * (column / ROC_COLUMNS) + (column % ROC_COLUMNS > 0);
    return (float)pitches * PIXEL_COLUMN_PITCH - PIXEL_HALF_LENGTH;
}

// Sets the row and column that hold a local point. False if it is off the sensor.
bool pixel_at(double x, double y, struct pixel *pixel);

void pixel_place_modules(struct pixel_frame frames[PIXEL_MODULES]);

// A point, or a direction, in the local axes of a module; and a local point in global ones.
void pixel_local_point(const struct pixel_frame *frame, const double point[3], double local[3]);
void pixel_local_direction(const struct pixel_frame *frame, const double direction[3],
                           double local[3]);
void pixel_global_point(const struct pixel_frame *frame, double x, double y, double point[3]);

// The nominal radius of a barrel layer, or the nominal z of a disk.
double pixel_layer_position(uint32_t layer);

#define PIXEL_REACH 0.5
#define PIXEL_MOST_NEAR 24

// Lists every module that comes within PIXEL_REACH of a point, among others. Returns how many.
uint32_t pixel_modules_near(const double point[3], uint16_t modules[PIXEL_MOST_NEAR]);

END_C_DECLARATIONS
