// Records labelled programs into test/recordings. test/recordings/README.md says how they are used.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { brotliCompressSync, constants } from "node:zlib";
import { environmentFolder } from "./environments.mjs";

const USAGE = `node scripts/make-recordings.mjs SET FOLDER [NAME…] [--engine tracemalloc] [--cli FILE] [--into FOLDER]
Records the programs that FOLDER/cases.json lists, or only those named, and their --fixed forms.`;
const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engine: { type: "string", default: "auto" },
    cli: { type: "string", default: fromRoot("dist/cli.js") },
    into: { type: "string", default: fromRoot("test/recordings") },
  },
});

function record(folder, { script, env, args = [] }, flags) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "recording-")));
  const [out, cli] = [join(scratch, "run.leakline"), resolve(options.cli)];
  const python = join(environmentFolder(env), "bin", "python");
  const command = ["run", "--quiet", "--python", python, "--engine", options.engine, "--out", out];
  const { status, stderr } = spawnSync(process.execPath, [cli, ...command, join(folder, script), ...args, ...flags], {
    cwd: scratch,
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const neutralNames = [
    [folder, "/app"],
    [scratch, "/scratch"],
    [environmentFolder(""), "/environments"],
    [resolve(cli, "../.."), "/leakline"],
    [`"${homedir()}/`, '"/home/'],
    [JSON.stringify(hostname()), '"host"'],
  ];
  try {
    if (status !== 0) throw new Error(`${script} ended with status ${status}: ${stderr}`);
    return neutralNames.reduce((text, [own, neutral]) => text.replaceAll(own, neutral), readFileSync(out, "utf8"));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function saveLabel({ script, expect, lines, bytesPerIteration, heldBy, says }) {
  const file = join(options.into, "labels.json");
  const labels = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  const [name, label] = [basename(script, ".py"), { expect, lines, bytesPerIteration, heldBy, says }];
  if (JSON.stringify(labels[name]) === JSON.stringify(label)) return;
  labels[name] = label;
  const rows = Object.keys(labels)
    .sort()
    .map((key) => `  ${JSON.stringify(key)}: ${JSON.stringify(labels[key])}`);
  writeFileSync(file, `{\n${rows.join(",\n")}\n}\n`);
}

const [set, given, ...names] = positionals;
if (!given) {
  console.error(USAGE);
  process.exit(2);
}
const folder = realpathSync(given);
mkdirSync(join(options.into, set), { recursive: true });
for (const program of JSON.parse(readFileSync(join(folder, "cases.json"), "utf8"))) {
  const name = basename(program.script, ".py");
  if (names.length > 0 && !names.includes(name)) continue;
  saveLabel(program);
  for (const flags of program.hasFix ? [[], ["--fixed"]] : [[]]) {
    const file = join(options.into, set, `${name}${flags.length > 0 ? ".fixed" : ""}.leakline.br`);
    try {
      const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
      writeFileSync(file, brotliCompressSync(record(folder, program, flags), { params }));
      console.log(file);
    } catch (error) {
      console.error(error.message);
      process.exitCode = 1;
    }
  }
}
