import type { CompilationCount, Compilations } from "../model/device-sample";
import type { RecordedProcess, Run } from "../model/run";
import { type Site, siteKey } from "../model/stacks";
import { formatCount, formatDuration, formatQuantity } from "../wording/units";

/** Fewer iterations cannot tell a warm-up from a habit. */
const MIN_ITERATIONS = 4;
/** Compilations an iteration, below which a line is taken to be meeting a new shape now and then. */
const STEADY_RATE = 0.5;

interface Event extends CompilationCount {
  /** The iterations completed when it was recorded. */
  iterations: number | null;
}

export function countCompilations(
  run: Run,
  process: RecordedProcess,
  iterationsAt: (time: number) => number | null,
): Compilations[] {
  const lines = new Map<string, { site: Site; events: Event[] }>();
  /** The iteration counts at which compilations were read, and so the only ones that a rate can be taken between. */
  const readings = new Set([0]);
  for (const sample of process.devices) {
    const iterations = iterationsAt(sample.time);
    if (iterations !== null) readings.add(iterations);
    for (const compilation of sample.compilations) {
      const frame = run.stacks.userFrame(compilation.stack) ?? run.stacks.innermost(compilation.stack);
      if (!frame) continue;
      const line = lines.get(siteKey(frame)) ?? { site: { file: frame.file, line: frame.line }, events: [] };
      lines.set(siteKey(frame), line);
      line.events.push({ ...compilation, iterations });
    }
  }
  const marks = [...readings].sort((a, b) => a - b);
  const end = marks.at(-1) as number;
  const markBefore = (share: number) => marks.findLast((mark) => mark <= end * share) ?? 0;
  const [half, lastQuarter] = [markBefore(0.5), markBefore(0.75)];

  return [...lines.values()].map(({ site, events }) => {
    const since = (from: number) => events.filter((event) => (event.iterations ?? 0) > from);
    const recent = since(half);
    const perIteration = end > 0 && half > 0 ? total(recent, "count") / (end - half) : null;
    // A line that runs once, after the loop, compiles late too, but at a single reading.
    const isSteady =
      end >= MIN_ITERATIONS &&
      (perIteration ?? 0) >= STEADY_RATE &&
      total(since(lastQuarter), "count") >= STEADY_RATE * (end - lastQuarter) &&
      recent.some((event) => event.iterations !== recent[0]?.iterations);
    return {
      site,
      pid: process.pid,
      count: total(events, "count"),
      seconds: total(events, "seconds"),
      perIteration,
      warning: isSteady ? warningOn(run, recent, end - half) : null,
    };
  });
}

function warningOn(run: Run, recent: Event[], iterations: number): Compilations["warning"] {
  const rate = total(recent, "count") / iterations;
  const commonest = commonestOf(recent);
  const what = commonest.name === "" ? "" : ` ${commonest.name}`;
  const often = rate >= 0.95 ? "every iteration" : "most iterations";
  const cost = total(recent, "seconds") / iterations;
  const time = cost < 0.1 ? `${formatCount(cost * 1000)} ms` : formatDuration(cost);
  const inSampler = run.stacks.framesOf(commonest.stack).some(({ file }) => /numpyro.infer.mcmc\.py$/.test(file));
  return {
    explanation:
      `JAX compiles${what} again on ${often}: ${formatQuantity(rate, "compilation")} and ${time} each time round. ` +
      "A compiled program takes native memory for as long as JAX's caches keep it.",
    hint: inSampler
      ? "Wrap a function that calls `mcmc.run` and returns the samples in `jax.jit`, once, outside the loop. " +
        "Jitting `mcmc.run` alone also stops the compiling, but `get_samples()` then fails."
      : "JAX reuses a program only for the same function object, shapes and static arguments. Make the jitted " +
        "function, and any lambda or `functools.partial` that it is given, once, outside the loop, and pad inputs " +
        "to a few fixed shapes.",
  };
}

function commonestOf(events: Event[]): Event {
  const counts = new Map<string, number>();
  for (const { name, count } of events) counts.set(name, (counts.get(name) ?? 0) + count);
  return events.reduce((best, event) => ((counts.get(event.name) ?? 0) > (counts.get(best.name) ?? 0) ? event : best));
}

function total(events: Event[], field: "count" | "seconds"): number {
  return events.reduce((sum, event) => sum + event[field], 0);
}
