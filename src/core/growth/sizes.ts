// The less that a run shows about some growth, the larger it has to be to count. These are the only sizes that decide.
const [KIB, MIB] = [1024, 1024 * 1024];

/** Less than this is the churn of counters and frames. */
export const SMALLEST = 512;
/** Free lists, thread pools and libraries' warming caches creep by less than this. */
export const SLIGHT = 64 * KIB;
/** Memory that is no leak is worth a finding from this size on. */
export const NOTABLE = 256 * KIB;
/** Too much to be anyone's bookkeeping or warm-up, and enough to see in the size of a process. */
export const LARGE = 8 * MIB;

/** A tenth of an amount has to be explained. Less is within the tolerance of whatever is compared. */
export const MINOR = 0.1;
/** A hundredth is no event of its own. */
export const TRIFLE = 0.01;
