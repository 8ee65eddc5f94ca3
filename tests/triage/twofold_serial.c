#include "twofold.cu" // NOLINT(bugprone-suspicious-include)
