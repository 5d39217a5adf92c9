/** Leakline's own. Otherwise `run` ends as the program did. */
export const EXIT_STATUS = {
  /** As Python's, for a bad option or a missing script. */
  userError: 2,
  /** As LeakSanitizer's, and clear of pytest's 1 to 5. */
  leak: 23,
  peak: 24,
  /** EX_SOFTWARE in sysexits.h. */
  internalError: 70,
} as const;
