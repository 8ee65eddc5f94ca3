#include "core/input.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ENVIRONMENT_VERSION 1
#define INPUT_LIMIT ((size_t)1 << 30)

json_t *environment_faults_to_json(const struct environment *environment)
{
    json_t *faults = json_array();
    for (uint32_t i = 0; i < MIN(environment->fault_count, MAX_FAULTS); i++) {
        char *text = fault_text(&environment->faults[i]);
        json_array_append_new(faults, json_text(text));
        free(text);
    }
    return faults;
}

// What is not in use is left out, so that versions which do not know it can read the rest.
json_t *environment_to_json(const struct environment *environment)
{
    json_t *json = json_pack("{si sI sI ss ss}", "version", ENVIRONMENT_VERSION, "schedule_seed",
                             (json_int_t)environment->schedule_seed, "scheduler_version",
                             (json_int_t)environment->scheduler_version, "fill",
                             fill_names[environment->fill % FILL_COUNT], "fusing",
                             fusing_names[environment->fusing % FUSING_COUNT]);
    if (environment->capacity_shift)
        json_object_set_new(json, "capacity_shift", json_integer(environment->capacity_shift));
    if (environment->fault_count)
        json_object_set_new(json, "faults", environment_faults_to_json(environment));
    return json;
}

static bool faults_from_json(const json_t *faults, struct environment *environment,
                             struct error *error)
{
    if (faults && !json_is_array(faults))
        return fail(error, "not an environment: faults is not an array");
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const char *text = json_string_value(json_array_get(faults, i));
        if (!environment_add_stored_fault(environment, text ? text : "", error))
            return false;
    }
    return true;
}

static bool find_name(const char *what, const char *name, const char *const *names, unsigned count,
                      unsigned *index, struct error *error)
{
    for (*index = 0; *index < count; ++*index)
        if (strcmp(name, names[*index]) == 0)
            return true;
    return fail_unsupported(error, "this version of Quench has no %s \"%s\"", what, name);
}

bool environment_from_json(const json_t *json, struct environment *environment, struct error *error)
{
    if (json_get_count(json, "version") > ENVIRONMENT_VERSION ||
        json_get_count(json, "scheduler_version") > SCHEDULER_VERSION)
        return fail_unsupported(error, "made by a later version of Quench");
    json_int_t version, seed, scheduler, shift = 0;
    json_t *faults = NULL;
    const char *fill_name, *fusing_name;
    json_error_t cause;
    if (json_unpack_ex((json_t *)json, &cause, JSON_STRICT, "{sI sI sI ss ss s?I s?o}", "version",
                       &version, "schedule_seed", &seed, "scheduler_version", &scheduler, "fill",
                       &fill_name, "fusing", &fusing_name, "capacity_shift", &shift, "faults",
                       &faults) != 0)
        return fail(error, "not an environment: %s", cause.text);
    if (shift < 0 || shift > MAX_CAPACITY_SHIFT)
        return fail(error, "capacity_shift must be from 0 to %d", MAX_CAPACITY_SHIFT);
    unsigned fill, fusing;
    if (!find_name("fill", fill_name, fill_names, FILL_COUNT, &fill, error) ||
        !find_name("fusing", fusing_name, fusing_names, FUSING_COUNT, &fusing, error))
        return false;
    *environment = (struct environment){.schedule_seed = (uint64_t)seed,
                                        .scheduler_version = (uint32_t)scheduler,
                                        .fill = fill,
                                        .fusing = fusing,
                                        .capacity_shift = (uint32_t)shift};
    return faults_from_json(faults, environment, error);
}

static bool read_environment(const char *path, struct environment *environment, struct error *error)
{
    json_t *json = json_read(path, error);
    bool done =
        json && (environment_from_json(json, environment, error) || fail_within(error, "%s", path));
    json_decref(json);
    return done;
}

struct input input_copy(const struct input *input)
{
    struct input copy = {.is_case = input->is_case, .environment = input->environment};
    buffer_append(&copy.bytes, input->bytes.bytes, input->bytes.size);
    return copy;
}

bool input_read(const char *path, struct input *input, struct error *error)
{
    *input = (struct input){0};
    char *beside = text_format("%s" ENVIRONMENT_ENDING, path);
    bool done = file_read(path, INPUT_LIMIT, &input->bytes, error) &&
                (!file_exists(beside) || read_environment(beside, &input->environment, error));
    free(beside);
    return done;
}

// The environment comes first and goes last, so the bytes are never there without it.
bool input_write(const char *path, const struct input *input, struct error *error)
{
    char *beside = text_format("%s" ENVIRONMENT_ENDING, path);
    json_t *json = environment_to_json(&input->environment);
    bool done = (input->is_case || json_write(json, beside, error)) &&
                file_write(path, input->bytes.bytes, input->bytes.size, error);
    json_decref(json);
    free(beside);
    return done;
}

bool input_remove(const char *path, struct error *error)
{
    char *beside = text_format("%s" ENVIRONMENT_ENDING, path);
    bool done = file_remove(path, error) && file_remove(beside, error);
    free(beside);
    return done;
}
