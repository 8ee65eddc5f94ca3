// A real Slurm of one node, for one test program. It needs root, and the programs that
// `./dev test-batch` unpacks.
#pragma once

// Call it first in main. It starts the program again as the first process of its own namespaces,
// where the only network is loopback and the kernel ends every daemon when the program ends.
void cluster_isolate(char **arguments);

// For cmocka's group: starts the daemons and waits for the node; and stops them.
int cluster_start(void **state);
int cluster_stop(void **state);
