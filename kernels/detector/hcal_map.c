// Reads electronics maps: text with one read-out channel to a line.
#include "kernels/detector/hcal_conditions.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum column {
    INDEX,
    CRATE,
    SLOT,
    ELECTRONICS,
    DCC,
    SPIGOT,
    FIBER,
    CHANNEL,
    PART,
    IETA,
    IPHI,
    DEPTH,
    COLUMNS
};

static const struct numeric_column {
    enum column column;
    const char *name;
    int least, most;
} numeric_columns[] = {
    {CRATE, "crate", 0, 255},
    {SLOT, "slot", 1, HCAL_SLOTS},
    {FIBER, "fiber", 0, HCAL_FIBERS - 1},
    {CHANNEL, "fiber channel", 0, HCAL_FIBER_CHANNELS - 1},
    {IETA, "ieta", -HCAL_IETAS, HCAL_IETAS},
    {IPHI, "iphi", 1, HCAL_IPHIS},
    {DEPTH, "depth", 1, HCAL_DEPTHS},
};

// Channels that a map may list and that are no cells of ours.
static const char *const other_parts[] = {"HBX", "HEX", "HF", "HO", "HOX", "HT", "CBOX", "NA"};

// A map shows itself by its heading or by a channel, within this many lines.
#define LINES_TO_RECOGNISE 100
#define FIELD_SIZE 24

struct line {
    unsigned number, field_count;
    bool comment;
    char fields[COLUMNS][FIELD_SIZE]; // printable ASCII, cut short if need be
};

struct cursor {
    const uint8_t *next, *end;
    unsigned lines;
};

static struct cursor start_of(const struct conditions_file *file)
{
    static const char *const byte_order_marks[] = {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"};
    struct cursor cursor = {file->bytes, file->bytes + file->size, 0};
    for (size_t i = 0; i < sizeof byte_order_marks / sizeof *byte_order_marks; i++)
        if (!strncmp((const char *)file->bytes, byte_order_marks[i], strlen(byte_order_marks[i])))
            cursor.next += strlen(byte_order_marks[i]);
    return cursor;
}

// The next byte, left unread; -1 at the end. Passing over NULs makes UTF-16 read as ASCII does.
static int peek(struct cursor *cursor)
{
    while (cursor->next < cursor->end && !*cursor->next)
        cursor->next++;
    return cursor->next < cursor->end ? *cursor->next : -1;
}

// Splits the next line at white space, and at what a spreadsheet puts between or around fields.
static bool read_line(struct cursor *cursor, struct line *line)
{
    if (peek(cursor) < 0)
        return false;
    *line = (struct line){.number = ++cursor->lines};
    size_t length = 0;
    bool remark = false;
    for (int byte; (byte = peek(cursor)) >= 0;) {
        cursor->next++;
        if (byte == '\r' && peek(cursor) == '\n')
            continue;
        if (byte == '\r' || byte == '\n')
            break;
        if (byte == '#') {
            line->comment |= !line->field_count;
            remark = !line->comment;
        }
        if (remark || strchr("# \t,;|\"\x1A\xC2\xA0", byte)) {
            length = 0;
            continue;
        }
        line->field_count += !length;
        if (line->field_count <= COLUMNS && length < FIELD_SIZE - 1)
            line->fields[line->field_count - 1][length] =
                byte > ' ' && byte <= '~' ? (char)byte : '?';
        length++;
    }
    return true;
}

static bool names_part(const struct line *line, const char *part)
{
    return strcasecmp(line->fields[PART], part) == 0;
}

static bool is_heading(const struct line *line)
{
    return line->field_count == COLUMNS && names_part(line, "subdet");
}

static bool is_cell(const struct line *line)
{
    return names_part(line, "HB") || names_part(line, "HE");
}

static bool is_other_channel(const struct line *line)
{
    for (size_t i = 0; i < sizeof other_parts / sizeof *other_parts; i++)
        if (names_part(line, other_parts[i]))
            return true;
    return false;
}

static bool is_map(const struct conditions_file *file)
{
    struct cursor cursor = start_of(file);
    struct line line;
    while (cursor.lines < LINES_TO_RECOGNISE && read_line(&cursor, &line))
        if (is_heading(&line) || (is_cell(&line) && !strcasecmp(line.fields[ELECTRONICS], "u")))
            return true;
    return false;
}

static bool read_numbers(const struct line *line, int *values, struct conditions_error *error)
{
    for (size_t i = 0; i < sizeof numeric_columns / sizeof *numeric_columns; i++) {
        const struct numeric_column *column = &numeric_columns[i];
        const char *text = line->fields[column->column];
        char *end;
        long value = strtol(text, &end, 10);
        if (*end || value < column->least || value > column->most)
            return conditions_fail(error, "%s is \"%s\", not a whole number from %d to %d",
                                   column->name, text, column->least, column->most);
        values[column->column] = (int)value;
    }
    return true;
}

static bool cable_cell(const struct line *line, struct hcal_conditions *conditions,
                       struct conditions_error *error)
{
    int values[COLUMNS] = {0};
    if (strcasecmp(line->fields[ELECTRONICS], "u") != 0)
        return conditions_fail(error, "electronics \"%s\" are not supported, only uTCA (\"u\")",
                               line->fields[ELECTRONICS]);
    if (!read_numbers(line, values, error))
        return false;
    uint32_t board = hcal_board_at((uint32_t)values[CRATE], (uint32_t)values[SLOT]);
    if (board == HCAL_BOARDS)
        return conditions_fail(error, "crate %d is not a crate of HB and HE", values[CRATE]);
    uint32_t cell = hcal_cell_at(values[IETA], values[IPHI], values[DEPTH]);
    if (cell == HCAL_NONE || (cell < HCAL_BARREL_CELLS) != names_part(line, "HB"))
        return conditions_fail(error, "%s has no cell at ieta %d, iphi %d, depth %d",
                               line->fields[PART], values[IETA], values[IPHI], values[DEPTH]);

    uint32_t address = board * HCAL_BOARD_CHANNELS + (uint32_t)values[FIBER] * HCAL_FIBER_CHANNELS +
                       (uint32_t)values[CHANNEL];
    if (conditions->cell_at_address[address] == cell)
        return true;
    if (conditions->cell_at_address[address] != HCAL_NONE)
        return conditions_fail(error, "this channel is already cabled to another cell");
    if (conditions->address_of_cell[cell] != HCAL_NONE)
        return conditions_fail(error, "this cell is already cabled to another channel");
    conditions->cell_at_address[address] = (uint16_t)cell;
    conditions->address_of_cell[cell] = (uint16_t)address;
    return true;
}

// The conditions are made when the first cell comes.
static bool take_line(const struct line *line, struct hcal_conditions **loaded,
                      struct conditions_error *error)
{
    if (line->comment || !line->field_count || is_heading(line))
        return true;
    if (line->field_count != COLUMNS)
        return conditions_fail(error, "%u columns, where an electronics map has %d",
                               line->field_count, COLUMNS);
    if (!is_cell(line))
        return is_other_channel(line) ||
               conditions_fail(error, "unknown subdetector \"%s\"", line->fields[PART]);
    if (!*loaded) {
        struct hcal_conditions *conditions = *loaded = malloc(sizeof *conditions);
        if (!conditions)
            return conditions_fail(error, "out of memory");
        *conditions = *hcal_default_conditions();
        memset(conditions->cell_at_address, 0xFF, sizeof conditions->cell_at_address);
        memset(conditions->address_of_cell, 0xFF, sizeof conditions->address_of_cell);
    }
    return cable_cell(line, *loaded, error);
}

static bool read_map(const struct conditions_file *file, void *loaded,
                     struct conditions_error *error)
{
    if (!is_map(file))
        return true;
    struct cursor cursor = start_of(file);
    struct conditions_error cause;
    for (struct line line; read_line(&cursor, &line);)
        if (!take_line(&line, loaded, &cause))
            return conditions_fail(error, "%s: line %u: %s", file->path, line.number,
                                   cause.message);
    return true;
}

bool hcal_load_conditions(const char *folder, struct hcal_conditions **loaded,
                          struct conditions_error *error)
{
    *loaded = NULL;
    if (conditions_read_folder(folder, read_map, loaded, error))
        return true;
    free(*loaded);
    *loaded = NULL;
    return false;
}
