// Pixel FED blocks in detector terms, and back.
#pragma once

#include "corpus/event.h"
#include "kernels/detector/pixel_conditions.h"

// {0} is empty. Grown with pixel_list_add.
struct pixel_list {
    struct pixel *pixels;
    size_t count;
};

void pixel_list_add(struct pixel_list *list, struct pixel pixel);
void pixel_list_free(struct pixel_list *list);

struct pixel_word {
    struct pixel pixel; // of PIXEL_NO_MODULE in a filler, a special word or a damaged one
    uint32_t raw;       // what is encoded if there is no pixel
};

struct pixel_fed {
    uint32_t id;
    uint64_t header, trailer;
    struct pixel_word *words; // in the block's order; grown with APPEND
    size_t count;
};

static inline bool pixel_word_is_hit(const struct pixel_word *word)
{
    return word->pixel.module != PIXEL_NO_MODULE;
}

// Takes any bytes. False, with nothing to free, unless it is a pixel FED of two or more whole
// words. One filler at the end is left out, since encoding pads the block again.
bool pixel_decode(const struct pixel_conditions *conditions, const struct fed *fed,
                  struct pixel_fed *decoded);

// Replaces `block`, with a valid length and CRC. Each pixel's chip must be cabled to this FED;
// any other pixel is left out.
void pixel_encode(const struct pixel_conditions *conditions, const struct pixel_fed *decoded,
                  struct buffer *block);

void pixel_fed_free(struct pixel_fed *decoded);

// Appends every pixel of the event to `list`, in the order of its FEDs and words.
void pixel_read_event(const struct pixel_conditions *conditions, const struct event *event,
                      struct pixel_list *list);

// Adds an empty block for each cabled FED that the event lacks.
void pixel_add_feds(const struct pixel_conditions *conditions, struct event *event);

// Adds pixels to an event, each after the last word of its module, so that a module that was in
// one piece stays so. Nothing is merged: a pixel that is there already is then there twice. FEDs
// that are missing, or too damaged to decode, are made anew; those that gain nothing are untouched.
void pixel_add_to_event(const struct pixel_conditions *conditions, struct event *event,
                        const struct pixel_list *list);
