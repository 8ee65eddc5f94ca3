#include "core/stock.h"

#include "core/process.h"

#include <stdlib.h>

bool installation_is_bundle(void)
{
    char *stock = installed_path("lib/quench/" STOCK_FOLDER, &(struct error){0});
    bool found = stock;
    free(stock);
    return found;
}
