// What the checks of order need from a translation: how strong each access and fence is, a word to
// the device after each, and a chance to hold a thread back before those of one statement.
#include "vgpu/codegen/translator.h"

// Instructions from a load to the compare-and-swap for which it guesses.
#define GUESS_REACH 64

static bool is_watched(const struct translator *translator)
{
    return translator->options.checks & WATCHING_CHECKS;
}

struct marking {
    bool *deciding;
    bool wanted, changed;
};

static void mark_sources(void *context, uint32_t index, bool written)
{
    struct marking *marking = context;
    if (written) {
        marking->wanted |= marking->deciding[index];
    } else if (marking->wanted && !marking->deciding[index]) {
        marking->deciding[index] = true;
        marking->changed = true;
    }
}

// A value that goes to another function may decide a branch there.
void find_deciding_registers(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    struct marking marking = {translator->deciding, .changed = is_watched(translator)};
    while (marking.changed) {
        marking.changed = false;
        for (size_t i = function->instruction_count; i-- > 0;) {
            const struct ptx_instruction *instruction = &function->instructions[i];
            marking.wanted =
                instruction_is(instruction, "bra") || instruction_is(instruction, "brx") ||
                (instruction_is(instruction, "st") && instruction_has(instruction, "param"));
            if (!instruction_is(instruction, "ld") && !instruction_is(instruction, "atom"))
                instruction_visit(instruction, mark_sources, &marking);
        }
    }
}

static bool decides_branch(const struct translator *translator, const struct ptx_operand *result)
{
    bool decides = result->kind == OPERAND_REGISTER && translator->deciding[result->index];
    for (size_t i = 0; result->kind == OPERAND_VECTOR && i < result->count; i++)
        decides |= decides_branch(translator, &result->items[i]);
    return decides;
}

static bool is_register(const struct ptx_operand *operand, uint32_t index)
{
    return operand->kind == OPERAND_REGISTER && operand->index == index;
}

// The first guess of a loop around a compare-and-swap may be stale: the swap tests it. The value is
// followed through the moves that carry it round the loop.
static bool is_guess(const struct translator *translator)
{
    const struct ptx_instruction *load = translator->instruction;
    const struct ptx_function *function = translator->function;
    if (!instruction_is(load, "ld") || !load->operands || load->operands->kind != OPERAND_REGISTER)
        return false;
    uint32_t value = load->operands->index;
    for (const struct ptx_instruction *next = load + 1;
         next < function->instructions + function->instruction_count && next < load + GUESS_REACH;
         next++) {
        if (next->operand_count == 4 && instruction_has(next, "cas") &&
            (is_register(&next->operands[2], value) ||
             is_register(&next->operands[2], load->operands->index)))
            return true;
        if (next->operand_count == 2 && instruction_is(next, "mov") &&
            is_register(&next->operands[1], value) && next->operands->kind == OPERAND_REGISTER)
            value = next->operands->index;
    }
    return false;
}

// Without clusters, a cluster is a block. The host takes no part, so the system is the device.
static enum strength scope_of(const struct ptx_instruction *instruction)
{
    return instruction_has(instruction, "cta") || instruction_has(instruction, "cluster")
               ? STRENGTH_BLOCK
               : STRENGTH_DEVICE;
}

struct site ordered_site(const struct translator *translator, struct site site)
{
    const struct ptx_instruction *instruction = translator->instruction;
    if (!is_watched(translator))
        return site;
    bool both = instruction_has(instruction, "acq_rel");
    site.acquires = both || instruction_has(instruction, "acquire");
    site.releases = both || instruction_has(instruction, "release");
    site.swaps = instruction_has(instruction, "cas");
    bool said = site.acquires || site.releases || instruction_has(instruction, "relaxed");
    if (said || site.access == ACCESS_ATOMIC)
        site.strength = (uint8_t)scope_of(instruction);
    else if (instruction_has(instruction, "volatile"))
        site.strength = STRENGTH_VOLATILE;
    else if (is_guess(translator))
        site.strength = STRENGTH_DEVICE;
    site.polls = site.strength != STRENGTH_PLAIN && site.access != ACCESS_WRITE &&
                 ((said && site.access == ACCESS_READ) ||
                  (instruction->operands && decides_branch(translator, instruction->operands)));
    return site;
}

struct site ordered_barrier_site(const struct translator *translator, struct site site,
                                 enum mbarrier_operation operation)
{
    bool orders = !instruction_has(translator->instruction, "relaxed");
    if (operation == MBARRIER_INITIALISE || operation == MBARRIER_INVALIDATE)
        return access_site(ACCESS_WRITE, site.space, site.size);
    site.strength = STRENGTH_BLOCK;
    site.acquires = orders && operation == MBARRIER_TEST;
    site.releases = orders && operation != MBARRIER_TEST && operation != MBARRIER_EXPECT;
    return site;
}

static bool can_be_shared(enum ptx_space space)
{
    return space != SPACE_LOCAL && space != SPACE_PARAM;
}

void watch_before(struct translator *translator, struct site site)
{
    if (!is_watched(translator) || !can_be_shared(site.space) || site.access == ACCESS_READ)
        return;
    bool may_be_unset =
        site.access == ACCESS_WRITE && check_is_on(translator->options.checks, CHECK_UNINITIALIZED);
    emit(translator, "u8 before[%u]; __builtin_memcpy(before, at, sizeof before);", site.size);
    emit(translator, "bool was_unset = %s;", may_be_unset ? "*unset_at" : "false");
}

void watch_after(struct translator *translator, struct site site)
{
    if (!is_watched(translator) || !can_be_shared(site.space))
        return;
    uint32_t number = add_site(translator, translator->instruction, site);
    if (site.access == ACCESS_READ && site.strength == STRENGTH_PLAIN)
        emit(translator, "services.observe_load(thread, %u, address, at, %u);", number, site.size);
    else
        emit(translator, "services.observe(thread, %u, address, at, %s);", number,
             site.access == ACCESS_READ ? "0, false" : "before, was_unset");
}

void watch_fence(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    if (!is_watched(translator) || instruction_has(instruction, "proxy"))
        return;
    struct site site = {.strength = (uint8_t)scope_of(instruction),
                        .acquires = !instruction_has(instruction, "release"),
                        .releases = !instruction_has(instruction, "acquire")};
    emit(translator, "services.fence(thread, %u);", add_site(translator, instruction, site));
}

// Under -G, an atomic lies in a function of the toolkit's, and its call stands for it.
void allow_hold(struct translator *translator)
{
    static const char *const opcodes[] = {"ld", "ldu", "st", "atom", "red", "cp", "call", NULL};
    const struct ptx_instruction *instruction = translator->instruction;
    if (!translator->options.held_place || instruction_has(instruction, "param") ||
        instruction_has(instruction, "local"))
        return;
    if (!instruction_is_one_of(instruction, opcodes))
        return;
    uint32_t place = place_identity(translator);
    if (translator->options.held_place == EVERY_PLACE) {
        emit(translator, "if (UNLIKELY(services.held_place == %uU)) {", place);
        emit_hold(translator);
        emit(translator, "}");
    } else if (translator->options.held_place == place) {
        emit_hold(translator);
    }
}
