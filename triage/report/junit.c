#include "core/json.h"
#include "triage/report/facts.h"
#include "triage/report/formats.h"
#include "triage/report/markup.h"

#include <stdlib.h>

// The element within a test case, by what the bucket means for the exit status.
static const char *const elements[] = {[STANDING_GONE] = NULL,
                                       [STANDING_TOLERATED] = "skipped",
                                       [STANDING_UNVERIFIED] = "error",
                                       [STANDING_FAILS] = "failure"};

static void print_entry(struct buffer *page, const struct entry *entry, enum standing standing)
{
    markup(page, "    <testcase classname=\"quench.%s\" name=\"%s\">",
           finding_kind_names[entry->finding.kind], entry->finding.signature);
    if (elements[standing]) {
        char *title = facts_title(entry), *evidence = facts_evidence(entry);
        json_t *facts = facts_list(entry);
        markup(page, "\n      <%s message=\"%s\">", elements[standing], title);
        for (size_t i = 0; i < json_array_size(facts); i++)
            markup(page, "%s: %s\n", json_string_value(json_array_get(json_array_get(facts, i), 0)),
                   json_string_value(json_array_get(json_array_get(facts, i), 1)));
        if (*evidence)
            markup(page, "%s\n", evidence);
        if (json_get_text(entry->json, "replay"))
            markup(page, "Replay: %s\n", json_get_text(entry->json, "replay"));
        markup(page, "</%s>\n    ", elements[standing]);
        json_decref(facts);
        free(evidence);
        free(title);
    }
    markup(page, "</testcase>\n");
}

// The last case is always there, since CI systems take a file with no test for a broken job.
void junit_print(const struct dossier *dossier, struct buffer *text)
{
    struct buffer cases = {0};
    size_t counts[STANDING_FAILS + 1] = {0};
    for (size_t i = 0; i < dossier->count; i++) {
        enum standing standing = entry_standing(&dossier->entries[i], dossier->policy);
        counts[standing]++;
        print_entry(&cases, &dossier->entries[i], standing);
    }
    const json_t *unread = json_object_get(dossier->document, "passed_over");
    markup(&cases, "    <testcase classname=\"quench\" name=\"every path was checked\">");
    if (json_array_size(unread)) {
        counts[STANDING_UNVERIFIED]++;
        markup(&cases, "<error message=\"these may hide a crash\">");
        for (size_t i = 0; i < json_array_size(unread); i++)
            markup(&cases, "%s\n", json_string_value(json_array_get(unread, i)));
        markup(&cases, "</error>");
    }
    markup(text,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"quench\" "
           "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
           dossier->count + 1, counts[STANDING_FAILS], counts[STANDING_UNVERIFIED],
           counts[STANDING_TOLERATED]);
    buffer_append(text, cases.bytes, cases.size);
    markup(text, "</testcase>\n  </testsuite>\n</testsuites>\n");
    buffer_free(&cases);
}
