/* What reports know of each kind of wait, and of each type of object. */
#ifndef GPUSYNC_LIB_REPORT_KINDS_H
#define GPUSYNC_LIB_REPORT_KINDS_H

#include "report/merge.h"

/* Which failed waits are findings, besides each object's first fault. */
enum failures {
    FIRST_FAULT_ONLY,      /* the others only followed from it */
    EACH_OF_FAILED_OBJECT, /* its indices or signals fail independently */
    EACH_FAILURE
};

struct kind {
    const char *name; /* in JSON */
    /* Goes on from the object's name, and ends with no newline. */
    void (*put_sentence)(const struct finding *finding, struct text *text);
    const struct merge_rule *merge;
    enum failures failures;
    /* Decodes the words that only its notes have, if there are any. */
    void (*add_from_note)(const gpusync_priv_note *note, gpusync_priv_record *record);
    bool names_its_ranks; /* so a report on several traces need not name its process */
};

/* Finds the kind of a snapshot's wait, and completes its record accordingly. A code that has no row
 * gets the kind that is called "unknown". */
const struct kind *gpusync_kind_decode(struct snapshot *snapshot);

/* The kind of a torn snapshot, whose record it empties of all but the outcome. */
const struct kind *gpusync_kind_of_torn(struct snapshot *snapshot);

const char *gpusync_type_name(const gpusync_control *control);

#endif
