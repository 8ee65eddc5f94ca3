// The one way in which text enters HTML, SVG or XML.
#pragma once

#include "core/buffer.h"

// Like buffer_print, but every %s is escaped, so that only the format can hold markup. Such text
// is safe between tags and in a quoted attribute. The other conversions are d, u, lu, zu, f and g.
void markup(struct buffer *page, const char *format, ...) PRINTF_LIKE(2);
