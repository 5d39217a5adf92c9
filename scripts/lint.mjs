// Linters on all code, and type checkers on the source.
import { spawnSync } from "node:child_process";
import { pythonWith } from "./python-tools.mjs";

const python = pythonWith("ruff==0.17.8", "mypy==2.5.0", "pytest==9.2.0");
const checks = [
  [process.execPath, "node_modules/@biomejs/biome/bin/biome", "ci", "--error-on-warnings", "."],
  [process.execPath, "node_modules/typescript/bin/tsc"],
  [python, "-m", "ruff", "check"],
  [python, "-m", "ruff", "format", "--check"],
  [python, "-m", "mypy"],
];

for (const [file, ...args] of checks) {
  if (spawnSync(file, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
