// Scores the analysis on test/recordings: `node scripts/replay-recordings.mjs [--findings] [--from FOLDER] [PART OF A NAME…]`.
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const recordings = fileURLToPath(new URL("../test/recordings/", import.meta.url));
const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { findings: { type: "boolean" }, from: { type: "string", default: recordings } },
});
const { outputFiles } = await build({
  entryPoints: [`${recordings}score.ts`],
  ...{ bundle: true, write: false, platform: "node", format: "esm" },
});
const { recordingsIn, replay } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const tallies = new Map();
for (const name of recordingsIn(options.from)) {
  if (wanted.length > 0 && !wanted.some((part) => name.includes(part))) continue;
  const { report, faults } = replay(options.from, name);
  const [set] = name.split("/");
  const tally = tallies.get(set) ?? {};
  for (const outcome of faults.length > 0 ? faults : ["right"]) tally[outcome] = (tally[outcome] ?? 0) + 1;
  tallies.set(set, tally);
  if (faults.length > 0 || options.findings) console.log(`${name}: ${faults.join(", ") || "right"}. ${report.summary}`);
  for (const { id, reason, bytes, bytesPerIteration, heldBy } of options.findings ? report.findings : [])
    console.log(`    ${reason} ${bytes} B, ${bytesPerIteration?.toFixed(1)} each, ${id}, held by ${heldBy}`);
}
for (const [set, tally] of tallies) console.log(set, tally);
