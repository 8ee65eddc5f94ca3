// What maze.c and its tests agree on.
#pragma once

// A folder, in which a file of each of these names is a switch:
//
//     stuck     libFuzzer hangs between two inputs
//     leak      each input keeps MAZE_LEAK bytes
//     shallow   one input in sixteen has one of the two faults
//     sticky    MAZE_ASSERT in fewer than MAZE_LONG bytes is a trap, as below
//     bare      the kernel gets only zeros, so the engines find little and cycle quickly
//     crash     every input aborts on the host
//     fixed     MAZE_ASSERT does no harm
#define MAZE_VARIABLE "MAZE"
#define MAZE_LONG 3000
#define MAZE_LEAK (1 << 20)

// The first eight bytes of an input.
#define MAZE_DOOR(letter) "door " letter "\x7f\x03"
#define MAZE_BELL "ringring" // leaves a file there with the name of the program that ran it
#define MAZE_TRAP "trapdoor" // leaves the file "trapped", and hangs
#define MAZE_ASSERT "failfail"
#define MAZE_OVERRUN "overover"
#define MAZE_LATE "latelate" // MAZE_ASSERT, but the first input needs MAZE_LATE_SIZE bytes for it
#define MAZE_LATE_SIZE 10
#define MAZE_FUSSY "fussfuss" // aborts if a call fails, unless that is the first input's allocation
