// The beam line. It is parallel to the detector's axis and, like the real one, about a millimetre
// beside it. In cm.
#pragma once

#define BEAM_X 0.096F
#define BEAM_Y (-0.062F)
