#include "triage/jobs/foresight.h"

#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/reader.h"
#include "triage/inputs.h"
#include "triage/jobs/file.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct foresight {
    XXH128_hash_t *names;
    struct verdict *verdicts; // with no events, once taken
    size_t count;
};

static XXH128_hash_t name_of(const struct input *input)
{
    return XXH3_128bits(input->bytes.bytes, input->bytes.size);
}

static bool can_share_a_start(const struct input *input)
{
    struct environment environment;
    struct error ignored;
    return input_environment(input, &environment, &ignored) && !environment.fault_count &&
           job_can_carry(input, &ignored);
}

bool foresee(struct runner *runner, const struct input *inputs, size_t count, struct error *error)
{
    if (!target_is_job(runner->target) || runner->target->inject)
        return true;
    foresight_free(runner->foresight);
    struct foresight *foresight = runner->foresight = memory_allocate(1, sizeof *foresight);
    struct input *carried = memory_allocate(count, sizeof *carried);
    foresight->names = memory_allocate(count, sizeof *foresight->names);
    foresight->verdicts = memory_allocate(count, sizeof *foresight->verdicts);
    for (size_t i = 0; i < count; i++) {
        if (!can_share_a_start(&inputs[i]))
            continue;
        foresight->names[foresight->count] = name_of(&inputs[i]);
        carried[foresight->count++] = inputs[i];
    }
    bool done = foresight->count < 2 ||
                runner_run_many(runner, carried, foresight->count, foresight->verdicts, error);
    free(carried);
    return done;
}

struct gathering {
    struct input *inputs;
    size_t count, size;
};

static bool is_full(const struct gathering *gathering)
{
    return gathering->count >= FORESIGHT_INPUTS || gathering->size >= FORESIGHT_BYTES;
}

static void gather(struct gathering *gathering, const struct foreseen_files *files,
                   struct fuzz_case *whole)
{
    struct input *input = APPEND(gathering->inputs, gathering->count);
    files->adjust(files->context, &whole->environment, &(struct error){0});
    input->is_case = true;
    case_encode(whole, &input->bytes);
    gathering->size += input->bytes.size;
    case_free(whole);
}

static void gather_file(struct gathering *gathering, const struct foreseen_files *files,
                        const char *path)
{
    struct reader reader;
    struct fuzz_case whole = {0};
    struct event event;
    struct error ignored;
    bool is_open = reader_open(&reader, path, &ignored) && reader.format_name;
    bool is_case = is_open && strcmp(reader.format_name, "case") == 0;
    while ((is_case || (is_open && files->splits && !is_full(gathering))) &&
           reader_next(&reader, &event, &ignored)) {
        *APPEND(whole.events, whole.event_count) = event;
        if (!is_case)
            gather(gathering, files, &whole);
    }
    whole.environment = reader.environment;
    if (whole.event_count)
        gather(gathering, files, &whole);
    reader_close(&reader);
}

bool foresee_files(struct runner *runner, struct foreseen_files *files, struct error *error)
{
    if (!target_is_job(runner->target))
        return true;
    struct gathering gathering = {0};
    size_t taken = 0;
    while (taken < files->count && !is_full(&gathering))
        gather_file(&gathering, files, files->paths[taken++]);
    files->count = taken;
    bool done = foresee(runner, gathering.inputs, gathering.count, error);
    for (size_t i = 0; i < gathering.count; i++)
        buffer_free(&gathering.inputs[i].bytes);
    free(gathering.inputs);
    return done;
}

// An error may have needed the inputs before it, so it is left to show again by itself.
bool foresight_take(struct foresight *foresight, const struct input *input, struct verdict *verdict)
{
    XXH128_hash_t name = name_of(input);
    for (size_t i = 0; foresight && i < foresight->count; i++) {
        struct verdict *kept = &foresight->verdicts[i];
        if (XXH128_isEqual(foresight->names[i], name) && kept->events && !verdict_error(kept)) {
            *verdict = *kept;
            *kept = (struct verdict){0};
            return true;
        }
    }
    return false;
}

void foresight_free(struct foresight *foresight)
{
    if (!foresight)
        return;
    for (size_t i = 0; i < foresight->count; i++)
        verdict_free(&foresight->verdicts[i]);
    free(foresight->verdicts);
    free(foresight->names);
    free(foresight);
}
