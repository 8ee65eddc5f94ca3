// Barriers and warp operations. The thread says what it wants and stops; the device computes the
// result once all have met.
#include "vgpu/codegen/translator.h"

// C expressions for the fields of struct meeting. NULL stands for 0.
struct request {
    int kind;
    const char *mask, *value, *selector, *extent;
    bool by_site, aligned, fixed;
};

static const char *or_zero(const char *value)
{
    return value ? value : "0";
}

static void meet(struct translator *translator, struct request request)
{
    emit(translator, "thread->meeting = (struct meeting){%d, %s, %s, %s, %s, %d, %d, %d};",
         request.kind, request.mask ? request.mask : "~0U", or_zero(request.value),
         or_zero(request.selector), or_zero(request.extent), request.by_site, request.aligned,
         request.fixed);
    emit(translator, "thread->site = %u;", site_here(translator));
    emit(translator, "stop_%u:;", emit_stop(translator, "MEETING"));
}

static void meet_for_result(struct translator *translator, struct request request,
                            enum ptx_type type)
{
    const struct ptx_operand *target = translator->instruction->operands;
    meet(translator, request);
    if (target->kind == OPERAND_PAIR) {
        assign(translator, &target->items[1], TYPE_PRED, "thread->meeting.flag");
        target = target->items;
    }
    assign(translator, target, type, "thread->meeting.result");
}

// `modes` are in the order of the kinds from `first` on.
static int take_kind(struct translator *translator, const char *const *modes,
                     enum meeting_kind first)
{
    int mode = take_one_of(translator, modes);
    if (mode < 0)
        refuse(translator, "it lacks a known mode");
    return (int)first + mode;
}

// The mask follows `count` operands. Before sm_70 there were forms without .sync and without one.
static bool take_mask(struct translator *translator, size_t count, struct request *request)
{
    request->by_site = !take(translator, "sync");
    if (!expect_operands(translator, count + !request->by_site))
        return false;
    request->mask = request->by_site ? NULL : operand(translator, count, TYPE_U32);
    return true;
}

static void shuffle(struct translator *translator)
{
    static const char *const modes[] = {"up", "down", "bfly", "idx", NULL};
    struct request request = {.kind = take_kind(translator, modes, MEET_SHUFFLE_UP)};
    if (!take_mask(translator, 4, &request))
        return;
    request.value = operand(translator, 1, TYPE_B32);
    request.selector = operand(translator, 2, TYPE_U32);
    request.extent = operand(translator, 3, TYPE_U32);
    meet_for_result(translator, request, take_type(translator));
}

// opcode.mode.sync.type d, a, mask
static void combine(struct translator *translator, int kind, enum ptx_type from, enum ptx_type to)
{
    struct request request = {.kind = kind};
    if (!take_mask(translator, 2, &request))
        return;
    request.value = operand(translator, 1, from);
    meet_for_result(translator, request, to);
}

static void elect(struct translator *translator)
{
    struct request request = {.kind = MEET_ELECT};
    if (take_mask(translator, 1, &request))
        meet_for_result(translator, request, TYPE_B32);
}

static void vote(struct translator *translator)
{
    static const char *const modes[] = {"all", "any", "uni", "ballot", NULL};
    combine(translator, take_kind(translator, modes, MEET_VOTE_ALL), TYPE_PRED,
            take_type(translator));
}

static void match(struct translator *translator)
{
    static const char *const modes[] = {"any", "all", NULL};
    combine(translator, take_kind(translator, modes, MEET_MATCH_ANY), take_type(translator),
            TYPE_B32);
}

static void reduce(struct translator *translator)
{
    static const char *const modes[] = {"add", "min", "max", "and", "or", "xor", NULL};
    enum ptx_type type = take_type(translator);
    if (!is_integer(type))
        refuse(translator, "floating-point reductions");
    combine(translator, take_kind(translator, modes, MEET_ADD), type, type);
}

static void active_mask(struct translator *translator)
{
    if (expect_operands(translator, 1))
        meet_for_result(translator, (struct request){MEET_SYNC, .by_site = true},
                        take_type(translator));
}

// bar.warp.sync mask     bar.sync a{, b}     bar.arrive a, b     bar.red.op d, a{, b}, c
static void barrier(struct translator *translator)
{
    static const char *const reductions[] = {"popc", "and", "or", NULL};
    if (take(translator, "cluster"))
        refuse(translator, "thread block clusters");
    take(translator, "cta");
    bool aligned = take(translator, "aligned") || instruction_is(translator->instruction, "bar");
    if (take(translator, "warp") && take(translator, "sync")) {
        if (expect_operands(translator, 1))
            meet(translator, (struct request){MEET_SYNC, .mask = operand(translator, 0, TYPE_U32)});
        return;
    }
    int reduction = take(translator, "red") ? take_one_of(translator, reductions) : -1;
    size_t first = reduction >= 0, least = 1 + 2 * first;
    bool counted = translator->instruction->operand_count > least;
    if (reduction < 0 && !instruction_has(translator->instruction, "arrive") &&
        !take(translator, "sync"))
        refuse(translator, "it lacks a known mode");
    if (!expect_operands(translator, least + counted))
        return;
    const struct ptx_operand *number = &translator->instruction->operands[first];
    struct request request = {.selector = operand(translator, first, TYPE_U32),
                              .extent = counted ? operand(translator, first + 1, TYPE_U32) : NULL,
                              .aligned = aligned,
                              .fixed = number->kind == OPERAND_INTEGER &&
                                       number[counted].kind == OPERAND_INTEGER};
    if (reduction < 0) {
        request.kind = take(translator, "arrive") ? MEET_BARRIER_ARRIVE : MEET_BARRIER;
        meet(translator, request);
    } else {
        request.kind = MEET_BARRIER_COUNT + reduction;
        request.value = operand(translator, 2 + counted, TYPE_PRED);
        meet_for_result(translator, request, take_type(translator));
    }
}

bool translate_meeting(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"shfl", shuffle},
        {"vote", vote},
        {"match", match},
        {"redux", reduce},
        {"activemask", active_mask},
        {"bar", barrier},
        {"barrier", barrier},
        {"elect", elect},
        {0},
    };
    return dispatch(translator, handlers);
}
