#include "vgpu/checks/births.h"

#include "core/details.h"
#include "core/json.h"
#include "core/memory.h"
#include "vgpu/checks/birth_shadow.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/block.h"

#include <math.h>
#include <search.h>
#include <stddef.h>
#include <string.h>

// Births that differ in line or operands. Those beyond it have a number that nothing stands for.
#define BIRTH_LIMIT (1U << 20)

// Compared as bytes up to its number, so it has no padding.
struct birth {
    const struct place *place;
    const char *entry, *operation;
    double value, operands[3];
    uint32_t source; // enum nan_source
    uint32_t operand_count;
    uint32_t parent; // of a NaN, the infinity that it was computed from
    uint32_t number;
};

static struct birth **births; // by number, less one
static size_t birth_count;
static void *by_content;

static int compare_births(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct birth, number));
}

static const struct birth *birth_named(uint32_t tag)
{
    uint32_t number = tag & BIRTH_NUMBER;
    return number && number <= birth_count ? births[number - 1] : NULL;
}

static uint32_t remember(struct birth birth)
{
    birth.value = isnan(birth.value) ? (double)NAN : birth.value;
    struct birth **known = tfind(&birth, &by_content, compare_births);
    if (known)
        return (*known)->number;
    if (birth_count == BIRTH_LIMIT)
        return BIRTH_NUMBER;
    birth.number = (uint32_t)birth_count + 1;
    struct birth *kept = memory_copy(&birth, sizeof birth);
    *APPEND(births, birth_count) = kept;
    tsearch(kept, &by_content, compare_births);
    return birth.number;
}

static struct birth birth_here(const struct thread *thread, uint32_t site, enum nan_source source,
                               double value)
{
    return (struct birth){.place = report_place(thread, site),
                          .entry = resident_of(thread)->kernel->bare_name,
                          .source = source,
                          .value = value};
}

// Only its use as a float says what bits of no type stood for.
static uint32_t birth_of_operand(const struct thread *thread, uint32_t site,
                                 const struct birth_operand *operand)
{
    if (!(operand->birth & BIRTH_NUMBER))
        return remember(birth_here(thread, site, NAN_FROM_BITS, operand->value));
    const struct birth *known = birth_named(operand->birth);
    if (!known || !(operand->birth & BIRTH_TENTATIVE))
        return operand->birth & BIRTH_NUMBER;
    struct birth firm = *known;
    firm.value = operand->value;
    return remember(firm);
}

// The birth of the first operand of that class that is no constant; else 0.
static uint32_t inherit(const struct thread *thread, uint32_t site,
                        const struct birth_operand *operands, uint32_t count, int class)
{
    for (uint32_t i = 0; i < count; i++)
        if (fpclassify(operands[i].value) == class && operands[i].birth != BIRTH_LITERAL)
            return birth_of_operand(thread, site, &operands[i]);
    return 0;
}

static uint32_t compute(struct thread *thread, uint32_t site, const char *operation, double result,
                        const struct birth_operand *operands, uint32_t count)
{
    uint32_t inherited = inherit(thread, site, operands, count, fpclassify(result));
    if (inherited)
        return inherited;
    struct birth birth = birth_here(thread, site, NAN_COMPUTED, result);
    birth.operation = operation;
    birth.operand_count = count;
    birth.parent = inherit(thread, site, operands, count, FP_INFINITE);
    for (uint32_t i = 0; i < count; i++)
        birth.operands[i] = operands[i].value;
    return remember(birth);
}

static uint32_t inspect(struct thread *thread, uint32_t site, const struct birth_operand *operands,
                        uint32_t count)
{
    uint32_t birth = inherit(thread, site, operands, count, FP_NAN);
    return birth ? birth : inherit(thread, site, operands, count, FP_INFINITE);
}

// What the bytes hold if they are floats of this form; eight of no type may be one or two.
static double number_in(const void *bytes, uint32_t size, uint32_t form)
{
    double wide = 0, worst = 0;
    if (size == sizeof wide && form & (BIRTH_WIDE | BIRTH_TENTATIVE))
        memcpy(&wide, bytes, sizeof wide);
    if (form & BIRTH_WIDE || !isfinite(wide))
        return wide;
    for (uint32_t offset = 0; offset + sizeof(float) <= size; offset += sizeof(float)) {
        float narrow;
        memcpy(&narrow, (const uint8_t *)bytes + offset, sizeof narrow);
        worst = worse_lane(worst, (double)narrow);
    }
    return worst;
}

// The tag for a value that has none.
static uint32_t adopt(const struct thread *thread, uint32_t site, enum nan_source source,
                      const void *bytes, uint32_t size, uint32_t form)
{
    double value = number_in(bytes, size, form);
    return isfinite(value) ? 0 : remember(birth_here(thread, site, source, value)) | form;
}

static uint32_t constant(struct thread *thread, uint32_t site, uint64_t bits, uint32_t size,
                         uint32_t form)
{
    return adopt(thread, site, NAN_CONSTANT, &bits, size, form);
}

static enum nan_source source_of(const struct thread *thread, const uint8_t *at,
                                 const uint8_t *value, uint32_t size)
{
    if ((uintptr_t)at - (uintptr_t)thread->block->launch->parameters <
        resident_of(thread)->kernel->function->parameter_size)
        return NAN_ARGUMENT;
    for (uint32_t i = 0; i < size; i++)
        if (value[i] != device_fill_byte())
            return NAN_FROM_HOST;
    return NAN_FROM_FILL;
}

static uint32_t load(struct thread *thread, uint32_t site, const uint8_t *at, const void *value,
                     uint32_t size, uint32_t form)
{
    uint32_t birth = birth_shadow_get(at, value, size);
    return birth ? birth
                 : adopt(thread, site, source_of(thread, at, value, size), value, size, form);
}

static void report_store(const struct thread *thread, uint32_t site, uint32_t birth)
{
    // A kernel that stores one NaN mostly stores thousands.
    static struct sighting {
        const struct place *place;
        uint64_t launch;
    } told[256];
    const struct place *place = report_place(thread, site);
    struct sighting *slot = &told[(uintptr_t)place / sizeof *place % COUNT_OF(told)];
    if (slot->place == place && slot->launch == device.launch_count)
        return;
    *slot = (struct sighting){place, device.launch_count};

    struct witness witness = report_witness(thread, place);
    struct finding finding = report_draft(KIND_NAN, &witness, NULL);
    finding.severity = SEVERITY_WARNING;
    finding.message = "a NaN is stored to global memory";
    finding.nan_origin = births_to_json(birth);
    report_deliver(finding);
    json_decref(finding.nan_origin);
}

// The tag tells a float from an integer. The store's own type does not: nvcc picks either.
static void store(struct thread *thread, uint32_t site, const uint8_t *at, uint32_t size,
                  uint32_t birth, bool global)
{
    if (!birth)
        birth = adopt(thread, site, NAN_FROM_BITS, at, size, BIRTH_TENTATIVE);
    birth_shadow_set(at, size, birth);
    if (global && birth && !(birth & (BIRTH_TENTATIVE | BIRTH_DERIVED)) &&
        isnan(number_in(at, size, birth)) && resident_of(thread)->kernel->checked)
        report_store(thread, site, birth);
}

const struct birth_services birth_services = {compute, inspect, constant,
                                              load,    store,   birth_shadow_copy};

// JSON has no number for a NaN or an infinity, so all are text.
static json_t *number_to_json(double number)
{
    if (isnan(number))
        return json_string("nan");
    return json_sprintf("%.*g", (double)(float)number == number ? 9 : 17, number);
}

json_t *births_to_json(uint32_t tag)
{
    const struct birth *birth = birth_named(tag);
    if (!birth)
        return NULL;
    json_t *operands = json_array(), *json = report_place_to_json(birth->place, birth->entry);
    for (uint32_t i = 0; i < birth->operand_count; i++)
        json_array_append_new(operands, number_to_json(birth->operands[i]));
    json_object_update_new(json,
                           json_pack("{so ss so so so? sn}", "value", number_to_json(birth->value),
                                     "source", nan_source_names[birth->source], "operation",
                                     json_text(birth->operation), "operands", operands, "from",
                                     births_to_json(birth->parent), "needs_fusing"));
    return json;
}
