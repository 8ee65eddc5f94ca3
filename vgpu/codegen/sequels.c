// A thread that ends without coming to a barrier has either returned early, which is fine, or has
// gone round it. The barrier's sequel tells them apart: the last work that every thread which
// leaves the barrier must come to. A thread notes the sequels that it passes, in its first frame.
//
// The same goes for warp operations, and for the calls that may hold either.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    struct translator *translator;
    const struct flow *flow;
    size_t words;        // in a set of blocks, which has room for one that does not exist
    uint64_t *followers; // for each block, those on every way from it to the end
};

static bool may_meet(const struct ptx_instruction *instruction)
{
    static const char *const opcodes[] = {"bar",   "barrier", "shfl", "vote", "match",
                                          "redux", "elect",   "call", NULL};
    return instruction_is_one_of(instruction, opcodes);
}

// nvcc joins the last store before an early return with the kernel's own last store. It does not
// join branches.
static bool is_work(const struct ptx_instruction *instruction, bool may_be_joined)
{
    static const char *const effects[] = {"st", "atom", "red", "call", NULL};
    if (instruction_is(instruction, "bra"))
        return instruction->guard;
    return !may_be_joined && instruction_is_one_of(instruction, effects);
}

static uint64_t *followers_of(const struct survey *survey, size_t block)
{
    return survey->followers + block * survey->words;
}

static void find_followers(struct survey *survey)
{
    const struct flow *flow = survey->flow;
    survey->followers = memory_allocate(flow->block_count * survey->words, sizeof(uint64_t));
    memset(survey->followers, 0xFF, flow->block_count * survey->words * sizeof(uint64_t));
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t index = flow->block_count; index-- > 0;) {
            const struct basic_block *block = &flow->blocks[index];
            const struct ptx_instruction *last = &flow->function->instructions[block->end - 1];
            bool ends = instruction_is(last, "ret") || instruction_is(last, "exit");
            for (size_t word = 0; word < survey->words; word++) {
                uint64_t common = ends ? 0 : UINT64_MAX;
                for (size_t i = 0; i < block->successor_count; i++)
                    common &= followers_of(survey, block->successors[i])[word];
                common |= (uint64_t)(word == index / 64) << index % 64;
                changed |= common != followers_of(survey, index)[word];
                followers_of(survey, index)[word] = common;
            }
        }
    }
}

static bool leads_to(const struct flow *flow, uint32_t from, uint32_t to)
{
    bool *seen = memory_allocate(flow->block_count, sizeof *seen);
    uint32_t *pending = memory_allocate(flow->block_count + 1, sizeof *pending), count = 1;
    for (pending[0] = from; count && !seen[to];) {
        const struct basic_block *block = &flow->blocks[pending[--count]];
        for (size_t i = 0; i < block->successor_count; i++) {
            if (!seen[block->successors[i]])
                pending[count++] = block->successors[i];
            seen[block->successors[i]] = true;
        }
    }
    bool found = seen[to];
    free(pending);
    free(seen);
    return found;
}

// PTX_NONE if it has none.
static uint32_t sequel_of(const struct survey *survey, uint32_t meeting)
{
    const struct flow *flow = survey->flow;
    const struct ptx_instruction *instructions = flow->function->instructions;
    uint32_t home = flow->block_of[meeting], sequel = PTX_NONE, order = 0;
    const uint64_t *followers = followers_of(survey, home);
    if (set_has(followers, flow->block_count)) // It never comes to the end.
        return PTX_NONE;
    bool may_be_joined = may_return_around(survey->translator, &instructions[meeting]);
    for (uint32_t index = 0; index < flow->block_count; index++) {
        const struct basic_block *block = &flow->blocks[index];
        if (!set_has(followers, index) || block->order <= order)
            continue;
        for (uint32_t i = index == home ? meeting + 1 : block->first; i < block->end; i++)
            if (is_work(&instructions[i], may_be_joined)) {
                sequel = i;
                order = block->order;
            }
    }
    return sequel == PTX_NONE || leads_to(flow, flow->block_of[sequel], home) ? PTX_NONE : sequel;
}

void find_sequels(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    struct survey survey = {translator, &translator->flow, translator->flow.block_count / 64 + 1,
                            NULL};
    uint8_t count = 0;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        if (!may_meet(&function->instructions[i]))
            continue;
        if (!survey.followers)
            find_followers(&survey);
        uint32_t sequel = sequel_of(&survey, i);
        if (sequel == PTX_NONE)
            continue;
        if (!translator->sequels[sequel].own && count < SEQUEL_LIMIT)
            translator->sequels[sequel].own = ++count;
        translator->sequels[i].next = translator->sequels[sequel].own;
    }
    free(survey.followers);
}

void mark_sequel(struct translator *translator, uint32_t index)
{
    if (translator->sequels[index].own)
        emit(translator, "frame->sequels |= 1ULL << %d; block->has_sequels = true;",
             translator->sequels[index].own - 1);
}
