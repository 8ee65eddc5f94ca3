// Which cases it takes to keep every feature that any has shown. A case is spare if each of its
// features has another holder that is not much larger, so small cases never give way to large ones.
#pragma once

#include "core/features.h"

struct holder {
    uint64_t id;
    uint8_t size_class;
    struct feature_list claims; // those for which no smaller class had a holder when it came
};

// {0} is empty.
struct cover {
    struct stake *stakes; // one for each feature
    struct holder *holders;
    size_t count;
};

// Features lie below COVER_FEATURES, and none stands twice in a list.
#define COVER_FEATURES (2 * (size_t)FEATURE_LIMIT)
void cover_add(struct cover *cover, uint64_t id, size_t size, const struct feature_list *features);

bool cover_is_spare(struct cover *cover, size_t index);

// Later holders move down by one.
void cover_remove(struct cover *cover, size_t index);

void cover_free(struct cover *cover);
