// Where each line of a text is after edits. A patience diff: lines that occur once in both texts are the anchors.

export interface LineMap {
  /** Whether the texts differ at all. */
  edited: boolean;
  /** Lines are from 1. A deleted line gives the line that took its place. */
  find(line: number): { line: number; deleted: boolean };
}

/** From the first index up to, but not including, the second. */
type Span = [number, number];

const MAX_REWRITTEN_PAIRS = 10_000;
const MIN_SIMILARITY = 0.5;

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

export function mapLines(before: readonly string[], after: readonly string[]): LineMap {
  if (before.length === after.length && before.every((text, index) => text === after[index])) {
    return { edited: false, find: (line) => ({ line, deleted: false }) };
  }
  // Indenting a line, as when wrapping it in `with`, leaves it the same line.
  const matches = matchLines(
    before.map((text) => text.trim()),
    after.map((text) => text.trim()),
  );
  return {
    edited: true,
    find(line) {
      const match = matches.get(line - 1);
      if (match !== undefined) return { line: match + 1, deleted: false };
      let above = Math.min(line - 2, before.length);
      while (above >= 0 && !matches.has(above)) above--;
      return { line: Math.min((matches.get(above) ?? -1) + 2, after.length), deleted: true };
    },
  };
}

function matchLines(before: string[], after: string[]): Map<number, number> {
  const matches = new Map<number, number>();
  const gaps: [Span, Span][] = [
    [
      [0, before.length],
      [0, after.length],
    ],
  ];
  for (let gap = gaps.pop(); gap; gap = gaps.pop()) {
    let [[start, end], [newStart, newEnd]] = gap;
    while (start < end && newStart < newEnd && before[start] === after[newStart]) matches.set(start++, newStart++);
    while (start < end && newStart < newEnd && before[end - 1] === after[newEnd - 1]) matches.set(--end, --newEnd);
    if (start === end || newStart === newEnd) continue;

    const old: Span = [start, end];
    const current: Span = [newStart, newEnd];
    let anchors = longestRisingRun(uniquePairs(before, old, after, current));
    if (anchors.length === 0) anchors = closestPair(before, old, after, current);
    if (anchors.length === 0) continue;
    for (const [index, newIndex] of [...anchors, [end, newEnd] as const]) {
      if (index < end) matches.set(index, newIndex);
      gaps.push([
        [start, index],
        [newStart, newIndex],
      ]);
      [start, newStart] = [index + 1, newIndex + 1];
    }
  }
  matchMovedLines(before, after, matches);
  return matches;
}

/** A function that was cut and pasted elsewhere keeps its marks. */
function matchMovedLines(before: string[], after: string[], matches: Map<number, number>): void {
  for (const [index, newIndex] of uniquePairs(before, [0, before.length], after, [0, after.length])) {
    matches.set(index, newIndex);
  }
}

function uniquePairs(before: string[], old: Span, after: string[], current: Span): [number, number][] {
  const inAfter = uniqueLines(after, current);
  const pairs: [number, number][] = [];
  for (const [text, index] of uniqueLines(before, old)) {
    const newIndex = inAfter.get(text);
    if (newIndex !== undefined) pairs.push([index, newIndex]);
  }
  return pairs;
}

function uniqueLines(lines: string[], [start, end]: Span): Map<string, number> {
  const unique = new Map<string, number>();
  const repeated = new Set([""]);
  for (let index = start; index < end; index++) {
    const text = lines[index] as string;
    if (unique.delete(text)) repeated.add(text);
    else if (!repeated.has(text)) unique.set(text, index);
  }
  return unique;
}

/** The most pairs that are in order on both sides. */
function longestRisingRun(pairs: [number, number][]): [number, number][] {
  interface Link {
    pair: [number, number];
    previous: Link | undefined;
  }
  const tails: Link[] = [];
  for (const pair of pairs) {
    let low = 0;
    for (let high = tails.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((tails[middle] as Link).pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    tails[low] = { pair, previous: tails[low - 1] };
  }
  const run: [number, number][] = [];
  for (let link = tails.at(-1); link; link = link.previous) run.push(link.pair);
  return run.reverse();
}

/** In a rewritten passage, the two lines that are most alike. One line typed over another is the same line. */
function closestPair(before: string[], old: Span, after: string[], current: Span): [number, number][] {
  const pairs = (old[1] - old[0]) * (current[1] - current[0]);
  if (pairs === 1) return [[old[0], current[0]]];
  if (pairs > MAX_REWRITTEN_PAIRS) return [];
  const newWords = after.slice(...current).map(wordsOf);
  let best: [number, number][] = [];
  let bestScore = MIN_SIMILARITY;
  for (let index = old[0]; index < old[1]; index++) {
    const words = wordsOf(before[index] as string);
    for (const [offset, others] of newWords.entries()) {
      const score = (2 * [...words].filter((word) => others.has(word)).length) / (words.size + others.size);
      if (score > bestScore) [best, bestScore] = [[[index, current[0] + offset]], score];
    }
  }
  return best;
}

function wordsOf(line: string): Set<string> {
  return new Set(line.match(/[\p{L}\p{N}_]+/gu));
}
