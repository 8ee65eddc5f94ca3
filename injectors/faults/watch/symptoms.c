#include "injectors/faults/watch/symptoms.h"

#include "core/calls.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <driver_types.h>
#include <stdlib.h>
#include <string.h>

enum sort { STICKY, HARDWARE, REJECTION, OBSTACLE };

static const struct symptom {
    cudaError_t status;
    enum sort sort;
    enum finding_kind kind;
    const char *words;
} symptoms[] = {
    {cudaErrorAssert, STICKY, KIND_ASSERT, "an assertion failed, whose text was not printed"},
    {cudaErrorIllegalAddress, STICKY, KIND_ILLEGAL_ADDRESS, "an access to an illegal address"},
    {cudaErrorInvalidAddressSpace, STICKY, KIND_ILLEGAL_ADDRESS, "an access to the wrong space"},
    {cudaErrorHardwareStackError, STICKY, KIND_ILLEGAL_ADDRESS, "the stack is full or damaged"},
    {cudaErrorInvalidPc, STICKY, KIND_ILLEGAL_ADDRESS, "a jump to no code"},
    {cudaErrorMisalignedAddress, STICKY, KIND_MISALIGNED, "a misaligned access"},
    {cudaErrorIllegalInstruction, STICKY, KIND_TRAP, "an illegal instruction"},
    {cudaErrorLaunchFailure, STICKY, KIND_TRAP, "a trap, or an unspecified failure"},
    {cudaErrorLaunchTimeout, STICKY, KIND_HANG, "the driver's own watchdog ended it"},
    {cudaErrorECCUncorrectable, HARDWARE, KIND_OTHER, "an uncorrectable ECC error"},
    {cudaErrorNvlinkUncorrectable, HARDWARE, KIND_OTHER, "an uncorrectable NVLink error"},

    {cudaErrorInvalidConfiguration, REJECTION, KIND_LAUNCH_FAILURE, "its shape is invalid"},
    {cudaErrorInvalidValue, REJECTION, KIND_LAUNCH_FAILURE, "its shape or an argument is invalid"},
    {cudaErrorInvalidResourceHandle, REJECTION, KIND_LAUNCH_FAILURE, "its stream is invalid"},
    {cudaErrorLaunchOutOfResources, REJECTION, KIND_LAUNCH_FAILURE, "it needs too many resources"},
    {cudaErrorCooperativeLaunchTooLarge, REJECTION, KIND_LAUNCH_FAILURE, "it has too many blocks"},

    {cudaErrorNoKernelImageForDevice, OBSTACLE, .words = "it was built for other architectures"},
    {cudaErrorUnsupportedPtxVersion, OBSTACLE, .words = "its PTX is newer than the driver"},
    {cudaErrorInvalidPtx, OBSTACLE, .words = "the driver cannot compile its PTX"},
    {cudaErrorJitCompilerNotFound, OBSTACLE, .words = "the driver's PTX compiler is missing"},
    {cudaErrorJitCompilationDisabled, OBSTACLE, .words = "the driver may not compile PTX"},
    {cudaErrorNotSupported, OBSTACLE, .words = "the launch is not supported"},
    {cudaErrorInitializationError, OBSTACLE, .words = "CUDA has not started, as after a fork"},
    {cudaErrorInsufficientDriver, OBSTACLE, .words = "the driver is missing or too old"},
    {cudaErrorNoDevice, OBSTACLE, .words = "there is none"},
    {cudaErrorDevicesUnavailable, OBSTACLE, .words = "another process has it for itself"},
    {cudaErrorMemoryAllocation, OBSTACLE, .words = "its memory is full"},
};

static const struct symptom *find(int status, enum sort sort)
{
    for (size_t i = 0; status && i < COUNT_OF(symptoms); i++)
        if ((int)symptoms[i].status == status && symptoms[i].sort == sort)
            return &symptoms[i];
    return NULL;
}

bool symptom_is_sticky(int status)
{
    return find(status, STICKY) || find(status, HARDWARE);
}

bool symptom_is_rejection(int status)
{
    return find(status, REJECTION);
}

const char *symptom_of_obstacle(int status)
{
    return find(status, OBSTACLE) ? find(status, OBSTACLE)->words : "its launch fails";
}

// A chip does not say in which function of the kernel.
static struct finding in_kernel(enum finding_kind kind, const char *kernel, char *message)
{
    return (struct finding){
        .kind = kind, .kernel = text_copy(kernel), .entry = text_copy(kernel), .message = message};
}

// "1,2,3" and what must follow it. NULL if that is not there.
static const char *read_index(const char *text, uint32_t index[3], const char *after)
{
    for (int axis = 0; text && axis < 3; axis++) {
        char *end;
        const char *next = axis < 2 ? "," : after;
        index[axis] = (uint32_t)strtoul(text, &end, 10);
        text = end > text && text_starts_with(end, next) ? end + strlen(next) : NULL;
    }
    return text;
}

// FILE:LINE: FUNCTION: block: [0,0,0], thread: [0,0,0] Assertion `TEXT` failed.
static bool read_assertion(const char *line, struct finding *finding)
{
    static const char block[] = ": block: [", ending[] = "` failed.";
    const char *middle = strstr(line, block), *text = middle ? middle + strlen(block) : NULL;
    text = read_index(text, finding->block, "], thread: [");
    text = read_index(text, finding->thread, "] Assertion `");
    const char *colon = line;
    size_t digits = 0;
    for (; text && colon < middle; colon++)
        if (*colon == ':' && (digits = strspn(colon + 1, "0123456789")) &&
            text_starts_with(colon + 1 + digits, ": "))
            break;
    if (!text || colon == middle || !text_ends_with(text, ending))
        return false;
    const char *name = MIN(colon + digits + strlen(":: "), middle);
    if (name < middle) {
        char *function = text_format("%.*s", (int)(middle - name), name);
        free(finding->kernel);
        finding->kernel = signature_function_name(function);
        free(function);
    }
    finding->has_thread = true;
    finding->file = text_format("%.*s", (int)(colon - line), line);
    finding->line = (uint32_t)strtoul(colon + 1, NULL, 10);
    finding->assertion = text_format("%.*s", (int)(strlen(text) - strlen(ending)), text);
    free(finding->message);
    finding->message = text_format("assertion `%s` failed", finding->assertion);
    return true;
}

struct finding symptom_of_fault(int status, const char *kernel, const char *printed)
{
    // No kernel is to blame for the hardware.
    const struct symptom *symptom = find(status, STICKY) ?: find(status, HARDWARE);
    struct finding finding = in_kernel(
        symptom ? symptom->kind : KIND_OTHER, find(status, HARDWARE) ? NULL : kernel,
        text_format("%s (CUDA error %d)", symptom ? symptom->words : "a failure", status));
    char *lines = text_copy(printed), *rest = lines;
    while (status == CODE_ASSERT && rest && !read_assertion(strsep(&rest, "\n"), &finding))
        continue;
    free(lines);
    return finding;
}

struct finding symptom_of_rejection(int status, const char *kernel)
{
    const struct symptom *symptom = find(status, REJECTION);
    return (struct finding){.kind = symptom->kind,
                            .kernel = text_copy(kernel),
                            .message = text_format("it cannot be launched: %s (CUDA error %d)",
                                                   symptom->words, status)};
}

struct finding symptom_of_hang(const char *kernel, double seconds)
{
    return in_kernel(
        KIND_HANG, kernel,
        text_format("the launch has not ended within the --watchdog of %g s", seconds));
}
