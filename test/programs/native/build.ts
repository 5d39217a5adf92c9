// Builds leaky.cpp. It keeps to the stable ABI, so one build serves every Python.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execute } from "../../support/cli";

const SOURCE = fileURLToPath(new URL("leaky.cpp", import.meta.url));

async function run(file: string, args: string[], cwd: string): Promise<string> {
  const { status, stdout, stderr } = await execute(file, args, { cwd });
  if (status !== 0) throw new Error(`${file} failed: ${stderr}`);
  return stdout.trim();
}

/** Installs it in `folder` as the package `leaky-ledger`, and puts other builds of it in `folder/builds`. */
export async function buildLeaky(folder: string, python: string): Promise<void> {
  const include = await run(python, ["-c", "import sysconfig; print(sysconfig.get_path('include'))"], folder);
  const flags = ["-O1", "-shared", "-fPIC", "-pthread", "-DPy_LIMITED_API=0x03080000", `-I${include}`, SOURCE];
  mkdirSync(join(folder, "builds"));
  await run("g++", [...flags, "-o", "leaky.so"], folder);
  await run("g++", [...flags, "-DLEAKS_WHEN_LOADED", "-o", "builds/eager.so"], folder);
  await run("strip", ["leaky.so", "-o", "builds/stripped.so"], folder);
  cpSync(join(folder, "leaky.so"), join(folder, "builds/plain.so"));
  const info = join(folder, "leaky_ledger-2.4.1.dist-info");
  mkdirSync(info);
  writeFileSync(join(info, "METADATA"), "Metadata-Version: 2.1\nName: leaky-ledger\nVersion: 2.4.1\n\nVersion: 0\n");
  writeFileSync(join(info, "RECORD"), "leaky.so,sha256=,1\r\n");
}
