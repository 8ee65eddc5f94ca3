// The body of a basket, and the entries in as much of it as is sound. If it is compressed, it is a
// series of chunks, each of at most 16 MiB:
//
//     2 letters for the algorithm | method | 3 bytes of stored size | 3 bytes of full size | data
#pragma once

#include "corpus/root/scan.h"
#include "corpus/root/survey.h"

#define BYTE_COUNT_FLAG 0x40000000 // in the first word of an object
#define MAX_BASKET_SIZE (2 * READER_MAX_EVENT_SIZE)

// {0} holds nothing.
struct body {
    const struct basket *basket;
    struct buffer bytes;
    size_t lost_from, lost_to; // these bytes are missing or wrong,
    struct error cause;        // for this cause

    bool has_table;  // of where its entries start
    bool miscounted; // the table and the key differ on how many there are
    size_t next;     // without a table, where the next entry starts
};

// What cannot be read is noted as lost.
void body_load(struct reader *reader, const struct basket *basket, struct body *body);

// False if it is lost. Without a table, only entries that are one object each are found, and only
// when they are asked for in order.
bool body_entry(struct body *body, size_t index, struct scan *entry);
