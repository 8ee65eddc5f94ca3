// The engine for framework jobs is a program of its own:
//
//     quench-frd TARGET CHANNEL SCRATCH
//
// TARGET is the JSON of target_to_json, with `input_seconds`. The program reports through the
// channel as a harness does, and fuzzes until it is told to end.
#pragma once

#define FRD_ENGINE_PROGRAM "libexec/quench-frd"

// Within the scratch folder. It removes from the second what it has taken.
#define FRD_ENGINE_QUEUE "queue"
#define FRD_ENGINE_INBOX "inbox"
