// A libFuzzer target: any bytes as a file of FORMAT. What is read must survive being written again.
#include "corpus/case.h"
#include "corpus/frd.h"
#include "corpus/reader.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

struct memory_file {
    int descriptor;
    char path[32];
};

static const char *fill(struct memory_file *file, const uint8_t *bytes, size_t size)
{
    if (!*file->path) {
        file->descriptor = memfd_create("input", MFD_CLOEXEC);
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    }
    bool filled = ftruncate(file->descriptor, 0) == 0 &&
                  pwrite(file->descriptor, bytes, size, 0) == (ssize_t)size;
    assert(filled);
    return file->path;
}

static void check_notice(void *listener, enum notice notice, const struct error *what)
{
    *(bool *)listener |= notice != NOTICE_WARNING;
    assert(strstr(what->message, ": offset "));
}

static void check_as_case(struct event *event, const struct reader *reader)
{
    struct buffer once = {0}, twice = {0};
    struct fuzz_case decoded;
    struct error error;
    case_encode(&(struct fuzz_case){event, 1, reader->environment}, &once);
    bool good = case_decode(once.bytes, once.size, &decoded, &error);
    assert(good);
    case_encode(&decoded, &twice);
    assert(once.size == twice.size && memcmp(once.bytes, twice.bytes, once.size) == 0);
    case_free(&decoded);
    buffer_free(&once);
    buffer_free(&twice);
}

static void check_as_frd(const struct event *event)
{
    static struct memory_file copy;
    struct frd_file file = {0};
    struct reader reader;
    struct event again;
    struct error error;
    if (!frd_append(&file, event, &error))
        return;
    bool good = reader_open(&reader, fill(&copy, file.bytes.bytes, file.bytes.size), &error) &&
                reader_next(&reader, &again, &error);
    assert(good && again.run == event->run && event_size(&again) == event_size(event));
    event_free(&again);
    reader_close(&reader);
    buffer_free(&file.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct memory_file input;
    struct reader reader;
    struct error error;
    bool told = false;
    reader_open_with(&reader, fill(&input, bytes, size),
                     (struct reader_options){NULL, check_notice, &told}, &error);
    bool wanted = reader.format_name && strcmp(reader.format_name, FORMAT) == 0;
    for (struct event event; wanted && reader_next(&reader, &event, &error); event_free(&event)) {
        check_as_case(&event, &reader);
        check_as_frd(&event);
    }
    bool whole = reader_close(&reader);
    assert(whole != told);
    return wanted ? 0 : -1;
}
