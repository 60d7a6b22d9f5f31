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

/* Whether the text folds its findings, and by what it then tells them apart. */
enum likes {
    NO_LIKES,
    LIKES_UNNAMED,
    LIKES_BY_BLOCK,
    LIKES_BY_SIGNAL,
    LIKES_BY_SITE /* they have a site, and differ in the element of a named range */
};

struct kind {
    const char *name; /* in JSON */
    /* Goes on from the object's name, and ends with no newline. */
    void (*put_sentence)(struct finding *finding, struct text *text);
    const struct merge_rule *merge;
    enum failures failures;
    enum depth depth; /* until more is known */
    enum likes likes;
    /* Decodes the words that only its notes have, if there are any. */
    void (*add_from_note)(const gpusync_priv_note *note, gpusync_priv_record *record);
    /* Compares the findings that it is the judge of: those of one run, and of one object if it
     * names its ranks. Returns them in any order. */
    struct finding *(*judge)(struct finding *group);
    /* Whether those that it waits for show no sign of having run, if it can tell. */
    bool (*finds_no_start)(const struct finding *finding);
    bool names_its_ranks; /* so a report on several traces need not name its process */
    bool is_on_host;
};

/* Stands for the waits of an object that found no place. Its participants count them. */
extern const struct kind gpusync_kind_unlisted;

/* Finds the kind of a snapshot's wait, and completes its record accordingly. A code that has no row
 * gets the kind that is called "unknown". */
const struct kind *gpusync_kind_decode(struct snapshot *snapshot);

/* Empties a finding of all but its outcome, and gives it the kind that says why. */
void gpusync_kind_make_torn(struct finding *finding);

const char *gpusync_type_name(const struct subject *object);

/* Turns the ids in the finding's ranges into those that people know. */
static inline uint64_t id_offset(const struct finding *finding)
{
    return finding->kind->merge->across_ranks ? finding->object.first_rank : 0;
}

#endif
