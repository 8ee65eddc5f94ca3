#include "vgpu/codegen/stock.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/stock.h"
#include "core/text.h"
#include "vgpu/codegen/entry.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// What is stocked for a translation that was asked for. What runs seldom is compiled only for the
// level that every processor has.
static const struct variant {
    enum aim aim;
    check_set checks;
    bool own_checks;    // those, and not the ones that were asked for
    bool without_races; // for a campaign's first look at an input
    bool flips;
    bool holds;
} variants[] = {
    {.aim = AIM_AVX2},
    {.aim = AIM_BASELINE},
    {.aim = AIM_AVX2, .without_races = true},
    {.aim = AIM_BASELINE, .without_races = true},
    // These need STOCK_ALL.
    {.aim = AIM_BASELINE, .holds = true},
    {.aim = AIM_BASELINE, .holds = true, .without_races = true},
    {.aim = AIM_BASELINE, .flips = true},
    {.aim = AIM_BASELINE, .flips = true, .without_races = true},
    {.aim = AIM_BASELINE, .own_checks = true},
    {.aim = AIM_BASELINE, .own_checks = true, .checks = CHECK_BIT(CHECK_NAN)},
};

#define PLAIN_VARIANTS 4

static const char *const level_folders[] = {[AIM_BASELINE] = "x86-64", [AIM_AVX2] = "x86-64-v3"};

static char *stock; // NULL outside a bundle

// At load, while a relative path still holds, and before any lock of ours can be held.
__attribute__((constructor(101))) static void find_stock(void)
{
    Dl_info self;
    char *library = dladdr(&stock, &self) ? realpath(self.dli_fname, NULL) : NULL;
    if (!library)
        return;
    char *folder = text_format("%.*s" STOCK_FOLDER, (int)(path_name(library) - library), library);
    if (file_is_folder(folder))
        stock = folder;
    else
        free(folder);
    free(library);
}

// A translation that can hold threads at every place serves for each of them.
static char *path_in_stock(struct compilation compilation, enum aim level)
{
    if (compilation.options.held_place)
        compilation.options.held_place = EVERY_PLACE;
    char *folder = path_join(stock, level_folders[level]);
    char *path = entry_path(folder, &compilation, level_folders[level]);
    free(folder);
    return path;
}

static struct compilation order_for(struct compilation asked, const struct variant *variant)
{
    struct translation_options options = asked.options;
    options.checks = variant->own_checks ? variant->checks : options.checks;
    options.checks &= variant->without_races ? ~WATCHING_CHECKS : options.checks;
    options.flips |= variant->flips;
    options.held_place = variant->holds || options.held_place ? EVERY_PLACE : 0;
    return (struct compilation){asked.module, asked.kernel, options, .aim = variant->aim};
}

struct compilation *stock_orders(const struct compilation *compilations, size_t count,
                                 size_t *order_count)
{
    struct compilation *orders = NULL;
    const char *wanted = stock ? getenv(STOCK_VARIABLE) : NULL;
    *order_count = 0;
    if (!wanted || !*wanted)
        return NULL;
    size_t variant_count = strcmp(wanted, STOCK_ALL) == 0 ? COUNT_OF(variants) : PLAIN_VARIANTS;
    for (size_t i = 0; i < count; i++)
        for (const struct variant *variant = variants; variant < variants + variant_count;
             variant++)
            *APPEND(orders, *order_count) = order_for(compilations[i], variant);
    return orders;
}

bool stock_keep(struct compilation *order, const char *entry)
{
    char *folder = path_join(stock, level_folders[order->aim]);
    char *path = path_in_stock(*order, order->aim);
    bool kept = file_make_folder(folder, &order->error) && entry_copy(entry, path, &order->error);
    free(path);
    free(folder);
    return kept;
}

struct request {
    struct compilation *compilations;
    size_t count;
};

static void load_stocked(void *argument)
{
    const struct request *request = argument;
    for (struct compilation *compilation = request->compilations;
         compilation < request->compilations + request->count; compilation++)
        for (enum aim level = compiler_own_level(); level >= AIM_BASELINE && !compilation->image;
             level--) {
            char *path = path_in_stock(*compilation, level);
            if (entry_is_whole(path))
                entry_load(path, compilation);
            free(path);
        }
}

void stock_load(struct compilation *compilations, size_t count, unlocked_caller *call_unlocked)
{
    if (stock)
        call_unlocked(load_stocked, &(struct request){compilations, count});
}

void stock_explain(struct compilation *compilation)
{
    const struct translation_options *options = &compilation->options;
    if (!stock)
        return;
    struct buffer checks = {0};
    checks_describe(options->checks | CHECK_BIT(CHECK_BOUNDS), &checks);
    fail_within(&compilation->error,
                "this bundle does not have it compiled for the checks %s%s%s%s (see quench bundle "
                "--help), and it cannot be compiled here",
                buffer_text(&checks), options->preempt ? ", under a schedule" : "",
                options->held_place ? ", holding threads back" : "",
                options->flips ? ", flipping a result" : "");
    buffer_free(&checks);
}
