/* No API of its own. The path stays for programs of release 1.0 that include it. */
#include <gpusync/device/group.h>
