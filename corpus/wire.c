#include "corpus/wire.h"

#include <inttypes.h>

struct walk {
    const uint8_t *bytes;
    size_t size;
    size_t offset;
    size_t message_count;
    size_t max_messages;
    struct error *error;
};

bool wire_varint(const uint8_t *bytes, size_t *offset, size_t end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *offset < end; shift += 7) {
        uint8_t byte = bytes[(*offset)++];
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return shift < 63 || byte <= 1;
    }
    return false;
}

static bool take_varint(struct walk *walk, size_t end, uint64_t *value)
{
    size_t start = walk->offset;
    return wire_varint(walk->bytes, &walk->offset, end, value) ||
           fail(walk->error, "offset %zu: %s", start,
                walk->offset == walk->size ? "truncated within a number" : "a malformed number");
}

static bool check_message(struct walk *walk, const ProtobufCMessageDescriptor *type, size_t end);

static bool check_value(struct walk *walk, const ProtobufCFieldDescriptor *field,
                        uint64_t wire_type, size_t start, size_t end)
{
    bool is_number = field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_UINT64;
    if (wire_type != (is_number ? PROTOBUF_C_WIRE_TYPE_VARINT //
                                : PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
        return fail(walk->error, "offset %zu: \"%s\" has the wrong type", start, field->name);
    uint64_t value;
    if (!take_varint(walk, end, &value))
        return false;
    if (is_number)
        return field->type == PROTOBUF_C_TYPE_UINT64 || value <= UINT32_MAX ||
               fail(walk->error, "offset %zu: \"%s\" has more than 32 bits", start, field->name);
    if (value > end - walk->offset)
        return fail(walk->error, "offset %zu: %s: \"%s\" needs %" PRIu64 " bytes and %zu remain",
                    start, end == walk->size ? "truncated" : "damaged", field->name, value,
                    end - walk->offset);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
        walk->offset += value;
        return true;
    }
    if (++walk->message_count > walk->max_messages)
        return fail(walk->error, "offset %zu: more than the limit of %zu items", start,
                    walk->max_messages);
    return check_message(walk, field->descriptor, walk->offset + value);
}

static bool check_message(struct walk *walk, const ProtobufCMessageDescriptor *type, size_t end)
{
    uint64_t seen = 0;
    while (walk->offset < end) {
        size_t start = walk->offset;
        uint64_t tag;
        if (!take_varint(walk, end, &tag))
            return false;
        if (tag >> 3 == 0 || tag > UINT32_MAX)
            return fail(walk->error, "offset %zu: not the start of a field", start);
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, (unsigned)(tag >> 3));
        if (!field)
            return fail_unsupported(walk->error,
                                    "offset %zu: field %" PRIu64 " of %s is unknown to this "
                                    "version of Quench",
                                    start, tag >> 3, type->short_name);
        uint64_t bit = UINT64_C(1) << (field - type->fields);
        if (seen & bit && field->label != PROTOBUF_C_LABEL_REPEATED)
            return fail(walk->error, "offset %zu: a second \"%s\"", start, field->name);
        seen |= bit;
        if (!check_value(walk, field, tag & 7, start, end))
            return false;
    }
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED && !(seen >> i & 1))
            return fail(walk->error, "offset %zu: %s: %s ends without its \"%s\"", end,
                        end == walk->size ? "truncated" : "damaged", type->short_name,
                        type->fields[i].name);
    return true;
}

bool wire_check(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size,
                size_t max_messages, struct error *error)
{
    struct walk walk = {.bytes = bytes, .size = size, .max_messages = max_messages, .error = error};
    return check_message(&walk, type, size);
}
