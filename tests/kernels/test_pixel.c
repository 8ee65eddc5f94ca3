#include "core/memory.h"
#include "corpus/simulator/digitise_pixel.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "tests/kernels/pixel_rig.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

#define SPLIT_MODULE DEFECT_BIT(DEFECT_PIXEL_SPLIT_MODULE)

static void run_pixels(const struct pixel *pixels, size_t count)
{
    struct event event = {0};
    pixel_add_to_event(CONDITIONS, &event, &(struct pixel_list){(struct pixel *)pixels, count});
    run_stage(&event);
    event_free(&event);
}

static void empty_events_have_no_hits(void **state)
{
    struct event event = {0};
    run_stage(&event);
    assert_int_equal(hit_count(), 0);
    pixel_add_feds(CONDITIONS, &event);
    run_stage(&event);
    assert_int_equal(hit_count() + stage.counts.errors, 0);
    event_free(&event);
}

static void the_charge_cut_is_lower_in_the_first_layer(void **state)
{
    // About 3,000 electrons in the first two, twice that in the pair, and the least in the last.
    const struct pixel pixels[] = {
        {0, 5, 5, 38}, {96, 5, 5, 38}, {97, 5, 5, 38}, {97, 6, 6, 38}, {98, 5, 5, 0}};
    run_pixels(pixels, COUNT_OF(pixels));
    assert_int_equal(stage.counts.clusters, 4);
    assert_int_equal(stage.digis[4].charge, 100);
    assert_int_equal(hit_count(), 2);
    assert_int_equal(stage.host_hits[0].module, 0);
    assert_true(stage.host_hits[1].module == 97 && stage.host_hits[1].pixels == 2);
}

static void an_overfull_module_keeps_its_first_columns(void **state)
{
    static struct pixel pixels[PIXEL_ROWS * PIXEL_COLUMNS];
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (struct pixel){700, i % PIXEL_ROWS, (uint16_t)(i / PIXEL_ROWS), 255};
    run_pixels(pixels, PIXEL_MODULE_CAPACITY);
    assert_true(stage.counts.truncated == 0 && stage.host_hits[0].pixels == PIXEL_MODULE_CAPACITY);
    run_pixels(pixels, COUNT_OF(pixels));
    assert_int_equal(hit_count(), 1);
    assert_int_equal(stage.host_hits[0].columns, 37);
    assert_int_equal(stage.counts.truncated, (PIXEL_COLUMNS - 37) * PIXEL_ROWS);

    // One pixel's repeats can fill it by themselves.
    for (size_t i = 0; i <= PIXEL_MODULE_CAPACITY; i++)
        pixels[i] = pixels[0];
    run_pixels(pixels, PIXEL_MODULE_CAPACITY + 1);
    assert_true(hit_count() == 0 && stage.counts.truncated == PIXEL_MODULE_CAPACITY + 1);
}

// The offset from a crossing to the nearest hit of its module, in local axes.
static const struct pixel_hit *nearest_hit(const struct pixel_crossing *crossing, double offset[3])
{
    const struct pixel_hit *nearest = NULL;
    double least = INFINITY;
    for (const struct pixel_hit *hit = stage.host_hits; hit < stage.host_hits + hit_count();
         hit++) {
        const double *at = crossing->position;
        double global[3] = {hit->x - at[0], hit->y - at[1], hit->z - at[2]};
        double distance = hypot(global[0], hypot(global[1], global[2]));
        if (hit->module == crossing->module && distance < least) {
            least = distance;
            nearest = hit;
            pixel_local_direction(&CONDITIONS->frames[hit->module], global, offset);
        }
    }
    return nearest;
}

static void hits_lie_where_particles_crossed(void **state)
{
    static struct pixel_crossing crossings[1000 + PIXEL_MOST_CROSSINGS];
    struct random random = {1};
    struct truth truth = {0};
    struct pixel_charges charges = {0};
    size_t count = 0;
    while (count < 1000) {
        struct particle *hadron =
            add_hadron(&truth, &random, add_beam_vertex(&truth, &random), 1, 2.5);
        for (size_t end = count + pixel_trace(hadron, &random, crossings + count); count < end;)
            assert_true(pixel_deposit(&charges, &crossings[count++], &random));
    }
    struct event event = {0};
    pixel_read_out(&charges, &event);
    run_stage(&event);

    double squares[2] = {0}, pulls[2] = {0}, matched = 0;
    for (size_t i = 0; i < count; i++) {
        double offset[3];
        const struct pixel_hit *hit = nearest_hit(&crossings[i], offset);
        if (!hit || hypot(offset[LOCAL_X], offset[LOCAL_Y]) > 0.02)
            continue;
        matched++;
        for (int axis = LOCAL_X; axis <= LOCAL_Y; axis++) {
            double square = offset[axis] * offset[axis];
            squares[axis] += square;
            pulls[axis] += square / (axis == LOCAL_X ? hit->variance_phi : hit->variance_along);
        }
    }
    print_message("%.0f of %zu crossings have a hit; errors %.1f and %.1f um\n", matched, count,
                  1e4 * sqrt(squares[LOCAL_X] / matched), 1e4 * sqrt(squares[LOCAL_Y] / matched));
    assert_true(matched > 0.99 * (double)count);
    assert_true(sqrt(squares[LOCAL_X] / matched) < 0.002);
    assert_true(sqrt(squares[LOCAL_Y] / matched) < 0.003);
    for (int axis = LOCAL_X; axis <= LOCAL_Y; axis++)
        assert_near(sqrt(pulls[axis] / matched), 1, 0.3);
    truth_free(&truth);
    event_free(&event);
}

static void a_point_on_any_module_becomes_a_hit_there(void **state)
{
    static struct pixel_crossing points[PIXEL_MODULES];
    struct random random = {2};
    struct pixel_charges charges = {0};
    for (uint32_t module = 0; module < PIXEL_MODULES; module++) {
        double x = random_uniform(&random, -0.7, 0.7), y = random_uniform(&random, -3, 3);
        points[module].module = module;
        pixel_global_point(&CONDITIONS->frames[module], x, y, points[module].position);
        assert_true(pixel_deposit_point(&charges, module, points[module].position));
    }
    struct event event = {0};
    pixel_read_out(&charges, &event);
    run_stage(&event);
    assert_int_equal(hit_count(), PIXEL_MODULES);
    for (uint32_t module = 0; module < PIXEL_MODULES; module++) {
        const struct pixel_hit *hit = &stage.host_hits[module];
        const double *at = points[module].position;
        assert_true(hypot(hit->x - at[0], hypot(hit->y - at[1], hit->z - at[2])) < 0.02);
    }
    for (uint32_t layer = 0; layer <= PIXEL_LAYERS; layer++)
        assert_int_equal(stage.hits.layer_start[layer], pixel_first_module(layer));
    event_free(&event);
}

// The plain model: a picture of one module with a border, in which clusters are flooded.
static int picture[PIXEL_ROWS + 2][PIXEL_COLUMNS + 2];

// Erases the cluster at a pixel. The picture holds cluster numbers plus one, which must all agree.
static void flood(struct pixel start)
{
    static struct pixel stack[PIXEL_MODULE_CAPACITY];
    int label = picture[start.row + 1][start.column + 1];
    picture[start.row + 1][start.column + 1] = 0;
    stack[0] = start;
    for (size_t depth = 1; depth > 0;) {
        struct pixel at = stack[--depth];
        for (int i = 0; i < 9; i++) {
            int row = at.row + i / 3, column = at.column + i % 3;
            if (!picture[row][column])
                continue;
            assert_int_equal(picture[row][column], label);
            picture[row][column] = 0;
            stack[depth++] = (struct pixel){0, (uint16_t)(row - 1), (uint16_t)(column - 1), 0};
        }
    }
}

static uint32_t check_module(const struct pixel_digi *first, const struct pixel_digi *end)
{
    uint32_t clusters = 0;
    for (const struct pixel_digi *digi = first; digi < end; digi++) {
        int *cell = &picture[digi->pixel.row + 1][digi->pixel.column + 1];
        if (digi->cluster == PIXEL_DIGI_REPEATED) {
            assert_true(*cell && digi->pixel.adc <= digi[-1].pixel.adc);
        } else if (digi->cluster != PIXEL_DIGI_TRUNCATED) {
            assert_int_equal(*cell, 0);
            *cell = (int)digi->cluster + 1;
        }
    }
    for (const struct pixel_digi *digi = first; digi < end; digi++) {
        if (digi->cluster < PIXEL_DIGI_REPEATED &&
            picture[digi->pixel.row + 1][digi->pixel.column + 1]) {
            assert_int_equal(digi->cluster, clusters++);
            flood(digi->pixel);
        }
    }
    return clusters;
}

static void check_results(void)
{
    uint32_t clusters = 0;
    for (uint32_t first = 0, end = 0; first < stage.counts.digis; first = end) {
        uint32_t module = stage.digis[first].pixel.module;
        while (end < stage.counts.digis && stage.digis[end].pixel.module == module)
            end++;
        assert_true(end == stage.counts.digis || stage.digis[end].pixel.module > module);
        clusters += check_module(stage.digis + first, stage.digis + end);
    }
    assert_int_equal(stage.counts.clusters, clusters);
    for (uint32_t i = 0; i < hit_count(); i++) {
        const struct pixel_hit *hit = &stage.host_hits[i];
        uint32_t layer = pixel_layer_of(hit->module);
        double local[3];
        pixel_local_point(&CONDITIONS->frames[hit->module], (double[]){hit->x, hit->y, hit->z},
                          local);
        assert_true(pixel_at(local[LOCAL_X], local[LOCAL_Y], &(struct pixel){0}));
        assert_true(hit->variance_phi > 0 && hit->variance_along > 0);
        assert_true(i >= stage.hits.layer_start[layer] && i < stage.hits.layer_start[layer + 1]);
        assert_true(i == 0 || hit[-1].module <= hit->module);
    }
}

static void mutated_events_agree_with_the_plain_model(void **state)
{
    struct random random = {3};
    for (const struct mutation *mutation = pixel_mutations; mutation->name; mutation++) {
        struct event event;
        struct mutation_context context = {.random = &random, .event = &event};
        int applied = 0;
        simulate(scenario_find("collisions"), NULL, 3, 1, &event, NULL);
        for (int round = 0; round < 8; round++) {
            applied += mutation->apply(&context);
            struct pixel_list decoded = {0};
            pixel_read_event(CONDITIONS, &event, &decoded);
            run_stage(&event);
            assert_int_equal(stage.counts.digis, decoded.count);
            check_results();
            pixel_list_free(&decoded);
        }
        assert_true(applied > 0);
        event_free(&event);
    }
}

static void damage(struct event *event, struct random *random)
{
    struct fed *fed = &event->feds[random_below(random, event->fed_count)];
    struct buffer *block = &fed->block;
    if (random_chance(random, 0.1))
        fed->id = PIXEL_FIRST_FED + random_below(random, PIXEL_FEDS);
    else if (random_chance(random, 0.1))
        buffer_resize(block, random_below(random, block->size + 16));
    else if (block->size)
        block->bytes[random_below(random, block->size)] ^= (uint8_t)random_next(random);
}

static void damaged_and_mutated_events_stay_consistent(void **state)
{
    struct random random = {4};
    size_t kinds = 0;
    while (pixel_mutations[kinds].name)
        kinds++;
    for (uint64_t trial = 0; trial < 60; trial++) {
        struct event event = {0};
        struct mutation_context context = {.random = &random, .event = &event};
        struct truth truth = {0};
        generate_quiet(&truth, &random);
        digitise_pixel(&truth, &random, &event);
        for (int round = 0; round < 4; round++) {
            for (uint32_t count = random_magnitude(&random, 300); count > 0; count--)
                damage(&event, &random);
            pixel_mutations[random_below(&random, kinds)].apply(&context);
        }
        run_stage(&event);
        check_results();
        truth_free(&truth);
        event_free(&event);
    }
}

// Shuffles the words of each FED, so that modules arrive in pieces.
static void shuffle_words(struct event *event)
{
    struct random random = {5};
    for (struct fed *fed = event->feds; fed < event->feds + event->fed_count; fed++) {
        struct pixel_fed decoded;
        if (!pixel_decode(CONDITIONS, fed, &decoded))
            continue;
        for (size_t i = 1; i < decoded.count; i++) {
            struct pixel_word word = decoded.words[i];
            size_t other = random_below(&random, i + 1);
            decoded.words[i] = decoded.words[other];
            decoded.words[other] = word;
        }
        pixel_encode(CONDITIONS, &decoded, &fed->block);
        pixel_fed_free(&decoded);
    }
}

static struct buffer hits_of(const struct event *event, defect_set defects)
{
    struct buffer hits = {0};
    assert_true(try_stage(event, defects));
    buffer_append(&hits, stage.host_hits, hit_count() * sizeof *stage.host_hits);
    return hits;
}

static void assert_same_hits(struct buffer a, struct buffer b)
{
    assert_int_equal(a.size, b.size);
    assert_memory_equal(buffer_text(&a), buffer_text(&b), a.size);
    buffer_free(&a);
    buffer_free(&b);
}

static void the_defect_is_quiet_in_every_scenario(void **state)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        struct event event;
        simulate(scenario, NULL, 6, 1, &event, NULL);
        assert_same_hits(hits_of(&event, 0), hits_of(&event, SPLIT_MODULE));
        event_free(&event);
    }
}

static void modules_in_pieces_give_the_same_hits(void **state)
{
    struct event event;
    simulate(scenario_find("collisions"), NULL, 7, 1, &event, NULL);
    struct buffer hits = hits_of(&event, 0);
    assert_true(hit_count() > 200);
    shuffle_words(&event);
    assert_same_hits(hits, hits_of(&event, 0));
    event_free(&event);
}

static int run_pieces_with_the_defect(void)
{
    struct event event;
    open_rig(NULL);
    simulate(scenario_find("collisions"), NULL, 7, 1, &event, NULL);
    shuffle_words(&event);
    _Exit(!try_stage(&event, SPLIT_MODULE));
}

static void modules_in_pieces_fail_with_the_defect(void **state)
{
    struct outcome outcome = RUN("/proc/self/exe", "with-defect");
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.errors, "clusters_already_in_module == 0");
}

int main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "with-defect") == 0)
        return run_pieces_with_the_defect();
    const struct CMUnitTest tests[] = {
        RIG_TEST(empty_events_have_no_hits),
        RIG_TEST(the_charge_cut_is_lower_in_the_first_layer),
        RIG_TEST(an_overfull_module_keeps_its_first_columns),
        RIG_TEST(hits_lie_where_particles_crossed),
        RIG_TEST(a_point_on_any_module_becomes_a_hit_there),
        RIG_TEST(mutated_events_agree_with_the_plain_model),
        RIG_TEST(damaged_and_mutated_events_stay_consistent),
        RIG_TEST(the_defect_is_quiet_in_every_scenario),
        RIG_TEST(modules_in_pieces_give_the_same_hits),
        cmocka_unit_test(modules_in_pieces_fail_with_the_defect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
