#include "triage/report/plot.h"

#include "core/memory.h"
#include "core/units.h"
#include "triage/bucket.h"
#include "triage/report/markup.h"

#include <math.h>

#define LEFT 56
#define RIGHT 18
#define TOP 8
#define BOTTOM 38

double plot_x(const struct plot *plot, double value)
{
    return LEFT + plot->width * (value - plot->x.low) / (plot->x.high - plot->x.low);
}

double plot_y(const struct plot *plot, double value)
{
    return TOP + plot->height * (plot->y.high - value) / (plot->y.high - plot->y.low);
}

// The smallest round step that gives no more than so many ticks.
static double tick_step(const struct axis *axis, double ticks)
{
    static const double clock_steps[] = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800};
    double least = MAX((axis->high - axis->low) / ticks, axis->is_whole ? 1 : 0);
    for (size_t i = 0; axis->is_clock && i < COUNT_OF(clock_steps); i++)
        if (clock_steps[i] >= least)
            return clock_steps[i];
    double unit = axis->is_clock ? 3600 : 1, power = unit * pow(10, floor(log10(least / unit)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void print_ticks(const struct plot *plot, bool upright)
{
    const struct axis *axis = upright ? &plot->y : &plot->x;
    double step = tick_step(axis, upright ? plot->height / 32 : plot->width / 52);
    for (long tick = lround(ceil(axis->low / step)); (double)tick * step <= axis->high; tick++) {
        double value = (double)tick * step, x = plot_x(plot, value), y = plot_y(plot, value);
        if (upright)
            markup(plot->page,
                   "<path class=\"grid\" d=\"M%d %.1fh%g\"/><text x=\"%d\" y=\"%.1f\" "
                   "text-anchor=\"end\">",
                   LEFT, y, plot->width, LEFT - 6, y + 4);
        else
            markup(plot->page, "<path class=\"grid\" d=\"M%.1f %dv%g\"/><text x=\"%.1f\" y=\"%g\">",
                   x, TOP, plot->height, x, TOP + plot->height + 15);
        if (axis->is_clock)
            markup(plot->page, "%s</text>", clock_text(value).text);
        else
            markup(plot->page, "%.8g</text>", value);
    }
}

void plot_begin(const struct plot *plot, const char *caption)
{
    double width = LEFT + plot->width + RIGHT, height = TOP + plot->height + BOTTOM;
    markup(plot->page,
           "<figure><figcaption>%s</figcaption><svg role=\"img\" aria-label=\"%s\" width=\"%g\" "
           "viewBox=\"0 0 %g %g\" text-anchor=\"middle\">\n",
           caption, caption, width, width, height);
    print_ticks(plot, false);
    print_ticks(plot, true);
    markup(plot->page,
           "<text x=\"%g\" y=\"%g\">%s</text><text transform=\"translate(11 %g) rotate(-90)\">%s"
           "</text>\n",
           LEFT + plot->width / 2, height - 5, plot->x.title, TOP + plot->height / 2,
           plot->y.title);
}

void plot_end(const struct plot *plot)
{
    markup(plot->page, "<path class=\"frame\" d=\"M%d %dh%gv%gh%gz\"/></svg>\n", LEFT, TOP,
           plot->width, plot->height, -plot->width);
}
