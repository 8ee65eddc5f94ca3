// Programs and libraries whose GPU work would pass the virtual GPU by.
#pragma once

// Why the executable or shared library at `path` cannot be served, to free(); else NULL.
char *obstacle_in(const char *path);
