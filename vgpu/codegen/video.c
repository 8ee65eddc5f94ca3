// The video instructions: arithmetic on bytes, halves or words picked out of two registers. The
// result is saturated, and then merged into a third register or joined with it.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"

#include <string.h>

// The parts that a suffix such as .b3210 or .h1 names, the last digit first.
struct parts {
    uint32_t width, count;
    uint32_t shifts[4];
};

struct video {
    const char *value; // of a and b
    bool signed_result, signed_source[2], saturate;
    const char *sources[3];
};

// `usual` stands in for a missing suffix; without either, the part is the whole register. The
// parts lie within `span` bits.
static struct parts parts_of(struct translator *translator, size_t index, const char *usual,
                             uint32_t span)
{
    const char *suffix = translator->instruction->operands[index].selector;
    suffix = suffix ? suffix : usual;
    if (!suffix)
        return (struct parts){.width = 32, .count = 1};
    struct parts parts = {.width = *suffix == 'b' ? 8 : 16};
    size_t digits = strlen(suffix) - 1, most = usual ? strlen(usual) - 1 : 1;
    bool valid = usual ? *suffix == *usual && (index == 0 || digits == most)
                       : *suffix == 'b' || *suffix == 'h';
    for (valid &= digits && digits <= most; valid && digits; digits--) {
        uint32_t shift = (uint32_t)(suffix[digits] - '0') * parts.width;
        parts.shifts[parts.count++] = shift;
        valid = shift < span;
    }
    if (!valid)
        refuse(translator, "the selector .%s", suffix);
    return parts;
}

// An operand without the suffix and the sign, which the caller honours.
static struct ptx_operand bare(const struct translator *translator, size_t index, bool negatable)
{
    struct ptx_operand operand = translator->instruction->operands[index];
    operand.selector = index < 3 ? NULL : operand.selector;
    operand.minus &= !negatable;
    return operand;
}

static bool read_operands(struct translator *translator, struct video *video, size_t count)
{
    if (!expect_operands(translator, count))
        return false;
    video->sources[2] = "0";
    for (size_t i = 1; i < count; i++) {
        struct ptx_operand source = bare(translator, i, !video->value);
        video->sources[i - 1] = value_of(translator, &source, TYPE_U32);
    }
    return true;
}

static void write_result(struct translator *translator, const char *value)
{
    struct ptx_operand target = bare(translator, 0, false);
    assign(translator, &target, TYPE_U32, value);
}

static void pick(struct translator *translator, const struct video *video, size_t source,
                 const char *from, struct parts parts, uint32_t lane)
{
    emit(translator, "s128 %c = extend(%s >> %u, %u, %d);", "ab"[source], from, parts.shifts[lane],
         parts.width, video->signed_source[source]);
}

static const char *saturated(struct translator *translator, const struct video *video,
                             uint32_t width)
{
    return video->saturate ? scratch(translator, "saturate_to(%s, %u, %d)", video->value, width,
                                     video->signed_result)
                           : video->value;
}

// vmad d, {-}a, {-}b, {-}c. Its sources decide whether the result is signed.
static void multiply_add(struct translator *translator, struct video *video)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    bool minus = operands[1].minus != operands[2].minus;
    video->signed_result =
        video->signed_source[0] || video->signed_source[1] || minus || operands[3].minus;
    const char *term = scratch(translator, "extend(%s%s, 32, %d) + %d",
                               operands[3].minus ? "~" : "", video->sources[2],
                               video->signed_result, operands[3].minus || take(translator, "po"));
    video->value = scratch(translator, "(%sa * b + %s) >> %d", minus ? "-" : "", term,
                           take(translator, "shr7")    ? 7
                           : take(translator, "shr15") ? 15
                                                       : 0);
}

static void operate_on_one(struct translator *translator, struct video *video)
{
    static const char *const names[] = {"add", "min", "max", NULL};
    static const char *const joins[] = {"t + c", "t < c ? t : c", "t > c ? t : c"};
    const struct ptx_instruction *instruction = translator->instruction;
    int join = take_one_of(translator, names);
    bool merges = instruction->operand_count && instruction->operands->selector;
    if (!read_operands(translator, video, join >= 0 || merges || !video->value ? 4 : 3))
        return;
    if (!video->value)
        multiply_add(translator, video);
    for (size_t i = 0; i < 2; i++)
        pick(translator, video, i, video->sources[i], parts_of(translator, i + 1, NULL, 32), 0);
    if (text_starts_with(instruction->name, "vsh"))
        emit(translator, "b = %s;",
             take(translator, "wrap")    ? "b & 31"
             : take(translator, "clamp") ? "at_most_32(b)"
                                         : (refuse(translator, "it lacks a known mode"), "0"));
    struct parts target = parts_of(translator, 0, NULL, 32);
    emit(translator, "s128 t = %s, c = extend(%s, 32, %d);",
         saturated(translator, video, target.width), video->sources[2], video->signed_result);
    write_result(translator, scratch(translator, "insert_field(%s, c, %u, %u)",
                                     join < 0 ? "t" : joins[join], target.shifts[0], target.width));
}

static void operate_on_lanes(struct translator *translator, struct video *video, uint32_t lanes)
{
    if (!read_operands(translator, video, 4))
        return;
    const char *low = lanes == 2 ? "h10" : "b3210", *high = lanes == 2 ? "h32" : "b7654";
    struct parts target = parts_of(translator, 0, low, 32),
                 sources[] = {parts_of(translator, 1, low, 64), parts_of(translator, 2, high, 64)};
    bool accumulates = take(translator, "add");
    emit(translator, "u64 both = (u64)%s << 32 | %s; u32 c = %s;", video->sources[1],
         video->sources[0], video->sources[2]);
    for (uint32_t i = 0; i < target.count && !translator->failed; i++) {
        const char *value = saturated(translator, video, target.width);
        emit(translator, "{");
        for (size_t source = 0; source < 2; source++)
            pick(translator, video, source, "both", sources[source],
                 target.shifts[i] / target.width);
        if (accumulates)
            emit(translator, "c += %s; }", value);
        else
            emit(translator, "c = insert_field(%s, c, %u, %u); }", value, target.shifts[i],
                 target.width);
    }
    write_result(translator, "c");
}

static bool take_sign(struct translator *translator)
{
    enum ptx_type type = take_type(translator);
    if (type != TYPE_U32 && type != TYPE_S32)
        refuse(translator, "the type .%s", ptx_types[type].name);
    return type == TYPE_S32;
}

bool translate_video(struct translator *translator)
{
    // `endings` are those that the opcode can have: a number of lanes, or none.
    static const struct {
        const char *stem, *endings, *value;
    } operations[] = {
        {"vadd", "24", "a + b"},
        {"vsub", "24", "a - b"},
        {"vabsdiff", "24", "a < b ? b - a : a - b"},
        {"vmin", "24", "a < b ? a : b"},
        {"vmax", "24", "a > b ? a : b"},
        {"vavrg", "24", "(a + b + (a + b >= 0)) >> 1"},
        {"vset", "24", ""},
        {"vshl", "", "a * ((s128)1 << b)"},
        {"vshr", "", "a >> b"},
        {"vmad", "", NULL},
    };
    const char *opcode = translator->instruction->words[0];
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (!text_starts_with(opcode, operations[i].stem))
            continue;
        const char *ending = opcode + strlen(operations[i].stem);
        if (strlen(ending) > 1 || !strchr(operations[i].endings, *ending))
            continue;
        bool compares = text_starts_with(opcode, "vset");
        struct video video = {.value = compares ? take_test(translator) : operations[i].value,
                              .saturate = take(translator, "sat")};
        video.signed_result = !compares && take_sign(translator);
        video.signed_source[0] = take_sign(translator);
        video.signed_source[1] = take_sign(translator);
        if (*ending)
            operate_on_lanes(translator, &video, (uint32_t)(*ending - '0'));
        else
            operate_on_one(translator, &video);
        return true;
    }
    return false;
}
