#include "tests/vgpu/rig.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>

struct heard heard;

static void found(const struct finding *finding)
{
    bool is_note = finding->severity == SEVERITY_NOTE;
    struct finding *last = is_note ? &heard.note : &heard.finding;
    finding_free(last);
    *last = finding_copy(finding);
    ++*(is_note ? &heard.notes : &heard.findings);
}

static void refused(const char *what)
{
    free(heard.refusal);
    heard.refusal = text_copy(what);
    heard.refusals++;
}

void rig_choose_checks(const char *list)
{
    check_set checks;
    struct error error;
    assert_done(checks_parse(list, &checks, &error), &error);
    quench_control_1.set_checks(checks);
}

void rig_begin(struct environment environment)
{
    quench_control_1.listen(&(struct control_listener){found, refused});
    assert_int_equal(cudaDeviceReset(), cudaSuccess);
    quench_control_1.begin_input(&environment);
    heard.findings = heard.notes = heard.refusals = 0;
}

void *rig_upload(const void *bytes, size_t size)
{
    void *memory;
    assert_int_equal(cudaMalloc(&memory, size), cudaSuccess);
    assert_int_equal(cudaMemcpy(memory, bytes, size, cudaMemcpyHostToDevice), cudaSuccess);
    return memory;
}

void *rig_managed(size_t size)
{
    void *memory;
    assert_int_equal(cudaMallocManaged(&memory, size, cudaMemAttachGlobal), cudaSuccess);
    return memset(memory, 0, size);
}

void check_clean(const char *file, int line)
{
    cudaDeviceSynchronize();
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess && !heard.findings && !heard.refusals)
        return;
    print_error("%s\n%s\n%s\n%s\n", cudaGetErrorName(status),
                heard.findings ? heard.finding.signature : "",
                heard.findings ? heard.finding.message : "", heard.refusals ? heard.refusal : "");
    _fail(file, line);
}
