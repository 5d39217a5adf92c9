/** Why a finding has its trend. */
export const TREND_OF_REASON = {
  /** It grows in step with its phase. */
  steady: "leak",
  /** Its phase has ended, and later code reads it. */
  product: "kept",
  /** A `# leakline: expected` comment says so. */
  expected: "kept",
  /** No variable leads to it any more, but IPython's `Out` or its last traceback does. */
  leftover: "kept",
  slowing: "undecided",
  uneven: "undecided",
  /** It rose in each of too few iterations or snapshots. */
  "too-few": "undecided",
  /** Later code would read it, but its phase has not ended. */
  unfinished: "undecided",
  /** It grew until its phase ended, and nothing says whether that was the phase's job. */
  unexplained: "undecided",
  levelled: "bounded",
  cycling: "bounded",
  /** Its container has a limit. */
  limited: "bounded",
  /** Other memory shrinks as fast. */
  replacing: "bounded",
  /** A test runner's record of each test. */
  bookkeeping: "bounded",
  /** Nothing grows, but a line compiles on every iteration. */
  recompiles: "bounded",
  garbage: "garbage",
  step: "one-off",
  import: "one-off",
  /** Too little to tell from a cache that warms. */
  slight: "one-off",
  freed: "released",
} as const;

export type Reason = keyof typeof TREND_OF_REASON;
export type Trend = (typeof TREND_OF_REASON)[Reason];
