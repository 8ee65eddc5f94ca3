// What the tests of the pixel stage share: a way to run it, and events made by hand.
#pragma once

#include "corpus/detectors/pixel.h"
#include "corpus/fed.h"
#include "kernels/pixel/stage.h"
#include "tests/support/testing.h"

#define CONDITIONS pixel_default_conditions()

static struct allocator allocator;
static struct queue conditions_queue, queue;
static struct pixel_device_conditions device_conditions;
static struct pixel_stage stage;

static inline void use_conditions(const struct pixel_conditions *conditions)
{
    queue_recycle(&conditions_queue);
    device_conditions = pixel_upload_conditions(&conditions_queue, conditions);
    assert_true(queue_wait(&conditions_queue));
}

static inline int open_rig(void **state)
{
    queue_open(&conditions_queue, &allocator);
    queue_open(&queue, &allocator);
    use_conditions(CONDITIONS);
    return 0;
}

static inline int close_rig(void **state)
{
    queue_close(&queue);
    queue_close(&conditions_queue);
    allocator_trim(&allocator);
    return 0;
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

// The results are in `stage` until the next run.
static inline bool try_stage(const struct event *event, defect_set defects)
{
    struct quench_event view = event_view(event);
    queue_recycle(&queue);
    pixel_begin(&stage, &queue, &device_conditions, &view, (struct variant){.defects = defects});
    event_view_free(&view);
    return pixel_finish(&stage);
}

static inline void run_stage(const struct event *event)
{
    assert_true(try_stage(event, 0));
}

static inline uint32_t hit_count(void)
{
    return stage.hits.layer_start[PIXEL_LAYERS];
}

static inline struct fed *add_words(struct event *event, uint32_t id, const uint32_t *words,
                                    size_t count)
{
    struct fed *fed = event_add_fed(event, id);
    fed_begin(&fed->block, fed_header_for(event, id));
    buffer_append(&fed->block, words, count * sizeof *words);
    fed_end(&fed->block);
    return fed;
}
