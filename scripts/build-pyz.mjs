// Packs dist/helper, dist/tracer and dist/summary.js into dist/leakline.pyz, the same bytes from the same files.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { strToU8, zipSync } from "fflate";

const root = fileURLToPath(new URL("..", import.meta.url));
/** The modules that Python looks for at the top of the archive. */
const TOP_LEVEL = {
  "helper/leakline/standalone/archive_main.py": "__main__.py",
  "helper/leakline/standalone/dask_plugin.py": "leakline_dask.py",
  "helper/leakline/standalone/in_notebook/extension.py": "leakline_ipython.py",
};

export function buildPyz(out = join(root, "dist/leakline.pyz")) {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const files = { release: strToU8(version), "summary.js": readFileSync(join(root, "dist/summary.js")) };
  for (const name of ["helper", "tracer"].flatMap(filesUnder).sort()) {
    files[TOP_LEVEL[name] ?? name] = readFileSync(join(root, "dist", name));
  }
  if (!files["__main__.py"]) throw new Error("dist/helper is missing; run `node esbuild.js helper` first.");
  // A zip file keeps local time, so this date gives the same bytes in every time zone.
  const archive = zipSync(files, { level: 9, mtime: new Date(2020, 0, 1) });
  writeFileSync(out, archive);
}

function filesUnder(folder) {
  if (!existsSync(join(root, "dist", folder))) return [];
  return readdirSync(join(root, "dist", folder), { recursive: true })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`)
    .filter((name) => !/(^|\/)(__pycache__|\.)/.test(name) && statSync(join(root, "dist", name)).isFile());
}
