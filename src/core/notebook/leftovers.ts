// Memory that the user has let go of, and that IPython has not.

export type Leftover = { kind: "output"; number: number | null } | { kind: "traceback" };

/** From a holder's path. The heap walk names these only where no variable of the user's leads to the memory. */
export function leftoverOf(heldBy: string | null): Leftover | null {
  const [output, number] = /^Out(?:\[(\d+)\]|\[…\]|$)/.exec(heldBy ?? "") ?? [];
  if (output) return { kind: "output", number: number === undefined ? null : Number(number) };
  return /^sys\.last_(traceback|value)\b/.test(heldBy ?? "") ? { kind: "traceback" } : null;
}
